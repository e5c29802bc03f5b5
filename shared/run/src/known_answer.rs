//! The known-answer test: it tells whether this build, on this CPU, gives the answers that every other does.

use std::mem::discriminant;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock, OnceLock};

use ndarray::Array2;
use swarmsift_data::{Digest, Mask, Samples, Scaler, Scaling, Targets, Task};
use swarmsift_models::{ScoringRows, scorer};
use swarmsift_pipeline::Selector;
use swarmsift_study::{ErrorMeasure, Fitness, Protocol, SplitSpec, Validation};
use swarmsift_types::{ModelChoice, ModelSpec, PipelineSpec};

use crate::SplitData;
use crate::run::CHECKPOINT_VERSION;

/// What splitting, scaling and each model give on the built-in table.
///
/// A model's answer is part of the identity of its runs. So a change that shows here keeps its old results from being
/// reused, and leaves those of other models alone.
static KNOWN_ANSWERS: [(ModelSpec, &str); 4] = [
    (ModelSpec::knn(5), "2ca96fa26711"),
    (ModelSpec::NaiveBayes, "aeb9c61ad486"),
    (ModelSpec::Lda { shrinkage: 0.3 }, "a9fd9e4bdd7f"),
    (ModelSpec::KernelRidge { ridge: 0.3 }, "32b9d812af1f"),
];

/// What the models of a continuous target give on the built-in table. It is part of the identity of their runs.
pub(crate) const REGRESSION_ANSWER: &str = "bf8b6ff1cee1";

/// What the pipeline gives on the built-in table, with its revision. It is part of the identity of runs that have one.
pub(crate) const PIPELINE_ANSWER: &str = "d93d7870fd15";

/// The known answer of a model of this kind, whatever its hyperparameters.
pub(crate) fn known_answer(model: &ModelSpec) -> &'static str {
    KNOWN_ANSWERS[position(model)].1
}

/// Python code has an identity of its own. It takes the answer of naive Bayes for the splits and scaling of its rows.
fn position(model: &ModelSpec) -> usize {
    let model = model.python_code().map_or(model, |_| &ModelSpec::NaiveBayes);
    let mut tested = KNOWN_ANSWERS.iter().map(|known| discriminant(&known.0));
    let position = tested.position(|kind| kind == discriminant(model));
    position.expect("every model that can be a fitness has a known answer")
}

/// The known answer of every model.
pub(crate) fn known_answers() -> impl Iterator<Item = &'static str> {
    KNOWN_ANSWERS.iter().map(|known| known.1)
}

/// A model failed its known-answer test.
#[derive(Debug, thiserror::Error)]
#[error(
    "the known-answer test gave {found} in place of {expected} with {instructions} instructions, \
     so results from this build on this CPU would be wrong"
)]
pub struct WrongAnswer {
    found: String,
    expected: &'static str,
    instructions: &'static str,
}

/// Runs the known-answer test of splits, scaling and nearest neighbours. A process computes the answer once.
pub fn self_test() -> Result<(), WrongAnswer> {
    test_model(&ModelSpec::default(), Task::Classification)
}

/// The same for any model that can be a fitness. A process does it before it first uses the model.
pub fn test_model(model: &ModelSpec, task: Task) -> Result<(), WrongAnswer> {
    static FOUND: [OnceLock<Digest>; KNOWN_ANSWERS.len()] = [const { OnceLock::new() }; _];
    static OF_REGRESSION: LazyLock<Digest> = LazyLock::new(regression_answer);
    if task == Task::Regression {
        return compare(*OF_REGRESSION, REGRESSION_ANSWER);
    }
    let (tested, expected) = &KNOWN_ANSWERS[position(model)];
    compare(*FOUND[position(model)].get_or_init(|| answer(tested)), expected)
}

/// The same for the pipeline. It takes some milliseconds, so a process does it once, before its first pipeline.
pub fn test_pipeline() -> Result<(), WrongAnswer> {
    static FOUND: LazyLock<Digest> = LazyLock::new(pipeline_answer);
    compare(*FOUND, PIPELINE_ANSWER)
}

fn compare(found: Digest, expected: &'static str) -> Result<(), WrongAnswer> {
    if found.short() == expected {
        return Ok(());
    }
    Err(WrongAnswer {
        found: found.short(),
        expected,
        instructions: swarmsift_models::instruction_set(),
    })
}

/// Equal for two processes only if they give the same results and read each other's saved runs.
pub fn build_id() -> String {
    let answers = KNOWN_ANSWERS.each_ref().map(|known| known.1).join(" ");
    let behaviour = format!(
        "{answers} {REGRESSION_ANSWER} {PIPELINE_ANSWER} {CHECKPOINT_VERSION} {}",
        swarmsift_search::build_fingerprint()
    );
    format!(
        "{}+{}",
        env!("CARGO_PKG_VERSION"),
        Digest::of(behaviour.as_bytes()).short()
    )
}

