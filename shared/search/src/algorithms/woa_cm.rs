//! Whale optimization with crossover and mutation (WOA-CM). Instead of approaching its guide, a binary whale is crossed
//! with a mutant of it.

use super::woa::{B, WhaleMove, spiral};
use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "woa-cm",
    title: "Whale optimization with crossover and mutation",
    source: "Mafarja and Mirjalili (2018), Applied Soft Computing 62, 441-453",
    basis: Basis::Reconstructed,
    departures: &[
        "No code for this paper was found. Mutation and crossover match a copy of the same authors' WOA-SA code \
         (2017). How they are joined, and the mutation rate that falls from 0.9 to 0, were not checked against the \
         paper.",
        "The WOA-SA code starts that rate at 1, crosses the best mask with its own mutant, and also mutates the \
         whale itself when it explores.",
        "The spiral is that of `woa`, cut at one half. That is our choice.",
    ],
    family: Family::Binary,
    parameters: &[population(20), B],
    code: Code::of::<WoaCm>(),
};

#[derive(Serialize, Deserialize)]
struct WoaCm {
    b: f64,
}

/// Redraws each bit of `guide` with probability `rate`, then crosses that uniformly with `whale`.
fn cross_with_mutant(whale: &Mask, guide: &Mask, rate: f64, random: &mut Random) -> Mask {
    let features = whale.features();
    let mutant = select_bits(&random.mask(features, rate), &random.fair_mask(features), guide);
    select_bits(&random.fair_mask(features), &mutant, whale)
}

impl Optimizer for WoaCm {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        Self { b: setup.number("b") }
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let (whales, rate) = (
            &swarm.members,
            decaying_mutation_rate(swarm.iteration, swarm.iterations),
        );
        Candidate::masks(
            whales
                .iter()
                .map(|whale| match WhaleMove::draw(swarm.progress, self.b, random) {
                    WhaleMove::Encircle { .. } => cross_with_mutant(&whale.mask, &swarm.best.mask, rate, random),
                    WhaleMove::Explore { .. } => {
                        cross_with_mutant(&whale.mask, &whales[random.index(whales.len())].mask, rate, random)
                    }
                    WhaleMove::Spiral { factor } => threshold(&spiral(&whale.position, &swarm.best.position, factor)),
                }),
        )
    }

    fn bounds(&self, _: &Swarm) -> Bounds {
        Bounds::Best
    }
}
