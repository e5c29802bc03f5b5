//! Every route, on every instruction set, predicts what the reference does.

use std::cell::Cell;

use rand::RngExt;
use swarmsift_data::Mask;

use super::cases::{Case, Random, for_metrics, for_seeds, labels, pick};
use crate::distance::quantizer::{CHUNK_COLUMNS, MAX_CHUNK_NORM, MAX_QUANTIZED};
use crate::distance::sparse;
use crate::table::SortedTable;
use crate::{Metric, Rule, reference};

fn shape(random: &mut Random, max_features: usize, max_rows: usize) -> (usize, usize) {
    (random.random_range(1..=max_features), random.random_range(2..=max_rows))
}

fn uniform(random: &mut Random, shape: (usize, usize)) -> Case {
    Case::new(random, shape, |random, _, _| random.random())
}

fn discrete(random: &mut Random, shape: (usize, usize)) -> Case {
    let steps = pick(random, &[1u8, 2, 3, 9]);
    Case::new(random, shape, |random, _, _| {
        f32::from(random.random_range(0..=steps)) / f32::from(steps)
    })
}

fn uniform_or_discrete(random: &mut Random, max_features: usize, max_rows: usize) -> Case {
    let shape = shape(random, max_features, max_rows);
    if random.random() {
        uniform(random, shape)
    } else {
        discrete(random, shape)
    }
}

#[test]
fn every_small_size_whether_or_not_it_fills_a_vector() {
    for rows in 2..=66 {
        for_seeds(3, |random| {
            let features = random.random_range(1..6);
            uniform(random, (features, rows))
        });
    }
}

#[test]
fn random_masks() {
    for_seeds(60, |random| {
        let case = uniform_or_discrete(random, 70, 120);
        Case {
            mask: Mask::from_fn(case.rows.features(), |_| random.random()),
            ..case
        }
    });
}

#[test]
fn the_empty_mask() {
    for_seeds(30, |random| {
        let case = uniform_or_discrete(random, 3, 80);
        Case {
            mask: Mask::empty(case.rows.features()),
            ..case
        }
    });
}

#[test]
fn one_feature() {
    for_seeds(40, |random| uniform_or_discrete(random, 1, 300));
}

#[test]
fn ties() {
    for_seeds(120, |random| {
        let shape = shape(random, 14, 150);
        discrete(random, shape)
    });
}

#[test]
fn wide_rows_of_three_levels_with_and_without_a_stray_value() {
    for_seeds(40, |random| {
        let shape = shape(random, 600, 40);
        let mut case = Case::new(random, shape, |random, _, _| pick(random, &[0.0, -0.0, 0.5, 1.0]));
        case.rows.columns[[0, shape.1 - 1]] = pick(random, &[0.5, 0.5, 0.5f32.next_up(), 0.25, 2.0]);
        case
    });
}

#[test]
fn sparse_counts_whose_zero_may_be_shifted() {
    let sparse_cases = Cell::new(0);
    for_seeds(8, |random| {
        let shape = (random.random_range(64..200), random.random_range(100..150));
        let (density, zero) = (pick(random, &[0.005, 0.012]), pick(random, &[0.0, -0.3]));
        let mut case = Case::new(random, shape, |random, _, _| {
            zero + f32::from(random.random_bool(density)) * f32::from(random.random_range(1..8u8)) / 7.0
        });
        // One long row keeps every column from being constant.
        case.rows.columns.column_mut(0).fill(2.0);
        let table = SortedTable::new(&[&case.rows], &case.folds, shape.1, 1.into());
        sparse_cases.update(|count| count + usize::from(sparse::applies_to(&table, &table.varying_features())));
        case
    });
    assert!(sparse_cases.get() >= 3, "only {sparse_cases:?} cases skip columns");
}

