//! Differential evolution (DE/rand/1/bin). Every member is crossed with a mutant: one other member plus the scaled
//! difference of two more.

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "de",
    title: "Differential evolution (rand/1/bin)",
    source: "Storn and Price (1997), Journal of Global Optimization 11, 341-359",
    basis: Basis::ThirdPartyCode,
    departures: &[
        "Checked against Too's Wrapper Feature Selection Toolbox and niapy. The source fixes no `f` or `cr`; the \
         defaults are the customary ones.",
        "A trial that ties with its parent replaces it, so the population can drift where the mask does not change. \
         niapy rejects ties.",
        "All trials are built from the old population and clipped. Too replaces each parent at once; mealpy does not \
         force one coordinate to cross.",
    ],
    family: Family::Continuous,
    parameters: &[
        population(20),
        TRANSFER,
        Parameter::number("f", 0.5, [0.0, 2.0], "weight of the difference in a mutant"),
        Parameter::number("cr", 0.9, [0.0, 1.0], "chance that a coordinate comes from the mutant"),
    ],
    code: Code::of::<De>(),
};

#[derive(Clone, Copy, Serialize, Deserialize)]
struct De {
    weight: f64,
    crossover: f64,
}

impl Optimizer for De {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        Self {
            weight: setup.number("f"),
            crossover: setup.number("cr"),
        }
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let (Self { weight, crossover }, x) = (*self, swarm.positions());
        let mutant = move |a: f64, b: f64, c: f64| a + weight * (b - c);
        Candidate::each((0..x.len()).map(|i| {
            let [a, b, c] = random.others(x.len(), i).map(|other| x[other]);
            let mut trial = random.combine(
                [x[i], a, b, c],
                move |[x, a, b, c], [u]| if u < crossover { mutant(a, b, c) } else { x },
            );
            let forced = random.index(swarm.features);
            trial[forced] = mutant(a[forced], b[forced], c[forced]);
            trial
        }))
    }

    fn bounds(&self, swarm: &Swarm) -> Bounds {
        Bounds::to_match(&swarm.members)
    }

    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, _: &mut Random) -> Next {
        for (parent, trial) in swarm.members.iter_mut().zip(batch) {
            if !parent.beats(&trial) {
                *parent = trial;
            }
        }
        Next::Iteration
    }
}
