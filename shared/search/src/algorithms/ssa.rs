//! The salp swarm algorithm (SSA). The front half of a chain scatters around the best position; each of the rest moves
//! towards the salp ahead.

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "ssa",
    title: "Salp swarm",
    source: "Mirjalili, Gandomi, Mirjalili, Saremi, Faris and Mirjalili (2017), Advances in Engineering Software \
             114, 163-191",
    basis: Basis::CopyOfAuthorsCode,
    departures: &[
        "Half of the chain leads, as in the authors' code. Too's toolbox has a single leader.",
        "The chain is never sorted and every move is kept. mealpy's version, `SSO`, sorts and keeps only moves that \
         improve; its `SSA` is sparrow search.",
    ],
    family: Family::Continuous,
    parameters: &[population(20), TRANSFER],
    code: Code::of::<Ssa>(),
};

#[derive(Serialize, Deserialize)]
struct Ssa;

impl Optimizer for Ssa {
    fn new(_: &Setup, _: &mut Random) -> Self {
        Self
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let radius = 2.0 * libm::exp(-16.0 * swarm.progress * swarm.progress);
        move_sequentially(swarm, |i, chain| {
            if i < chain.len() / 2 {
                // A uniform length with a fair sign is one uniform draw from -1 to 1.
                random.combine([&swarm.best.position], move |[g], [u]| g + radius * (2.0 * u - 1.0))
            } else {
                combine([chain[i], chain[i - 1]], |[x, ahead]| (x + ahead) / 2.0)
            }
        })
    }

    fn bounds(&self, _: &Swarm) -> Bounds {
        Bounds::Best
    }
}
