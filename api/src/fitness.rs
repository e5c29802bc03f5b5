//! The fitness of given subsets, outside any study.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use serde::Serialize;
use swarmsift_data::{Mask, Samples, Scaler, split};
use swarmsift_models::{ScoringRows, SubsetScorer};
use swarmsift_study::{Fitness, Strata};
use swarmsift_text::count;
use swarmsift_types::Losses;

use crate::observer::POLL_INTERVAL;
use crate::threads::thread_count;
use crate::{Error, Observer, Result, ThreadPool, thread_pool};

/// Less work than this does not repay the starting of threads.
const MIN_TIME_FOR_THREADS: Duration = Duration::from_millis(2);

/// The folds of a [`FitnessFunction`]'s cross-validation.
#[derive(Clone, Debug)]
pub enum Folds {
    /// As many stratified folds as the [`Fitness`] says. They are those of a `cv-only` study with this seed.
    Stratified {
        /// Decides which rows go together.
        seed: u64,
    },
    /// Each row's fold. Any whole numbers will do as the folds' names.
    Given(Vec<i64>),
}

/// How well one subset does in cross-validation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct SubsetScore {
    /// The number of features in it.
    pub size: u32,
    /// The scores of its predictions.
    #[serde(flatten)]
    pub predictions: PredictionScores,
    /// What a search minimises.
    pub fitness: f64,
}

/// The scores of a subset's predictions, by task.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum PredictionScores {
    /// For a target of classes.
    Classification {
        /// The rows that it misclassifies.
        errors: u32,
        /// The share of rows that it classifies correctly.
        accuracy: f64,
    },
    /// For a continuous target.
    Regression {
        /// The share of the target's variance that it explains.
        r2: f64,
        /// The root mean squared error.
        rmse: f64,
    },
}

/// Cross-validates subsets on all rows of a dataset. Scaling is fitted on all rows too.
///
/// The score is optimistic for a subset that was chosen by it.
///
/// ```
/// use swarmsift::data::{Mask, ReadOptions, read};
/// use swarmsift::{Fitness, FitnessFunction, Folds};
///
/// let wine = read("../examples/data/wine.csv".as_ref(), &ReadOptions::default())?.dataset;
/// let function = FitnessFunction::new(wine.samples(), Fitness::default(), Folds::Stratified { seed: 0 })?;
/// let scores = function.score(&[Mask::from_selected(13, [2]), Mask::from_selected(13, [0, 6, 12])])?;
/// assert!(scores[1].fitness < scores[0].fitness);
/// # Ok::<(), swarmsift::Error>(())
/// ```
pub struct FitnessFunction {
    fitness: Fitness,
    scorer: Box<dyn SubsetScorer>,
    strata: Strata,
    features: usize,
}

impl FitnessFunction {
    /// Scales the rows and prepares the model.
    pub fn new(samples: &Samples, fitness: Fitness, folds: Folds) -> Result<Self> {
        let task = samples.targets().task();
        (fitness.check().and_then(|()| fitness.check_task(task))).map_err(|error| Error::invalid(error.to_string()))?;
        swarmsift_run::test_model(&fitness.model, task)?;
        if fitness.model.python_code().is_some() {
            return Err(Error::invalid("a model in Python can be the fitness only in a study"));
        }
        (fitness.model.check_rows(samples.rows())).map_err(|error| Error::invalid(error.to_string()))?;
        let targets = samples.targets();
        let rows: Vec<usize> = (0..samples.rows()).collect();
        let folds = match folds {
            Folds::Stratified { seed } => split::folds(targets, &rows, fitness.folds.at_most(), seed, 0)
                .map_err(|error| Error::invalid(error.to_string()))?,
            Folds::Given(names) => numbered(&names, rows.len())?,
        };
        let scaled = Scaler::fit(samples, &rows, fitness.scaling).apply(samples, targets, &rows);
        Ok(Self {
            scorer: swarmsift_models::scorer(
                &fitness.model,
                ScoringRows::CrossValidation {
                    rows: &scaled,
                    folds: &folds,
                },
            ),
            strata: Strata::new(targets, &rows),
            features: samples.features(),
            fitness,
        })
    }

