//! Finds serial dependence: neighbouring rows that are so alike that random folds flatter a model.
//!
//! First, some features must be autocorrelated within a class. Then a nearest-neighbour classifier on those features
//! must do clearly better under random folds than under blocked ones, where it may use the best separating ones instead.

use std::collections::BTreeMap;
use std::fmt;

use ndarray::Array2;
use swarmsift_data::{Mask, Prepared, Samples, Targets, split};
use swarmsift_formats::parallel;
use swarmsift_knn::Evaluator;
use swarmsift_stats::{ALPHA, SampleSummary, chi_square_tail};

use super::{FOLDS, Partition, blocks, ranks};

const MIN_ROWS: usize = 20;
/// A larger file is sampled in stretches of consecutive rows.
const MAX_ROWS: usize = 1500;
const MAX_CELLS: usize = 1_500_000;
const STRETCH: usize = 30;
/// An autocorrelation counts when it is this many standard errors above 0. Chance gives that to this share of features.
const MIN_Z: f64 = 3.0;
const SHARE_BY_CHANCE: f64 = 0.00135;
/// One feature is enough if it is this many standard errors above 0.
const MIN_Z_ALONE: f64 = 5.0;
/// The classifier takes up to this many features.
const MAX_FEATURES: usize = 30;
const NEIGHBOURS: usize = 3;
const RANDOM_SPLITS: u64 = 12;
/// Blocked folds must lose this much balanced accuracy, and this many standard deviations of the random ones.
const MIN_LOSS: f64 = 0.05;
const MIN_LOSS_IN_DEVIATIONS: f64 = 4.0;
/// In a file that is sorted by a feature, long blocks would test extrapolation. It is cut into this many.
const SHORT_BLOCKS: usize = 25;
/// A feature drifts if it moves this many times further over several steps than over one.
const MIN_DRIFT: f64 = 1.5;
/// Those steps are a twentieth of the class, so that a trend along a sort key adds little, and at most this many.
const MAX_DRIFT_LAG: usize = 10;

/// What shows that neighbouring rows are not independent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SerialDependence {
    /// The balanced accuracy of a simple classifier under random folds.
    pub with_random_folds: f64,
    /// The same under blocked folds.
    pub with_blocked_folds: f64,
    /// How far the dependence reaches, as a share of the rows.
    pub reach: f64,
    /// Whether the classes are the lower and upper half of a continuous target.
    is_continuous: bool,
}

impl fmt::Display for SerialDependence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [random, blocked] = [self.with_random_folds, self.with_blocked_folds].map(|share| 100.0 * share);
        let classes = if self.is_continuous {
            " of low and high targets"
        } else {
            ""
        };
        write!(
            f,
            "a simple classifier{classes} gets {random:.0}% with random folds, and {blocked:.0}% with blocked ones"
        )
    }
}

/// `copies` has a set for each distinct row. If `groups` are coarser, it is neighbouring groups that must be alike.
pub fn find(
    samples: &Samples,
    copies: &Partition,
    groups: &Partition,
    id_features: &[usize],
) -> Option<SerialDependence> {
    let rows = sample_stretches(copies.first_rows(), samples.features());
    if rows.len() < MIN_ROWS || blocks::is_sorted_by_response(samples.targets()) {
        return None;
    }
    let groups = Partition::by_key(rows.iter().map(|&row| Some(groups.codes()[row])));
    let targets = samples.targets().select(&rows).with_groups(None);
    let series = Series::new(&targets, &groups);
    let features = Vec::from_iter((0..samples.features()).filter(|feature| !id_features.contains(feature)));
    let score = |&feature: &usize| series.score(feature, &ranks::standardised(samples, feature, &rows));
    let scores =
        parallel::map_halves(&features, rows.len(), |features| features.iter().map(score).collect()).into_iter();
    let (sort_keys, scores): (Vec<FeatureScore>, Vec<FeatureScore>) = scores.partition(|score| score.is_sort_key);
    let suspects = autocorrelated_features(&scores)?;
    let autocorrelated = Probe::new(samples, &rows, &suspects);

    // A time series is sorted too, by its time. There the other features drift.
    let drifts = |&&feature: &&usize| series.drifts(&ranks::standardised(samples, feature, &rows));
    let is_only_sorted = !sort_keys.is_empty() && 2 * suspects.iter().filter(drifts).count() <= suspects.len();
    let block_count = if is_only_sorted { SHORT_BLOCKS } else { FOLDS };
    let blocks = blocks::contiguous(&targets, &Partition::singletons(rows.len()), block_count);
    let blocked_folds: Vec<u32> = blocks.iter().map(|block| block % FOLDS as u32).collect();
    let positions: Vec<usize> = (0..rows.len()).collect();
    let with_seed = |seed| Some(autocorrelated.score(&split::folds(&targets, &positions, FOLDS, seed, 0).ok()?));
    let random = SampleSummary::of(&(0..RANDOM_SPLITS).map(with_seed).collect::<Option<Vec<f64>>>()?).ok()?;
    let mut blocked = autocorrelated.score(&blocked_folds);
    // Where other features hold as much real signal, a model gains nothing from the drift.
    let separating = separating_features(&scores, &targets);
    if !separating.is_empty() {
        blocked = blocked.max(Probe::new(samples, &rows, &separating).score(&blocked_folds));
    }
    let loss = random.mean - blocked;
    (loss > MIN_LOSS && loss > MIN_LOSS_IN_DEVIATIONS * random.sd?).then(|| SerialDependence {
        with_random_folds: random.mean,
        with_blocked_folds: blocked,
        reach: autocorrelated.decorrelation_lag() as f64 / rows.len() as f64,
        is_continuous: samples.targets().response.is_some(),
    })
}