/// Each few rows share most of their values, so that their distances are far smaller than their products.
#[test]
fn sparse_rows_that_differ_only_in_their_last_bits() {
    for_metrics(12, |random, _| {
        let (features, rows, shared) = (160, 288, pick(random, &[3, 20, 32]));
        let (size, zero) = (pick(random, &[1e-6, 1.0, 1e5]), pick(random, &[0.0, -0.3]));
        let steps = pick(random, &[2, 300, 30_000]);
        let values = Vec::from_iter((0..features).map(|_| random.random_range(0.2..1.0f32)));
        let mut case = Case::new(random, (features, rows), |random, feature, row| {
            let value = f32::from_bits(values[feature].to_bits() + random.random_range(0..steps));
            size * (zero + f32::from(row < 15 && feature / shared == row / 5) * value)
        });
        case.rows.columns.column_mut(rows - 1).fill(size * 0.01);
        case.k = pick(random, &[1, 1, 3]);
        let table = SortedTable::new(&[&case.rows], &case.folds, rows, 1.into());
        assert!(sparse::applies_to(&table, &table.varying_features()));
        case
    });
}

#[test]
fn duplicate_rows() {
    for_seeds(60, |random| {
        let mut case = uniform_or_discrete(random, 12, 150);
        let distinct = random.random_range(1..=case.rows.rows());
        for row in distinct..case.rows.rows() {
            let original = case.rows.columns.column(random.random_range(0..distinct)).to_owned();
            case.rows.columns.column_mut(row).assign(&original);
        }
        case
    });
}

#[test]
fn constant_columns() {
    for_seeds(40, |random| {
        let mut case = uniform_or_discrete(random, 6, 80);
        for mut column in case.rows.columns.rows_mut() {
            if random.random() {
                column.fill(pick(random, &[0.0, 1.0, f32::MAX, -1e-45]));
            }
        }
        case
    });
}

#[test]
fn categorical_columns() {
    for_seeds(80, |random| {
        let mut case = uniform_or_discrete(random, 10, 200);
        for (mut column, categorical) in case.rows.columns.rows_mut().into_iter().zip(&mut case.rows.categorical) {
            *categorical = random.random();
            if *categorical {
                let codes = pick(random, &[2u8, 3, 40]);
                column.mapv_inplace(|_| f32::from(random.random_range(0..codes)));
            }
        }
        case
    });
}

#[test]
fn k_that_is_large_or_above_the_training_size() {
    for_seeds(80, |random| {
        let case = uniform_or_discrete(random, 5, 260);
        let rows = case.rows.rows();
        Case {
            k: pick(
                random,
                &[
                    16,
                    23,
                    24,
                    51,
                    100,
                    101,
                    200,
                    rows.div_ceil(2),
                    rows * 4 / 5,
                    rows - 1,
                    rows,
                    1000,
                ],
            ),
            ..case
        }
    });
}

#[test]
fn hundreds_of_classes_some_absent() {
    for_seeds(30, |random| {
        let mut case = uniform_or_discrete(random, 20, 200);
        case.rows.classes = pick(random, &[64, 65, 700]);
        let lowest = case.rows.classes as u32 - pick(random, &[3, 20, 64]);
        case.rows
            .labels
            .fill_with(|| random.random_range(lowest..case.rows.classes as u32));
        case
    });
}

#[test]
fn one_class() {
    for_seeds(10, |random| {
        let mut case = uniform_or_discrete(random, 4, 40);
        case.rows.classes = 1;
        case.rows.labels.fill(0);
        case
    });
}

#[test]
fn folds_of_very_unequal_sizes() {
    for_seeds(60, |random| {
        let mut case = uniform_or_discrete(random, 6, 100);
        let small = random.random_range(1..case.rows.rows().min(9));
        case.folds.fill(pick(random, &[0, small as u32]));
        let first = u32::from(case.folds[0] == 0);
        for (fold, slot) in (first..).zip(&mut case.folds[..small]) {
            *slot = fold;
        }
        case
    });
}

#[test]
fn distances_that_overflow_or_underflow() {
    const EXTREMES: [f32; 9] = [f32::MAX, f32::MIN, 0.0, -0.0, 1e-45, 1e-23, -3e-23, 1.5e19, 1.0];
    for_seeds(120, |random| {
        let shape = shape(random, 6, 70);
        let size = pick(random, &[1e-42, 1e-22, 1e-19, 1.1e-10, 4e11, 1e19, 1e20, f32::MAX]);
        let odd = pick(random, &[0.0, 0.05, 1.0]);
        Case::new(random, shape, |random, _, _| {
            if random.random_bool(odd) {
                pick(random, &EXTREMES)
            } else {
                random.random_range(-1.0..1.0) * size
            }
        })
    });
}

