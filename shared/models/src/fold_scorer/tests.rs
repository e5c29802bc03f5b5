//! Each shortcut gives what fitting again without the fold gives.

use std::sync::atomic::AtomicBool;

use ndarray::{Array2, Axis};
use swarmsift_data::split::Split;
use swarmsift_data::{Mask, Prepared, Samples, Scaler, Scaling, Targets};
use swarmsift_types::{ModelSpec, Predictions};

use super::layout::{Layout, Terms};
use crate::kernel_ridge::KernelMachine;
use crate::linalg::{dot, rows_of, transposed};
use crate::{Discriminant, FittedModel, ScoringRows, scorer};

const ROWS: usize = 45;
const CLASSES: usize = 4;
const LDA: ModelSpec = ModelSpec::Lda { shrinkage: 0.3 };
const RIDGE: ModelSpec = ModelSpec::KernelRidge { ridge: 0.3 };

/// Feature 1 is categorical and feature 2 is constant. The last class has one row.
fn samples(features: usize) -> Samples {
    let label = |row: usize| if row == 7 { 3 } else { (row % 5 % 3) as u32 };
    let values = Array2::from_shape_fn((ROWS, features), |(row, feature)| match feature {
        1 => ((row * row / 3 + label(row) as usize) % 3) as f64,
        2 => 1.0,
        _ => f64::from(libm::sinf((row * row + 7 * feature * (row + 1)) as f32) + 0.25 * label(row) as f32),
    });
    let categorical = (0..features).map(|feature| feature == 1).collect();
    let targets = Targets::of_classes((0..ROWS).map(label).collect(), CLASSES);
    Samples::new(values, categorical, targets).unwrap()
}

fn prepared(samples: &Samples, rows: &[usize]) -> Prepared {
    Scaler::fit(samples, rows, Scaling::None).apply(samples, samples.targets(), rows)
}

fn probabilities(model: &ModelSpec, rows: ScoringRows, mask: &Mask) -> Array2<f64> {
    let scorer = scorer(model, rows);
    let Predictions::Classes {
        labels,
        probabilities: Some(probabilities),
    } = scorer.predict(mask)
    else {
        panic!("it gives probabilities");
    };
    let (ScoringRows::CrossValidation { rows: truth, .. } | ScoringRows::TrainTest { test: truth, .. }) = rows;
    let errors = labels.iter().zip(&truth.labels).filter(|(a, b)| a != b).count();
    let masks = std::slice::from_ref(mask);
    let losses = scorer.losses(masks, &AtomicBool::new(false)).unwrap();
    assert_eq!(losses, scorer.losses_in_parallel(masks));
    assert_eq!(losses.into_flat().iter().sum::<f64>(), errors as f64);
    Array2::from_shape_vec((labels.len(), CLASSES), probabilities).unwrap()
}

/// Holds `model` to `refit`, which gives the test rows' weights, under few folds, uneven groups and leave-one-out.
fn check(model: &ModelSpec, refit: impl Fn(&Samples, &Mask, &Array2<f64>, &Split) -> Array2<f64>) {
    let schemes: [fn(u32) -> u32; 3] = [|row| row % 4, |row| row % 19, |row| ROWS as u32 - 1 - row];
    for (features, size) in [(6, 0), (6, 6), (70, 70), (1100, 9)] {
        let (samples, mask) = (samples(features), Mask::from_selected(features, 0..size));
        let rows = &prepared(&samples, &Vec::from_iter(0..ROWS));
        let in_order = ScoringRows::CrossValidation {
            rows,
            folds: &[0; ROWS],
        };
        let terms = Terms::new(in_order, &Layout::new(in_order));
        let terms = transposed(terms.gather(&terms.of(&mask), 0..ROWS).view());
        for scheme in schemes {
            let folds = &Vec::from_iter((0..ROWS as u32).map(scheme));
            let found = probabilities(model, ScoringRows::CrossValidation { rows, folds }, &mask);
            for fold in 0..=*folds.iter().max().unwrap() {
                let split = Split::around_fold(folds, fold);
                let weights = refit(&samples, &mask, &terms, &split);
                let expected = &weights / &weights.sum_axis(Axis(1)).insert_axis(Axis(1));
                let errors = found.select(Axis(0), &split.test) - expected;
                assert!(
                    errors.iter().all(|error| error.abs() < 1e-6),
                    "{size}, {fold}: {errors}"
                );
            }
        }
    }
}

#[test]
fn naive_bayes_equals_refitting() {
    check(&ModelSpec::NaiveBayes, |samples, mask, _, split| {
        let (train, test) = (&prepared(samples, &split.train), &prepared(samples, &split.test));
        probabilities(&ModelSpec::NaiveBayes, ScoringRows::TrainTest { train, test }, mask)
    });
}

#[test]
fn lda_equals_refitting() {
    check(&LDA, |samples, _, terms, Split { train, test }| {
        let targets = samples.targets().select(train);
        let training = terms.select(Axis(0), train).as_standard_layout().into_owned();
        let fitted = Discriminant::new(training, &targets.labels, CLASSES, 0.3);
        let (counts, intercepts) = (
            targets.class_counts(0..train.len()),
            Vec::from_iter(fitted.intercepts()),
        );
        let (weights, terms) = (Vec::from_iter(rows_of(&fitted.weights)), Vec::from_iter(rows_of(terms)));
        Array2::from_shape_fn((test.len(), CLASSES), |(row, class)| {
            counts[class] as f64 * libm::exp(dot(weights[class], terms[test[row]]) + intercepts[class])
        })
    });
}

#[test]
fn kernel_ridge_equals_refitting() {
    check(&RIDGE, |samples, mask, terms, Split { train, test }| {
        let rows = |rows: &[usize]| terms.select(Axis(0), rows).as_standard_layout().into_owned();
        let machine = KernelMachine {
            features: mask.size().saturating_sub(1),
            training: &rows(train),
            labels: &samples.targets().select(train).labels,
            ridges: &KernelMachine::ridges(&samples.targets().class_counts(0..ROWS), 0.3),
        };
        let scores = machine.scores(machine.dual_weights().as_deref(), &rows(test));
        scores.mapv(|score| score.max(0.0))
    });
}

#[test]
fn test_rows_get_the_scores_of_the_fitted_model() {
    let (samples, all) = (samples(6), Vec::from_iter(0..6));
    let (train, test) = (Vec::from_iter(0..30), Vec::from_iter(30..ROWS));
    let training = samples.select(&train, &all);
    let counts = training.targets().class_counts(0..30);
    let (train, test, queries) = (
        &prepared(&samples, &train),
        &prepared(&samples, &test),
        samples.select(&test, &all),
    );
    for model in [LDA, RIDGE] {
        let mut weights = FittedModel::fit(&model, Scaling::None, &training).scores(queries.values());
        for ((_, class), score) in weights.indexed_iter_mut() {
            *score = match model {
                ModelSpec::Lda { .. } => counts[class] as f64 * libm::exp(*score),
                _ => score.max(0.0),
            };
        }
        let expected = &weights / &weights.sum_axis(Axis(1)).insert_axis(Axis(1));
        let errors = probabilities(&model, ScoringRows::TrainTest { train, test }, &Mask::full(6)) - expected;
        assert!(errors.iter().all(|error| error.abs() < 1e-9), "{model}: {errors}");
    }
}