fn sample_stretches(rows: Vec<usize>, features: usize) -> Vec<usize> {
    let step = rows
        .len()
        .div_ceil((MAX_CELLS / features).clamp(MAX_ROWS / 3, MAX_ROWS));
    rows.chunks(STRETCH).step_by(step).flatten().copied().collect()
}

struct FeatureScore {
    feature: usize,
    /// Its lag-1 autocorrelation within classes, in standard errors.
    autocorrelation_z: f64,
    /// The share of its variance that the class does not explain.
    unexplained: f64,
    /// Whether the file, or each class, is sorted by it, but for a few rows.
    is_sort_key: bool,
}

/// The rows as a series of groups within each class.
struct Series<'a> {
    labels: &'a [u32],
    /// The rows of one group and class are one step of the series.
    steps: Vec<Vec<usize>>,
    /// Each step with the one before it in its class.
    neighbours: Vec<[usize; 2]>,
}

impl<'a> Series<'a> {
    fn new(targets: &'a Targets, groups: &Partition) -> Self {
        let steps = Partition::by_key(groups.codes().iter().zip(&targets.labels).map(Some)).members();
        let (mut latest, mut neighbours) = (vec![None; targets.classes], Vec::new());
        for (step, rows) in steps.iter().enumerate() {
            if let Some(earlier) = latest[targets.labels[rows[0]] as usize].replace(step) {
                neighbours.push([earlier, step]);
            }
        }
        Self {
            labels: &targets.labels,
            steps,
            neighbours,
        }
    }

    fn means_by_step(&self, values: &[f64]) -> Vec<f64> {
        let mean = |rows: &Vec<usize>| rows.iter().map(|&row| values[row]).sum::<f64>() / rows.len() as f64;
        self.steps.iter().map(mean).collect()
    }

    /// Whether the median change grows with the lag. Noise around a trend, or around a few levels, does not do that.
    fn drifts(&self, values: &[f64]) -> bool {
        let mut by_class: BTreeMap<u32, Vec<f64>> = BTreeMap::new();
        for (rows, mean) in self.steps.iter().zip(self.means_by_step(values)) {
            by_class.entry(self.labels[rows[0]]).or_default().push(mean);
        }
        let median_change = |max_lag: usize| {
            let changes = by_class.values().flat_map(|means| {
                let later = means.iter().skip((means.len() / 20).clamp(1, max_lag));
                means.iter().zip(later).map(|(earlier, later)| (later - earlier).abs())
            });
            SampleSummary::of(&Vec::from_iter(changes)).map_or(0.0, |summary| summary.median)
        };
        median_change(MAX_DRIFT_LAG) > MIN_DRIFT * median_change(1)
    }

    fn score(&self, feature: usize, values: &[f64]) -> FeatureScore {
        let residuals = ranks::residuals(values, self.labels);
        let means = self.means_by_step(&residuals);
        let (mut products, mut rises, mut falls) = (0.0, 0, 0);
        for &[earlier, later] in &self.neighbours {
            products += means[earlier] * means[later];
            rises += usize::from(means[later] > means[earlier]);
            falls += usize::from(means[later] < means[earlier]);
        }
        let (spread, unexplained) = (ranks::sum_of_squares(&means), ranks::sum_of_squares(&residuals));
        let autocorrelation = if spread > 1e-9 { products / spread } else { 0.0 };
        let is_constant = values.iter().all(|&value| value == 0.0);
        FeatureScore {
            feature,
            autocorrelation_z: autocorrelation * (means.len() as f64).sqrt(),
            unexplained: if is_constant {
                1.0
            } else {
                unexplained / values.len() as f64
            },
            is_sort_key: blocks::is_nearly_sorted(rises, falls) || has_levels_in_turn(values),
        }
    }
}

