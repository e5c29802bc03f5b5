//! Rows to be classified: matched to a model's features, with or without labels, however few.

use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use ndarray::Array2;
use swarmsift_data::{Column, ColumnKind, Task};
use swarmsift_text::Message;

use super::class_filter::ClassFilter;
use super::faults::Purpose;
use super::levels::Matcher;
use super::open::{NamedTable, open};
use super::roles::{self, ColumnOptions, Role};
use super::{companions, identifiers, lookup, model_features, numeric, target, transform};
use crate::cell::RawCell;
use crate::error::{Error, Result, bail, count, quote, quote_some};
use crate::formats::Content;
use crate::formats::workbook::sheet::time_as_stored_level;
use crate::keys::{GROUP, IGNORE, LABEL, MISSING};
use crate::options::{LetterCase, ReadOptions, Transform};
use crate::patterns::means_missing;
use crate::reading::RowNames;
use crate::table::{CellCounts, DeclaredLabel, RawTable};
use crate::training_schema::TrainingSchema;

/// Rows to be classified, with the columns and level codes of a model's features.
#[derive(Clone, Debug)]
pub struct NewRows {
    /// Rows by wanted features, with NaN for a missing value. A level that the model never saw has a code of its own.
    pub values: Array2<f64>,
    /// Each row's label, if the file has a label column. A row may lack one.
    pub labels: Option<Vec<Option<String>>>,
    /// For a model of a continuous target: each row's value or else NaN, if the file has a label column.
    pub response: Option<Vec<f64>>,
    /// The column that identifies the rows, if there is one.
    pub row_names: Option<RowNames>,
    /// Each row's group, if the options name a column of groups and the table has it.
    pub groups: Option<Vec<Option<String>>>,
    /// Choices made in reading, a sentence each.
    pub notes: Vec<Message>,
    letter_case: Option<LetterCase>,
    /// The rows of classes that the options leave out, which are predicted but not scored.
    unscored_rows: Vec<usize>,
    table: Arc<RawTable>,
}

impl NewRows {
    /// Each row's label as a position in `classes`, or `classes.len()` for a class not among them.
    ///
    /// It is none for a row with no label, and for one of a class that was left out on purpose.
    pub fn class_codes(&self, classes: &[String]) -> Option<Vec<Option<usize>>> {
        let matcher = Matcher::new(classes, self.letter_case);
        let code = |label: &Option<String>| Some(matcher.find(label.as_ref()?).unwrap_or(classes.len()));
        let mut codes: Vec<Option<usize>> = self.labels.as_ref()?.iter().map(code).collect();
        for &row in &self.unscored_rows {
            codes[row] = None;
        }
        Some(codes)
    }

    /// Each row's text in the column called `name`, such as a group or an ID, if the file or its sample sheet has one.
    ///
    /// The texts are spelt as the levels of a [`SideColumn`](crate::SideColumn) are. An empty cell gives none.
    pub fn texts(&self, name: &str) -> Option<Vec<Option<String>>> {
        let table = &self.table;
        if let Some(column) = lookup::by_name(table, name) {
            return Some(texts_of(table, table.column(column)));
        }
        let in_sheet = table.sheet_columns.iter().find(|column| column.name == name)?;
        Some(texts_of(table, in_sheet.cells.iter().copied()))
    }
}

fn texts_of(table: &RawTable, cells: impl Iterator<Item = RawCell>) -> Vec<Option<String>> {
    cells
        .map(|cell| (!cell.is_missing()).then(|| table.strings.text(cell).into_owned()))
        .collect()
}

pub(crate) fn read(
    path: &Path,
    options: &ReadOptions,
    wanted: &[Column],
    label: &str,
    schema: &TrainingSchema,
) -> Result<NewRows> {
    let mut options = schema.added_to(options);
    // A model with real names can only be matched to a header, which a row or two might not reveal.
    if wanted
        .iter()
        .any(|column| model_features::number_in(&column.name, "col").is_none())
    {
        options.header.get_or_insert(true);
    }
    let content = if schema.has_fractional_codes {
        Content::Codes
    } else {
        Content::Measurements
    };
    let mut named = open(path, &options, content)?;
    if named.table.can_transpose(&options) && model_features::are_in_rows(&named.table, wanted) {
        options.transpose = true;
        named = open(path, &options, content)?;
        named
            .table
            .notes
            .push("Took the columns as the samples, since the model's features are in rows.".to_owned());
    }
    if options.sample_sheet.is_some() && options.label_file.is_none() {
        options.label.get_or_insert(label.into());
    }
    let feature_names: Vec<&str> = wanted.iter().map(|feature| feature.name.as_str()).collect();
    companions::add_to(&mut named, path, &mut options, content, &feature_names)?;
    match_to_model(named, &options, wanted, label, schema)
}

