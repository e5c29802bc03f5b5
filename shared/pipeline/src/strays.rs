//! Stray targets and stray cells. Under squared error, a single one can outweigh all other rows.

use ndarray::{Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};
use swarmsift_data::{Samples, Targets};
use swarmsift_models::encoding::{Encoding, encode};
use swarmsift_models::linalg::dot;
use swarmsift_models::regression::centred;
use swarmsift_models::sorting::for_each_sorted_column;

/// A target or a cell is stray beyond a gap of so many times the range of the other values.
const MIN_TARGET_GAP: f64 = 0.5;
const MIN_CELL_GAP: f64 = 5.0;
/// A column with fewer rows, or fewer different values in its middle nine tenths, has no clear bulk.
const MIN_ROWS: usize = 20;
const MIN_LEVELS: usize = 10;
/// This many outlying rows may be a cluster that a feature explains.
const MIN_CLUSTER: usize = 3;
/// How often stray rows are taken for such a cluster.
const FALSE_CLUSTER_RATE: f64 = 0.001;

/// The range of a continuous target that the pipeline learns from. `None` for classes.
///
/// It ends at a wide gap in the sorted values, unless some feature marks the rows beyond that gap.
pub fn learnt_range(train: &Samples) -> Option<[f64; 2]> {
    let response = train.targets().response.as_ref()?;
    let mut order: Vec<usize> = (0..response.len()).collect();
    order.sort_unstable_by(|&a, &b| response[a].total_cmp(&response[b]));
    let sorted: Vec<f64> = order.iter().map(|&row| response[row]).collect();
    let (value, end) = (|rank: usize| sorted[rank], order.len() - 1);
    let [first, last] = bulk(&sorted, MIN_TARGET_GAP).unwrap_or([0, end]);
    Some([
        value(if are_marked(train, &order[..first]) { 0 } else { first }),
        value(if are_marked(train, &order[last + 1..]) {
            end
        } else {
            last
        }),
    ])
}

/// Whether the median of some term over `rows` is further from its mean than chance explains.
fn are_marked(train: &Samples, rows: &[usize]) -> bool {
    let marks = |feature: usize| {
        let column = train.values().index_axis_move(Axis(1), feature);
        let encoding = Encoding::standardised(column, train.categorical()[feature]);
        let terms = encode(&[encoding], column.insert_axis(Axis(1)));
        terms.columns().into_iter().any(|term| {
            let (_, term) = centred(&term.to_vec());
            let mut own: Vec<f64> = rows.iter().map(|&row| term[row]).collect();
            own.sort_unstable_by(f64::total_cmp);
            let median = own[own.len() / 2].abs().min(own[(own.len() - 1) / 2].abs());
            let z = median * (rows.len() as f64 * term.len() as f64 / dot(&term, &term)).sqrt();
            2.0 * swarmsift_stats::normal_tail(z) * (train.features() as f64) < FALSE_CLUSTER_RATE
        })
    };
    rows.len() >= MIN_CLUSTER && (0..train.features()).any(marks)
}

/// The rows whose target is within [`learnt_range`], if some are not.
fn without_stray_targets(train: &Samples) -> Option<Samples> {
    let ([low, high], response) = (learnt_range(train)?, train.targets().response.as_ref()?);
    let rows: Vec<usize> = (0..train.rows())
        .filter(|&row| (low..=high).contains(&response[row]))
        .collect();
    (rows.len() < train.rows()).then(|| train.select(&rows, &Vec::from_iter(0..train.features())))
}

/// The first and last position of the values that no gap of `min_gap` times their range parts from the middle.
/// `None` if there is no clear bulk.
fn bulk(sorted: &[f64], min_gap: f64) -> Option<[usize; 2]> {
    if sorted.len() < MIN_ROWS {
        return None;
    }
    let end = sorted.len() - 1;
    let (mut first, mut last) = (sorted.len() / 20, end - sorted.len() / 20);
    sorted[first..=last].chunk_by(|a, b| a == b).nth(MIN_LEVELS - 1)?;
    loop {
        let reach = min_gap * (sorted[last] - sorted[first]);
        if first > 0 && sorted[first] - sorted[first - 1] <= reach {
            first -= 1;
        } else if last < end && sorted[last + 1] - sorted[last] <= reach {
            last += 1;
        } else {
            return Some([first, last]);
        }
    }
}

/// For each feature, the range beyond which a cell is taken for a slip, and so for a gap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CellLimits(Vec<Option<[f64; 2]>>);

impl CellLimits {
    pub fn new(train: &Samples) -> Self {
        let mut limits = Vec::new();
        for_each_sorted_column(train.values(), |sorted| {
            let around = |[first, last]: [usize; 2]| {
                let reach = MIN_CELL_GAP * (sorted[last] - sorted[first]);
                [sorted[first] - reach, sorted[last] + reach]
            };
            let is_numeric = !train.categorical()[limits.len()];
            limits.push(bulk(sorted, MIN_CELL_GAP).filter(|_| is_numeric).map(around));
        });
        Self(limits)
    }

    /// Those of these features, in their order.
    pub fn select(&self, features: &[usize]) -> Self {
        Self(features.iter().map(|&feature| self.0[feature]).collect())
    }

    pub fn features(&self) -> usize {
        self.0.len()
    }

    /// `rows` with gaps in place of their stray cells, if they have any.
    pub fn blank(&self, rows: ArrayView2<f64>) -> Option<Array2<f64>> {
        let mut blanked = None;
        for (row, cells) in rows.rows().into_iter().enumerate() {
            for (feature, (&cell, limits)) in cells.iter().zip(&self.0).enumerate() {
                if limits.is_some_and(|[low, high]| cell < low || cell > high) {
                    blanked.get_or_insert_with(|| rows.to_owned())[[row, feature]] = f64::NAN;
                }
            }
        }
        blanked
    }

    /// `train` without its stray cells, and without the rows whose target is beyond [`learnt_range`].
    pub fn clean(&self, train: &Samples) -> Samples {
        let train = self.blank(train.values()).map_or(train.clone(), |values| {
            let no_targets = Targets::of_classes(vec![0; train.rows()], 1);
            let blanked = Samples::new(values, train.categorical().to_vec(), no_targets);
            blanked.expect("gaps are valid").with_targets(train.targets().clone())
        });
        without_stray_targets(&train).unwrap_or(train)
    }
}
