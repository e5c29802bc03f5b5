//! Counts of true against predicted classes, and the scores that follow from them.

use serde::{Deserialize, Serialize};

/// A sparse confusion matrix, so hundreds of classes cost little.
///
/// Stored runs hold its serialised form: the fields and their order must not change. The scores use only integers, the
/// four operations and a square root, so they are the same on every machine. With no rows, each is 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Confusion {
    classes: u32,
    /// True class, predicted class and rows, sorted by the first two.
    cells: Vec<(u32, u32, u64)>,
}

/// The scores of one class against the others, or their means over classes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OneAgainstRest {
    /// `None` if the class has no rows.
    pub sensitivity: Option<f64>,
    /// `None` if the other classes have no rows.
    pub specificity: Option<f64>,
    /// It is 0 for a class that is never predicted. Like `f1`, it is `None` if the class has no rows either.
    pub precision: Option<f64>,
    pub f1: Option<f64>,
}

#[derive(Clone, Copy, Default)]
struct ClassCounts {
    actual: u64,
    predicted: u64,
    correct: u64,
}

impl ClassCounts {
    /// `rows` counts those of all classes.
    fn specificity(&self, rows: u64) -> Option<f64> {
        let others = rows - self.actual;
        ratio(others - (self.predicted - self.correct), others)
    }
}

impl Confusion {
    pub fn new(classes: usize) -> Self {
        Self {
            classes: u32::try_from(classes).unwrap_or(u32::MAX),
            cells: Vec::new(),
        }
    }

    /// Counts one row.
    pub fn record(&mut self, truth: u32, predicted: u32) {
        self.add(truth, predicted, 1);
    }

    /// Adds the counts of `other`, as when pooling the folds of one run.
    pub fn merge(&mut self, other: &Self) {
        self.classes = self.classes.max(other.classes);
        for &(truth, predicted, rows) in &other.cells {
            self.add(truth, predicted, rows);
        }
    }

    pub fn classes(&self) -> usize {
        self.classes as usize
    }

    /// The number of rows of class `truth` that were predicted as `predicted`.
    pub fn count(&self, truth: u32, predicted: u32) -> u64 {
        self.find(truth, predicted).map_or(0, |cell| self.cells[cell].2)
    }

    pub fn rows(&self) -> u64 {
        self.cells.iter().map(|cell| cell.2).sum()
    }

    pub fn correct(&self) -> u64 {
        self.cells
            .iter()
            .filter(|cell| cell.0 == cell.1)
            .map(|cell| cell.2)
            .sum()
    }

    pub fn accuracy(&self) -> f64 {
        ratio(self.correct(), self.rows()).unwrap_or(0.0)
    }

    /// The mean sensitivity of the classes that have rows.
    pub fn balanced_accuracy(&self) -> f64 {
        self.mean_over_classes(|class| ratio(class.correct, class.actual))
    }

    /// The mean F1 of the classes that have rows or were predicted.
    pub fn macro_f1(&self) -> f64 {
        self.mean_over_classes(|class| ratio(2 * class.correct, class.actual + class.predicted))
    }

    /// Matthews' correlation coefficient. It is 0 when all rows, or all predictions, are of one class.
    pub fn mcc(&self) -> f64 {
        let classes = self.class_counts();
        let rows = i128::from(self.rows());
        let products = |pair: fn(&ClassCounts) -> [u64; 2]| -> i128 {
            classes
                .iter()
                .map(pair)
                .map(|[a, b]| i128::from(a) * i128::from(b))
                .sum()
        };
        let covariance = i128::from(self.correct()) * rows - products(|class| [class.actual, class.predicted]);
        let actual_variance = rows * rows - products(|class| [class.actual; 2]);
        let predicted_variance = rows * rows - products(|class| [class.predicted; 2]);
        let divisor = (actual_variance as f64 * predicted_variance as f64).sqrt();
        if divisor == 0.0 {
            0.0
        } else {
            covariance as f64 / divisor
        }
    }

    /// The accuracy of always predicting the largest class.
    pub fn majority_rate(&self) -> f64 {
        let largest = self.class_counts().iter().map(|class| class.actual).max().unwrap_or(0);
        ratio(largest, self.rows()).unwrap_or(0.0)
    }

    /// The recall of a class: the share of its rows that were predicted correctly. `None` if it has no rows.
    pub fn sensitivity(&self, class: u32) -> Option<f64> {
        let counts = *self.class_counts().get(class as usize)?;
        ratio(counts.correct, counts.actual)
    }

    /// The share of the other classes' rows that were not predicted as `class`. `None` if they have no rows.
    pub fn specificity(&self, class: u32) -> Option<f64> {
        self.class_counts().get(class as usize)?.specificity(self.rows())
    }

    /// The scores of the `positive` class or, without one, the mean of each over the classes that have it.
    pub fn one_against_rest(&self, positive: Option<u32>) -> OneAgainstRest {
        let (mut classes, rows) = (self.class_counts(), self.rows());
        match positive {
            Some(positive) => classes = vec![classes.get(positive as usize).copied().unwrap_or_default()],
            None => classes.retain(|class| class.actual + class.predicted > 0),
        }
        let mean = |score: &dyn Fn(&ClassCounts) -> Option<f64>| mean(classes.iter().filter_map(score));
        OneAgainstRest {
            sensitivity: mean(&|class| ratio(class.correct, class.actual)),
            specificity: mean(&|class| class.specificity(rows)),
            precision: mean(&|class| ratio(class.correct, class.predicted).or((class.actual > 0).then_some(0.0))),
            f1: mean(&|class| ratio(2 * class.correct, class.actual + class.predicted)),
        }
    }

    fn add(&mut self, truth: u32, predicted: u32, rows: u64) {
        self.classes = self.classes.max(truth.max(predicted).saturating_add(1));
        match self.find(truth, predicted) {
            Ok(cell) => self.cells[cell].2 += rows,
            Err(position) => self.cells.insert(position, (truth, predicted, rows)),
        }
    }

    fn find(&self, truth: u32, predicted: u32) -> Result<usize, usize> {
        self.cells
            .binary_search_by_key(&(truth, predicted), |cell| (cell.0, cell.1))
    }

    /// The counts of each class, up to the last that occurs or was declared.
    fn class_counts(&self) -> Vec<ClassCounts> {
        let occurring = self.cells.iter().map(|cell| cell.0.max(cell.1) as usize + 1);
        let mut classes = vec![ClassCounts::default(); occurring.fold(self.classes(), usize::max)];
        for &(truth, predicted, rows) in &self.cells {
            classes[truth as usize].actual += rows;
            classes[predicted as usize].predicted += rows;
            if truth == predicted {
                classes[truth as usize].correct += rows;
            }
        }
        classes
    }

    fn mean_over_classes(&self, score: impl Fn(&ClassCounts) -> Option<f64>) -> f64 {
        mean(self.class_counts().iter().filter_map(score)).unwrap_or(0.0)
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0_u32), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

fn ratio(part: u64, total: u64) -> Option<f64> {
    (total > 0).then(|| part as f64 / total as f64)
}
