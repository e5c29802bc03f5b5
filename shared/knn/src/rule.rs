//! The settings of the KNN rule, and what it predicts.

/// The settings of the KNN rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    /// The number of neighbours.
    pub k: usize,
    /// How rows are compared.
    pub metric: Metric,
    /// Whether each class's votes are divided by its number of training rows. In cross-validation, all rows count.
    pub is_balanced: bool,
}

/// This many neighbours, by Euclidean distance and with equal votes.
impl From<usize> for Rule {
    fn from(k: usize) -> Self {
        Self {
            k,
            metric: Metric::Euclidean,
            is_balanced: false,
        }
    }
}

/// How the differences between two rows add up to their distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// The sum of their squares.
    Euclidean,
    /// The sum of their magnitudes.
    Manhattan,
}

impl Metric {
    /// Adds one column's `difference` to a distance, with one rounding. Codes of categories are at most 1 apart.
    #[inline(always)]
    pub(crate) fn add(self, sum: f32, difference: f32, is_categorical: bool) -> f32 {
        let difference = if is_categorical {
            difference.abs().min(1.0)
        } else {
            difference
        };
        match self {
            Self::Euclidean => difference.mul_add(difference, sum),
            Self::Manhattan => sum + difference.abs(),
        }
    }
}

/// What the neighbours say of each query, in the order that the rows were given.
#[derive(Clone, Debug, PartialEq)]
pub enum Prediction {
    /// For a target of classes.
    Classes {
        /// The class that wins each vote.
        labels: Vec<u32>,
        /// Each class's share of each vote: queries by classes, in row-major order.
        shares: Vec<f64>,
    },
    /// For a continuous target, the mean of the neighbours' values.
    Values(Vec<f64>),
}
