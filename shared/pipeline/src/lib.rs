//! The whole procedure on training rows: choose features and a model, calibrate it, and fix the decision rule.
//!
//! [`fit`] puts the rows, columns and classes in an order that their values decide. It then cross-validates each
//! candidate, a way to choose features paired with a model, choosing the features again without each fold. The winner
//! is fitted on all rows, and its held-out scores calibrate it.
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
mod decision;
mod fitted;
mod subsets;
mod validation;

use std::sync::atomic::AtomicBool;

use swarmsift_data::Samples;
pub use swarmsift_models::additive::{Effect, EffectPoint};
pub use swarmsift_types::{Decision, ModelChoice, PipelineSpec};

use crate::calibration::Calibration;
use crate::candidates::Candidates;
use crate::canonical::{Canonical, subsample};
use crate::choice::Reason;
use crate::decision::Rule;
pub use crate::fitted::{DamagedPipeline, FittedPipeline};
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
        balanced: spec.decision.is_balanced(&table.class_counts),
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
    // Nearest neighbours keep every row, and the dataset's order of features and classes, which settles their ties.
    let (model, model_classes) = if is_knn {
        inputs.sort_unstable();
        let classes = (0..train.targets().classes as u32).collect();
        (winner.candidate.fit(train, &all_rows(train), &inputs), classes)
    } else {
        (
            winner.candidate.fit(&table.samples, &rows, &features),
            table.classes.clone(),
        )
    };
    task.check_interrupt()?;

    let calibration = Calibration::fit(&winner.held_out).for_population(&table.class_counts);
    let parts = fitted::Parts {
        inputs,
        model,
        name: winner.candidate.name(),
        model_classes,
        rule: Rule::new(spec, &table, &calibration, &winner.held_out),
        calibration,
        reason: choice::explain(&winner, reason),
        held_out_error: winner.held_out.error(task.balanced),
    };
    let mut fitted = FittedPipeline::new(parts, &table);
    if !is_knn && matches!(spec.decision, Decision::Auto | Decision::Balanced) {
        let checked = subsample(&rows, table.samples.targets(), CHECKED_ROWS);
        fitted.avoid_one_class(table.samples.select(&checked, &features).values());
    }
    Some(fitted)
}

fn all_rows(samples: &Samples) -> Vec<usize> {
    (0..samples.rows()).collect()
}