    /// The number of features that a mask must cover.
    pub fn features(&self) -> usize {
        self.features
    }

    /// Scores `masks` on the calling thread.
    pub fn score(&self, masks: &[Mask]) -> Result<Vec<SubsetScore>> {
        self.check(masks)?;
        let losses = self
            .scorer
            .losses(masks, &AtomicBool::new(false))
            .expect("nothing interrupts it");
        Ok(self.scores(masks, &losses))
    }

    /// Gives the same scores, on the threads of `pool`.
    pub fn score_in_parallel(&self, masks: &[Mask], pool: &ThreadPool) -> Result<Vec<SubsetScore>> {
        self.check(masks)?;
        Ok(self.scores(masks, &pool.install(|| self.scorer.losses_in_parallel(masks))))
    }

    /// Gives the same scores for a batch of any length. It starts up to `threads` threads if the batch is long enough.
    ///
    /// `observer` can cancel it between two masks.
    pub fn score_batch(
        &self,
        masks: &[Mask],
        threads: Option<NonZeroUsize>,
        observer: &mut dyn Observer,
    ) -> Result<Vec<SubsetScore>> {
        let (mut scores, mut pool) = (Vec::with_capacity(masks.len()), None);
        let (mut chunk_size, mut last_asked) = (1, Instant::now());
        while scores.len() < masks.len() {
            let chunk = &masks[scores.len()..masks.len().min(scores.len() + chunk_size)];
            let start = Instant::now();
            scores.extend(match &pool {
                Some(pool) => self.score_in_parallel(chunk, pool)?,
                None => self.score(chunk)?,
            });
            let took = start.elapsed();
            if took < POLL_INTERVAL {
                chunk_size *= 2;
            }
            let time_left = took.mul_f64((masks.len() - scores.len()) as f64 / chunk.len() as f64);
            if pool.is_none() && time_left >= MIN_TIME_FOR_THREADS && thread_count(threads)? > 1 {
                pool = Some(thread_pool(threads)?);
            }
            if last_asked.elapsed() >= POLL_INTERVAL {
                last_asked = Instant::now();
                if observer.is_cancelled() {
                    return Err(Error::ScoringInterrupted);
                }
            }
        }
        Ok(scores)
    }

    fn check(&self, masks: &[Mask]) -> Result<()> {
        match masks.iter().find(|mask| mask.features() != self.features) {
            Some(mask) => {
                let (given, needed) = (count(mask.features(), "feature"), count(self.features, "feature"));
                Err(Error::invalid(format!(
                    "a mask covers {given} and the data has {needed}"
                )))
            }
            None => Ok(()),
        }
    }

    fn scores(&self, masks: &[Mask], losses: &Losses) -> Vec<SubsetScore> {
        let rows = self.strata.rows.iter().sum::<usize>() as f64;
        let score = |(mask, losses): (&Mask, &[f64])| {
            let score = self.fitness.score(losses, &self.strata, mask.size(), self.features);
            let loss: f64 = losses.iter().sum();
            SubsetScore {
                size: score.size,
                predictions: match self.strata.total_squares {
                    None => PredictionScores::Classification {
                        errors: loss as u32,
                        accuracy: (rows - loss) / rows,
                    },
                    Some(total_squares) => PredictionScores::Regression {
                        r2: 1.0 - loss / total_squares,
                        rmse: (loss / rows).sqrt(),
                    },
                },
                fitness: score.fitness,
            }
        };
        masks.iter().zip(losses.iter()).map(score).collect()
    }
}

/// Numbers the folds from 0, in the order of their names.
fn numbered(folds: &[i64], rows: usize) -> Result<Vec<u32>> {
    if folds.len() != rows {
        let (given, rows) = (count(folds.len(), "number"), count(rows, "row"));
        return Err(Error::invalid(format!(
            "the list of folds has {given} and the data has {rows}"
        )));
    }
    let names = Vec::from_iter(BTreeSet::from_iter(folds));
    if names.len() < 2 {
        return Err(Error::invalid(
            "the list of folds puts every row in one fold, which leaves none to train on",
        ));
    }
    Ok(folds
        .iter()
        .map(|name| names.partition_point(|other| *other < name) as u32)
        .collect())
}