/// Whether a feature has a few levels, each in one stretch of the file. That is sorted too, whatever their names are.
fn has_levels_in_turn(values: &[f64]) -> bool {
    let stretches = values.chunk_by(|a, b| a == b).take(FOLDS + 1);
    let levels = Vec::from_iter(stretches.map(|stretch| stretch[0]));
    (2..=FOLDS).contains(&levels.len()) && (1..levels.len()).all(|next| !levels[..next].contains(&levels[next]))
}

/// The most autocorrelated features. `None` if chance explains them.
fn autocorrelated_features(scores: &[FeatureScore]) -> Option<Vec<usize>> {
    let mut found: Vec<&FeatureScore> = scores.iter().filter(|score| score.autocorrelation_z >= MIN_Z).collect();
    found.sort_by(|a, b| b.autocorrelation_z.total_cmp(&a.autocorrelation_z));
    let by_chance = SHARE_BY_CHANCE * scores.len() as f64;
    let is_beyond_chance =
        found.first()?.autocorrelation_z >= MIN_Z_ALONE || found.len() as f64 >= 2.0 + 3.0 * by_chance;
    is_beyond_chance.then(|| found.iter().take(MAX_FEATURES).map(|score| score.feature).collect())
}

/// The features that best separate the classes, of those that pass a Kruskal-Wallis test with Bonferroni's correction.
fn separating_features(scores: &[FeatureScore], targets: &Targets) -> Vec<usize> {
    let p_value = |score: &FeatureScore| {
        let statistic = (1.0 - score.unexplained) * (targets.rows() - 1) as f64;
        chi_square_tail(statistic, targets.classes - 1)
    };
    let mut ranked: Vec<&FeatureScore> = scores.iter().collect();
    ranked.sort_by(|a, b| a.unexplained.total_cmp(&b.unexplained));
    ranked.truncate(MAX_FEATURES);
    ranked.retain(|score| p_value(score) * scores.len() as f64 <= ALPHA);
    ranked.iter().map(|score| score.feature).collect()
}

/// A nearest-neighbour classifier on the ranks of some features.
struct Probe(Prepared);

impl Probe {
    fn new(samples: &Samples, rows: &[usize], features: &[usize]) -> Self {
        let ranks = features
            .iter()
            .flat_map(|&feature| ranks::standardised(samples, feature, rows));
        let cells = ranks.map(|rank| rank as f32).collect();
        Self(Prepared {
            columns: Array2::from_shape_vec((features.len(), rows.len()), cells).expect("one value a cell"),
            categorical: vec![false; features.len()],
            labels: rows.iter().map(|&row| samples.targets().labels[row]).collect(),
            classes: samples.targets().classes,
            response: None,
        })
    }

    /// The lag at which its features' autocorrelation within classes has fallen to a tenth of that at lag 1.
    fn decorrelation_lag(&self) -> usize {
        let residuals = |feature: usize| {
            let values: Vec<f64> = self.0.column(feature).iter().map(|&rank| rank.into()).collect();
            ranks::residuals(&values, &self.0.labels)
        };
        let series: Vec<Vec<f64>> = (0..self.0.features()).map(residuals).collect();
        let covariance = |lag: usize| -> f64 {
            let products = series.iter().flat_map(|values| values.iter().zip(&values[lag..]));
            products.map(|(earlier, later)| earlier * later).sum()
        };
        let (floor, longest) = (covariance(1) / 10.0, self.0.rows() / 2);
        (2..longest).find(|&lag| covariance(lag) <= floor).unwrap_or(longest)
    }

    /// Its balanced accuracy in cross-validation. Tiny classes are left out, since one row would move the mean too far.
    fn score(&self, folds: &[u32]) -> f64 {
        let errors = Evaluator::cross_validation(&self.0, folds, NEIGHBOURS).losses(&Mask::full(self.0.features()));
        let mut sizes = vec![0; self.0.classes];
        for &label in &self.0.labels {
            sizes[label as usize] += 1;
        }
        let classes = errors.iter().zip(sizes).filter(|&(_, size)| size >= FOLDS);
        let recalls: Vec<f64> = classes.map(|(&errors, size)| 1.0 - errors / size as f64).collect();
        recalls.iter().sum::<f64>() / recalls.len() as f64
    }
}
