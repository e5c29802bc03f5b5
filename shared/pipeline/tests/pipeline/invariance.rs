//! The order of rows, columns and class codes changes nothing.

use ndarray::Axis;
use swarmsift_data::Targets;
use swarmsift_search::toolkit::Random;

use crate::support::Table;

fn permutation(count: usize, seed: u64) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    Random::new("order", &[seed]).shuffle(&mut order);
    order
}

#[test]
fn reordering_rows_columns_and_classes_gives_the_same_bits() {
    let mut answers = Table::mixed(150, 8, 2);
    answers.values.mapv_inplace(|value| value.round().clamp(0.0, 3.0));
    answers.targets.groups = None;
    for table in [Table::mixed(120, 10, 0), Table::mixed(40, 300, 1), answers] {
        let (rows, columns) = (
            permutation(table.values.nrows(), 0),
            permutation(table.values.ncols(), 1),
        );
        let rename = |class: u32| (class + 1) % 3;
        let last_group = rows.len() as u32 / 2;
        let reordered = Table {
            values: table.values.select(Axis(0), &rows).select(Axis(1), &columns),
            categorical: columns.iter().map(|&column| table.categorical[column]).collect(),
            targets: Targets {
                labels: rows.iter().map(|&row| rename(table.targets.labels[row])).collect(),
                classes: 3,
                groups: (table.targets.groups.as_ref())
                    .map(|groups| rows.iter().map(|&row| last_group - groups[row]).collect()),
                response: None,
                given_splits: None,
            },
        };
        let (first, second) = (table.fit(), reordered.fit());
        let mut features: Vec<usize> = second.features().iter().map(|&feature| columns[feature]).collect();
        features.sort_unstable();
        assert_eq!(features, first.features());

        let ((labels, probabilities), (new_labels, mut new_probabilities)) =
            (table.predict(&first), reordered.predict(&second));
        for (position, &row) in rows.iter().enumerate() {
            new_probabilities[position].rotate_left(1);
            assert_eq!(new_probabilities[position], probabilities[row]);
            assert_eq!(new_labels[position], rename(labels[row]));
        }
    }
}