/// Takes a model's features from a table. `options` include those that the schema adds.
pub(crate) fn match_to_model(
    mut named: NamedTable,
    options: &ReadOptions,
    wanted: &[Column],
    label: &str,
    schema: &TrainingSchema,
) -> Result<NewRows> {
    let sources = model_features::find(&mut named, wanted, label, schema, options)?;
    let mut table = named.table;
    let mut is_feature = vec![false; table.width()];
    for &column in sources.iter().flatten() {
        is_feature[column] = true;
    }
    let label = find_label(&table, options, label, &is_feature)?;
    let spare: Vec<usize> = (0..table.width())
        .filter(|&column| !is_feature[column] && Some(column) != label)
        .collect();
    let cell_counts = table.cell_counts();
    let row_names = identifiers::row_names(&table, &cell_counts, spare.iter().copied());

    let mut numeric: HashMap<usize, &str> = HashMap::default();
    for (feature, source) in wanted.iter().zip(&sources) {
        if let (ColumnKind::Numeric, Some(column)) = (&feature.kind, source) {
            numeric.insert(*column, &feature.name);
        }
    }
    let mut columns: Vec<usize> = numeric.keys().copied().collect();
    if options.transform == Some(Transform::LogCpm) {
        columns.extend(other_counts(&mut table, &spare, &cell_counts, options, schema)?);
        check_counts(&mut table, columns.len(), schema)?;
    }
    columns.sort_unstable();
    convert_numbers(&mut table, &columns, &cell_counts, &numeric, options, schema)?;

    let mut values = Array2::zeros((table.rows(), wanted.len()));
    for ((feature, source), mut target) in wanted.iter().zip(sources).zip(values.columns_mut()) {
        let Some(column) = source else { continue };
        let numbers: Vec<f64> = match &feature.kind {
            ColumnKind::Numeric => table.column(column).map(RawCell::as_f64).collect(),
            ColumnKind::Categorical { levels } => level_codes(&mut table, column, levels, options.letter_case),
        };
        target.assign(&ndarray::aview1(&numbers));
    }
    let unscored_rows = label.map(|label| unscored_rows(&mut table, label, options));
    let group = options.group.as_ref().map(|group| lookup::one(&table, group, GROUP));
    if let (Some(Err(_)), Some(name)) = (&group, &options.group) {
        let name = quote(&name.to_string());
        table.notes.push(format!(
            "There is no column {name} for {GROUP}, so the rows count as independent."
        ));
    }
    let unscored_rows = unscored_rows.unwrap_or_default();
    let labels = label.map(|label| texts_of(&table, table.column(label)));
    let response = label.filter(|_| schema.task == Task::Regression).map(|label| {
        for &row in &unscored_rows {
            table.set(row, label, RawCell::MISSING);
        }
        target::values(&table, label, options)
    });
    Ok(NewRows {
        values,
        response: response.transpose()?,
        groups: group
            .and_then(Result::ok)
            .map(|group| texts_of(&table, table.column(group))),
        labels,
        row_names,
        notes: table.take_notes(),
        letter_case: options.letter_case,
        unscored_rows,
        table: Arc::new(table),
    })
}

/// The column of labels: the one that is asked for, the file's own, or the one named as the model's label was.
fn find_label(
    table: &RawTable,
    options: &ReadOptions,
    model_label: &str,
    is_feature: &[bool],
) -> Result<Option<usize>> {
    let designated = match table.label {
        DeclaredLabel::Column(column, _) => Some(column),
        _ => None,
    };
    let mut asked = None;
    if let Some(name) = &options.label {
        match lookup::one(table, name, LABEL) {
            Ok(column) => asked = Some(column),
            // The options of training may be repeated for rows that have no label.
            Err(_) if name.to_string() == model_label || designated.is_some() => {}
            Err(error) => return Err(error),
        }
    }
    let candidates = [asked, designated, lookup::by_name(table, model_label)];
    Ok(candidates.into_iter().flatten().find(|&column| !is_feature[column]))
}

fn unscored_rows(table: &mut RawTable, label: usize, options: &ReadOptions) -> Vec<usize> {
    let Some(filter) = ClassFilter::new(table, label, options) else {
        return Vec::new();
    };
    let unwanted = filter.unwanted_rows(table, label);
    if !unwanted.rows.is_empty() {
        let rows = count(unwanted.rows.len(), "row");
        table.notes.push(format!(
            "Did not score {rows} of classes that are left out: {}.",
            unwanted.classes
        ));
    }
    unwanted.rows
}

