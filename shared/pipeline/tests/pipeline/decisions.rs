//! Probabilities, decision rules and effects.

use swarmsift_data::Scaling;
use swarmsift_pipeline::{Decision, ModelChoice, PipelineSpec};
use swarmsift_types::ModelSpec;

use crate::support::{MODELS, Table, with_model};

/// One row in ten is an event, and three of six features tell a little of it.
fn rare_events(rows: usize, seed: u64) -> Table {
    Table::simulate(rows, 6, seed, |row, random| {
        let is_event = random.chance(0.1);
        row[..3]
            .iter_mut()
            .for_each(|value| *value += 0.7 * f64::from(is_event));
        is_event.into()
    })
}

fn deciding(decision: Decision) -> PipelineSpec {
    PipelineSpec {
        decision,
        ..PipelineSpec::default()
    }
}

#[test]
fn a_rare_class_is_found() {
    let fitted = rare_events(800, 0).fit();
    assert_eq!(fitted.features(), [0, 1, 2]);
    // The best possible is 73%.
    assert!(rare_events(5000, 1).balanced_accuracy(&fitted) > 0.69);
}

#[test]
fn every_model_is_calibrated_on_new_rows() {
    let test = rare_events(6000, 1);
    for model in MODELS {
        let (_, probabilities) = test.predict(&rare_events(800, 0).fit_with(&with_model(model)));
        let mut rows: Vec<(f64, u32)> = probabilities
            .iter()
            .map(|row| row[1])
            .zip(test.targets.labels.clone())
            .collect();
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        for third in rows.chunks(2000) {
            let error = third.iter().map(|&(p, label)| p - f64::from(label)).sum::<f64>() / 2000.0;
            assert!(error.abs() < 0.05, "{model}: {error}");
        }
    }
}

#[test]
fn features_chosen_from_wide_noise_give_no_confidence() {
    let noise = |rows, seed| Table::with_markers(rows, 1000, 0, 0.0, seed);
    let test = noise(200, 99);
    for model in MODELS {
        let confidence = |seed| {
            let (_, probabilities) = test.predict(&noise(60, seed).fit_with(&with_model(model)));
            probabilities.iter().map(|row| row[0].max(row[1])).sum::<f64>() / 200.0
        };
        let mean = (0..4).map(confidence).sum::<f64>() / 4.0;
        assert!(mean < 0.65, "{model}: {mean}");
    }
}

#[test]
fn a_threshold_decides_its_class() {
    let fitted = rare_events(400, 0).fit_with(&deciding(Decision::Threshold {
        class: 1,
        probability: 0.3,
    }));
    let (labels, probabilities) = rare_events(500, 1).predict(&fitted);
    assert!(
        labels
            .iter()
            .zip(&probabilities)
            .all(|(&label, row)| (label == 1) == (row[1] >= 0.3))
    );
    assert_eq!((fitted.threshold(), labels.contains(&1)), (Some((1, 0.3)), true));
}

#[test]
fn a_target_sensitivity_is_about_reached_on_new_rows() {
    let test = rare_events(5000, 99);
    for target in [0.5, 0.9] {
        let sensitivity = |seed| {
            let fitted = rare_events(600, seed).fit_with(&deciding(Decision::Sensitivity { class: 1, target }));
            let rows = test.predict(&fitted).0.into_iter().zip(&test.targets.labels);
            let found: Vec<u32> = rows
                .filter(|(_, label)| **label == 1)
                .map(|(predicted, _)| predicted)
                .collect();
            f64::from(found.iter().sum::<u32>()) / found.len() as f64
        };
        let mean = (0..3).map(sensitivity).sum::<f64>() / 3.0;
        assert!((mean - target).abs() < 0.08, "{mean}");
    }
}

#[test]
fn more_than_one_class_is_predicted_even_from_noise() {
    for (seed, share) in (0..12).zip([0.1, 0.35, 0.5].into_iter().cycle()) {
        let table = Table::simulate(100, 5, seed, |_, random| random.chance(share).into());
        let (labels, _) = table.predict(&table.fit());
        assert!(labels.contains(&0) && labels.contains(&1), "seed {seed}");
    }
}

#[test]
fn nearest_neighbours_decide_by_their_plain_vote() {
    let (train, test) = (Table::mixed(120, 8, 0), Table::mixed(300, 8, 1));
    let fitted = train.fit_with(&with_model(ModelChoice::Knn));
    let selected = |table: &Table| {
        let rows: Vec<usize> = (0..table.targets.rows()).collect();
        table.samples().select(&rows, fitted.features())
    };
    let plain = swarmsift_models::FittedModel::fit(&ModelSpec::knn(5), Scaling::MinMax, &selected(&train));
    assert_eq!(plain.classify(selected(&test).values()), test.predict(&fitted).0);
}

#[test]
fn effects_add_up_to_the_log_odds_and_show_a_u_shape() {
    let mut table = Table::simulate(1500, 3, 0, |row, random| {
        row[2] = random.index(3) as f64;
        let log_odds = row[0] + 2.0 * (row[1].abs() - 0.8) + row[2] - 1.0;
        random.chance(1.0 / (1.0 + (-log_odds).exp())).into()
    });
    table.categorical[2] = true;
    let fitted = table.fit_with(&with_model(ModelChoice::Additive));
    let effects = fitted.effects().unwrap();
    assert_eq!(
        effects.iter().map(|effect| effect.categorical).collect::<Vec<_>>(),
        [false, false, true]
    );
    let curve: Vec<f64> = effects[1].points.iter().map(|point| point.log_odds[1]).collect();
    assert!(curve[0].min(curve[curve.len() - 1]) > curve[curve.len() / 2] + 2.0);

    // The model's log-odds less the sum of the effects, for a row made of each feature's point at this position.
    let intercept = |position: usize| {
        let mut summed = 0.0;
        let row = Table::simulate(1, 3, 0, |row, _| {
            for (value, effect) in row.iter_mut().zip(&effects) {
                let point = &effect.points[position % effect.points.len()];
                (*value, summed) = (point.value, summed + point.log_odds[1]);
            }
            0
        });
        let probabilities = &row.predict(&fitted).1[0];
        (probabilities[1] / probabilities[0]).ln() - summed
    };
    assert!((intercept(3) - intercept(20)).abs() < 1e-9);
    assert!(table.fit_with(&with_model(ModelChoice::Linear)).effects().is_none());
}
