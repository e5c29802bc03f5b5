//! `sift` on tables whose useful features are known.

use std::sync::Arc;

use fearless_simd::Level;
use ndarray::Array2;
use swarmsift_data::{Mask, Prepared};
use swarmsift_search::toolkit::{Random, with_simd_level};
use swarmsift_search::{Problem, Search};
use swarmsift_types::{Budget, Settings};

use crate::support::capped;

/// Uniform noise, of which `class` may change some values as it labels each row.
fn table(rows: usize, features: usize, mut class: impl FnMut(usize, &mut [f64]) -> bool) -> Prepared {
    let mut random = Random::new("sift test", &[]);
    let mut values: Vec<Vec<f64>> = (0..rows).map(|_| random.uniforms(features)).collect();
    let labels = values
        .iter_mut()
        .enumerate()
        .map(|(row, values)| class(row, values).into())
        .collect();
    let columns = Array2::from_shape_fn((features, rows), |(feature, row)| values[row][feature] as f32);
    Prepared {
        columns,
        categorical: vec![false; features],
        labels,
        classes: 2,
        response: None,
    }
}

fn choice(settings: &Settings, rows: &Prepared, keep: &[usize], groups: Option<&[u32]>) -> Vec<usize> {
    let problem = Problem {
        features: rows.features(),
        keep,
        training: &|| Arc::new(rows.clone()),
        groups,
    };
    let mut search = Search::start(settings, Budget::Evaluations(1), &problem, 0, 0).unwrap();
    search.ask().unwrap().unwrap().iter().flat_map(Mask::selected).collect()
}

fn sift(rows: &Prepared) -> Vec<usize> {
    choice(&Settings::new("sift"), rows, &[], None)
}

fn exactly(size: usize) -> Settings {
    capped(Settings::new("sift").with("exact_size", true), size)
}

fn either_but_not_both() -> Prepared {
    table(300, 25, |_, x| (x[4] > 0.5) != (x[17] > 0.5))
}

#[test]
fn it_finds_features_that_tell_nothing_alone_and_stops_there() {
    assert_eq!(sift(&either_but_not_both()), [4, 17]);
}

#[test]
fn it_finds_a_few_features_among_far_more_than_there_are_rows() {
    let rows = table(90, 1500, |row, x| {
        for feature in [7, 700, 1400] {
            x[feature] = 0.65 * x[feature] + 0.35 * (row % 2) as f64;
        }
        row % 2 == 1
    });
    // A fifth of the significant features may be false discoveries, and a little more in any one table.
    let chosen = sift(&rows);
    assert!(
        [7, 700, 1400].iter().all(|feature| chosen.contains(feature)) && chosen.len() <= 5,
        "{chosen:?}"
    );
}

#[test]
fn the_unit_of_unscaled_data_does_not_matter() {
    for unit in [1e-30, 1e30] {
        let rows = either_but_not_both();
        assert_eq!(
            sift(&Prepared {
                columns: &rows.columns * unit,
                ..rows
            }),
            [4, 17]
        );
    }
}

#[test]
fn the_order_of_levels_does_not_matter() {
    let coded = |codes: [f64; 4]| {
        let rows = table(200, 12, |_, x| {
            let level = (x[5] * 4.0) as usize;
            x[5] = codes[level];
            level.is_multiple_of(2) != (x[9] > 0.5)
        });
        Prepared {
            categorical: (0..12).map(|feature| feature == 5).collect(),
            ..rows
        }
    };
    assert_eq!(
        [[0.0, 1.0, 2.0, 3.0], [2.0, 0.0, 3.0, 1.0]].map(|codes| sift(&coded(codes))),
        [[5, 9]; 2]
    );
}

#[test]
fn it_chooses_what_goes_with_the_kept_features() {
    assert_eq!(
        choice(&Settings::new("sift"), &either_but_not_both(), &[17], None),
        [4, 17]
    );
}

#[test]
fn a_feature_that_only_names_the_group_is_no_use_once_groups_are_known() {
    let groups: Vec<u32> = (0..240).map(|row| row / 20).collect();
    let rows = table(240, 2, |row, x| {
        let (group, class) = (row / 20, row / 20 % 2);
        (x[0], x[1]) = (group as f64 / 12.0, 0.8 * x[1] + 0.2 * class as f64);
        class == 1
    });
    assert_eq!(choice(&exactly(1), &rows, &[], None), [0]);
    assert_eq!(choice(&exactly(1), &rows, &[], Some(&groups)), [1]);
}

#[test]
fn balanced_it_prefers_the_feature_that_finds_a_rare_class() {
    // Feature 0 parts the two large classes; feature 1 parts both small ones from them and from each other.
    let class = |row: usize| [0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 2, 3][row % 20];
    let rows = table(400, 2, |row, x| {
        let (feature, level) = (class(row) / 2, class(row) % 2);
        x[1] *= 0.2;
        x[feature] = [[0.0, 0.5], [0.4, 0.8]][feature][level] + x[feature] * [0.5, 1.0][feature];
        false
    });
    let rows = Prepared {
        labels: (0..400).map(|row| class(row) as u32).collect(),
        classes: 4,
        ..rows
    };
    assert_eq!(choice(&exactly(1), &rows, &[], None), [0]);
    assert_eq!(choice(&exactly(1).with("balanced", true), &rows, &[], None), [1]);
}

#[test]
fn constant_features_are_chosen_only_to_fill_a_size() {
    let rows = table(40, 6, |row, x| {
        x[..4].fill(0.5);
        row % 2 == 0
    });
    assert!(sift(&rows).iter().all(|&feature| feature >= 4));
    assert_eq!(choice(&exactly(3), &rows, &[], None), [0, 4, 5]);
    assert_eq!(
        sift(&Prepared {
            columns: Array2::zeros((6, 40)),
            ..rows
        }),
        [0]
    );
}

#[test]
fn tables_with_nothing_to_learn_from_still_get_an_answer() {
    for (rows, groups) in [(1, None), (2, None), (3, Some(&[0, 0, 0][..]))] {
        assert_eq!(choice(&exactly(2), &table(rows, 5, |_, _| false), &[], groups).len(), 2);
    }
}

#[test]
fn every_instruction_set_orders_noise_alike() {
    let rows = table(151, 203, |row, _| row % 2 == 0);
    let choose = || choice(&exactly(19), &rows, &[], None);
    assert_eq!(
        with_simd_level(Level::baseline(), choose),
        with_simd_level(Level::new(), choose)
    );
}