#[test]
fn columns_of_unlike_scales_far_from_zero() {
    for_seeds(60, |random| {
        let shape = shape(random, 20, 100);
        let scales: Vec<(f32, f32)> = (0..shape.0)
            .map(|_| (pick(random, &[0.0, -7.0, 1e6]), pick(random, &[1e-3, 1.0, 30.0])))
            .collect();
        Case::new(random, shape, |random, feature, _| {
            scales[feature].0 + scales[feature].1 * random.random::<f32>()
        })
    });
}

/// The masks take the narrowest columns or the widest, for which a common scale is the coarsest and the tightest.
#[test]
fn wide_tables_whose_columns_may_or_may_not_have_a_common_scale() {
    for_seeds(24, |random| {
        let (wide, widest) = (pick(random, &[40, 128, 200]), pick(random, &[1.0, 1.9, 3.9, 1000.0]));
        let case = Case::new(random, (400, 30), |random, feature, _| {
            pick(random, &[0.0, 0.001, 0.999, 1.0]) * if feature < wide { widest } else { 1.0 }
        });
        let first = pick(random, &[0, 200]);
        Case {
            mask: Mask::from_selected(400, first..first + pick(random, &[128, 199])),
            ..case
        }
    });
}

/// The mask's quantized distances are a few units at most, and subtracting the base's other columns leaves an error as
/// large.
#[test]
fn a_mask_whose_distances_are_lost_in_those_of_its_base() {
    for_seeds(60, |random| {
        let (features, rows) = pick(random, &[(140, 24), (1500, 24), (16_000, 8)]);
        let selected = pick(random, &[1, 3, 130]);
        let spread = pick(random, &[0.001, 0.004, 0.02]) / (selected as f32).sqrt();
        let case = Case::new(random, (features, rows), |random, feature, row| {
            match (feature < selected, row) {
                (true, 2..) => 0.5 + spread * f32::from(random.random_range(0..8u8)) / 8.0,
                (true, _) => row as f32,
                (false, _) => random.random(),
            }
        });
        Case {
            mask: Mask::from_selected(features, 0..selected),
            ..case
        }
    });
}

#[test]
fn distances_that_differ_only_in_their_last_bits() {
    for_seeds(80, |random| {
        let shape = shape(random, 10, 100);
        Case::new(random, shape, |random, _, _| {
            f32::from_bits(pick(random, &[0.3f32, 0.7]).to_bits() + random.random_range(0..3))
        })
    });
}

/// One row at 0 is a fold of its own. The others' distances from it lie in and around the range of a tie.
#[test]
fn distances_at_the_edges_of_a_tie() {
    for_seeds(100, |random| {
        let (features, rows) = shape(random, 8, 40);
        let (middle, steps) = (
            pick(random, &[1.0f32, std::f32::consts::SQRT_2, 0.3]).to_bits(),
            pick(random, &[6, 12, 30]),
        );
        let mut case = Case::new(random, (features, rows), |random, _, row| {
            f32::from(row > 0) * f32::from_bits(middle + random.random_range(0..2 * steps) - steps)
        });
        case.folds.fill(1);
        case.folds[0] = 0;
        case
    });
}

/// The radius of columns that are quantized with a scale of 1.
fn radius_for_scale_one(features: usize, metric: Metric) -> f32 {
    match metric {
        Metric::Euclidean => MAX_QUANTIZED.min(MAX_CHUNK_NORM / (CHUNK_COLUMNS.min(features) as f32).sqrt()),
        Metric::Manhattan => MAX_QUANTIZED,
    }
}

/// The class that the reference gives row 0 from its nearest neighbour.
fn class_of_first_row(case: &Case, metric: Metric) -> u32 {
    let rule = Rule { metric, ..1.into() };
    labels(reference::cross_validation(&case.rows, &case.folds, rule, &case.mask))[0]
}