/// Makes plain numbers of `columns`, as in training. `features` has the model's names for those that it uses.
fn convert_numbers(
    table: &mut RawTable,
    columns: &[usize],
    cell_counts: &[CellCounts],
    features: &HashMap<usize, &str>,
    options: &ReadOptions,
    schema: &TrainingSchema,
) -> Result<()> {
    let (mut non_detects, mut errors) = (Vec::new(), Vec::new());
    for &column in columns.iter().filter(|&&column| cell_counts[column].needs_conversion) {
        match numeric::convert(table, column, Purpose::ModelInput, options) {
            Ok(found) => non_detects.extend(found.filter(|_| features.contains_key(&column))),
            Err(error) => errors.push(error),
        }
    }
    if !errors.is_empty() {
        return Err(Error::list(errors, "column"));
    }
    if let Some(transform) = options.transform {
        transform::apply(table, columns, transform)?;
    }
    for found in &non_detects {
        let Some(&value) = schema.non_detect_values.get(features[&found.column]) else {
            bail!(
                "{}: {} means not detected, but the model has no value for that; \
                 select the model again, or pass it to {MISSING}",
                table.place(found.rows[0], found.column),
                quote(&found.example)
            );
        };
        found.fill(table, value);
    }
    table.notes.extend(numeric::non_detect_note(table, &non_detects));
    Ok(())
}

/// The numeric columns among `spare`: they count towards a sample's total as they did in training.
fn other_counts(
    table: &mut RawTable,
    spare: &[usize],
    cell_counts: &[CellCounts],
    options: &ReadOptions,
    schema: &TrainingSchema,
) -> Result<Vec<usize>> {
    // Options repeated from training may name columns that new rows do not have.
    let mut options = options.clone();
    for list in [&mut options.ignore, &mut options.include, &mut options.categorical] {
        *list = lookup::items(table, list);
        list.retain(|item| lookup::span(table, item, IGNORE).is_ok());
    }
    options.group.take_if(|group| lookup::one(table, group, GROUP).is_err());
    let chosen = ColumnOptions::resolve(table, &options)?;
    let were_no_counts: HashSet<String> = schema
        .ignore
        .iter()
        .chain(&schema.categorical)
        .map(|name| name.to_lowercase())
        .collect();
    let mut counts = Vec::new();
    for &column in spare {
        if Some(column) != chosen.group
            && !were_no_counts.contains(&table.name(column).to_lowercase())
            && roles::role_of(table, column, cell_counts[column], &chosen, &options)? == Role::Numeric
        {
            counts.push(column);
        }
    }
    Ok(counts)
}

/// A sample's total must be over about the same genes as in training.
fn check_counts(table: &mut RawTable, found: usize, schema: &TrainingSchema) -> Result<()> {
    let Some(expected) = schema.numeric_features.filter(|&expected| expected != found) else {
        return Ok(());
    };
    let totals = format!(
        "counts per million were of {} in training, and this file has {found}",
        count(expected, "gene")
    );
    if found * 10 < expected * 9 {
        bail!("{totals}; give the counts of all genes, not only those that were selected");
    }
    table.notes.push(format!("The {totals}."));
    Ok(())
}

fn level_codes(table: &mut RawTable, column: usize, levels: &[String], case: Option<LetterCase>) -> Vec<f64> {
    let matcher = Matcher::new(levels, case);
    let mut unseen = IndexSet::new();
    let mut code_of = |cell: RawCell| {
        let text = table.strings.text(cell);
        let as_time_of_day = || {
            let days = text.parse().ok().filter(|days| (0.0..1.0).contains(days))?;
            time_as_stored_level(days).iter().find_map(|level| matcher.find(level))
        };
        match matcher.find(&text).or_else(as_time_of_day) {
            _ if cell.is_missing() => f64::NAN,
            Some(level) => level as f64,
            None if means_missing(&text) => f64::NAN,
            None => (levels.len() + unseen.insert_full(text.into_owned()).0) as f64,
        }
    };
    let codes = table.column(column).map(&mut code_of).collect();
    if !unseen.is_empty() {
        let (name, unseen) = (quote(table.name(column)), quote_some(unseen));
        table
            .notes
            .push(format!("{name} has values that the model never saw: {unseen}."));
    }
    codes
}
