//! Random search, a control: each mask holds each feature with probability one half.

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "random",
    title: "Random search with fair bits",
    source: "",
    basis: Basis::Textbook,
    departures: &["Under a cap, a mask that is too large keeps a uniform choice of its features."],
    family: Family::Stepwise,
    parameters: &[STEPWISE_POPULATION],
    code: Code::of::<RandomSearch>(),
};

#[derive(Serialize, Deserialize)]
struct RandomSearch {
    batch: usize,
}

impl Optimizer for RandomSearch {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        Self {
            batch: setup.population(),
        }
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        Candidate::masks((0..self.batch).map(|_| {
            // The engine's own trimming would favour the best mask so far, and a control must learn nothing.
            let mask = random.fair_mask(swarm.features);
            if mask.size() > swarm.cap {
                random.subset(swarm.features, swarm.cap)
            } else {
                mask
            }
        }))
    }

    fn bounds(&self, _: &Swarm) -> Bounds {
        Bounds::Best
    }
}
