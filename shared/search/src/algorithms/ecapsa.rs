//! Enhanced capuchin search (ECapSA): CapSA with four additions, each behind a flag. With all four off it is CapSA,
//! draw for draw.
//!
//! Equation numbers are those of the paper named in `source`. The moves that it shares with CapSA (Eq. 3-9 and 11) are
//! in `capsa.rs`.

use std::f64::consts::FRAC_PI_2;

use super::capsa::{A1, A2, Capsa, LeaderStrategy, P_BF, P_EF, VelocityWeights, W_MAX, W_MIN};
use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "ecapsa",
    title: "Enhanced capuchin search",
    source: "Abd Elaziz, Ouadfel and Ibrahim (2023), Neural Computing and Applications 35(19), 14061-14080, \
             doi:10.1007/s00521-023-08400-8",
    basis: Basis::Paper,
    departures: &[
        "The choices made for `capsa` hold here too.",
        "The printed chaotic inertia grows with time although the text calls it decreasing; ours decreases, and \
         `rising_inertia` gives the printed form. Its bounds are not printed: 0.9 and 0.4 are those of CIlib's code \
         for Feng et al. (2007). The map starts from a uniform draw, and is drawn again where it would get stuck.",
        "The size of the ring is not given. A leader compares itself with two neighbours within `ring_radius`, \
         drawn with replacement for each dimension.",
        "The Levy step divides by the absolute value of a normal draw, as in Mantegna's method; the printed \
         ceiling of a uniform draw is always 1, which leaves a uniform step. `uniform_levy` gives that form. The \
         paper gives no `beta`. We draw the step for each dimension, and the other member once for each leader.",
        "The paper's fitness has `alpha = 0.5`. A study's default is 0.99; set it under `[fitness]`.",
        "`a1` and `a2` apply only with `sine_cosine` off, and `w_max` and `w_min` only with `chaotic_inertia` off.",
    ],
    family: Family::Continuous,
    parameters: &[
        population(20),
        TRANSFER,
        Parameter::flag(
            "chaotic_inertia",
            true,
            "take the inertia from a logistic map, not from w_max and w_min",
        ),
        Parameter::flag("sine_cosine", true, "let a1 fall and a2 rise between 2.5 and 0.5"),
        Parameter::flag("stochastic_learning", true, "learn from neighbours' personal bests"),
        Parameter::flag("levy", true, "relocate by a Levy step"),
        Parameter::number(
            "rho_max",
            0.9,
            [0.0, 1.0],
            "the inertia's falling part starts at rho_max - rho_min",
        ),
        Parameter::number("rho_min", 0.4, [0.0, 1.0], "weight of the inertia's chaotic part"),
        Parameter::count("ring_radius", 2, [1, 1000], "neighbours on each side to learn from"),
        Parameter::number("beta", 1.5, [0.3, 1.99], "exponent of the Levy step"),
        Parameter::flag(
            "rising_inertia",
            false,
            "let the chaotic inertia grow with time, as Eq. 17 is printed",
        ),
        Parameter::flag(
            "uniform_levy",
            false,
            "take a uniform draw for the Levy step, as Eq. 20 is printed",
        ),
        A1,
        A2,
        W_MAX,
        W_MIN,
        P_BF,
        P_EF,
    ],
    code: Code::of::<Ecapsa>(),
};

#[derive(Serialize, Deserialize)]
struct Ecapsa {
    capsa: Capsa,
    chaos: Option<ChaoticInertia>,
    sine_cosine: bool,
    strategy: EnhancedStrategy,
}

/// The chaotic inertia weight of Eq. 17.
#[derive(Serialize, Deserialize)]
struct ChaoticInertia {
    rho_max: f64,
    rho_min: f64,
    is_rising: bool,
    /// The state of the logistic map.
    z: f64,
}

