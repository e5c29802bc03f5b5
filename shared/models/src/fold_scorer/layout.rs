//! The rows of a scorer in the order of their folds, so that each fold is one range.

use std::ops::Range;

use ndarray::{Array1, Array2, Axis};
use swarmsift_data::{Mask, Prepared};

use crate::encoding::Encoding;
use crate::{ScoringRows, class_counts};

/// With more folds than this, a model is fitted once and corrected for each fold.
const MAX_REFITTED_FOLDS: usize = 16;

/// Where each row stands. Without cross-validation there is one fold, the test rows, and the training rows follow it.
pub struct Layout {
    /// Each position's row, among the test rows and then the training rows.
    pub order: Vec<usize>,
    /// The positions of each fold.
    pub folds: Vec<Range<usize>>,
    /// The positions that are trained on in any fold.
    pub training: Range<usize>,
    /// Each position's class, or its stratum.
    pub labels: Vec<u32>,
    /// Each position's value, if the target is continuous.
    pub response: Option<Vec<f64>>,
    /// How many of the `training` rows each class has.
    pub counts: Vec<usize>,
}

impl Layout {
    pub fn new(rows: ScoringRows) -> Self {
        let (order, sizes, training) = match rows {
            ScoringRows::CrossValidation { folds, .. } => {
                let mut order = Vec::from_iter(0..folds.len());
                order.sort_by_key(|&row| folds[row]);
                let sizes = order.chunk_by(|&a, &b| folds[a] == folds[b]).map(<[usize]>::len);
                let sizes = Vec::from_iter(sizes);
                (order, sizes, 0..folds.len())
            }
            ScoringRows::TrainTest { train, test } => {
                let all = test.rows() + train.rows();
                (Vec::from_iter(0..all), vec![test.rows()], test.rows()..all)
            }
        };
        let folds = sizes.iter().scan(0, |end, size| {
            *end += size;
            Some(*end - size..*end)
        });
        let as_given = Vec::from_iter(parts(rows).flat_map(|part| &part.labels));
        let labels = Vec::from_iter(order.iter().map(|&row| *as_given[row]));
        let response: Option<Vec<&[f64]>> = parts(rows).map(|part| part.response.as_deref()).collect();
        let response = response.map(|parts| parts.concat());
        Self {
            response: response.map(|as_given| order.iter().map(|&row| as_given[row]).collect()),
            counts: class_counts(&labels[training.clone()], rows.training().classes),
            folds: folds.collect(),
            order,
            training,
            labels,
        }
    }

    pub fn classes(&self) -> usize {
        self.counts.len()
    }

    /// The number of rows that are predicted. They come first.
    pub fn predicted(&self) -> usize {
        self.folds.last().map_or(0, |fold| fold.end)
    }

    pub fn cross_validates(&self) -> bool {
        self.training.start == 0
    }

    pub fn has_many_folds(&self) -> bool {
        self.folds.len() > MAX_REFITTED_FOLDS
    }

    /// The positions that `fold` takes away from the `training` rows.
    pub fn withheld(&self, fold: &Range<usize>) -> Range<usize> {
        if self.cross_validates() { fold.clone() } else { 0..0 }
    }

    /// The positions that predict `fold`.
    pub fn training_for(&self, fold: &Range<usize>) -> Vec<usize> {
        self.training.clone().filter(|row| !fold.contains(row)).collect()
    }

    /// How many rows of each class predict `fold`.
    pub fn counts_for(&self, fold: &Range<usize>) -> Vec<usize> {
        let mut counts = self.counts.clone();
        for &label in &self.labels[self.withheld(fold)] {
            counts[label as usize] -= 1;
        }
        counts
    }

    /// Folds by classes: the logarithm of each class's share of the rows that predict the fold.
    pub fn log_priors(&self) -> Array2<f64> {
        let mut priors = Array2::zeros((self.folds.len(), self.classes()));
        for (mut priors, fold) in priors.rows_mut().into_iter().zip(&self.folds) {
            let rows = (self.training.len() - self.withheld(fold).len()) as f64;
            for (prior, count) in priors.iter_mut().zip(self.counts_for(fold)) {
                *prior = libm::log(count as f64 / rows);
            }
        }
        priors
    }

    /// A feature's value at each position.
    pub fn column(&self, rows: ScoringRows, feature: usize) -> Vec<f64> {
        let as_given = parts(rows)
            .map(|part| part.column(feature))
            .collect::<Vec<_>>()
            .concat();
        self.order.iter().map(|&row| f64::from(as_given[row])).collect()
    }
}

fn parts<'a>(rows: ScoringRows<'a>) -> impl Iterator<Item = &'a Prepared> {
    let test = match rows {
        ScoringRows::CrossValidation { .. } => None,
        ScoringRows::TrainTest { test, .. } => Some(test),
    };
    test.into_iter().chain([rows.training()])
}

/// Every feature's standardised terms. Like the scaling, they are fitted once on the training rows, without labels.
pub struct Terms {
    /// Terms by positions.
    pub values: Array2<f64>,
    /// Where each feature's terms begin, and where the last one's end.
    starts: Vec<usize>,
}

impl Terms {
    pub fn new(rows: ScoringRows, layout: &Layout) -> Self {
        let (mut cells, mut starts, positions) = (Vec::new(), vec![0], layout.order.len());
        for (feature, &categorical) in rows.training().categorical.iter().enumerate() {
            let column = layout.column(rows, feature);
            let training = Array1::from(column[layout.training.clone()].to_vec());
            let encoding = Encoding::standardised(training.view(), categorical);
            let first = starts[feature];
            starts.push(first + encoding.width());
            cells.resize((first + encoding.width()) * positions, 0.0);
            for (position, &value) in column.iter().enumerate() {
                encoding.encode(value, |term, value| {
                    cells[(first + term) * positions + position] = value
                });
            }
        }
        let values = Array2::from_shape_vec((starts[starts.len() - 1], positions), cells).expect("whole terms");
        Self { values, starts }
    }

    /// The terms of the mask's features.
    pub fn of(&self, mask: &Mask) -> Vec<usize> {
        let of_feature = |feature: usize| self.starts[feature]..self.starts[feature + 1];
        mask.selected().flat_map(of_feature).collect()
    }

    /// How many of the mask's features are not constant.
    pub fn varying(&self, mask: &Mask) -> usize {
        let varies = |&feature: &usize| self.starts[feature] < self.starts[feature + 1];
        mask.selected().filter(varies).count()
    }

    /// `terms` by `positions`.
    pub fn gather(&self, terms: &[usize], positions: Range<usize>) -> Array2<f64> {
        let all = self.values.as_slice().expect("the layout is standard");
        let mut cells = Vec::with_capacity(terms.len() * positions.len());
        for &term in terms {
            cells.extend_from_slice(&all[term * self.values.len_of(Axis(1))..][positions.clone()]);
        }
        Array2::from_shape_vec((terms.len(), positions.len()), cells).expect("whole terms")
    }
}
