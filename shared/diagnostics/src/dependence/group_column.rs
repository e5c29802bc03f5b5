//! Finds a column that names subjects or batches.
//!
//! Such a column has many levels, and rows of one level share their class. So do those of a real categorical marker.
//! What tells them apart is that a subject's rows are alike in the other features too, beyond what their class explains.

use std::fmt;

use swarmsift_data::{Column, Samples};
use swarmsift_text::quote;

use super::level_counts::LevelCounts;
use super::levels::{Levels, prefixes};
use super::{Context, FOLDS, Partition, ranks};

/// A column needs this many levels of equal size, and twice as many as there are classes.
const MIN_EFFECTIVE_LEVELS: f64 = 5.5;
/// Levels of up to this many rows, on average, are too small for the categories of a marker.
const SMALL_LEVEL: f64 = 6.5;
/// So many levels are more than a designed experiment gives one factor.
const MANY_LEVELS: f64 = 20.0;
/// Likeness is measured on up to this many features and rows.
const MAX_FEATURES: usize = 200;
const MAX_ROWS: usize = 5000;

/// A column whose levels are subjects or batches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroupColumn {
    pub name: String,
    pub source: Source,
    /// The number of its levels.
    pub groups: usize,
}

impl fmt::Display for GroupColumn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.source {
            Source::StartOfOther { .. } => write!(f, "the start of {}", quote(&self.name)),
            Source::Feature(_) | Source::Other(_) => f.write_str(&quote(&self.name)),
        }
    }
}

/// Where a [`GroupColumn`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The feature at this position.
    Feature(usize),
    /// The other column at this position.
    Other(usize),
    /// The first so many parts of the values of the other column at this position, as [`prefix`](super::prefix) cuts them.
    StartOfOther { column: usize, parts: usize },
}

struct Candidate<'a> {
    name: &'a str,
    source: Source,
    levels: Levels<'a>,
    is_id: bool,
}

/// Finds the columns, the finest first, and merges their levels into `units`.
pub fn find(samples: &Samples, columns: &[Column], context: Context, units: &mut Partition) -> Vec<GroupColumn> {
    let mut candidates = candidates(samples, columns, context);
    let mut found = Vec::new();
    // Each round looks at one row of each group so far. A subject's age then says nothing, while a batch still does.
    while let Some(best) = most_likely(samples, &candidates, units) {
        let chosen = candidates.remove(best);
        let sets = chosen.levels.partition();
        let merged = units.merged_with(&sets);
        let is_last_feature = matches!(chosen.source, Source::Feature(_)) && found.len() + 1 >= samples.features();
        if merged.len() < FOLDS || is_last_feature {
            continue;
        }
        *units = merged;
        // A second name for the same subjects is no feature either.
        let is_alias = |other: &mut Candidate| {
            matches!(other.source, Source::Feature(_))
                && !other.levels.is_numeric
                && other.levels.partition() == sets
                && other.is_eligible(samples)
        };
        let spare_features = samples.features().saturating_sub(found.len() + 2);
        let aliases = candidates.extract_if(.., is_alias).take(spare_features);
        found.extend([chosen].into_iter().chain(aliases).map(|candidate| GroupColumn {
            name: candidate.name.to_owned(),
            source: candidate.source,
            groups: sets.len(),
        }));
    }
    found
}

/// The columns that have levels. Those that are not features come first.
fn candidates<'a>(samples: &'a Samples, columns: &'a [Column], context: Context<'a>) -> Vec<Candidate<'a>> {
    let mut candidates = Vec::new();
    let mut consider = |name, source, levels, is_id| {
        candidates.push(Candidate {
            name,
            source,
            levels,
            is_id,
        });
    };
    for (position, column) in context.other_columns.iter().enumerate() {
        let levels = Levels::of_text(&Vec::from_iter(column.values.iter().map(String::as_str)));
        let is_mostly_distinct_text = !levels.is_numeric && 2 * levels.partition().len() > samples.rows();
        consider(column.name.as_str(), Source::Other(position), levels, column.is_id);
        if is_mostly_distinct_text && !column.is_date {
            for (parts, starts) in (1..).zip(prefixes(&column.values)) {
                consider(
                    &column.name,
                    Source::StartOfOther {
                        column: position,
                        parts,
                    },
                    Levels::of_text(&starts),
                    false,
                );
            }
        }
    }
    for (feature, levels) in Levels::of_features(samples) {
        if !context.required_features.contains(&feature) {
            consider(&columns[feature].name, Source::Feature(feature), levels, false);
        }
    }
    candidates
}