impl ChaoticInertia {
    /// The inertia of the next iteration: Eq. 17. As printed it has `progress`, and so rises.
    fn next(&mut self, progress: f64, random: &mut Random) -> f64 {
        self.z = 4.0 * self.z * (1.0 - self.z);
        // From a multiple of a quarter, the map reaches a fixed point.
        while (4.0 * self.z).fract() == 0.0 {
            self.z = random.uniform();
        }
        self.z * self.rho_min + (self.rho_max - self.rho_min) * if self.is_rising { progress } else { 1.0 - progress }
    }
}

/// The sine-cosine acceleration coefficients `a1` and `a2`: towards the personal best, and towards the best position.
fn sine_cosine(progress: f64) -> (f64, f64) {
    (
        2.5 - 2.0 * libm::sin(FRAC_PI_2 * progress),
        2.5 - 2.0 * libm::cos(FRAC_PI_2 * progress),
    )
}

/// Stochastic learning and the Lévy flight. `None` turns either off.
#[derive(Serialize, Deserialize)]
struct EnhancedStrategy {
    ring_radius: Option<usize>,
    levy_beta: Option<f64>,
    uniform_levy: bool,
}

impl LeaderStrategy for EnhancedStrategy {
    /// Stochastic learning (Eq. 18): in each dimension, the fittest personal best among the leader and two random
    /// neighbours on a ring.
    fn exemplar(&self, leader: usize, bests: &[Individual], random: &mut Random) -> Option<Vec<f64>> {
        let (radius, count) = (self.ring_radius?, bests.len());
        let ring = (1..=radius).flat_map(|gap| [(leader + count - gap % count) % count, (leader + gap) % count]);
        let mut neighbours: Vec<&Individual> = ring.map(|i| &bests[i]).filter(|p| p.beats(&bests[leader])).collect();
        neighbours.sort_by(|a, b| b.fitness().total_cmp(&a.fitness()));

        // The fitter of two draws from the ring is among its best `k` with probability 1 - (1 - k / size)^2, so one
        // draw settles each dimension. Neighbours of equal fitness share their chances equally.
        let among_best = |k: usize| 1.0 - libm::pow(1.0 - k as f64 / (2 * radius) as f64, 2.0);
        let mut exemplar = bests[leader].position.clone();
        let draws = random.uniforms(exemplar.len());
        let mut remaining = neighbours.len();
        for equals in neighbours.chunk_by(|a, b| a.fitness() == b.fitness()) {
            let (high, low) = (among_best(remaining), among_best(remaining - equals.len()));
            for (index, neighbour) in equals.iter().enumerate() {
                let bound = high - (high - low) * index as f64 / equals.len() as f64;
                update(&mut exemplar, [&neighbour.position, &draws], move |own, [p, u]| {
                    if u < bound { p } else { own }
                });
            }
            remaining -= equals.len();
        }
        Some(exemplar)
    }

    /// The Lévy flight of Eq. 20, relative to another random member. Its sigma is Eq. 21.
    fn relocation(&self, leader: usize, swarm: &Swarm, random: &mut Random) -> Option<Vec<f64>> {
        let beta = self.levy_beta?;
        let scale = 0.01 * math::levy_sigma(beta);
        let [other] = random.others(swarm.members.len(), leader);
        let positions = [leader, other].map(|i| swarm.members[i].position.as_slice());
        if self.uniform_levy {
            return Some(random.combine(positions, move |[x, other], [u]| x + scale * u * (other - x)));
        }
        Some(random.combine(
            positions,
            #[inline(always)]
            move |[x, other], [a, b, c, d]| {
                x + scale * math::levy(math::normal(a, b), math::normal(c, d), beta) * (other - x)
            },
        ))
    }
}

impl Optimizer for Ecapsa {
    fn new(setup: &Setup, random: &mut Random) -> Self {
        let chaos = ChaoticInertia {
            rho_max: setup.number("rho_max"),
            rho_min: setup.number("rho_min"),
            is_rising: setup.flag("rising_inertia"),
            z: 0.0,
        };
        Self {
            capsa: Capsa::new(setup, random),
            chaos: setup.flag("chaotic_inertia").then_some(chaos),
            sine_cosine: setup.flag("sine_cosine"),
            strategy: EnhancedStrategy {
                ring_radius: setup.flag("stochastic_learning").then(|| setup.count("ring_radius")),
                levy_beta: setup.flag("levy").then(|| setup.number("beta")),
                uniform_levy: setup.flag("uniform_levy"),
            },
        }
    }

