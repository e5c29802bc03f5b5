//! The whale optimization algorithm (WOA). A whale encircles the best position, explores around other whales, or
//! spirals in.

use std::f64::consts::TAU;

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "woa",
    title: "Whale optimization",
    source: "Mirjalili and Lewis (2016), Advances in Engineering Software 95, 51-67",
    basis: Basis::CopyOfAuthorsCode,
    departures: &[
        "As in the authors' code, the lower end of the spiral's parameter falls from -1 to -2 over the run. Too's \
         toolbox and mealpy keep it at -1.",
        "Also as there, an exploring whale picks another for each coordinate, and sees those that moved before it. \
         mealpy explores around a random point and keeps only moves that improve.",
    ],
    family: Family::Continuous,
    parameters: &[population(20), TRANSFER, B],
    code: Code::of::<Woa>(),
};

pub const B: Parameter = Parameter::number("b", 1.0, [0.0, 10.0], "how fast the spiral widens");

/// What one whale does in one iteration.
pub enum WhaleMove {
    Encircle { a: f64 },
    Explore { a: f64 },
    Spiral { factor: f64 },
}

impl WhaleMove {
    pub fn draw(progress: f64, b: f64, random: &mut Random) -> Self {
        if random.chance(0.5) {
            let a = 2.0 * (1.0 - progress) * (2.0 * random.uniform() - 1.0);
            if a.abs() < 1.0 {
                Self::Encircle { a }
            } else {
                Self::Explore { a }
            }
        } else {
            let l = 1.0 - (2.0 + progress) * random.uniform();
            Self::Spiral {
                factor: libm::exp(b * l) * libm::cos(TAU * l),
            }
        }
    }
}

pub fn spiral(x: &[f64], best: &[f64], factor: f64) -> Vec<f64> {
    combine([x, best], move |[x, g]| g + (g - x).abs() * factor)
}

fn approach(x: &[f64], guide: &[f64], a: f64, random: &mut Random) -> Vec<f64> {
    let c = 2.0 * random.uniform();
    combine([x, guide], move |[x, guide]| guide - a * (c * guide - x).abs())
}

#[derive(Serialize, Deserialize)]
struct Woa {
    b: f64,
}

impl Optimizer for Woa {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        Self { b: setup.number("b") }
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let (best, whales) = (&swarm.best.position, swarm.members.len() as f64);
        move_sequentially(swarm, |i, x| match WhaleMove::draw(swarm.progress, self.b, random) {
            WhaleMove::Encircle { a } => approach(x[i], best, a, random),
            WhaleMove::Explore { a } => {
                let guides = gather(x, random.combine([x[i]], move |_, [u]| u * whales));
                approach(x[i], &guides, a, random)
            }
            WhaleMove::Spiral { factor } => spiral(x[i], best, factor),
        })
    }

    fn bounds(&self, _: &Swarm) -> Bounds {
        Bounds::Best
    }
}
