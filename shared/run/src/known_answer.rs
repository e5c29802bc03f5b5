//! The known-answer test: it tells whether this build, on this CPU, gives the answers that every other does.

use std::mem::discriminant;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};

use ndarray::Array2;
use swarmsift_data::{Digest, Mask, Samples, Scaling, Targets};
use swarmsift_pipeline::Selector;
use swarmsift_study::{ErrorMeasure, Fitness, Protocol, SplitSpec, Validation};
use swarmsift_types::{ModelChoice, ModelSpec, PipelineSpec};

use crate::SplitData;
use crate::run::CHECKPOINT_VERSION;

/// What splitting, scaling and each model give on the built-in table.
///
/// A model's answer is part of the identity of its runs. So a change that shows here keeps its old results from being
/// reused, and leaves those of other models alone.
static KNOWN_ANSWERS: [(ModelSpec, &str); 1] = [(ModelSpec::knn(5), "2ca96fa26711")];

/// What the pipeline gives on the built-in table, with its revision. It is part of the identity of runs that have one.
pub(crate) const PIPELINE_ANSWER: &str = "1cb453e22917";

/// The known answer of a model of this kind, whatever its hyperparameters.
pub(crate) fn known_answer(model: &ModelSpec) -> &'static str {
    let known = KNOWN_ANSWERS
        .iter()
        .find(|(tested, _)| discriminant(tested) == discriminant(model));
    known.map_or(PIPELINE_ANSWER, |known| known.1)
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

/// Runs the known-answer test of every model that can be a fitness. A process computes the answers once.
pub fn self_test() -> Result<(), WrongAnswer> {
    static FOUND: LazyLock<Vec<Digest>> =
        LazyLock::new(|| KNOWN_ANSWERS.iter().map(|(model, _)| answer(model)).collect());
    for (found, (_, expected)) in FOUND.iter().zip(&KNOWN_ANSWERS) {
        compare(*found, expected)?;
    }
    Ok(())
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
        "{answers} {PIPELINE_ANSWER} {CHECKPOINT_VERSION} {}",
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
            let score = fitness.score(&losses, split.class_counts(), mask.size(), FEATURES);
            seen.extend(score.fitness.to_le_bytes());
            seen.extend(
                split
                    .test(&mask)
                    .map_or(0.0, |confusion| confusion.accuracy())
                    .to_le_bytes(),
            );
        }
    }
    Digest::of(&seen)
}

fn pipeline_answer() -> Digest {
    let (samples, rows) = (table(9, true), Vec::from_iter(0..10));
    let predictions = |model| {
        let spec = PipelineSpec {
            model,
            ..PipelineSpec::default()
        };
        let fitted = swarmsift_pipeline::fit(&samples, &[], Selector::Default, &spec, 1);
        fitted.predict(samples.select(&rows, fitted.features()).values())
    };
    let seen = [ModelChoice::Additive, ModelChoice::Linear, ModelChoice::KernelRidge].map(predictions);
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
        super::self_test().unwrap();
        super::test_pipeline().unwrap();
    }
}
