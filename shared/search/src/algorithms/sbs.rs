//! Sequential backward selection (SBS), or backward elimination: starts from all features and removes, one at a time,
//! the one whose removal gives the least error.

use super::sfs::Step;
use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "sbs",
    title: "Sequential backward selection",
    source: "",
    basis: Basis::Textbook,
    departures: &[
        "It scores all features together, then removes one in each step, even if the error rises, until one is left. \
         It answers with the fittest mask that it scored. Of removals with equal error, it makes that of the lowest \
         feature; mlxtend makes that of the highest.",
        "On d features it takes d (d + 1) / 2 evaluations, and a smaller budget leaves a large subset. So beyond some \
         dozens of features give it a prefilter or a large budget.",
        "It alone scores masks above `max_features`, since it must pass through them. They are never the answer or on \
         a front. If the budget ends above the cap, the masks of the last batch are trimmed to it at random.",
    ],
    family: Family::Stepwise,
    parameters: &[STEPWISE_POPULATION],
    code: Code::of::<Sbs>(),
};

#[derive(Serialize, Deserialize)]
struct Sbs {
    current: Mask,
    /// `None` until all features have been scored together.
    step: Option<Step>,
}

impl Optimizer for Sbs {
    const STARTS_ABOVE_CAP: bool = true;

    fn new(setup: &Setup, _: &mut Random) -> Self {
        Self {
            current: Mask::full(setup.features),
            step: None,
        }
    }

    fn ask(&mut self, _: &Swarm, _: &mut Random) -> Vec<Candidate> {
        match &self.step {
            Some(step) => step.ask(&self.current),
            None => Candidate::masks([self.current.clone()]),
        }
    }

    fn bounds(&self, _: &Swarm) -> Bounds {
        Bounds::LeastError(self.step.as_ref().map_or(f64::INFINITY, Step::least_error))
    }

    fn tell(&mut self, _: &mut Swarm, batch: Vec<Individual>, _: &mut Random) -> Next {
        if let Some(step) = &mut self.step {
            let Some((feature, _)) = step.tell(&batch) else {
                return Next::Iteration;
            };
            self.current.set(feature, false);
        }
        let is_last = self.current.size() == 1;
        self.step = Some(Step::new(self.current.selected().filter(|_| !is_last)));
        Next::Iteration
    }

    fn expected_evaluations(features: usize, _: Option<usize>) -> Option<u64> {
        Some(features as u64 * (features as u64 + 1) / 2)
    }
}