/// The position of the candidate that names groups and whose rows are most alike. The first wins a tie.
fn most_likely(samples: &Samples, candidates: &[Candidate], units: &Partition) -> Option<usize> {
    let rows = units.first_rows();
    let mut best: Option<(usize, f64)> = None;
    let levels = Vec::from_iter(candidates.iter().map(|candidate| &candidate.levels));
    let counts = LevelCounts::of_each(samples, &levels, &rows);
    for (position, (candidate, counts)) in candidates.iter().zip(counts).enumerate() {
        if let Some(likeness) = candidate.likeness_if_group(samples, &rows, &counts)
            && best.is_none_or(|(_, highest)| likeness > highest + 0.02)
            && candidate.is_eligible(samples)
        {
            best = Some((position, likeness));
        }
    }
    best.map(|(position, _)| position)
}

impl Candidate<'_> {
    /// Whether it has many levels, some of them repeated, in the whole table.
    fn is_eligible(&self, samples: &Samples) -> bool {
        let all_rows: Vec<usize> = (0..samples.rows()).collect();
        LevelCounts::of_each(samples, &[&self.levels], &all_rows).all(|counts| self.has_many_repeated_levels(&counts))
    }

    fn has_many_repeated_levels(&self, counts: &LevelCounts) -> bool {
        let repeats = counts.rows - counts.levels();
        // A few numbers, or a few starts of names, repeat by coincidence.
        let is_whole_name = matches!(self.source, Source::Other(_)) && !self.levels.is_numeric;
        let min_repeats = if self.is_id || is_whole_name {
            1.0
        } else {
            counts.rows / 4.0
        };
        let min_levels = MIN_EFFECTIVE_LEVELS.max(2.0 * counts.classes());
        repeats >= min_repeats && counts.effective_levels() >= min_levels
    }

    /// Its intraclass correlation, if it names groups among `rows`.
    fn likeness_if_group(&self, samples: &Samples, rows: &[usize], counts: &LevelCounts) -> Option<f64> {
        if !self.has_many_repeated_levels(counts) {
            return None;
        }
        let is_feature = matches!(self.source, Source::Feature(_));
        let (kappa, z) = counts.class_agreement();
        // A wide table offers thousands of whole-number features, so they need more evidence.
        let min_z = if is_feature && self.levels.is_numeric { 4.5 } else { 3.3 };
        let shares_class = z >= min_z;
        if is_feature && !shares_class {
            return None;
        }
        let likeness = self.intraclass_correlation(samples, rows);
        let has_small_levels = counts.rows <= SMALL_LEVEL * counts.effective_levels();
        // Close values of a measurement share their class as equal ones do. Close IDs do not.
        let is_measurement = self.levels.is_numeric && counts.adjacent_agreement() > kappa / 2.0;
        let is_subject = shares_class && has_small_levels && !is_measurement;
        // A measurement has many rare values in its tails, where subjects and batches are of similar size.
        let has_tails = counts.effective_levels() < 0.5 * counts.levels();
        // IDs that were given out class by class look like a measurement, but for the even size of their levels.
        let is_numbered_by_class = self.levels.is_numeric
            && shares_class
            && kappa >= 0.99
            && counts.levels() >= MANY_LEVELS
            && counts.is_underdispersed();
        let is_group = if is_numbered_by_class {
            true
        } else if is_measurement && has_tails && !self.is_id {
            false
        } else if is_feature {
            // Taking a feature for a group loses the feature, so the evidence must be stronger.
            (is_subject && kappa >= 0.8)
                || (likeness >= 0.15 && kappa >= 0.3)
                || (likeness >= 0.4 && counts.effective_levels() >= MANY_LEVELS)
        } else {
            let is_paired = has_small_levels && z <= -min_z && matches!(self.source, Source::Other(_));
            self.is_id
                || is_subject
                || is_paired
                || (shares_class && likeness >= 0.05)
                || (has_small_levels && likeness >= 0.3)
        };
        is_group.then_some(likeness)
    }

    /// The share of the other features' variance within a class that the level explains, by nested ANOVA on ranks.
    /// It is 0 unless it is clearly above chance. A number's levels are compared with the next level only.
    fn intraclass_correlation(&self, samples: &Samples, rows: &[usize]) -> f64 {
        const MIN_Z: f64 = 4.5;
        // Features are correlated, so they count as no more than this many independent ones.
        const MAX_INDEPENDENT_FEATURES: usize = 6;
        let mut leveled: Vec<(i64, usize)> = Vec::new();
        leveled.extend(rows.iter().filter_map(|&row| Some((self.levels.key(row)?, row))));
        leveled.sort_unstable();
        // A large table gives a few rows of each level.
        let by_level = || leveled.chunk_by(|a, b| a.0 == b.0);
        let per_level = (MAX_ROWS / by_level().count().max(1)).max(4);
        let sampled = by_level().flat_map(|level| level.iter().step_by(level.len().div_ceil(per_level)));
        let leveled: Vec<(i64, usize)> = sampled.take(MAX_ROWS).copied().collect();
        let labels = &samples.targets().labels;
        let cells = Partition::by_key(leveled.iter().map(|&(level, row)| Some((level, labels[row]))));
        // A pool is a class, or for a number two of its cells in a row.
        let (mut cells_seen, mut pool_of_cell) = (vec![0; samples.targets().classes], Vec::new());
        for position in cells.first_rows() {
            let class = labels[leveled[position].1] as usize;
            pool_of_cell.push((
                class,
                if self.levels.is_numeric {
                    cells_seen[class] / 2
                } else {
                    0
                },
            ));
            cells_seen[class] += 1;
        }
        let pools = Partition::by_key(cells.codes().iter().map(|&cell| Some(pool_of_cell[cell as usize])));
        let rows: Vec<usize> = leveled.iter().map(|&(_, row)| row).collect();
        let (within_df, between_df) = ((rows.len() - cells.len()) as f64, (cells.len() - pools.len()) as f64);

        let (mut within, mut total, mut features) = (0.0, 0.0, 0);
        for feature in (0..samples.features()).step_by(samples.features().div_ceil(MAX_FEATURES)) {
            if self.source != Source::Feature(feature) {
                let values = ranks::standardised(samples, feature, &rows);
                within += ranks::sum_of_squares(&ranks::residuals(&values, cells.codes()));
                total += ranks::sum_of_squares(&ranks::residuals(&values, pools.codes()));
                features += 1;
            }
        }
        let (within_ms, between_ms) = (within / within_df, (total - within) / between_df);
        // The cube root of an F ratio is about normal (Wilson and Hilferty).
        let variance = (1.0 / within_df + 1.0 / between_df) * 2.0 / 9.0 / features.min(MAX_INDEPENDENT_FEATURES) as f64;
        let z = (libm::cbrt(between_ms / within_ms) - 1.0) / variance.sqrt();
        if z.is_nan() || z < MIN_Z {
            return 0.0;
        }
        let pool_sizes: Vec<usize> = pools.members().iter().map(Vec::len).collect();
        let overlap =
            |cell: &Vec<usize>| (cell.len() * cell.len()) as f64 / pool_sizes[pools.codes()[cell[0]] as usize] as f64;
        let cell_size = (rows.len() as f64 - cells.members().iter().map(overlap).sum::<f64>()) / between_df;
        let between = (between_ms - within_ms) / cell_size;
        between / (between + within_ms)
    }
}
