//! Sparse random search, a control: mask sizes are log-uniform, so small masks are common.

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "sparse-random",
    title: "Random search with log-uniform sizes",
    source: "",
    basis: Basis::Textbook,
    departures: &["A mask's size is floor((d + 1)^U), where d is the number of features, or the cap if there is one."],
    family: Family::Stepwise,
    parameters: &[STEPWISE_POPULATION],
    code: Code::of::<SparseRandom>(),
};

#[derive(Serialize, Deserialize)]
struct SparseRandom {
    batch: usize,
}

impl Optimizer for SparseRandom {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        Self {
            batch: setup.population(),
        }
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        Candidate::masks((0..self.batch).map(|_| {
            let size = libm::pow(swarm.cap as f64 + 1.0, random.uniform()) as usize;
            random.subset(swarm.features, size.min(swarm.cap))
        }))
    }

    fn bounds(&self, _: &Swarm) -> Bounds {
        Bounds::Best
    }
}
