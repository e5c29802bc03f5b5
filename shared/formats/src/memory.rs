//! Tables that are in memory already, such as arrays and data frames.

use std::borrow::Cow;

use ndarray::{ArrayView2, CowArray, Ix1};
use swarmsift_data::Column;

use crate::cell::{RawCell, StringPool};
use crate::error::{Error, ReadError, Result, bail, count, quote};
use crate::infer::{self, NamedTable, NewRows};
use crate::keys::{
    DECIMAL, DELIMITER, ENCODING, GROUP, HEADER, LABEL, LABEL_FILE, SAMPLE_SHEET, SHEET, SKIP, TRANSPOSE, VARIABLE,
};
use crate::options::ReadOptions;
use crate::reading::Loaded;
use crate::table::{ColumnHeader, Container, DeclaredLabel, DeclaredType, Origin, RawTable};
use crate::training_schema::TrainingSchema;

/// One named column of numbers or text.
#[derive(Clone, Debug)]
pub struct Series<'a> {
    name: String,
    values: Values<'a>,
}

#[derive(Clone, Debug)]
enum Values<'a> {
    Numbers(CowArray<'a, f64, Ix1>),
    Text(Vec<Option<Cow<'a, str>>>),
}

impl<'a> Series<'a> {
    /// A column of numbers, from a slice, an array or a view. NaN is a missing value.
    pub fn numbers(name: impl Into<String>, values: impl Into<CowArray<'a, f64, Ix1>>) -> Self {
        Self {
            name: name.into(),
            values: Values::Numbers(values.into()),
        }
    }

    /// A column of categories. `None` and blank text are missing values; any other text is a value, even `NA`.
    pub fn text<T: Into<Cow<'a, str>>>(name: impl Into<String>, values: impl IntoIterator<Item = Option<T>>) -> Self {
        let values = values.into_iter().map(|value| value.map(Into::into));
        Self {
            name: name.into(),
            values: Values::Text(values.collect()),
        }
    }

    fn len(&self) -> usize {
        match &self.values {
            Values::Numbers(numbers) => numbers.len(),
            Values::Text(texts) => texts.len(),
        }
    }

    fn header(&self) -> ColumnHeader {
        match self.values {
            Values::Numbers(_) => ColumnHeader::new(&self.name, DeclaredType::Numeric),
            Values::Text(_) => ColumnHeader::new(&self.name, DeclaredType::Categorical),
        }
    }

    fn cell(&self, row: usize, strings: &mut StringPool) -> RawCell {
        match &self.values {
            Values::Numbers(numbers) => RawCell::number(numbers[row]),
            Values::Text(texts) => strings.literal_or_blank(texts[row].as_deref().unwrap_or_default()),
        }
    }
}

/// Features in memory, with their label and groups.
///
/// Labels and categories are encoded as a file's are, so the dataset equals that of a CSV file of the same values.
/// But nothing is guessed: every column is a feature, in the order given, unless an option says otherwise.
///
/// ```
/// use swarmsift_formats::{MemoryTable, ReadOptions, Series};
///
/// let values = ndarray::array![[1.5, 20.0], [2.5, f64::NAN], [0.5, 10.0]];
/// let loaded = MemoryTable::from_matrix(values.view())
///     .with_names(["dose", "age"])
///     .with_label(Series::text("outcome", ["well", "ill", "well"].map(Some)))
///     .load(&ReadOptions::default())?;
/// assert_eq!(loaded.dataset.classes(), ["ill", "well"]);
/// # Ok::<(), swarmsift_formats::ReadError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct MemoryTable<'a> {
    matrix: Option<ArrayView2<'a, f64>>,
    matrix_names: Option<Vec<String>>,
    columns: Vec<Series<'a>>,
    label: Option<Series<'a>>,
    group: Option<Series<'a>>,
}

impl<'a> MemoryTable<'a> {
    /// Numeric features, rows by columns, with NaN for a missing value. They are called `col0`, `col1`, ...
    pub fn from_matrix(values: ArrayView2<'a, f64>) -> Self {
        Self {
            matrix: Some(values),
            ..Self::default()
        }
    }

    /// Features of either kind, all of one length.
    pub fn from_columns(columns: impl IntoIterator<Item = Series<'a>>) -> Self {
        Self {
            columns: columns.into_iter().collect(),
            ..Self::default()
        }
    }

