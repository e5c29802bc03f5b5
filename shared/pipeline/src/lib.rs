//! The whole procedure on training rows: choose features and a model, calibrate it, and fix the decision rule.
//!
//! [`fit`] puts the rows, columns and classes in an order that their values decide. It then cross-validates each
//! candidate, a way to choose features paired with a model, choosing the features again without each fold. The winner
//! is fitted on all rows, and its held-out scores calibrate it. The target may be classes or continuous.
//!
//! ```
//! use ndarray::{Array2, array};
//! use swarmsift_data::{Samples, Targets};
//! use swarmsift_pipeline::{PipelineSpec, Selector};
//!
//! // The second column tells the classes apart.
//! let values = Array2::from_shape_fn((40, 2), |(row, column)| [row % 3, row][column] as f64);
//! let targets = Targets::of_classes((0..40).map(|row| row / 20).collect(), 2);
//! let train = Samples::new(values, vec![false; 2], targets)?;
//! let fitted = swarmsift_pipeline::fit(&train, &[], Selector::Default, &PipelineSpec::default(), 0);
//! assert_eq!(fitted.features(), [1]);
//! assert_eq!(fitted.predict(array![[3.0], [35.0]].view()).labels(), Some(&[0, 1][..]));
//! # Ok::<(), swarmsift_data::DataError>(())
//! ```

mod calibration;
mod candidates;
mod canonical;
mod choice;
mod classifier;
mod decision;
mod fitted;
mod regressor;
mod strays;
mod subsets;
mod unit;
mod validation;

use std::sync::atomic::AtomicBool;

use swarmsift_data::Samples;
pub use swarmsift_models::additive::{Effect, EffectPoint};
pub use swarmsift_types::{Decision, ModelChoice, PipelineSpec};

use crate::candidates::Candidates;
use crate::canonical::{Canonical, subsample};
use crate::choice::Reason;
use crate::classifier::CalibratedClassifier;
use crate::fitted::Predictor;
pub use crate::fitted::{DamagedPipeline, FittedPipeline};
use crate::regressor::CalibratedRegressor;
pub use crate::regressor::INTERVAL_LEVEL;
use crate::strays::CellLimits;
pub use crate::strays::learnt_range;
use crate::subsets::{Chooser, Task};

/// Raise it when results change in a way that a small table does not show. Stored runs are then computed again.
pub const REVISION: u32 = 1;

/// The training rows that show whether a rule predicts only one class.
const CHECKED_ROWS: usize = 200;

/// Where a pipeline's features come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selector<'a> {
    /// The pipeline chooses them, with `sift` and its own methods. For nearest neighbours, with `sift` alone.
    Default,
    /// `sift` found these features on the same rows. The inner folds run it again, to calibrate on unseen rows.
    Sifted(&'a [usize]),
    /// A search found these features on the same rows. Only the model is chosen.
    Searched(&'a [usize]),
    /// Every feature. Only the model is chosen.
    AllFeatures,
}

/// Fits the pipeline on every row of `train`. The same arguments give the same bits on every machine.
///
/// `keep` holds features that the default selector must include. They count towards the most features, and are all
/// kept even if they are more.
///
/// # Panics
/// If `keep` or the selector names a feature that `train` lacks, or the selector names none.
pub fn fit(train: &Samples, keep: &[usize], selector: Selector, spec: &PipelineSpec, seed: u64) -> FittedPipeline {
    fit_unless_interrupted(train, keep, selector, spec, seed, &AtomicBool::new(false)).expect("nothing interrupts it")
}

/// As [`fit`], but it gives `None` soon after `interrupt` is set.
pub fn fit_unless_interrupted(
    train: &Samples,
    keep: &[usize],
    selector: Selector,
    spec: &PipelineSpec,
    seed: u64,
    interrupt: &AtomicBool,
) -> Option<FittedPipeline> {
    let is_knn = spec.model == ModelChoice::Knn;
    let limits = train.targets().response.is_some().then(|| CellLimits::new(train));
    let cleaned = limits.as_ref().map(|limits| limits.clean(train));
    let train = cleaned.as_ref().unwrap_or(train);
    let columns: Vec<usize> = match selector {
        Selector::Searched(features) => features.to_vec(),
        _ => (0..train.features()).collect(),
    };
    let table = Canonical::new(train, &columns, seed);
    let task = Task {
        samples: &table.samples,
        keep: table.positions_of(keep),
        max_features: spec.max_features,
        exact_size: spec.exact_size,
        balanced: table.unit.is_none() && spec.decision.is_balanced(&table.class_counts),
        seed,
        interrupt,
    };
    let (chooser, rows) = (Chooser::new(&task), all_rows(&table.samples));
    let subsets = chooser.on(&rows);
    let Candidates { list, margin } = Candidates::new(&subsets, selector, spec.model);
    let is_contest = list.len() > 1;
    let trials = validation::cross_validate(&chooser, list)?;
    let (winner, reason) = choice::choose(trials, margin, task.balanced);
    let reason = match spec.model {
        ModelChoice::Auto if is_contest => reason,
        ModelChoice::Auto => Reason::OnlyCandidate,
        asked if asked == winner.candidate.name() => Reason::AskedFor,
        _ => Reason::TooManyFeatures,
    };

    let features = match selector {
        Selector::Sifted(features) => table.positions_of(features),
        // Nearest neighbours get the subset that a study's `sift` finds, which depends on the order of the rows.
        Selector::Default if is_knn => {
            let as_given = Task {
                samples: train,
                keep: keep.to_vec(),
                ..task
            };
            table.positions_of(&subsets::plain_sift(&as_given, &all_rows(train)))
        }
        _ => subsets.subset(winner.candidate.method)?,
    };
    let mut inputs: Vec<usize> = features.iter().map(|&feature| table.features[feature]).collect();
    let (candidate, held_out) = (&winner.candidate, &winner.held_out);
    let predictor = if let Some((unit, limits)) = table.unit.zip(limits) {
        let model = candidate.fit_regressor(&table.samples, &rows, &features);
        Predictor::Regressor(CalibratedRegressor::new(
            model,
            limits.select(&inputs),
            unit,
            held_out.predicted(),
            &held_out.response,
        ))
    } else if is_knn {
        // Nearest neighbours keep every row, and the dataset's order of features and classes, which settles their ties.
        inputs.sort_unstable();
        let model = candidate.fit(train, &all_rows(train), &inputs);
        let classes = Vec::from_iter(0..train.targets().classes as u32);
        Predictor::Classifier(CalibratedClassifier::new(model, &classes, &table, spec, held_out))
    } else {
        let model = candidate.fit(&table.samples, &rows, &features);
        let mut classifier = CalibratedClassifier::new(model, &table.classes, &table, spec, held_out);
        if matches!(spec.decision, Decision::Auto | Decision::Balanced) {
            let checked = subsample(&rows, table.samples.targets(), CHECKED_ROWS);
            classifier.avoid_one_class(table.samples.select(&checked, &features).values());
        }
        Predictor::Classifier(classifier)
    };
    task.check_interrupt()?;
    Some(FittedPipeline::new(fitted::Parts {
        inputs,
        predictor,
        name: candidate.name(),
        reason: choice::explain(&winner, reason, train.targets().task()),
        held_out_error: held_out.error(task.balanced),
    }))
}

fn all_rows(samples: &Samples) -> Vec<usize> {
    (0..samples.rows()).collect()
}