/// Values sit just either side of the midpoints between quantization levels, all of a row's on the same side, and rows
/// lie along the diagonal. So the errors of all columns add up.
#[test]
fn rounding_errors_that_all_point_one_way() {
    for_metrics(150, |random, metric| {
        let features = pick(random, &[1, 2, 3, 16, 127, 128, 130, 300]);
        let largest = radius_for_scale_one(features, metric);
        let (stride, places) = (pick(random, &[1.0, 1.0, 3.0, 100.0]), pick(random, &[12u8, 40]));
        let mut diagonal = vec![-largest, largest];
        diagonal.extend((0..30).map(|_| {
            let step = f32::from(random.random_range(0..places)) * stride + f32::from(random.random_range(0..2u8));
            step + pick(random, &[0.497, 0.499, 0.501, 0.503])
        }));
        let case = Case::new(random, (features, diagonal.len()), |_, _, row| diagonal[row]);
        Case {
            k: pick(random, &[1, 1, 2, 3, 5]),
            ..case
        }
    });
}

/// In every column, rounding brings row 1 nearly a whole step towards row 0, and takes row 2 as far away from it.
/// Row 2 is the nearer by a hair, and the integers put it further by over 98% of the bound.
#[test]
fn quantization_reverses_two_neighbours() {
    for_metrics(8, |random, metric| {
        let (features, apart) = (pick(random, &[127, 128, 256, 300]), pick(random, &[100.0, 300.0]));
        let radius = radius_for_scale_one(features, metric);
        let mut case = Case::new(random, (features, 5), |_, _, row| {
            [0.499, 0.501 - apart, 0.501 + apart, -radius, radius][row]
        });
        case.rows.columns[[0, 1]] -= 2.0;
        (case.rows.labels, case.folds, case.k) = (vec![0, 0, 1, 0, 0], vec![0, 1, 1, 1, 1], 1);
        assert_eq!(class_of_first_row(&case, metric), 1);
        case
    });
}

/// Row 1 is really the further from row 0, but the rule's sum swallows each of its many small differences.
#[test]
fn float_rounding_reverses_two_neighbours() {
    for_metrics(1, |random, metric| {
        let mut case = Case::new(random, (48_000, 3), |_, feature, row| match (row, feature) {
            (1, ..8192) | (2, ..=8192) => 1.0,
            (1, _) if metric == Metric::Manhattan => 0.022 * 0.022,
            (1, _) => 0.022,
            _ => 0.0,
        });
        (case.rows.labels, case.folds, case.k) = (vec![0, 1, 0], vec![0, 1, 1], 1);
        assert_eq!(class_of_first_row(&case, metric), 1);
        case
    });
}

#[test]
fn wide_rows_at_the_corners_where_integer_sums_are_largest() {
    for_metrics(36, |random, _| {
        let features = pick(random, &[2, 4, 64, 127, 128, 129, 256, 257, 512, 1025]);
        let (flips, high) = (pick(random, &[0.0, 0.01, 0.5]), pick(random, &[1.0, 3.0]));
        Case::new(random, (features, 27), |random, _, row| {
            high * f32::from((row % 5 == 0) ^ random.random_bool(flips))
        })
    });
}

#[test]
fn enough_columns_to_be_streamed() {
    for_seeds(2, |random| uniform(random, (6000, 37)));
    // Two panels, and a categorical column in only one of the steps.
    for_seeds(1, |random| {
        let mut case = uniform(random, (2900, 70));
        case.rows.categorical[100] = true;
        case.rows
            .columns
            .row_mut(100)
            .mapv_inplace(|value| (value * 9.0).floor());
        case
    });
}

#[test]
fn enough_rows_for_several_panels_and_levels_of_the_tree() {
    for_seeds(8, |random| {
        let shape = (random.random_range(2..12), random.random_range(500..900));
        if random.random() {
            uniform(random, shape)
        } else {
            discrete(random, shape)
        }
    });
    for_seeds(1, |random| uniform(random, (2, 4200)));
    // Enough for the cost of the tree to be sampled.
    for_seeds(1, |random| {
        Case::new(random, (20, 1500), |random, _, _| f32::from(random.random_bool(0.15)))
    });
}
