//! Tables of features with their labels.

use ndarray::{ArcArray2, Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use crate::{GivenSplits, Targets, Task};

/// Larger values could overflow when a column's range or variance is computed.
pub const MAX_MAGNITUDE: f64 = 1e150;

/// Why values and labels do not make a dataset.
#[derive(Debug, thiserror::Error, PartialEq)]
pub enum DataError {
    #[error("the data has no {0}")]
    Empty(&'static str),
    #[error("the data has {found} {what} where {expected} are needed")]
    Shape {
        what: &'static str,
        found: usize,
        expected: usize,
    },
    #[error("row {row}, feature {feature} holds {value:e}; values must be finite and within ±{MAX_MAGNITUDE:e}")]
    OutOfRange { row: usize, feature: usize, value: f64 },
    #[error("the target of row {row} is {value:e}; it must be finite and within ±{MAX_MAGNITUDE:e}")]
    TargetOutOfRange { row: usize, value: f64 },
    #[error("the given splits do not have a place for each row")]
    SplitsOfOtherRows,
    #[error("row {row} names a {what} that does not exist")]
    UnknownCode { row: usize, what: &'static str },
}

/// Whether a feature holds numbers or categories.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ColumnKind {
    Numeric,
    /// The column's values are positions in `levels`.
    Categorical {
        levels: Vec<String>,
    },
}

/// A feature's name and kind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub kind: ColumnKind,
}

/// The numbers of a dataset without any name: what a run's result depends on, and all that a worker is sent.
#[derive(Clone, Debug)]
pub struct Samples {
    /// Shared between clones.
    values: ArcArray2<f64>,
    categorical: Vec<bool>,
    targets: Targets,
}

impl Samples {
    /// `values` is rows by features, with NaN for a missing value.
    pub fn new(mut values: Array2<f64>, categorical: Vec<bool>, targets: Targets) -> Result<Self, DataError> {
        let (rows, features) = values.dim();
        if rows == 0 || features == 0 {
            return Err(DataError::Empty(if rows == 0 { "rows" } else { "features" }));
        }
        expect_count("labels", targets.rows(), rows)?;
        expect_count("column kinds", categorical.len(), features)?;
        targets.check()?;
        if !values.is_standard_layout() {
            values = values.as_standard_layout().into_owned();
        }
        let cells = values.as_slice_mut().expect("the layout is standard");
        // One bit pattern for NaN and one for zero, so that equal data has an equal digest.
        let mut is_in_range = true;
        for value in cells.iter_mut() {
            is_in_range &= value.is_nan() | (value.abs() <= MAX_MAGNITUDE);
            *value = if value.is_nan() { f64::NAN } else { *value + 0.0 };
        }
        if !is_in_range && let Some(cell) = cells.iter().position(|value| value.abs() > MAX_MAGNITUDE) {
            return Err(DataError::OutOfRange {
                row: cell / features,
                feature: cell % features,
                value: cells[cell],
            });
        }
        Ok(Self {
            values: values.into_shared(),
            categorical,
            targets,
        })
    }

    pub fn rows(&self) -> usize {
        self.values.nrows()
    }

    pub fn features(&self) -> usize {
        self.values.ncols()
    }

    pub fn values(&self) -> ArrayView2<'_, f64> {
        self.values.view()
    }

    pub fn row(&self, row: usize) -> &[f64] {
        &self.cells()[row * self.features()..][..self.features()]
    }

    /// For each feature, whether its values are codes of categories.
    pub fn categorical(&self) -> &[bool] {
        &self.categorical
    }

    pub fn targets(&self) -> &Targets {
        &self.targets
    }

    /// These rows and then `new_rows`, which have the same features. The new rows get a target of 0, and no row a group.
    pub fn followed_by(&self, new_rows: ArrayView2<f64>) -> Self {
        let mut values = self.values.to_owned();
        values
            .append(Axis(0), new_rows)
            .expect("the rows have the same features");
        let mut targets = self.targets.clone().with_groups(None);
        targets.labels.resize(values.nrows(), 0);
        if let Some(response) = &mut targets.response {
            response.resize(values.nrows(), 0.0);
        }
        Self {
            values: values.as_standard_layout().into_owned().into_shared(),
            categorical: self.categorical.clone(),
            targets,
        }
    }

    /// These rows and features alone, in the order given. The rows may lack some of the classes.
    pub fn select(&self, rows: &[usize], features: &[usize]) -> Self {
        let mut cells = Vec::with_capacity(rows.len() * features.len());
        let takes_all = features.iter().copied().eq(0..self.features());
        for row in rows.iter().map(|&row| self.row(row)) {
            match takes_all {
                true => cells.extend_from_slice(row),
                false => cells.extend(features.iter().map(|&feature| row[feature])),
            }
        }
        Self {
            values: Array2::from_shape_vec((rows.len(), features.len()), cells)
                .expect("one value a cell")
                .into_shared(),
            categorical: features.iter().map(|&feature| self.categorical[feature]).collect(),
            targets: self.targets.select(rows),
        }
    }

    /// The same values with other targets.
    ///
    /// # Panics
    /// If `targets` has another number of rows.
    pub fn with_targets(self, targets: Targets) -> Self {
        assert_eq!(targets.rows(), self.rows(), "each row has a target");
        Self { targets, ..self }
    }

    /// The number of missing values.
    pub fn missing(&self) -> usize {
        self.cells().iter().filter(|value| value.is_nan()).count()
    }

    pub(crate) fn cells(&self) -> &[f64] {
        self.values.as_slice().expect("`new` made the layout standard")
    }
}