    fn begin(&mut self, swarm: &mut Swarm, random: &mut Random) {
        self.capsa.begin(swarm, random);
        if let Some(chaos) = &mut self.chaos {
            chaos.z = random.uniform();
        }
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let plain = self.capsa.weights(swarm.progress);
        let inertia = self
            .chaos
            .as_mut()
            .map_or(plain.inertia, |chaos| chaos.next(swarm.progress, random));
        let (personal, global) = if self.sine_cosine {
            sine_cosine(swarm.progress)
        } else {
            (plain.personal, plain.global)
        };
        self.capsa.step(
            swarm,
            VelocityWeights {
                inertia,
                personal,
                global,
            },
            &self.strategy,
            random,
        )
    }

    fn bounds(&self, swarm: &Swarm) -> Bounds {
        self.capsa.bounds(swarm)
    }

    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, random: &mut Random) -> Next {
        self.capsa.tell(swarm, batch, random)
    }

    fn on_migrant(&mut self, swarm: &mut Swarm, slot: usize) {
        self.capsa.on_migrant(swarm, slot);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolkit::testing::{assert_close, individual};

    #[test]
    fn schedules_have_their_worked_values() {
        for (progress, expected) in [
            (0.0, [2.5, 0.5]),
            (0.25, [1.734633, 0.652241]),
            (0.5, [1.085786; 2]),
            (1.0, [0.5, 2.5]),
        ] {
            assert_close(sine_cosine(progress).into(), expected);
        }
        let (mut chaos, mut random) = (
            ChaoticInertia {
                rho_max: 0.9,
                rho_min: 0.4,
                is_rising: false,
                z: 0.3,
            },
            Random::new("test", &[]),
        );
        assert_close([chaos.next(0.01, &mut random), chaos.z], [0.831, 0.84]);
        assert_close([chaos.next(0.02, &mut random), chaos.z], [0.70504, 0.5376]);
    }

    #[test]
    fn a_stuck_map_is_redrawn() {
        let mut chaos = ChaoticInertia {
            rho_max: 0.9,
            rho_min: 0.4,
            is_rising: false,
            z: 0.5,
        };
        chaos.next(0.5, &mut Random::new("test", &[]));
        assert_ne!((4.0 * chaos.z).fract(), 0.0);
    }

    #[test]
    fn teachers_are_chosen_as_by_two_draws_from_the_ring() {
        const FEATURES: usize = 100_000;
        let fitness = [0.5, 0.2, 0.1, 0.0, 0.9, 0.2];
        let bests: Vec<_> = (0..6)
            .map(|i| individual(vec![i as f64; FEATURES], fitness[i]))
            .collect();
        let mut expected = [0.0; 6];
        for (first, second) in [4, 5, 1, 2]
            .into_iter()
            .flat_map(|first| [4, 5, 1, 2].map(|second| (first, second)))
        {
            expected[[first, second]
                .into_iter()
                .fold(0, |k, c| if fitness[c] < fitness[k] { c } else { k })] += 1.0 / 16.0;
        }
        let strategy = EnhancedStrategy {
            ring_radius: Some(2),
            levy_beta: None,
            uniform_levy: false,
        };
        let exemplar = strategy.exemplar(0, &bests, &mut Random::new("test", &[])).unwrap();
        for (i, expected) in expected.into_iter().enumerate() {
            let share = exemplar.iter().filter(|&&x| x == i as f64).count() as f64 / FEATURES as f64;
            assert!(
                (share - expected).abs() < 0.006,
                "individual {i} taught {share}, not {expected}"
            );
        }
    }
}
