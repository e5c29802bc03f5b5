//! The kernel's copy of the data: rows sorted by fold and class, stored column by column.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use swarmsift_data::{Mask, Prepared};

use crate::bits::list_set_bits;
use crate::column::{ColumnStats, ColumnView, is_ternary, ternary_code};
use crate::distance::ROW_UNROLL;
use crate::lanes::MAX_LANES;
use crate::response::Response;
use crate::rule::Rule;
use crate::scratch::cache_line_offset;

/// The index of a column in the table.
pub type FeatureIndex = u32;

/// The rows that meet in one step of an exact distance: a block of queries and a group of rows.
const OCCUPANCY_ROWS: usize = MAX_LANES + ROW_UNROLL;

/// Rows sorted by fold and then class. A row's neighbours are sought in the other folds.
///
/// Test rows and training rows are two folds, of which only the first holds queries. For a continuous target, the
/// classes are its strata.
pub struct SortedTable {
    /// An identifier that is unique in this process.
    pub id: u64,
    pub rows: usize,
    /// The number of rows to predict. They come first.
    pub queries: usize,
    pub classes: usize,
    /// The class of each row.
    pub labels: Vec<i32>,
    /// The fold of each row. Padding counts as part of the last.
    pub folds: Vec<i32>,
    /// The index of each row in the caller's order.
    pub original_rows: Vec<u32>,
    /// The index of each row here, padding included.
    pub indices: Vec<i32>,
    /// Whether each row is a fold of its own. Folds are then numbered so that rows are sorted by class.
    pub leaves_one_out: bool,
    /// The ranges of consecutive rows with one class and, unless each row is a fold, one fold.
    pub runs: Vec<Range<usize>>,
    fold_starts: Vec<usize>,
    pub response: Option<Response>,
    pub rule: Rule,
    /// What each class's votes are divided by.
    pub vote_divisors: Vec<f64>,
    /// Whether any column's differences are capped.
    pub has_capped_column: bool,
    /// An estimate of the share of columns in which a few rows are not all at the minimum.
    pub occupancy: f32,
    uniform_k: Option<usize>,
    /// The values, column after column. Each column is padded to whole vectors with its last value.
    cells: Vec<f32>,
    /// The cells before this are skipped, so that every column starts on a cache line.
    first_cell: usize,
    /// The [`ternary_code`]s of the ternary columns, one byte for each value.
    codes: Vec<u8>,
    column_stats: Vec<ColumnStats>,
    /// The features that are not constant.
    varying: Mask,
}

/// A table's values in row-major or column-major order.
#[derive(Clone, Copy)]
pub struct StridedMatrix<'a> {
    pub values: &'a [f32],
    pub row_stride: usize,
    pub feature_stride: usize,
}