/// A table as it was read: its numbers, and the names of its features and classes.
#[derive(Clone, Debug)]
pub struct Dataset {
    samples: Samples,
    columns: Vec<Column>,
    classes: Vec<String>,
}

impl Dataset {
    /// `labels` are positions in `classes`, which must be sorted as [`Targets::labels`] says.
    pub fn new(
        values: Array2<f64>,
        columns: Vec<Column>,
        labels: Vec<u32>,
        classes: Vec<String>,
        groups: Option<Vec<u32>>,
    ) -> Result<Self, DataError> {
        let targets = Targets::of_classes(labels, classes.len()).with_groups(groups);
        Self::with_targets(values, columns, targets, classes)
    }

    /// A dataset for either task. `classes` names those of `targets`, and is empty for a continuous target.
    pub fn with_targets(
        values: Array2<f64>,
        columns: Vec<Column>,
        targets: Targets,
        classes: Vec<String>,
    ) -> Result<Self, DataError> {
        let named = if targets.response.is_some() { 0 } else { targets.classes };
        expect_count("class names", classes.len(), named)?;
        let categorical = columns
            .iter()
            .map(|column| column.kind != ColumnKind::Numeric)
            .collect();
        Ok(Self {
            samples: Samples::new(values, categorical, targets)?,
            columns,
            classes,
        })
    }

    pub fn task(&self) -> Task {
        self.samples.targets.task()
    }

    pub fn samples(&self) -> &Samples {
        &self.samples
    }

    /// The same rows without these features, which ascend. At least one must be left.
    #[must_use]
    pub fn without_features(self, features: &[usize]) -> Self {
        if features.is_empty() {
            return self;
        }
        let left: Vec<usize> = (0..self.columns.len())
            .filter(|feature| features.binary_search(feature).is_err())
            .collect();
        Self {
            samples: self.samples.select(&Vec::from_iter(0..self.samples.rows()), &left),
            columns: left.iter().map(|&feature| self.columns[feature].clone()).collect(),
            classes: self.classes,
        }
    }

    /// The same rows in other groups, which are numbered as [`Targets::groups`] says.
    #[must_use]
    pub fn with_groups(mut self, groups: Option<Vec<u32>>) -> Self {
        self.samples.targets.groups = groups;
        self
    }

    /// The same rows with splits of their own.
    pub fn with_given_splits(mut self, splits: GivenSplits) -> Result<Self, DataError> {
        self.samples.targets.given_splits = Some(splits);
        self.samples.targets.check().map(|()| self)
    }

    pub fn into_samples(self) -> Samples {
        self.samples
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The position of the feature with this name, or else a message for the user.
    pub fn feature(&self, name: &str) -> Result<usize, String> {
        let unknown = || {
            format!(
                "the data has no feature `{name}`; {}",
                swarmsift_text::did_you_mean(name, self.feature_names())
            )
        };
        self.feature_names()
            .position(|feature| feature == name)
            .ok_or_else(unknown)
    }

    pub fn feature_names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// The names of the classes. A continuous target has none.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }
}

pub(crate) fn expect_count(what: &'static str, found: usize, expected: usize) -> Result<(), DataError> {
    if found == expected {
        Ok(())
    } else {
        Err(DataError::Shape { what, found, expected })
    }
}
