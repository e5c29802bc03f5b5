//! A splits file: a row for each row of the data, and a column for each seed or one for all.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use swarmsift_data::{GivenSplits, RowRole};

use super::matching::{Matches, SAMPLE_RULES};
use super::open::open;
use crate::error::{Result, bail, count, quote, quote_some};
use crate::formats::Content;
use crate::options::ReadOptions;
use crate::reading::Loaded;
use crate::table::RawTable;

/// Larger fold numbers are refused, so that every one has a code.
const MAX_FOLD: u32 = 1 << 30;

/// Reads the splits of the dataset in `data`.
pub(crate) fn read(path: &Path, data: &Loaded) -> Result<GivenSplits> {
    let table = open_table(path)?;
    let key = find_key(&table);
    let rows = match key {
        Some(key) => rows_by_key(&table, key, data)?,
        None => rows_in_order(&table, data)?,
    };
    let roles_in = |column: usize| -> Result<Vec<RowRole>> {
        let role = |&row: &usize| match role_of(&table, row, column) {
            Some(role) => Ok(role),
            None if table.cell(row, column).is_missing() => bail!("{} is empty", table.place(row, column)),
            None => bail!(
                "{}: {} is not `train`, `test` or the number of a fold",
                table.place(row, column),
                quote(&table.text(row, column))
            ),
        };
        rows.iter().map(role).collect()
    };

    let columns = (0..table.width()).filter(|&column| Some(column) != key && has_roles(&table, column));
    let Some(first) = columns.clone().next() else {
        bail!("no column holds `train`, `test` or the numbers of folds");
    };
    let named_seeds: Option<Vec<u64>> = columns.clone().map(|column| seed_of(table.name(column))).collect();
    if named_seeds.is_none() && columns.clone().count() == 1 {
        return Ok(GivenSplits::Fixed(roles_in(first)?.into()));
    }
    if named_seeds.is_none()
        && columns.clone().any(|column| table.name(column).starts_with("seed_"))
        && let Some(odd) = columns.clone().find(|&column| seed_of(table.name(column)).is_none())
    {
        bail!(
            "the column {} names no seed of its own, while others do; remove it, or call it `seed_` and a number",
            quote(table.name(odd))
        );
    }
    let seeds = named_seeds.unwrap_or_else(|| (0..columns.clone().count() as u64).collect());
    let by_seed = seeds
        .into_iter()
        .zip(columns)
        .map(|(seed, column)| Ok((seed, roles_in(column)?)));
    Ok(GivenSplits::BySeed(Arc::new(
        by_seed.collect::<Result<BTreeMap<_, _>>>()?,
    )))
}

/// The first row is a header unless it holds a role. One that starts with an empty cell is a header too.
fn open_table(path: &Path) -> Result<RawTable> {
    let open_with = |header| {
        let options = ReadOptions {
            header: Some(header),
            ..ReadOptions::default()
        };
        open(path, &options, Content::SampleSheet).map(|named| named.table)
    };
    let starts_with_a_role = |table: &RawTable| (0..table.width()).any(|column| role_of(table, 0, column).is_some());
    // A header may be shorter than the rows, as R writes it.
    match open_with(false) {
        Ok(table) if starts_with_a_role(&table) && !table.cell(0, 0).is_missing() => Ok(table),
        _ => open_with(true),
    }
}

fn role_of(table: &RawTable, row: usize, column: usize) -> Option<RowRole> {
    if let Some(number) = table.strings.number(table.cell(row, column)) {
        let is_fold = number.fract() == 0.0 && (0.0..=f64::from(MAX_FOLD)).contains(&number);
        return is_fold.then_some(RowRole::Fold(number as u32));
    }
    match table.text(row, column).to_lowercase().as_str() {
        "train" | "training" => Some(RowRole::Train),
        "test" | "testing" => Some(RowRole::Test),
        _ => None,
    }
}

fn seed_of(name: &str) -> Option<u64> {
    name.strip_prefix("seed_")?.parse().ok()
}

fn has_roles(table: &RawTable, column: usize) -> bool {
    (0..table.rows()).any(|row| role_of(table, row, column).is_some())
}

/// The column that names the rows. No two of its cells are the same, and only the first column may do so by numbers.
fn find_key(table: &RawTable) -> Option<usize> {
    let may_be_key = |column| seed_of(table.name(column)).is_none() && (column == 0 || !has_roles(table, column));
    let is_key = |&column: &usize| may_be_key(column) && table.distinct(column, table.rows()) == table.rows();
    (0..table.width()).find(is_key).filter(|_| table.width() > 1)
}

/// The file's row for each row of the data, where both have the same rows in the same order.
fn rows_in_order(table: &RawTable, data: &Loaded) -> Result<Vec<usize>> {
    let rows = data.dataset.samples().rows();
    if table.rows() != rows {
        bail!(
            "it has {} and the data has {rows}, not counting any that were left out; \
             it needs one for each, in order, or the samples' names in a column",
            count(table.rows(), "row")
        );
    }
    Ok((0..rows).collect())
}

/// The same by the column `key`, which holds the samples' names, or their positions from 0 or from 1.
fn rows_by_key(table: &RawTable, key: usize, data: &Loaded) -> Result<Vec<usize>> {
    let names = data.reading.row_names.as_ref();
    let has_their_title = names.is_some_and(|names| table.headers[key].named && names.column == table.name(key));
    if !has_their_title && let Some(by_position) = rows_by_position(table, key) {
        return rows_in_order(table, data).map(|_| by_position);
    }
    let Some(names) = names else {
        bail!(
            "its column {} names the rows, but the data has no column of names; remove that column",
            quote(table.name(key))
        );
    };
    let wanted: Vec<&str> = names.names.iter().map(String::as_str).collect();
    let keys: Vec<_> = (0..table.rows()).map(|row| table.text(row, key)).collect();
    let found = Matches::new(&wanted, &Vec::from_iter(keys.iter().map(AsRef::as_ref)), SAMPLE_RULES).found;
    let absent = wanted.iter().zip(&found).filter(|(_, row)| row.is_none());
    let absent: Vec<&str> = absent.map(|(&name, _)| name).collect();
    if !absent.is_empty() {
        bail!(
            "it lacks {} of the data: {}",
            count(absent.len(), "sample"),
            quote_some(absent)
        );
    }
    Ok(found.into_iter().flatten().collect())
}

/// The rows in the order of the column `key`, if that counts them from 0 or from 1.
fn rows_by_position(table: &RawTable, key: usize) -> Option<Vec<usize>> {
    let numbers: Vec<f64> = table.numbers(key).collect::<Option<_>>()?;
    let mut rows = Vec::from_iter(0..numbers.len());
    rows.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
    let counts_from = |first: usize| {
        (first..)
            .zip(&rows)
            .all(|(position, &row)| numbers[row] == position as f64)
    };
    (counts_from(0) || counts_from(1)).then_some(rows)
}
