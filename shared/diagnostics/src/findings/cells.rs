//! Findings about the values within a column: stray cells, codes for gaps, gaps that tell the class, and constants.

use swarmsift_data::Samples;
use swarmsift_formats::Loaded;
use swarmsift_stats::chi_square_tail;
use swarmsift_text::{MAX_NAMES_SHOWN, count};

use super::{MISSING, names, target};

/// A column whose range is no more than this share of its magnitude differs only by rounding.
const ROUNDING: f64 = 1e-12;
/// A cell is outlying if it is this many times further from the rest of its column than the rest is wide.
const MIN_GAP: f64 = 5.0;
/// The same where the rest has few levels, and so says little about the scale.
const MIN_GAP_AMONG_FEW_LEVELS: f64 = 50.0;
const FEW_LEVELS: usize = 10;
/// Fewer values than this have no clear bulk.
const MIN_VALUES: usize = 12;
/// The significance level for gaps that differ by class, over all features.
const GAPS_ALPHA: f64 = 0.001;

/// What one pass over the table, and a closer look at some columns, found.
pub struct Cells {
    ranges: Vec<[f64; 2]>,
    /// For each class, the gaps in each feature.
    gaps: Vec<Vec<u32>>,
    /// A feature, and a value in it that seems to stand for a gap.
    sentinels: Vec<(usize, f64)>,
    /// The furthest come first.
    outliers: Vec<Outlier>,
}

struct Outlier {
    row: usize,
    feature: usize,
    /// Its distance from the other values, in widths of their range.
    distance: f64,
}

impl Cells {
    pub fn scan(samples: &Samples) -> Self {
        let mut cells = Self {
            ranges: vec![[f64::INFINITY, f64::NEG_INFINITY]; samples.features()],
            gaps: vec![Vec::new(); samples.targets().classes],
            sentinels: Vec::new(),
            outliers: Vec::new(),
        };
        for (row, &class) in samples.targets().labels.iter().enumerate() {
            let gaps = &mut cells.gaps[class as usize];
            gaps.resize(samples.features(), 0);
            for (([low, high], gaps), &value) in cells.ranges.iter_mut().zip(gaps).zip(samples.row(row)) {
                (*low, *high) = (low.min(value), high.max(value));
                *gaps += u32::from(value.is_nan());
            }
        }
        for feature in 0..samples.features() {
            let is_measured = !samples.categorical()[feature];
            if is_measured && !is_constant(cells.ranges[feature]) && cells.may_have_strays(samples, feature) {
                cells.find_strays(samples, feature);
            }
        }
        cells.outliers.sort_by(|a, b| b.distance.total_cmp(&a.distance));
        cells
    }

    /// Forgets the strays of these features.
    pub fn leave_out(&mut self, features: &[usize]) {
        self.sentinels.retain(|(feature, _)| !features.contains(feature));
        self.outliers.retain(|outlier| !features.contains(&outlier.feature));
    }

    /// A quick test on a few rows, which spares sorting most columns.
    fn may_have_strays(&self, samples: &Samples, feature: usize) -> bool {
        const ROWS: usize = 64;
        let rows = (0..samples.rows()).step_by(samples.rows().div_ceil(ROWS));
        let few = sorted(rows.map(|row| samples.row(row)[feature]));
        let quartile_range = few
            .get(few.len() * 3 / 4)
            .map_or(0.0, |upper| upper - few[few.len() / 4]);
        let [low, high] = self.ranges[feature];
        is_all_nines(low) || is_all_nines(high) || high - low > 2.0 * MIN_GAP * quartile_range
    }

    fn find_strays(&mut self, samples: &Samples, feature: usize) {
        let values = samples.values();
        let column = values.column(feature);
        let sorted = sorted(column.iter().copied());
        let (rest, sentinels) = without_sentinels(&sorted);
        let Some([low, high]) = bulk(rest) else { return };
        self.sentinels.extend(sentinels.iter().map(|&value| (feature, value)));
        for (row, value) in column.iter().enumerate() {
            let distance = (low - value).max(value - high) / (high - low);
            if distance > 0.0 && !sentinels.contains(value) {
                self.outliers.push(Outlier { row, feature, distance });
            }
        }
    }

