//! Harris hawks optimization (HHO). Hawks explore while the prey has energy, then besiege it or dive at it. A dive that
//! fails is retried with a Lévy flight.

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "hho",
    title: "Harris hawks optimization",
    source: "Heidari, Mirjalili, Faris, Aljarah, Mafarja and Chen (2019), Future Generation Computer Systems 97, \
             849-872",
    basis: Basis::AuthorsCode,
    departures: &[
        "The authors' code moves and scores one hawk at a time. Here all move from the same population, and the \
         retries of failed dives form a second batch, so an iteration costs one to two evaluations a hawk. A fitness \
         that is already known is not evaluated again.",
        "Levy steps are unscaled, as in that code. The paper, EvoloPy, mealpy and niapy multiply them by 0.01, which \
         is `levy_scale = 0.01`.",
    ],
    family: Family::Continuous,
    parameters: &[
        population(10),
        TRANSFER,
        Parameter::number("levy_scale", 1.0, [0.0, 10.0], "size of a Levy step"),
    ],
    code: Code::of::<Hho>(),
};

const LEVY_BETA: f64 = 1.5;

#[derive(Serialize, Deserialize)]
struct Hho {
    levy_scale: f64,
    /// For each hawk, where it dived in this iteration's first batch, unclipped. It is cleared if the dive succeeds.
    dives: Vec<Option<Vec<f64>>>,
    retrying: bool,
}

/// A hawk's next position.
enum HawkMove {
    /// Always kept.
    Unconditional(Vec<f64>),
    /// Kept only if it improves.
    Dive(Vec<f64>),
}

fn hawk_move(x: &[f64], centre: &[f64], swarm: &Swarm, random: &mut Random) -> HawkMove {
    let prey = swarm.best.position.as_slice();
    let energy = 2.0 * (1.0 - swarm.progress) * (2.0 * random.uniform() - 1.0);
    let (heads, jump) = (random.chance(0.5), 2.0 * (1.0 - random.uniform()));
    let besiege = |from: &[f64], jump: f64| combine([prey, from], move |[g, x]| g - energy * (jump * g - x).abs());
    match (energy.abs(), heads) {
        (1.0.., true) => {
            let other = &swarm.members[random.index(swarm.members.len())].position;
            let (r1, r2) = (random.uniform(), random.uniform());
            HawkMove::Unconditional(combine([other, x], move |[other, x]| {
                other - r1 * (other - 2.0 * r2 * x).abs()
            }))
        }
        (1.0.., false) => {
            let offset = random.uniform() * random.uniform();
            HawkMove::Unconditional(combine([prey, centre], move |[g, centre]| g - centre - offset))
        }
        (0.5.., false) => {
            HawkMove::Unconditional(combine([prey, x], move |[g, x]| g - x - energy * (jump * g - x).abs()))
        }
        (_, false) => HawkMove::Unconditional(besiege(x, 1.0)),
        (0.5.., true) => HawkMove::Dive(besiege(x, jump)),
        (_, true) => HawkMove::Dive(besiege(centre, jump)),
    }
}

impl Hho {
    fn moves(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let centre = swarm.centre();
        Candidate::each(swarm.members.iter().zip(&mut self.dives).map(|(hawk, dive)| {
            match hawk_move(&hawk.position, &centre, swarm, random) {
                HawkMove::Unconditional(position) => position,
                HawkMove::Dive(position) => dive.insert(position).clone(),
            }
        }))
    }

    fn retries(&self, random: &mut Random) -> Vec<Candidate> {
        let scale = self.levy_scale * math::levy_sigma(LEVY_BETA);
        let mut retry = |dive: &[f64]| {
            let [numerator, denominator] = [(); 2].map(|()| {
                random.combine(
                    [dive],
                    #[inline(always)]
                    |_, [u, v]| math::normal(u, v),
                )
            });
            random.combine(
                [dive, &numerator, &denominator],
                #[inline(always)]
                move |[y, numerator, denominator], [u]| y + u * scale * math::levy(numerator, denominator, LEVY_BETA),
            )
        };
        self.dives
            .iter()
            .enumerate()
            .filter_map(|(i, dive)| Some(Candidate::at(i, retry(dive.as_ref()?))))
            .collect()
    }
}

impl Optimizer for Hho {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        Self {
            levy_scale: setup.number("levy_scale"),
            dives: vec![None; setup.population()],
            retrying: false,
        }
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        if self.retrying {
            self.retries(random)
        } else {
            self.moves(swarm, random)
        }
    }

    /// Only dives have a bound: the fitness after any other move is what a later dive must beat.
    fn bounds(&self, swarm: &Swarm) -> Bounds {
        let hawks = swarm.members.iter().zip(&self.dives);
        let asked = hawks.filter(|(_, dive)| dive.is_some() || !self.retrying);
        Bounds::Each(
            asked
                .map(|(hawk, dive)| dive.as_ref().map_or(f64::INFINITY, |_| hawk.fitness()))
                .collect(),
        )
    }

    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, _: &mut Random) -> Next {
        let hawks = swarm.members.iter_mut().zip(&mut self.dives);
        if self.retrying {
            for ((hawk, dive), retry) in hawks.filter(|(_, dive)| dive.is_some()).zip(batch) {
                hawk.replace_if_fitter(retry);
                *dive = None;
            }
        } else {
            for ((hawk, dive), candidate) in hawks.zip(batch) {
                if dive.is_none() || candidate.beats(hawk) {
                    (*hawk, *dive) = (candidate, None);
                }
            }
        }
        self.retrying = self.dives.iter().any(Option::is_some);
        if self.retrying { Next::Batch } else { Next::Iteration }
    }

    /// Over a run, about two moves in five are dives, and most of those are retried.
    fn iteration_cost(parameters: &Parameters) -> IterationCost {
        IterationCost::Varying(parameters.population() * 4 / 3)
    }
}