impl SortedTable {
    /// Joins the rows of `parts`, of which the last trains. `folds` has the fold of each row, one part after the other.
    pub fn new(parts: &[&Prepared], folds: &[u32], queries: usize, rule: Rule) -> Self {
        let labels: Vec<u32> = parts.iter().flat_map(|part| &part.labels).copied().collect();
        let (rows, training) = (labels.len(), parts[parts.len() - 1]);
        assert_eq!(folds.len(), rows, "every row has a fold");
        assert!(rule.k > 0, "a vote needs a neighbour");
        let padded = rows.next_multiple_of(MAX_LANES);

        let leaves_one_out = queries == rows && folds.iter().any(|&fold| fold as usize + 1 == rows);
        let group = |row: u32| {
            (
                if leaves_one_out { 0 } else { folds[row as usize] },
                labels[row as usize],
            )
        };
        let mut original_rows: Vec<u32> = (0..rows as u32).collect();
        original_rows.sort_by_key(|&row| group(row));
        let mut runs: Vec<Range<usize>> = Vec::new();
        for run in original_rows.chunk_by(|&a, &b| group(a) == group(b)) {
            let start = runs.last().map_or(0, |last| last.end);
            runs.push(start..start + run.len());
        }

        let (mut folds, mut labels): (Vec<i32>, Vec<i32>) = (0..)
            .zip(original_rows.iter().map(|&row| group(row)))
            .map(|(place, (fold, label))| (if leaves_one_out { place } else { fold as i32 }, label as i32))
            .unzip();
        let last_fold = folds.last().copied().unwrap_or(0);
        let fold_starts: Vec<usize> = (0..=last_fold + 1)
            .map(|fold| folds.partition_point(|&f| f < fold))
            .collect();
        let fold_size = |&fold: &i32| fold_starts[fold as usize + 1] - fold_starts[fold as usize];
        let min_training_rows = rows - folds[..queries].iter().map(fold_size).max().unwrap_or(0);
        assert!(
            queries == 0 || min_training_rows > 0,
            "every query has a row to train on"
        );
        folds.resize(padded, last_fold);
        labels.resize(padded, 0);

        let response = training.response.is_some().then(|| {
            let joined = Vec::from_iter(parts.iter().flat_map(|part| part.response.iter().flatten()));
            let sorted = original_rows.iter().map(|&row| *joined[row as usize]).collect();
            Response::new(sorted, rows - training.rows())
        });
        let mut vote_divisors = vec![if rule.is_balanced { 0.0 } else { 1.0 }; training.classes];
        if rule.is_balanced {
            for &label in &training.labels {
                vote_divisors[label as usize] += 1.0;
            }
        }

        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let mut table = Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            rows,
            queries,
            classes: training.classes,
            labels,
            folds,
            original_rows,
            runs,
            fold_starts,
            indices: (0..padded as i32).collect(),
            leaves_one_out,
            response,
            rule,
            vote_divisors,
            has_capped_column: false,
            occupancy: 0.0,
            uniform_k: (rule.k <= min_training_rows).then_some(rule.k),
            cells: Vec::with_capacity(training.features() * padded + MAX_LANES),
            first_cell: 0,
            codes: Vec::new(),
            column_stats: Vec::with_capacity(training.features()),
            varying: Mask::empty(training.features()),
        };
        table.copy_columns(parts);
        table
    }

    fn copy_columns(&mut self, parts: &[&Prepared]) {
        self.first_cell = cache_line_offset(self.cells.as_ptr());
        self.cells.resize(self.first_cell, 0.0);
        let mut joined = Vec::with_capacity(self.rows);
        for (feature, &categorical) in parts[0].categorical.iter().enumerate() {
            joined.clear();
            for part in parts {
                joined.extend_from_slice(part.column(feature));
            }
            let start = self.cells.len();
            self.cells
                .extend(self.original_rows.iter().map(|&row| joined[row as usize]));
            self.cells
                .resize(start + self.labels.len(), self.cells.last().copied().unwrap_or(0.0));

            let values = &self.cells[start..];
            let codes = u32::try_from(self.codes.len()).ok().filter(|_| is_ternary(values));
            if codes.is_some() {
                self.codes.extend(values.iter().copied().map(ternary_code));
            }
            let stats = ColumnStats::of(values, self.rows, categorical, codes);
            self.varying.set(feature, stats.radius > 0.0);
            self.has_capped_column |= stats.capped;
            self.column_stats.push(stats);
            let first = feature * OCCUPANCY_ROWS % (self.rows.saturating_sub(OCCUPANCY_ROWS) + 1);
            let mut sample = values[first..].iter().take(OCCUPANCY_ROWS);
            self.occupancy += f32::from(sample.any(|&value| value > stats.minimum));
        }
        self.occupancy /= self.varying.size().max(1) as f32;
    }

    pub fn features(&self) -> usize {
        self.column_stats.len()
    }

    /// The selected features in ascending order, without the constant ones, which add nothing to a distance.
    #[inline(always)]
    pub fn select(&self, mask: &Mask) -> Vec<FeatureIndex> {
        assert_eq!(mask.features(), self.features(), "the mask is for these features");
        let words = mask.words().iter().zip(self.varying.words()).map(|(a, b)| a & b);
        let count = words.clone().map(|word| word.count_ones() as usize).sum();
        let mut features = Vec::new();
        list_set_bits(words, count, &mut features);
        features.truncate(count);
        features
    }

    /// The features that are not constant.
    pub fn varying_features(&self) -> Vec<FeatureIndex> {
        self.select(&self.varying)
    }

    #[inline(always)]
    pub fn column(&self, feature: FeatureIndex) -> ColumnView<'_> {
        let (feature, padded) = (feature as usize, self.labels.len());
        ColumnView {
            values: &self.cells[self.first_cell + feature * padded..][..padded],
            stats: &self.column_stats[feature],
        }
    }

    pub fn columns(&self, features: &[FeatureIndex]) -> Vec<ColumnView<'_>> {
        features.iter().map(|&feature| self.column(feature)).collect()
    }

    #[inline(always)]
    pub fn column_stats<'a>(&'a self, features: &'a [FeatureIndex]) -> impl Iterator<Item = &'a ColumnStats> + Clone {
        features.iter().map(|&feature| &self.column_stats[feature as usize])
    }

    /// Whether every column is ternary, in which case no selection need be checked.
    pub fn is_all_ternary(&self) -> bool {
        self.codes.len() == self.features() * self.labels.len()
    }

    pub fn cells(&self) -> StridedMatrix<'_> {
        StridedMatrix {
            values: &self.cells[self.first_cell..],
            row_stride: 1,
            feature_stride: self.labels.len(),
        }
    }

    /// The rows in the same fold as `row`.
    #[inline]
    pub fn fold_rows(&self, row: usize) -> Range<usize> {
        let fold = self.folds[row] as usize;
        self.fold_starts[fold]..self.fold_starts[fold + 1]
    }

    /// The k of one query: at most the number of rows that it is compared with.
    #[inline]
    pub fn k_for(&self, query: usize) -> usize {
        self.rule.k.min(self.rows - self.fold_rows(query).len())
    }

    /// The k of every query, or `None` if some have fewer rows to be compared with.
    pub fn uniform_k(&self) -> Option<usize> {
        self.uniform_k
    }

    /// The ternary codes from the start of a column on. Empty if the column is not ternary.
    #[inline(always)]
    pub fn codes(&self, feature: FeatureIndex) -> &[u8] {
        self.column_stats[feature as usize]
            .codes
            .map_or(&[], |start| &self.codes[start as usize..])
    }
}
