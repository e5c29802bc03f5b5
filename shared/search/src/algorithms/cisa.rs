//! The chaotic interior search algorithm (CISA). The best member takes a small random step. Each of the others is
//! mirrored towards it, or redrawn within the population's bounds. Only improvements are kept.

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "cisa",
    title: "Chaotic interior search",
    source: "Arora, Sharma and Anand (2020), Applied Artificial Intelligence 34; built on Gandomi (2014), ISA \
             Transactions 53, 1168-1183",
    basis: Basis::Reconstructed,
    departures: &[
        "Interior search itself follows two MATLAB ports that credit Gandomi, and is what `chaos = \"off\"` runs.",
        "We could not learn which chaotic map the paper prefers or which draw it replaces. Ours is the logistic map \
         from 0.7, and it places the mirror. Where the map would get stuck, its value is a uniform draw.",
        "A coordinate that leaves the bounds is not clipped, but put between the bound and the best member.",
    ],
    family: Family::Continuous,
    parameters: &[
        population(20),
        TRANSFER,
        Parameter::choice(
            "chaos",
            "logistic",
            &["logistic", "off"],
            "the map that places the mirror",
        ),
    ],
    code: Code::of::<Cisa>(),
};

/// The standard deviation of the best member's step.
const WALK_DEVIATION: f64 = 0.01;

#[derive(Serialize, Deserialize)]
struct Cisa {
    chaos: Option<LogisticMap>,
}

impl Cisa {
    /// How far from the best member towards another the mirror stands.
    fn next_mirror(&mut self, random: &mut Random) -> f64 {
        match &mut self.chaos {
            Some(chaos) => chaos.next(random),
            None => random.uniform(),
        }
    }
}

fn bring_within_bounds(position: &mut [f64], best: &[f64], random: &mut Random) {
    let (down, up) = (random.uniform(), random.uniform());
    update(position, [best], move |y, [best]| match y {
        ..0.0 => (1.0 - down) * best,
        ..=1.0 => y,
        _ => up + (1.0 - up) * best,
    });
}

impl Optimizer for Cisa {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        Self {
            chaos: (setup.choice("chaos") == "logistic").then(LogisticMap::default),
        }
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let (x, leader) = (swarm.positions(), fittest(&swarm.members));
        let (best, [low, high]) = (x[leader], bounding_box(&x));
        Candidate::each((0..x.len()).map(|i| {
            let mut moved = if i == leader {
                random.combine(
                    [best],
                    #[inline(always)]
                    |[x], [u, v]| x + WALK_DEVIATION * math::normal(u, v),
                )
            } else {
                let mirror = self.next_mirror(random);
                if random.chance(swarm.progress) {
                    combine([x[i], best], move |[x, best]| {
                        2.0 * (mirror * x + (1.0 - mirror) * best) - x
                    })
                } else {
                    random.combine([&low, &high], |[low, high], [u]| low + u * (high - low))
                }
            };
            bring_within_bounds(&mut moved, best, random);
            moved
        }))
    }

    fn bounds(&self, swarm: &Swarm) -> Bounds {
        Bounds::to_beat(&swarm.members)
    }

    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, _: &mut Random) -> Next {
        swarm.keep_fitter(batch);
        Next::Iteration
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolkit::testing::{assert_close, with_defaults};

    #[test]
    fn the_mirror_follows_the_logistic_map_and_never_sticks() {
        let (mut cisa, mut random) = (with_defaults::<Cisa>(&ALGORITHM), Random::new("test", &[]));
        assert_close(
            [(); 3].map(|()| cisa.next_mirror(&mut random)),
            [0.84, 0.5376, 0.994345],
        );
        for start in [0.0, 0.25, 0.5] {
            assert_ne!(
                (4.0 * Cisa {
                    chaos: Some(LogisticMap(start))
                }
                .next_mirror(&mut random))
                .fract(),
                0.0
            );
        }
    }

    #[test]
    fn a_stray_coordinate_lands_between_its_bound_and_the_best() {
        let mut position = [-3.0, 0.0, 0.2, 1.0, 3.0];
        bring_within_bounds(&mut position, &[0.4; 5], &mut Random::new("test", &[]));
        let [below, inside @ .., above] = position;
        assert!(0.0 < below && below < 0.4 && inside == [0.0, 0.2, 1.0] && 0.4 < above && above < 1.0);
    }
}