    /// Names the columns of [`MemoryTable::from_matrix`].
    #[must_use]
    pub fn with_names(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.matrix_names = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Gives each row's class or continuous target. Rows where it is missing are dropped.
    #[must_use]
    pub fn with_label(mut self, label: Series<'a>) -> Self {
        self.label = Some(label);
        self
    }

    /// Gives each row's group. Rows of one group stay on one side of every split.
    #[must_use]
    pub fn with_group(mut self, group: Series<'a>) -> Self {
        self.group = Some(group);
        self
    }

    /// The labelled dataset.
    ///
    /// The options that concern values apply, such as `ignore`, `categorical` and `transform`. `label` and `group` may
    /// name one of the columns. An option that concerns a file's layout is an error.
    pub fn load(&self, options: &ReadOptions) -> std::result::Result<Loaded, ReadError> {
        self.try_load(options.clone()).map_err(Error::in_memory)
    }

    /// The rows as input for a model, as [`read_new_rows`](crate::read_new_rows) gives those of a file.
    pub fn new_rows(
        &self,
        options: &ReadOptions,
        wanted: &[Column],
        label: &str,
        schema: &TrainingSchema,
    ) -> std::result::Result<NewRows, ReadError> {
        let mut options = schema.added_to(options);
        self.to_raw(&mut options)
            .and_then(|table| infer::match_to_model(table, &options, wanted, label, schema))
            .map_err(Error::in_memory)
    }

    fn try_load(&self, mut options: ReadOptions) -> Result<Loaded> {
        if self.label.is_none() && options.label.is_none() {
            bail!("the table has no label; give the classes, or name their column with {LABEL}");
        }
        let table = self.to_raw(&mut options)?;
        infer::from_table(table, options)
    }

    /// The features, then the label, then the group, at which `options` is pointed.
    fn to_raw(&self, options: &mut ReadOptions) -> Result<NamedTable> {
        self.check_options(options)?;
        let mut headers = self.matrix_headers()?;
        headers.extend(self.columns.iter().map(Series::header));
        let rows = match self.matrix {
            Some(matrix) => matrix.nrows(),
            None => self.columns.first().map_or(0, Series::len),
        };
        if rows == 0 || headers.is_empty() {
            bail!(
                "the table has {} and {}",
                count(rows, "row"),
                count(headers.len(), "feature")
            );
        }
        let label_column = headers.len();
        headers.extend(self.label.as_ref().map(Series::header));
        if let Some(group) = &self.group {
            options.group = Some(headers.len().into());
            headers.push(group.header());
        }
        let series: Vec<&Series> = self.columns.iter().chain(&self.label).chain(&self.group).collect();
        if let Some(odd) = series.iter().find(|series| series.len() != rows) {
            let (name, found) = (quote(&odd.name), count(odd.len(), "value"));
            bail!("{name} has {found}, but the table has {}", count(rows, "row"));
        }

        let mut table = RawTable::new("a table in memory", headers, rows, Origin::Rows)?;
        table.container = Container::Memory;
        if self.label.is_some() {
            table.label = DeclaredLabel::Column(label_column, "as given");
        }
        for row in 0..rows {
            if let Some(matrix) = &self.matrix {
                table
                    .cells
                    .extend(matrix.row(row).iter().map(|&value| RawCell::number(value)));
            }
            for series in &series {
                table.cells.push(series.cell(row, &mut table.strings));
            }
            table.end_row(row + 1);
        }
        infer::prepare(table, options)
    }

    fn matrix_headers(&self) -> Result<Vec<ColumnHeader>> {
        let width = self.matrix.map_or(0, |matrix| matrix.ncols());
        let numeric = |name: &str| ColumnHeader::new(name, DeclaredType::Numeric);
        match &self.matrix_names {
            None => Ok(vec![numeric(""); width]),
            Some(names) if names.len() == width => Ok(names.iter().map(|name| numeric(name)).collect()),
            Some(names) => bail!(
                "the matrix has {} but {}",
                count(width, "column"),
                count(names.len(), "name")
            ),
        }
    }

    fn check_options(&self, options: &ReadOptions) -> Result<()> {
        let mut misplaced = vec![
            TRANSPOSE,
            SAMPLE_SHEET,
            LABEL_FILE,
            SHEET,
            VARIABLE,
            ENCODING,
            DELIMITER,
            DECIMAL,
            HEADER,
            SKIP,
        ];
        misplaced.extend(self.label.as_ref().map(|_| LABEL));
        misplaced.extend(self.group.as_ref().map(|_| GROUP));
        match misplaced.into_iter().find(|&option| options.has(option)) {
            Some(option) => bail!("{option} does not apply to this table in memory; leave it out"),
            None => Ok(()),
        }
    }
}