fn answer(model: &ModelSpec) -> Digest {
    const FEATURES: usize = 9;
    let mut seen = Vec::new();
    let cases = [
        (Protocol::Holdout, Scaling::MinMax, ErrorMeasure::Plain, false),
        (Protocol::NestedCv, Scaling::ZScore, ErrorMeasure::Balanced, true),
        (Protocol::CvOnly, Scaling::None, ErrorMeasure::Plain, false),
        (Protocol::TestAsFitness, Scaling::MinMax, ErrorMeasure::Plain, true),
    ];
    for (protocol, scaling, error, grouped) in cases {
        let samples = Arc::new(table(FEATURES, grouped));
        let fitness = Fitness {
            error,
            ..Fitness::default()
        };
        let validation = Validation {
            protocol,
            shuffle_labels: protocol == Protocol::CvOnly,
            ..Validation::default()
        };
        let spec = SplitSpec {
            dataset: samples.digest().0,
            seed: 1,
            validation,
            model: model.clone(),
            folds: 5.into(),
            scaling,
            index: 0,
        };
        let split = SplitData::new(spec, samples).expect("the built-in table can be split");
        for bits in [0b1, 0b110, 0b1_0101_0000, 0b1_1111_1111] {
            let mask = Mask::from_words(FEATURES, vec![bits]);
            let losses = split
                .scorer()
                .losses(std::slice::from_ref(&mask), &AtomicBool::new(false));
            let losses = losses.expect("nothing interrupts it").into_flat();
            let score = fitness.score(&losses, split.strata(), mask.size(), FEATURES);
            seen.extend(score.fitness.to_le_bytes());
            seen.extend(
                split
                    .test(&mask)
                    .and_then(|tested| Some(tested.confusion()?.accuracy()))
                    .unwrap_or(0.0)
                    .to_le_bytes(),
            );
        }
    }
    if !matches!(model, ModelSpec::Knn { .. }) {
        seen.extend(probabilities(model));
    }
    Digest::of(&seen)
}

/// The bits of the model's probabilities with few folds and with many, for a narrow subset and for a wide one.
fn probabilities(model: &ModelSpec) -> Vec<u8> {
    const FEATURES: usize = 90;
    let (samples, all) = (table(FEATURES, false), Vec::from_iter(0..40));
    let rows = &Scaler::fit(&samples, &all, Scaling::MinMax).apply(&samples, samples.targets(), &all);
    let predictions = [4, 40].map(|count| {
        let folds = &Vec::from_iter((0..40).map(|row| row % count));
        let scorer = scorer(model, ScoringRows::CrossValidation { rows, folds });
        [9, FEATURES].map(|size| scorer.predict(&Mask::from_selected(FEATURES, 0..size)))
    });
    postcard::to_stdvec(&predictions).expect("predictions serialise")
}

fn regression_answer() -> Digest {
    const FEATURES: usize = 9;
    let samples = table(FEATURES, false);
    let response = (0..samples.rows()).map(|row| samples.row(row)[5] / 3.0 + samples.row(row)[0]);
    let targets = Targets::continuous(response.collect());
    let samples = Arc::new(samples.with_targets(targets));
    let seen = [ModelSpec::knn(5), ModelSpec::KernelRidge { ridge: 0.3 }].map(|model| {
        let spec = SplitSpec {
            dataset: samples.digest().0,
            seed: 1,
            validation: Validation::default(),
            model,
            folds: 5.into(),
            scaling: Scaling::MinMax,
            index: 0,
        };
        let split = SplitData::new(spec, samples.clone()).expect("the built-in table can be split");
        let masks = [0b1, 0b10_0101, 0b1_1111_1111].map(|bits| Mask::from_words(FEATURES, vec![bits]));
        let losses = split.scorer().losses(&masks, &AtomicBool::new(false));
        let losses = losses.expect("nothing interrupts it").into_flat();
        (
            losses,
            split.strata().total_squares,
            masks.map(|mask| split.test(&mask)),
        )
    });
    Digest::of(&postcard::to_stdvec(&seen).expect("scores serialise"))
}

fn pipeline_answer() -> Digest {
    let (classes, rows) = (table(9, true), Vec::from_iter(0..10));
    let response = Vec::from_iter(classes.values().rows().into_iter().map(|row| row[3] * row[5] + row[2]));
    let continuous = classes.clone().with_targets(Targets::continuous(response));
    let predictions = |samples: &Samples, model| {
        let spec = PipelineSpec {
            model,
            ..PipelineSpec::default()
        };
        let fitted = swarmsift_pipeline::fit(samples, &[], Selector::Default, &spec, 1);
        fitted.predict(samples.select(&rows, fitted.features()).values())
    };
    let models = [ModelChoice::Additive, ModelChoice::Linear, ModelChoice::KernelRidge];
    let seen = [&classes, &continuous].map(|samples| models.map(|model| predictions(samples, model)));
    Digest::of(&postcard::to_stdvec(&(swarmsift_pipeline::REVISION, seen)).expect("predictions serialise"))
}

/// Has ties, gaps, a categorical feature and a row count that no vector width divides.
fn table(features: usize, grouped: bool) -> Samples {
    const ROWS: u32 = 83;
    let values = Array2::from_shape_fn((ROWS as usize, features), |(row, feature)| {
        let noise = (row * row * 31 + row * feature * 17 + feature * 7) % 101;
        match feature {
            0..=2 => ((noise + row % 3) % 4) as f64,
            4 if noise < 9 => f64::NAN,
            _ => noise as f64 / 37.0 + (row % 3) as f64 * 0.7,
        }
    });
    let groups = grouped.then(|| (0..ROWS).map(|row| row / 4).collect());
    let targets = Targets {
        labels: (0..ROWS).map(|row| row % 3).collect(),
        classes: 3,
        groups,
        given_splits: None,
        response: None,
    };
    Samples::new(values, (0..features).map(|feature| feature == 2).collect(), targets)
        .expect("the table is well formed")
}

#[cfg(test)]
mod tests {
    #[test]
    fn this_build_gives_the_known_answer() {
        let errors = super::KNOWN_ANSWERS
            .iter()
            .filter_map(|known| super::test_model(&known.0, super::Task::Classification).err());
        assert_eq!(Vec::from_iter(errors.map(|error| error.to_string())), [""; 0]);
        super::test_model(&Default::default(), super::Task::Regression).unwrap();
        super::test_pipeline().unwrap();
    }
}
