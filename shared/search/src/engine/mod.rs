//! The engine, which runs a search. It keeps the budget, the cache, the trace and the best mask, so that optimizers
//! need not.
//!
//! Every search is an archipelago, if only of one island, so a plain run and a single island cannot differ.

mod archipelago;
mod binarize;
mod bounds;
mod cache;
mod command;
mod diversity;
mod history;
mod island;
mod migration;
mod optimizer;
pub mod python;
mod search_space;

use serde::{Deserialize, Serialize};
use swarmsift_data::{Digest, Mask};
use swarmsift_types::{BatchBounds, Budget, Interim, Score, Settings};

use self::archipelago::Archipelago;
pub(crate) use self::cache::MAX_BYTES as MAX_CACHE_BYTES;
use self::cache::{PendingBatch, ScoreCache};
pub use self::command::command_cpu_time;
use self::history::History;
use self::search_space::SearchSpace;
use crate::settings::{OptimizerKind, ResolvedIsland, ResolvedSettings, resolve};
use crate::{Outcome, Problem, SearchError, algorithm};

/// The limit on individuals times features. A few vectors are kept for each individual, so this is some gigabytes.
const MAX_COORDINATES: usize = 100_000_000;

pub(crate) fn check_coordinates(individuals: usize, features: usize) -> Result<(), SearchError> {
    if individuals.saturating_mul(features) > MAX_COORDINATES {
        return Err(SearchError::Problem(format!(
            "{individuals} individuals of {features} features each would not fit in memory (the limit is \
             {MAX_COORDINATES} coordinates); lower `population` or add a `prefilter`"
        )));
    }
    Ok(())
}

/// One search, driven by calling [`Search::ask`] and [`Search::tell`] in turn.
#[derive(Serialize, Deserialize)]
pub struct Search {
    space: SearchSpace,
    archipelago: Archipelago,
    history: History,
    /// The batch that awaits its scores.
    pending: Option<PendingBatch>,
    is_bounded: bool,
    #[serde(skip)]
    cache: ScoreCache,
}

impl Search {
    /// Starts a search. Its random streams depend only on `seed` and on `search`, its index among the searches of one
    /// run.
    pub fn start(
        settings: &Settings,
        budget: Budget,
        problem: &Problem,
        seed: u64,
        search: u32,
    ) -> Result<Self, SearchError> {
        Self::from_resolved(resolve(settings, budget)?, problem, [seed, search.into()])
    }

    pub(crate) fn from_resolved(
        mut resolved: ResolvedSettings,
        problem: &Problem,
        key: [u64; 2],
    ) -> Result<Self, SearchError> {
        let is_capped = |island: &ResolvedIsland| match island.optimizer {
            OptimizerKind::BuiltIn(algorithm) => algorithm.code.capped,
            OptimizerKind::Command(_) | OptimizerKind::Python(_) => true,
        };
        if !resolved.islands.iter().any(is_capped) {
            resolved.max_features = None;
        }
        let space = SearchSpace::new(&resolved, problem, key)?;
        if space.free_features() == 0 {
            // The kept features are the only subset there is.
            let all_features = algorithm("all-features").expect("it is registered");
            resolved.islands = vec![ResolvedIsland::with_defaults(all_features, Budget::Evaluations(2))];
            resolved.migration = None;
        }
        check_coordinates(resolved.individuals(), space.free_features())?;
        let archipelago = Archipelago::start(resolved, &space, problem, key)?;
        let history = History::new(archipelago.keeps_front());
        Ok(Self {
            space,
            archipelago,
            history,
            pending: None,
            is_bounded: true,
            cache: ScoreCache::default(),
        })
    }

    /// Keeps the Pareto front of all the masks that are scored, as a multi-objective algorithm always does. It changes
    /// nothing else. Call it before the first [`Self::ask`].
    pub fn with_front(mut self) -> Self {
        self.history.keep_front();
        self
    }

    /// Tells the optimizers every score, whatever their bounds. The search must be the same, which tests check.
    pub fn without_bounds(self) -> Self {
        Self {
            is_bounded: false,
            ..self
        }
    }

    /// The masks to score next: distinct, not empty and not in the cache. `None` once the search is over. Until their
    /// scores are told, asking again gives the same ones.
    pub fn ask(&mut self) -> Result<Option<&[Mask]>, SearchError> {
        // The caller can save or stop a search only between batches, so the cache must not answer for ever.
        const MAX_CACHE_HITS_IN_A_ROW: u64 = 20_000;
        let clear_cache_at = self.history.evaluations + MAX_CACHE_HITS_IN_A_ROW;
        while self.pending.is_none() && self.archipelago.is_running() {
            if self.history.evaluations >= clear_cache_at {
                self.cache = ScoreCache::default();
            }
            self.archipelago.ask()?;
            let batch = self.look_up_asked();
            if batch.masks.is_empty() {
                self.advance(batch, &[]);
            } else {
                self.pending = Some(batch);
            }
        }
        Ok(self.pending.as_ref().map(|batch| batch.masks.as_slice()))
    }

