//! Tells classes from a continuous target by a column's values, and reads such a target.

use foldhash::HashMap;

use super::faults::{self, Purpose, suggest_column};
use crate::error::{Result, bail, quote};
use crate::keys::{CATEGORICAL, TASK};
use crate::names;
use crate::options::{ReadOptions, TaskChoice};
use crate::table::{Container, DeclaredType, RawTable};

/// Up to this many values are classes, even if they have fractions or are rare.
const MAX_PLAIN_CLASSES: usize = 5;
/// Beyond this many whole numbers, rare values are a sign of a measurement.
const MAX_WHOLE_CLASSES: usize = 20;
/// Beyond this many, whole numbers are classes only if they count up from 0 or 1, or are about equally frequent.
const MAX_UNEVEN_CLASSES: usize = 50;
/// A target whose range is no more than this share of its magnitude differs only by rounding.
const ROUNDING: f64 = 1e-12;
/// With a smaller range, squared errors would underflow.
const MIN_RANGE: f64 = 1e-100;

/// What a column would be as a label.
pub(super) enum LabelValues {
    Classes,
    Continuous {
        distinct: usize,
        rows: usize,
        /// Whether they are whole numbers that nearly all recur, as the codes of classes do.
        could_be_codes: bool,
    },
    /// Neither, for this reason.
    Unusable(String),
}

impl LabelValues {
    pub fn of(table: &RawTable, column: usize) -> Self {
        let declared = table.headers[column].declared;
        if declared == DeclaredType::Dates {
            return Self::Unusable("it holds dates, and the file designates no single class".to_owned());
        }
        let mut sizes: HashMap<_, usize> = HashMap::default();
        for cell in table.column(column).filter(|cell| !cell.is_missing()) {
            *sizes.entry(cell).or_default() += 1;
        }
        let (distinct, rows) = (sizes.len(), sizes.values().sum::<usize>());
        match sizes.keys().next() {
            None => return Self::Unusable("it is empty".to_owned()),
            Some(&only) if distinct == 1 => {
                return Self::Unusable(format!("its only value is {}", quote(&table.strings.text(only))));
            }
            _ if declared == DeclaredType::Categorical => return Self::Classes,
            _ => {}
        }
        let mostly_unique = (distinct == rows && rows > 2) || (distinct > MAX_PLAIN_CLASSES && distinct * 2 > rows);
        let numbers: Vec<f64> = sizes.keys().filter_map(|&cell| table.strings.number(cell)).collect();
        let has_fractions = numbers.iter().any(|number| number.fract() != 0.0);
        let rare = sizes.values().filter(|&&size| size <= 2).count();
        let has_long_tail = distinct > MAX_WHOLE_CLASSES && rare * 5 >= distinct && distinct < rows;
        let is_measured = if has_fractions {
            distinct > MAX_PLAIN_CLASSES || mostly_unique
        } else {
            let [low, high] = [f64::min, f64::max].map(|pick| numbers.iter().copied().fold(f64::NAN, pick));
            let counts_up = high - low + 1.0 == distinct as f64 && (low == 0.0 || low == 1.0);
            let is_uneven = sizes.values().max().copied() > sizes.values().min().map(|fewest| 3 * fewest);
            let are_many =
                (mostly_unique && distinct > MAX_PLAIN_CLASSES) || (distinct > MAX_UNEVEN_CLASSES && is_uneven);
            !names::is_id(table.name(column)) && (has_long_tail || (are_many && !counts_up))
        };
        // A few stray texts leave it a column of numbers. Reading it then names them.
        if is_measured && (distinct - numbers.len()) * MAX_PLAIN_CLASSES < distinct {
            let could_be_codes = !(has_fractions || mostly_unique || has_long_tail);
            return Self::Continuous {
                distinct,
                rows,
                could_be_codes,
            };
        }
        // Whole numbers that a caller gives as the label are classes, however rare each is.
        if !mostly_unique || (table.container == Container::Memory && !has_fractions) {
            return Self::Classes;
        }
        let overrule = suggest_column(CATEGORICAL, table, column);
        Self::Unusable(format!(
            "it looks unique to each row, with {distinct} different values in {rows} rows ({overrule} overrules this)"
        ))
    }
}

/// Each row's value, and NaN for a gap. Any other cell must be a finite number.
pub(super) fn values(table: &RawTable, column: usize, options: &ReadOptions) -> Result<Vec<f64>> {
    let texts: Vec<usize> = (0..table.rows())
        .filter(|&row| table.strings.is_text(table.cell(row, column)))
        .collect();
    if let Some(&row) = texts.first() {
        if table.numbers(column).flatten().count() < texts.len() {
            let (name, text) = (quote(table.name(column)), quote(&table.text(row, column)));
            bail!("a regression needs a target of numbers, but {name} holds text such as {text}");
        }
        return Err(faults::not_a_number(
            table,
            (row, column),
            texts.len(),
            Purpose::Target,
            options,
        ));
    }
    for row in 0..table.rows() {
        faults::check_range(table, row, column)?;
    }
    Ok(table.numbers(column).map(|number| number.unwrap_or(f64::NAN)).collect())
}

/// The target of training rows, which must vary. It notes that the task is regression, if that was a guess.
pub(super) fn read(table: &mut RawTable, column: usize, options: &ReadOptions) -> Result<Vec<f64>> {
    let name = quote(table.name(column));
    if table.headers[column].declared == DeclaredType::Dates {
        bail!("a regression needs a target of numbers, but {name} holds dates");
    }
    let values = values(table, column, options)?;
    let [low, high] = [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick));
    if low.is_nan() {
        bail!("the target {name} is missing in every row");
    }
    if high - low <= ROUNDING * low.abs().max(high.abs()) {
        bail!("the target {name} is constant, so there is nothing to predict: its only value is {low}");
    }
    if high - low < MIN_RANGE {
        bail!("the target {name} varies by less than {MIN_RANGE:e}; give it in a smaller unit");
    }
    if options.task == TaskChoice::Auto {
        let classification = TASK.with("classification");
        let note = format!("{name} looks continuous, so this is a regression; {classification} reads it as classes.");
        table.notes.insert(0, note);
    }
    Ok(values)
}

/// Notes that a label which could be a measurement was taken as classes, if that was a guess.
pub(super) fn note_doubtful_classes(table: &mut RawTable, column: usize, options: &ReadOptions) {
    if options.prefers_classes
        && options.task == TaskChoice::Auto
        && let LabelValues::Continuous { distinct, .. } = LabelValues::of(table, column)
    {
        let (name, regression) = (quote(table.name(column)), TASK.with("regression"));
        let note = format!("{name} is read as {distinct} classes; if its numbers are measurements, use {regression}.");
        table.notes.insert(0, note);
    }
}
