//! Finds features that give the label away.

use foldhash::HashSet;
use swarmsift_data::Samples;
use swarmsift_formats::{Loaded, minority_count};
use swarmsift_text::{count, grouped, quote};

use super::{IGNORE, names};
use crate::dependence::sort_key;

/// A feature gives the label away if it errs on this share of the rows outside the largest class, and nearly does at that.
const MAX_ERRORS: f64 = 0.02;
const MAX_ERRORS_OF_NEAR_LEAK: f64 = 0.1;

/// The features that decide the class, or nearly do.
#[derive(Default)]
pub struct Leaks {
    /// Those with few levels.
    discrete: Vec<usize>,
    /// Those with many values, which thresholds sort into the classes.
    measured: Vec<usize>,
    /// Those with few levels that err on a few rows, and on how many.
    near: Vec<(usize, usize)>,
}

impl Leaks {
    pub fn find(samples: &Samples) -> Self {
        let (rows, targets) = (samples.rows(), samples.targets());
        let sizes = targets.class_counts(0..rows);
        let mut leaks = Self::default();
        if targets.response.is_some() || may_separate_by_chance(&sizes, samples.features()) {
            return leaks;
        }
        let outside_largest_class = (rows - sizes.iter().max().unwrap_or(&0)) as f64;
        let screened = stratified_sample(&targets.labels, &sizes);
        let all: Vec<usize> = (0..rows).collect();
        let (max_levels, mut pairs) = ((rows / 10).max(sizes.len()), Vec::new());
        for feature in 0..samples.features() {
            // Most features fail on a few rows, which spares sorting them all.
            let few = Separation::of(samples, feature, &screened, &mut pairs);
            let is_numeric = !samples.categorical()[feature];
            let is_continuous = is_numeric && few.values == screened.len();
            let has_many_levels = || has_more_values_than(samples, feature, max_levels);
            if few.runs > sizes.len() + 2 && (few.minority * 5 > screened.len() || is_continuous || has_many_levels()) {
                continue;
            }
            let whole = Separation::of(samples, feature, &all, &mut pairs);
            let errors = whole.minority as f64 / outside_largest_class;
            let has_few_levels = whole.values <= max_levels;
            if has_few_levels && errors <= MAX_ERRORS {
                leaks.discrete.push(feature);
            } else if is_numeric && whole.runs <= sizes.len() && errors <= MAX_ERRORS {
                leaks.measured.push(feature);
            } else if has_few_levels && errors <= MAX_ERRORS_OF_NEAR_LEAK {
                leaks.near.push((feature, whole.minority));
            }
        }
        leaks
    }

    pub fn leave_out(&mut self, features: &[usize]) {
        self.discrete.retain(|feature| !features.contains(feature));
        self.measured.retain(|feature| !features.contains(feature));
        self.near.retain(|(feature, _)| !features.contains(feature));
    }

    pub fn describe(&self, loaded: &Loaded) -> Option<String> {
        let mut sentences = Vec::new();
        if !self.discrete.is_empty() {
            let verb = if self.discrete.len() == 1 { "gives" } else { "each give" };
            sentences.push(format!("{} {verb} the label away.", names(loaded, &self.discrete)));
        }
        if !self.measured.is_empty() {
            let (verb, subject) = match self.measured.len() {
                1 => ("separates", "It"),
                _ => ("each separate", "Each"),
            };
            sentences.push(format!(
                "{} {verb} the classes completely. {subject} may be a true marker or a leak.",
                names(loaded, &self.measured)
            ));
        }
        (!sentences.is_empty()).then(|| format!("{} {}", sentences.join(" "), advice()))
    }

    pub fn describe_near(&self, loaded: &Loaded) -> Option<String> {
        let &(closest, errors) = self.near.iter().min_by_key(|(_, errors)| errors)?;
        let rows = loaded.dataset.samples().rows();
        let features = self.near.iter().map(|&(feature, _)| feature);
        let others: Vec<usize> = features.filter(|&feature| feature != closest).collect();
        let others = match others.len() {
            0 => String::new(),
            _ => format!(" Nearly as close: {}.", names(loaded, &others)),
        };
        Some(format!(
            "{} alone gives the class in {} of {}. It may be a true marker or a leak.{others} {}",
            quote(&loaded.dataset.columns()[closest].name),
            grouped((rows - errors) as u64),
            count(rows, "row"),
            advice()
        ))
    }
}

fn has_more_values_than(samples: &Samples, feature: usize, limit: usize) -> bool {
    let mut seen = HashSet::default();
    let mut new_values = (0..samples.rows()).filter(|&row| seen.insert(samples.row(row)[feature].to_bits()));
    new_values.nth(limit).is_some()
}

fn advice() -> String {
    format!("Leave out with {IGNORE} what is not known before the class is.")
}

/// With few rows and many features, some feature sorts the classes apart by chance.
fn may_separate_by_chance(class_sizes: &[usize], features: usize) -> bool {
    let log_factorial = |number: usize| libm::lgamma(number as f64 + 1.0);
    let within_classes: f64 = class_sizes.iter().map(|&size| log_factorial(size)).sum();
    let log_orders = log_factorial(class_sizes.iter().sum()) - within_classes;
    log_factorial(class_sizes.len()) + libm::log(features as f64) - log_orders > libm::log(0.01)
}

/// About 32 rows, spread evenly over the classes and, within each, over the file.
fn stratified_sample(labels: &[u32], sizes: &[usize]) -> Vec<usize> {
    let each = (32 / sizes.len()).max(3);
    let mut seen = vec![0_usize; sizes.len()];
    let is_taken = |&row: &usize| {
        let class = labels[row] as usize;
        seen[class] += 1;
        seen[class].is_multiple_of(sizes[class].div_ceil(each))
    };
    (0..labels.len()).filter(is_taken).collect()
}

/// How well one feature's values separate the classes of some rows.
struct Separation {
    /// The number of distinct values.
    values: usize,
    /// Rows outside the commonest class of their value.
    minority: usize,
    /// Stretches of one class, with the rows in order of value.
    runs: usize,
}

impl Separation {
    fn of(samples: &Samples, feature: usize, rows: &[usize], pairs: &mut Vec<(i64, u32)>) -> Self {
        pairs.clear();
        pairs.extend(
            rows.iter()
                .map(|&row| (sort_key(samples.row(row)[feature]), samples.targets().labels[row])),
        );
        let minority = minority_count(pairs);
        Self {
            values: pairs.chunk_by(|a, b| a.0 == b.0).count(),
            minority,
            runs: pairs.chunk_by(|a, b| a.1 == b.1).count(),
        }
    }
}