    /// The greatest value in the table.
    pub fn largest(&self) -> f64 {
        self.ranges
            .iter()
            .map(|&[_, high]| high)
            .fold(f64::NEG_INFINITY, f64::max)
    }

    pub fn sentinels(&self, loaded: &Loaded) -> Option<String> {
        let describe = |&(feature, value): &(usize, f64)| {
            let samples = loaded.dataset.samples();
            let rows: Vec<usize> = (0..samples.rows())
                .filter(|&row| samples.row(row)[feature] == value)
                .collect();
            let places = some_of(rows.iter().map(|&row| loaded.reading.place_of(row)), ", ");
            format!(
                "{} is {value} in {} ({places})",
                names(loaded, &[feature]),
                count(rows.len(), "row")
            )
        };
        let code = self.sentinels.first()?.1.to_string();
        Some(format!(
            "{}, far from its other values. If that stands for no value, give {}.",
            some_of(self.sentinels.iter().map(describe), "; "),
            MISSING.with(&code)
        ))
    }

    pub fn outliers(&self, loaded: &Loaded) -> Option<String> {
        let describe = |&Outlier { row, feature, .. }: &Outlier| {
            let value = loaded.dataset.samples().row(row)[feature];
            let value = if value.abs() < 1e15 {
                value.to_string()
            } else {
                format!("{value:e}")
            };
            format!(
                "{} is {value} in {}",
                names(loaded, &[feature]),
                loaded.reading.place_of(row)
            )
        };
        (!self.outliers.is_empty()).then(|| {
            format!(
                "{} far from the rest of the column: {}. Check for a slip in typing or in units.",
                count(self.outliers.len(), "cell"),
                some_of(self.outliers.iter().map(describe), "; ")
            )
        })
    }

    /// By Pearson's chi-squared test of gap against class, with Bonferroni's correction.
    pub fn gaps_by_class(&self, loaded: &Loaded) -> Option<String> {
        const MIN_DIFFERENCE: f64 = 0.15;
        let samples = loaded.dataset.samples();
        let sizes = samples.targets().class_counts(0..samples.rows());
        // A gap or two in a tiny class would pass the test.
        let classes: Vec<usize> = (0..sizes.len()).filter(|&class| sizes[class] >= 5).collect();
        let rows: f64 = classes.iter().map(|&class| sizes[class] as f64).sum();
        let share = |class: usize, feature: usize| f64::from(self.gaps[class][feature]) / sizes[class] as f64;
        let extremes = |feature: usize| {
            let by_share = |a: &usize, b: &usize| share(*a, feature).total_cmp(&share(*b, feature));
            Some([
                classes.iter().copied().max_by(by_share)?,
                classes.iter().copied().min_by(by_share)?,
            ])
        };
        let mut found = Vec::new();
        for feature in 0..samples.features() {
            let [most, least] = extremes(feature)?;
            if share(most, feature) - share(least, feature) < MIN_DIFFERENCE {
                continue;
            }
            let overall = classes
                .iter()
                .map(|&class| f64::from(self.gaps[class][feature]))
                .sum::<f64>()
                / rows;
            let squared = |&class: &usize| sizes[class] as f64 * libm::pow(share(class, feature) - overall, 2.0);
            let statistic = classes.iter().map(squared).sum::<f64>() / (overall * (1.0 - overall));
            if chi_square_tail(statistic, classes.len() - 1) * samples.features() as f64 <= GAPS_ALPHA {
                found.push((statistic, feature));
            }
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let features: Vec<usize> = found.iter().map(|&(_, feature)| feature).collect();
        let (&first, others) = features.split_first()?;
        let [most, least] = extremes(first)?.map(|class| {
            let name = target::stratum_name(&loaded.dataset, class);
            format!("{:.0}% of {name}", 100.0 * share(class, first))
        });
        let others = match others {
            [] => String::new(),
            _ => format!(" So do those of {}.", names(loaded, others)),
        };
        let label = if loaded.dataset.task().is_classification() {
            "class"
        } else {
            "target"
        };
        Some(format!(
            "The gaps of {} follow the {label}: it is missing in {most} and {least}.{others} That is a marker if a gap \
             means not detected, and a leak if the {label} decided what was measured.",
            names(loaded, &[first])
        ))
    }

    pub fn constant_features(&self, loaded: &Loaded) -> Option<String> {
        let features = 0..self.ranges.len();
        let constant: Vec<usize> = features.filter(|&feature| is_constant(self.ranges[feature])).collect();
        let is_rounded = |&feature: &usize| self.ranges[feature][0] < self.ranges[feature][1];
        let rounding = if constant.iter().any(is_rounded) {
            ", up to rounding"
        } else {
            ""
        };
        (!constant.is_empty()).then(|| {
            let features = count(constant.len(), "feature");
            format!(
                "{features} with a single value{rounding}: {}.",
                names(loaded, &constant)
            )
        })
    }
}

/// The range of a column without its gaps, its outlying cells and its codes such as -999. `None` if it has no value.
pub fn inlier_range(values: impl IntoIterator<Item = f64>) -> Option<[f64; 2]> {
    bulk(without_sentinels(&sorted(values)).0)
}

fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut present: Vec<f64> = values.into_iter().filter(|value| !value.is_nan()).collect();
    present.sort_unstable_by(f64::total_cmp);
    present
}