    /// The bounds of the masks that await their scores, if any do.
    pub fn bounds(&self) -> Option<&BatchBounds> {
        self.pending.as_ref().map(|batch| &batch.bounds)
    }

    fn look_up_asked(&mut self) -> PendingBatch {
        let bounds = self.candidate_bounds();
        let masks = self.archipelago.asked().map(|mask| self.space.to_dataset_mask(mask));
        self.cache.look_up(masks, bounds)
    }

    /// Takes a score for each mask asked, in order: its own, or [`Score::UNKNOWN`] if it has reached its
    /// [bound](Self::bounds). After an error the same masks still await their scores.
    pub fn tell(&mut self, scores: &[Score]) -> Result<(), SearchError> {
        let asked = self.pending.as_ref().map_or(&[][..], |batch| &batch.masks);
        for (position, (mask, &score)) in asked.iter().zip(scores).enumerate() {
            let is_valid = match score {
                Score::UNKNOWN => self.bounds().is_some_and(|bounds| bounds.can_lose(position)),
                _ => score.fitness.is_finite() && score.error.is_finite() && score.size as usize == mask.size(),
            };
            if !is_valid {
                return Err(SearchError::Scores(format!(
                    "a mask of {} features was given {score:?}",
                    mask.size()
                )));
            }
        }
        let asked = asked.len();
        let Some(batch) = self.pending.take_if(|_| asked == scores.len()) else {
            return Err(SearchError::Scores(format!(
                "{} were told for {asked} masks",
                scores.len()
            )));
        };
        self.advance(batch, scores);
        Ok(())
    }

    /// Moves the search on, given the scores of the batch's masks. Returns those of all its candidates.
    fn advance(&mut self, batch: PendingBatch, scores: &[Score]) -> Vec<Score> {
        let scores = self.cache.complete(batch, scores);
        let step = self.archipelago.evaluations_per_step();
        for (mask, &score) in self.archipelago.asked().zip(&scores) {
            let is_above_cap = self.space.cap().is_some_and(|cap| mask.size() > cap);
            let score = if is_above_cap { Score::UNKNOWN } else { score };
            self.history
                .record_evaluation(score, || self.space.to_dataset_mask(mask).into_owned());
            // Without generations, an iteration may end anywhere in a batch.
            if let Some(step) = step.filter(|&step| self.history.evaluations.is_multiple_of(step)) {
                self.history.end_iteration(self.history.evaluations / step - 1, || None);
            }
        }
        if let Some(iteration) = self.archipelago.tell(&scores) {
            if step.is_none() {
                self.history.end_iteration(iteration, || self.archipelago.diversity());
            }
            self.archipelago.migrate(iteration);
        }
        scores
    }

    /// The whole state except the cache, as bytes. `None` if an optimizer of the user's cannot be saved.
    pub fn save(&self) -> Option<Vec<u8>> {
        let mut bytes = postcard::to_stdvec(self).ok()?;
        bytes.extend(Digest::of(&bytes).0);
        Some(bytes)
    }

    /// Reads what a build with the same [`build_fingerprint`](crate::build_fingerprint) saved.
    pub fn load(bytes: &[u8]) -> Result<Self, SearchError> {
        let intact = bytes
            .split_last_chunk()
            .filter(|(state, checksum)| Digest::of(state).0 == **checksum);
        let (state, _) = intact.ok_or_else(|| SearchError::State("it is damaged".to_owned()))?;
        postcard::from_bytes(state).map_err(|error| SearchError::State(error.to_string()))
    }

    /// The share of the budget that is used, from 0 to 1.
    pub fn progress(&self) -> f64 {
        self.archipelago.progress()
    }

    /// The trace so far and the state of each island. `None` until the first iteration is over.
    pub fn interim(&self) -> Option<Interim> {
        let trace = self.history.trace();
        (!trace.iteration.is_empty()).then(|| Interim {
            trace,
            islands: self.archipelago.interim(),
        })
    }

    /// Ends the search, and returns what it found.
    ///
    /// # Panics
    /// If no batch was ever told.
    pub fn finish(self) -> Outcome {
        self.history.into_outcome(self.archipelago)
    }

    /// Scores every batch with `score` until the search is over, for tests and benchmarks.
    pub fn run(mut self, mut score: impl FnMut(&Mask) -> Score) -> Result<Outcome, SearchError> {
        while let Some(masks) = self.ask()? {
            let scores: Vec<Score> = masks.iter().map(&mut score).collect();
            self.tell(&scores)?;
        }
        Ok(self.finish())
    }
}
