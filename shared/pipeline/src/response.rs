//! Prepares a continuous target for training: it leaves out stray values, and standardises the rest.

use ndarray::Axis;
use serde::{Deserialize, Serialize};
use swarmsift_data::Samples;
use swarmsift_models::encoding::{Encoding, encode};
use swarmsift_models::linalg::dot;
use swarmsift_models::regression::centred;

/// A value is outlying beyond a gap of this share of the other values' range.
const MIN_GAP: f64 = 0.5;
/// A target with fewer rows, or fewer different values in its middle nine tenths, has no clear bulk.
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
    let (value, end) = (|rank: usize| response[order[rank]], order.len() - 1);
    let (mut first, mut last) = (order.len() / 20, end - order.len() / 20);
    let levels = order[first..=last].chunk_by(|&a, &b| response[a] == response[b]);
    if order.len() < MIN_ROWS || levels.count() < MIN_LEVELS {
        return Some([value(0), value(end)]);
    }
    loop {
        let reach = MIN_GAP * (value(last) - value(first));
        if first > 0 && value(first) - value(first - 1) <= reach {
            first -= 1;
        } else if last < end && value(last + 1) - value(last) <= reach {
            last += 1;
        } else {
            break;
        }
    }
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
pub(crate) fn without_strays(train: &Samples) -> Option<Samples> {
    let ([low, high], response) = (learnt_range(train)?, train.targets().response.as_ref()?);
    let rows: Vec<usize> = (0..train.rows())
        .filter(|&row| (low..=high).contains(&response[row]))
        .collect();
    (rows.len() < train.rows()).then(|| train.select(&rows, &Vec::from_iter(0..train.features())))
}

/// The target's own unit: a standardised value `z` stands for `mean + deviation * z`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Unit {
    pub mean: f64,
    pub deviation: f64,
}

impl Unit {
    /// The unit of `values`, and their z-scores.
    pub fn standardise(values: &[f64]) -> (Self, Vec<f64>) {
        let (mean, centred) = centred(values);
        // As shares of the largest, squares neither overflow nor vanish.
        let largest = centred
            .iter()
            .map(|value| value.abs())
            .fold(f64::MIN_POSITIVE, f64::max);
        let shares: Vec<f64> = centred.iter().map(|value| value / largest).collect();
        let spread = (dot(&shares, &shares) / values.len() as f64).sqrt();
        let unit = Self {
            mean,
            deviation: spread * largest,
        };
        (
            unit,
            shares
                .iter()
                .map(|share| share / spread.max(f64::MIN_POSITIVE))
                .collect(),
        )
    }
}
