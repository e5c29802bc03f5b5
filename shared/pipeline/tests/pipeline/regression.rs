//! A continuous target.

use ndarray::Axis;
use swarmsift_data::Targets;
use swarmsift_pipeline::{FittedPipeline, ModelChoice};
use swarmsift_search::toolkit::Random;
use swarmsift_types::Predictions;

use crate::support::{MODELS, Table, with_model};

fn response(table: &Table) -> &[f64] {
    table.targets.response.as_deref().unwrap()
}

fn predictions(table: &Table, fitted: &FittedPipeline) -> Predictions {
    fitted.predict(table.values.select(Axis(1), fitted.features()).view())
}

fn values(table: &Table, fitted: &FittedPipeline) -> Vec<f64> {
    let Predictions::Values(values) = predictions(table, fitted) else {
        panic!("a regression gives values");
    };
    values
}

fn r2(table: &Table, fitted: &FittedPipeline) -> f64 {
    let actual = response(table);
    let mean = actual.iter().sum::<f64>() / actual.len() as f64;
    let misses = actual.iter().zip(values(table, fitted)).map(|(a, b)| (a - b).powi(2));
    1.0 - misses.sum::<f64>() / actual.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
}

fn coverage(table: &Table, fitted: &FittedPipeline) -> f64 {
    let intervals = fitted.intervals(&predictions(table, fitted));
    let rows = intervals.iter().zip(response(table));
    let held = rows.filter(|([low, high], actual)| (low..=high).contains(actual));
    held.count() as f64 / intervals.len() as f64
}

/// The first two of ten features explain 95% of the variance.
fn linear(rows: usize, seed: u64) -> Table {
    Table::continuous(rows, 10, seed, |x, random| {
        10.0 + 2.0 * x[0] - x[1] + 0.5 * random.normal()
    })
}

#[test]
fn every_model_learns_a_line() {
    let (train, test) = (linear(200, 0), linear(500, 1));
    for model in MODELS {
        let fitted = train.fit_with(&with_model(model));
        let least = if model == ModelChoice::Knn { 0.8 } else { 0.92 };
        assert!(fitted.features().starts_with(&[0, 1]), "{model}");
        assert!(r2(&test, &fitted) > least, "{model}: {}", r2(&test, &fitted));
    }
}

#[test]
fn the_panel_is_not_padded_with_noise() {
    let is_exact = |&seed: &u64| linear(150, seed).fit().features() == [0, 1];
    assert!((0..20).filter(is_exact).count() >= 17);
}

#[test]
fn a_weak_signal_does_not_fill_the_panel() {
    let table = |seed| Table::continuous(120, 12, seed, |x, random| x[0].tanh() + 0.5 * x[1] + random.normal());
    assert!((0..20).filter(|&seed| table(seed).fit().features().len() == 12).count() <= 1);
}

#[test]
fn features_that_matter_only_together_get_the_kernel_model() {
    let table = |seed| Table::continuous(300, 12, seed, |x, random| x[3] * x[7] + 0.1 * random.normal());
    let fitted = table(0).fit();
    assert_eq!(
        (fitted.features(), fitted.model()),
        (&[3, 7][..], ModelChoice::KernelRidge)
    );
    assert!(r2(&table(1), &fitted) > 0.85);
}

#[test]
fn a_few_features_are_found_among_thousands() {
    let table = |seed| {
        Table::continuous(80, 2000, seed, |x, random| {
            x[5] + x[50] - x[500] + 0.3 * random.normal()
        })
    };
    let fitted = table(0).fit();
    assert!(fitted.features().len() <= 4 && r2(&table(1), &fitted) > 0.9);
}

#[test]
fn strong_features_that_hide_each_other_are_found_without_padding() {
    let table = |seed| {
        Table::continuous(70, 1000, seed, |x, random| {
            x[..6].iter().sum::<f64>() + 0.5 * random.normal()
        })
    };
    let is_right = |&seed: &u64| table(seed).fit().features() == [0, 1, 2, 3, 4, 5];
    let right = (0..10).filter(is_right).count();
    assert!(right >= 6, "{right}");
}

#[test]
fn a_faint_peak_on_a_shared_baseline_is_found_by_differences() {
    let spectra = |seed| {
        Table::continuous(120, 40, seed, |x, random| {
            let (baseline, amount) = (random.normal(), random.normal());
            for (channel, value) in x.iter_mut().enumerate() {
                *value = baseline + 0.1 * amount * f64::from((15..20).contains(&channel)) + 0.005 * *value;
            }
            amount
        })
    };
    assert!(r2(&spectra(1), &spectra(0).fit()) > 0.95);
}

