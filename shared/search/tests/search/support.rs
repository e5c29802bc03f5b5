//! A problem whose fitness is the share of bits that differ from a target mask.

use std::sync::Arc;

use ndarray::Array2;
use swarmsift_data::{Mask, Prepared};
use swarmsift_search::toolkit::{Random, merge};
use swarmsift_search::{Outcome, Problem, Search, SearchError};
use swarmsift_types::{Budget, Islands, Score, Settings, Value};

/// A problem whose best mask is `target`.
pub struct ToyProblem {
    pub target: Mask,
    pub keep: Vec<usize>,
    pub training: Box<dyn Fn() -> Arc<Prepared> + Sync>,
}

/// Every batch that a search asked for, and how it ended.
#[derive(Debug, PartialEq)]
pub struct Transcript {
    pub batches: Vec<Vec<Mask>>,
    pub outcome: Outcome,
}

impl Transcript {
    pub fn masks(&self) -> impl Iterator<Item = &Mask> {
        self.batches.iter().flatten()
    }
}

impl ToyProblem {
    /// The target is every second feature, starting with the first.
    pub fn new(features: usize) -> Self {
        Self::with_target(Mask::from_fn(features, |feature| feature % 2 == 0))
    }

    /// In the training rows, the target's features tell the two classes apart and the others are noise.
    pub fn with_target(target: Mask) -> Self {
        const ROWS: usize = 24;
        let mut random = Random::new("toy", &[]);
        let mut value = |feature, row: usize| {
            (random.uniform()
                + if target.contains(feature) {
                    2.0 * (row % 2) as f64
                } else {
                    0.0
                }) as f32
                / 3.0
        };
        let rows = Arc::new(Prepared {
            columns: Array2::from_shape_fn((target.features(), ROWS), |(feature, row)| value(feature, row)),
            categorical: vec![false; target.features()],
            labels: (0..ROWS as u32).map(|row| row % 2).collect(),
            classes: 2,
            response: None,
        });
        Self {
            target,
            keep: Vec::new(),
            training: Box::new(move || Arc::clone(&rows)),
        }
    }

    pub fn keeping(self, keep: &[usize]) -> Self {
        Self {
            keep: keep.to_vec(),
            ..self
        }
    }

    pub fn problem(&self) -> Problem<'_> {
        Problem {
            features: self.target.features(),
            keep: &self.keep,
            training: &self.training,
            groups: None,
        }
    }

    pub fn wrong_bits(&self, mask: &Mask) -> usize {
        merge([mask, &self.target], |[mask, target]| mask ^ target).size()
    }

    pub fn score(&self, mask: &Mask) -> Score {
        let error = self.wrong_bits(mask) as f64 / mask.features() as f64;
        Score {
            fitness: error,
            error,
            size: mask.size() as u32,
        }
    }

    pub fn start(&self, settings: &Settings, budget: Budget, seed: u64) -> Result<Search, SearchError> {
        Search::start(settings, budget, &self.problem(), seed, 0)
    }

    pub fn try_run(&self, settings: &Settings, budget: Budget, seed: u64) -> Result<Outcome, SearchError> {
        self.start(settings, budget, seed)?.run(|mask| self.score(mask))
    }

    pub fn run(&self, settings: &Settings, budget: Budget, seed: u64) -> Outcome {
        self.try_run(settings, budget, seed)
            .unwrap_or_else(|error| panic!("{settings:?}: {error}"))
    }

    pub fn transcript(&self, settings: &Settings, budget: Budget, seed: u64) -> Transcript {
        self.interrupted(settings, budget, seed, |search| search)
    }

    /// Passes the search through `interrupt` before each ask and each tell.
    pub fn interrupted(
        &self,
        settings: &Settings,
        budget: Budget,
        seed: u64,
        interrupt: impl Fn(Search) -> Search,
    ) -> Transcript {
        let mut search = self
            .start(settings, budget, seed)
            .unwrap_or_else(|error| panic!("{settings:?}: {error}"));
        let mut batches = Vec::new();
        loop {
            search = interrupt(search);
            let Some(batch) = search.ask().unwrap().map(<[Mask]>::to_vec) else {
                return Transcript {
                    batches,
                    outcome: search.finish(),
                };
            };
            search = interrupt(search);
            assert_eq!(search.ask().unwrap(), Some(batch.as_slice()), "asking again");
            search
                .tell(&batch.iter().map(|mask| self.score(mask)).collect::<Vec<_>>())
                .unwrap();
            batches.push(batch);
        }
    }
}

pub fn capped(settings: Settings, cap: usize) -> Settings {
    Settings {
        max_features: Some(cap),
        ..settings
    }
}

pub fn on_islands(settings: Settings, parameters: &[(&str, Value)]) -> Settings {
    let mut islands = settings.islands.clone().unwrap_or_default();
    islands.parameters.extend(
        parameters
            .iter()
            .map(|(name, value)| ((*name).to_owned(), value.clone())),
    );
    Settings {
        islands: Some(islands),
        ..settings
    }
}

pub fn mix(members: impl IntoIterator<Item = Settings>) -> Settings {
    let islands = Islands {
        members: members.into_iter().collect(),
        ..Islands::default()
    };
    Settings {
        islands: Some(islands),
        ..Settings::new("archipelago")
    }
}
