//! Sequential forward selection (SFS): adds, one at a time, the feature that gives the least error. The floating form,
//! `sffs`, may also remove some.

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "sfs",
    title: "Sequential forward selection",
    source: "",
    basis: Basis::Textbook,
    departures: &[
        "It stops at `max_features`, or at 20 features without a cap, and answers with the fittest mask that it scored.",
        "It adds a feature even if the error rises. Of features with equal error, it takes the lowest.",
        "Each step tries every feature left, so on wide data give it a prefilter or a large budget: one that runs out \
         in the first step leaves a single feature.",
    ],
    family: Family::Stepwise,
    parameters: &[STEPWISE_POPULATION],
    code: Code::of::<Sequential<false>>(),
};

const DEFAULT_SIZE: usize = 20;
/// The most masks in one batch. A step on wide data takes several batches, which bounds their memory.
pub const MAX_BATCH: usize = 1024;

#[derive(Serialize, Deserialize)]
pub struct Sequential<const FLOATING: bool> {
    final_size: usize,
    current: Mask,
    error: f64,
    /// The least error reached at each size.
    best_errors: Vec<f64>,
    /// While removals are tried: the feature last added, which may not be removed.
    last_added: Option<usize>,
    step: Step,
}

/// One step of a sequential selection: it toggles each of some features in turn, and finds the least error.
#[derive(Serialize, Deserialize)]
pub struct Step {
    /// The features that it has still to try.
    untried: Vec<usize>,
    /// The best feature that it has tried, the first of equals, with its error.
    best_move: Option<(usize, f64)>,
}

impl Step {
    pub fn new(features: impl IntoIterator<Item = usize>) -> Self {
        Self {
            untried: features.into_iter().collect(),
            best_move: None,
        }
    }

    pub fn ask(&self, current: &Mask) -> Vec<Candidate> {
        let features = self.untried.iter().take(MAX_BATCH);
        Candidate::masks(features.map(|&feature| toggled(current, feature)))
    }

    /// The least error so far.
    pub fn least_error(&self) -> f64 {
        self.best_move.map_or(f64::INFINITY, |(_, error)| error)
    }

    /// Returns the best feature with its error, once all have been tried.
    pub fn tell(&mut self, batch: &[Individual]) -> Option<(usize, f64)> {
        for (feature, tried) in self.untried.drain(..batch.len()).zip(batch) {
            if self.best_move.is_none_or(|(_, error)| tried.score.error < error) {
                self.best_move = Some((feature, tried.score.error));
            }
        }
        self.best_move.filter(|_| self.untried.is_empty())
    }
}

fn final_size(features: usize, cap: Option<usize>) -> usize {
    cap.unwrap_or(DEFAULT_SIZE).min(features)
}

fn toggled(mask: &Mask, feature: usize) -> Mask {
    let mut changed = mask.clone();
    changed.set(feature, !mask.contains(feature));
    changed
}

impl<const FLOATING: bool> Sequential<FLOATING> {
    /// The error that this step's move must be below. A feature is added whatever its error.
    fn error_to_beat(&self) -> f64 {
        match self.last_added {
            Some(_) => math::min(self.error, self.best_errors[self.current.size() - 1]),
            None => f64::INFINITY,
        }
    }

    /// Adds or removes the step's best feature if that is allowed, and sets up the next step.
    fn finish_step(&mut self, feature: usize, error: f64) {
        let is_accepted = error < self.error_to_beat();
        if is_accepted {
            (self.current, self.error) = (toggled(&self.current, feature), error);
            let best_error = &mut self.best_errors[self.current.size()];
            *best_error = math::min(*best_error, error);
        }
        let tries_removal = FLOATING && is_accepted && self.current.size() > 2;
        self.last_added = tries_removal.then(|| self.last_added.unwrap_or(feature));
        self.step = match self.last_added {
            Some(last_added) => Step::new(self.current.selected().filter(|&feature| feature != last_added)),
            None if self.current.size() == self.final_size => Step::new([]),
            None => Step::new(merge([&self.current], |[word]| !word).selected()),
        };
    }
}

impl<const FLOATING: bool> Optimizer for Sequential<FLOATING> {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        let final_size = final_size(setup.features, setup.cap);
        Self {
            final_size,
            current: Mask::empty(setup.features),
            error: f64::INFINITY,
            best_errors: vec![f64::INFINITY; final_size + 1],
            last_added: None,
            step: Step::new(0..setup.features),
        }
    }

    fn ask(&mut self, _: &Swarm, _: &mut Random) -> Vec<Candidate> {
        self.step.ask(&self.current)
    }

    fn bounds(&self, _: &Swarm) -> Bounds {
        Bounds::LeastError(math::min(self.step.least_error(), self.error_to_beat()))
    }

    fn tell(&mut self, _: &mut Swarm, batch: Vec<Individual>, _: &mut Random) -> Next {
        if let Some((feature, error)) = self.step.tell(&batch) {
            self.finish_step(feature, error);
        }
        Next::Iteration
    }

    fn expected_evaluations(features: usize, cap: Option<usize>) -> Option<u64> {
        let (features, steps) = (features as u64, final_size(features, cap) as u64);
        let pairs = steps * steps.saturating_sub(1) / 2;
        Some(steps * features - pairs + if FLOATING { pairs.saturating_sub(1) } else { 0 })
    }
}