/// A column without values has an empty range, and counts as constant.
fn is_constant([low, high]: [f64; 2]) -> bool {
    low > high || high - low <= ROUNDING * low.abs().max(high.abs())
}

/// Whether a value is like 99, -9, -999 or 999.9.
fn is_all_nines(value: f64) -> bool {
    let has_only_nines = || {
        value
            .abs()
            .to_string()
            .bytes()
            .all(|digit| matches!(digit, b'9' | b'.'))
    };
    (value <= -9.0 || value >= 99.0) && has_only_nines()
}

/// Splits off the least and the greatest value, if it is all nines, repeats, and is further from the rest than that is wide.
fn without_sentinels(sorted: &[f64]) -> (&[f64], Vec<f64>) {
    let runs: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).collect();
    let [first, .., last] = runs[..] else {
        return (sorted, Vec::new());
    };
    let [low_cells, high_cells] = [first, last].map(|run| {
        if run.len() > 1 && is_all_nines(run[0]) {
            run.len()
        } else {
            0
        }
    });
    let inner = bulk(&sorted[low_cells..sorted.len() - high_cells]);
    let Some([low, high]) = inner.filter(|[low, high]| low < high) else {
        return (sorted, Vec::new());
    };
    let (mut rest, mut sentinels) = (sorted, Vec::new());
    if low_cells > 0 && low - first[0] > high - low {
        rest = &rest[low_cells..];
        sentinels.push(first[0]);
    }
    if high_cells > 0 && last[0] - high > high - low {
        rest = &rest[..rest.len() - high_cells];
        sentinels.push(last[0]);
    }
    (rest, sentinels)
}

/// The range of the values that hang together. It grows from the middle nine tenths for as long as no gap is too wide.
fn bulk(sorted: &[f64]) -> Option<[f64; 2]> {
    let all = [*sorted.first()?, *sorted.last()?];
    let trimmed = (sorted.len() / 20).max(2);
    if sorted.len() < MIN_VALUES || is_constant([sorted[trimmed], sorted[sorted.len() - 1 - trimmed]]) {
        return Some(all);
    }
    let (mut first, mut last) = (trimmed, sorted.len() - 1 - trimmed);
    let has_few_levels = sorted[first..=last].chunk_by(|a, b| a == b).nth(FEW_LEVELS).is_none();
    let min_gap = if has_few_levels {
        MIN_GAP_AMONG_FEW_LEVELS
    } else {
        MIN_GAP
    };
    loop {
        let reach = min_gap * (sorted[last] - sorted[first]);
        if first > 0 && sorted[first] - sorted[first - 1] <= reach {
            first -= 1;
        } else if last + 1 < sorted.len() && sorted[last + 1] - sorted[last] <= reach {
            last += 1;
        } else {
            return Some([sorted[first], sorted[last]]);
        }
    }
}

/// The first few of `items`, and how many more there are.
pub(super) fn some_of(items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    let more = items.len().saturating_sub(MAX_NAMES_SHOWN);
    let shown = items.take(MAX_NAMES_SHOWN).collect::<Vec<_>>().join(separator);
    match more {
        0 => shown,
        _ => format!("{shown} and {more} more"),
    }
}
