//! Backtracking search with a generalized mean position (GMPBSA). Members are steered by an earlier population, and by
//! a mean that leans towards the best three or the worst three.

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "gmpbsa",
    title: "Backtracking search driven by generalized mean position",
    source: "Zhang (2023), Artificial Intelligence Review 56",
    basis: Basis::AuthorsCode,
    departures: &[
        "The ALI-CHoASH paper gives only the acronym. We follow the code that Yiying Zhang published under it; the \
         full title and the journal were not checked.",
        "As in that code, the coordinates that are picked stay as they are. In Civicioglu's backtracking search (2013) \
         they are the ones that move.",
    ],
    family: Family::Continuous,
    parameters: &[
        population(10),
        TRANSFER,
        Parameter::number(
            "mix_rate",
            1.0,
            [0.0, 1.0],
            "largest share of the coordinates that stay",
        ),
    ],
    code: Code::of::<Gmpbsa>(),
};

/// The number of best members, or of worst, whose bounding box the mean leans towards.
const BOX_MEMBERS: usize = 3;

#[derive(Serialize, Deserialize)]
struct Gmpbsa {
    mix_rate: f64,
    /// An earlier population. It starts at random and is never scored.
    history: Vec<Vec<f64>>,
}

impl Optimizer for Gmpbsa {
    fn new(setup: &Setup, random: &mut Random) -> Self {
        let history = (0..setup.population())
            .map(|_| random.uniforms(setup.features))
            .collect();
        Self {
            mix_rate: setup.number("mix_rate"),
            history,
        }
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let (x, centre, features) = (swarm.positions(), swarm.centre(), swarm.features);
        if random.chance(0.5) {
            for (old, x) in self.history.iter_mut().zip(&x) {
                old.copy_from_slice(x);
            }
        }
        random.shuffle(&mut self.history);
        let freezes_many = random.chance(0.5);
        let (f1, f2) = (3.0 * random.normal(), 3.0 * random.normal());
        let ranked: Vec<&[f64]> = ranking(&swarm.members).into_iter().map(|i| x[i]).collect();
        let good = bounding_box(&ranked[..BOX_MEMBERS]);
        let bad = bounding_box(&ranked[ranked.len() - BOX_MEMBERS..]);

        Candidate::each(x.iter().zip(&self.history).map(|(&x, old)| {
            let share = if freezes_many {
                self.mix_rate * random.uniform()
            } else {
                0.0
            };
            let frozen = random.subset(features, ((share * features as f64).ceil() as usize).max(1));
            let p = random.uniform();
            let bounds = if p <= 1.0 / 3.0 {
                Some(&good)
            } else {
                (p >= 2.0 / 3.0).then_some(&bad)
            };
            let mean = bounds.map(|[low, high]| {
                random.combine([low, high, &centre], move |[low, high, m], [u]| {
                    p * (low + u * (high - low)) + (1.0 - p) * m
                })
            });
            combine(
                [x, old, mean.as_ref().unwrap_or(&centre), &bits_of(&frozen)],
                move |[x, old, mean, frozen]| {
                    if frozen == 1.0 {
                        x
                    } else {
                        x + p * f1 * (old - x) + (1.0 - p) * f2 * (old - mean)
                    }
                },
            )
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