#[test]
fn stray_cells_and_stray_targets_do_little_harm() {
    let (test, mut exact) = (linear(500, 99), 0);
    for seed in 0..10 {
        let mut train = linear(200, seed);
        let mut slipped = response(&train).to_vec();
        (slipped[3], slipped[4], train.values[[5, 0]]) = (9999.0, -999.0, 99_999.0);
        train.targets = Targets::continuous(slipped);
        let fitted = train.fit();
        exact += usize::from(fitted.features() == [0, 1]);
        assert!(r2(&test, &fitted) > 0.93, "{seed}: {}", r2(&test, &fitted));
        assert!((values(&train, &fitted)[5] - 10.0).abs() < 4.0);
    }
    assert!(exact >= 8, "{exact}");
}

#[test]
fn far_targets_that_a_feature_explains_are_learnt() {
    let table = |seed| {
        Table::continuous(300, 6, seed, |x, random| {
            x[2] = f64::from(random.chance(0.03));
            x[0] + 50.0 * x[2] + 0.3 * random.normal()
        })
    };
    assert!(r2(&table(1), &table(0).fit()) > 0.95);
}

#[test]
fn gaps_and_categories_tell_the_target() {
    let table = |seed| {
        let mut table = Table::continuous(300, 8, seed, |x, random| {
            x[1] = random.index(4) as f64;
            if random.chance(0.3) {
                x[4] = f64::NAN;
            }
            3.0 * f64::from(x[1] == 2.0) + 2.0 * f64::from(x[4].is_nan()) + 0.3 * random.normal()
        });
        table.categorical[1] = true;
        table
    };
    let fitted = table(0).fit();
    assert_eq!(fitted.features(), [1, 4]);
    assert!(r2(&table(1), &fitted) > 0.94);
}

#[test]
fn intervals_hold_nineteen_new_rows_in_twenty() {
    let kinds: [fn(&mut [f64], &mut Random) -> f64; 4] = [
        |x, random| x[0] + random.normal(),
        |x, random| x[0] * x[1] + 0.3 * random.normal(),
        |x, random| (x[0] * 0.5 + 0.3 * random.normal()).exp(),
        |_, random| random.normal(),
    ];
    for (kind, target) in kinds.into_iter().enumerate() {
        let test = Table::continuous(1000, 8, 99, target);
        let of_seed = |seed| coverage(&test, &Table::continuous(120, 8, seed, target).fit());
        let mean = (0..10).map(of_seed).sum::<f64>() / 10.0;
        assert!((0.93..0.98).contains(&mean), "kind {kind}: {mean}");
    }
}

#[test]
fn on_noise_it_predicts_about_the_mean() {
    let noise = |seed| Table::continuous(60, 500, seed, |_, random| random.normal());
    let mean = (0..5).map(|seed| r2(&noise(9), &noise(seed).fit())).sum::<f64>() / 5.0;
    assert!(mean > -0.15, "{mean}");
}

#[test]
fn the_order_of_rows_and_columns_changes_no_bit() {
    let table = Table::continuous(100, 8, 0, |x, random| x[0] * x[1] + x[2] + 0.3 * random.normal());
    let mut reversed = table.clone();
    reversed.values = table
        .values
        .select(Axis(0), &Vec::from_iter((0..100).rev()))
        .select(Axis(1), &Vec::from_iter((0..8).rev()));
    reversed.targets = Targets::continuous(response(&table).iter().rev().copied().collect());
    let mut again = values(&reversed, &reversed.fit());
    again.reverse();
    assert_eq!(again, values(&table, &table.fit()));
}

#[test]
fn the_unit_of_the_target_changes_only_the_unit_of_the_predictions() {
    let table = linear(100, 0);
    let expected = values(&table, &table.fit());
    for factor in [1e-30, 1e30] {
        let mut scaled = table.clone();
        scaled.targets = Targets::continuous(response(&table).iter().map(|value| value * factor).collect());
        let mut pairs = values(&scaled, &scaled.fit()).into_iter().zip(&expected);
        assert!(pairs.all(|(own, expected)| (own / factor - expected).abs() < 1e-6));
    }
}

#[test]
fn tiny_and_flat_tables_give_finite_values() {
    for (rows, features, model) in [2, 3, 7].into_iter().flat_map(|rows| {
        let of_width = move |features| MODELS.map(|model| (rows, features, model));
        [1, 30].into_iter().flat_map(of_width)
    }) {
        let flat_target = Table::continuous(rows, features, 0, |_, _| 4.0);
        let flat_features = Table::continuous(rows, features, 0, |x, random| {
            x.fill(1.0);
            random.normal()
        });
        let exact = Table::continuous(rows, features, 0, |x, _| x[0]);
        for table in [flat_target, flat_features, exact] {
            let fitted = table.fit_with(&with_model(model));
            let intervals = fitted.intervals(&predictions(&table, &fitted));
            assert!(intervals.iter().flatten().all(|end| end.is_finite()), "{rows} {model}");
            let saved = serde_json::to_string(&fitted).unwrap();
            assert_eq!(fitted, serde_json::from_str(&saved).unwrap());
        }
    }
}
