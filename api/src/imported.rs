//! Reads a file of results that were computed elsewhere.

use std::collections::{BTreeSet, HashSet};

use swarmsift_formats::Records;
use swarmsift_report::analysis::Metric;
use swarmsift_report::text::list;
use swarmsift_study::spec::ImportRequest;
use swarmsift_study::{Design, ImportedResults, ImportedRow, MAX_IMPORTED_ROWS};
use swarmsift_text::count;

/// Reads the rows that are about the datasets of `design`. An error is a message for the user.
pub(crate) fn read(request: &ImportRequest, design: &Design) -> Result<ImportedResults, String> {
    let records = Records::read(&request.path).map_err(|error| error.to_string())?;
    let reader = Reader {
        keys: records.names().into_iter().map(key).collect(),
        records,
        request,
        design,
        notes: Vec::new(),
    };
    (reader.read()).map_err(|cause| format!("{}: {cause}", request.path.display()))
}

/// A name in lower case with single underscores between its words, so that `Accuracy (%)` is `accuracy`.
fn key(name: &str) -> String {
    let name = name.to_lowercase().replace('²', "2");
    let words = name.split(|c: char| !c.is_alphanumeric());
    Vec::from_iter(words.filter(|word| !word.is_empty())).join("_")
}

/// A row of the file, and what has been read of it.
type Row = (usize, ImportedRow);

/// A cell such as `0.95`, `95%`, `95.0 ± 1.2` or `95.0 (1.2)`.
#[derive(Clone, Copy)]
struct Measurement {
    value: f64,
    sd: Option<f64>,
    has_percent_sign: bool,
}

struct Reader<'a> {
    records: Records,
    /// The [`key`] of each column's name.
    keys: Vec<String>,
    request: &'a ImportRequest,
    design: &'a Design,
    notes: Vec<String>,
}

impl Reader<'_> {
    fn read(mut self) -> Result<ImportedResults, String> {
        let of_algorithm = self.rows_of_algorithm()?;
        let mut rows = self.match_datasets(of_algorithm)?;
        if rows.len() > MAX_IMPORTED_ROWS {
            return Err(format!(
                "it has {}; the limit is {MAX_IMPORTED_ROWS}",
                count(rows.len(), "run")
            ));
        }
        let has_seeds = self.read_seeds(&mut rows)?;
        let metrics = Vec::from_iter(Metric::scores_of(self.design.datasets[0].task).chain([Metric::Size]));
        for &metric in &metrics {
            self.read_metric(metric, &mut rows)?;
        }
        rows.retain(|(_, row)| !row.values.is_empty());
        if rows.is_empty() {
            let names = Vec::from_iter(metrics.iter().map(|metric| metric.name())).join(", ");
            return Err(format!(
                "it has no numbers in a column with one of these names: {names}"
            ));
        }
        let datasets: HashSet<usize> = rows.iter().map(|(_, row)| row.dataset).collect();
        let are_means = !has_seeds && datasets.len() == rows.len();
        if !are_means && rows.iter().any(|(_, row)| !row.sds.is_empty()) {
            return Err(
                "it has standard deviations, so it must have one row of means for each dataset, and no `seed`".into(),
            );
        }
        let file = self.request.path.file_name().unwrap_or_default();
        Ok(ImportedResults {
            label: self.request.label.clone(),
            file: file.to_string_lossy().into_owned(),
            are_means,
            same_splits: self.request.same_splits,
            rows: rows.into_iter().map(|(_, row)| row).collect(),
            notes: self.notes,
        })
    }

    /// The column whose key is one of `keys`.
    fn column(&self, keys: &[&str]) -> Result<Option<usize>, String> {
        let found = Vec::from_iter((0..self.keys.len()).filter(|&column| keys.contains(&&*self.keys[column])));
        match found[..] {
            [first, second, ..] => {
                let names = self.records.names();
                Err(format!(
                    "the columns `{}` and `{}` mean the same; keep one",
                    names[first], names[second]
                ))
            }
            _ => Ok(found.first().copied()),
        }
    }

    fn rows_of_algorithm(&self) -> Result<Vec<usize>, String> {
        let all = 0..self.records.rows();
        let Some(column) = self.column(&["algorithm"])? else {
            return Ok(all.collect());
        };
        let name = |row| self.records.text(row, column);
        let names: BTreeSet<String> = all.clone().map(name).collect();
        if names.len() <= 1 {
            return Ok(all.collect());
        }
        match Vec::from_iter(matching(&self.request.name, names.iter().map(String::as_str)))[..] {
            [(_, wanted)] => Ok(all.filter(|&row| name(row) == wanted).collect()),
            _ => Err(format!(
                "it holds the results of {}; set `name` to one of them",
                list(&names)
            )),
        }
    }

    fn match_datasets(&mut self, rows: Vec<usize>) -> Result<Vec<Row>, String> {
        let on = |dataset| ImportedRow {
            dataset,
            ..ImportedRow::default()
        };
        let names = || self.design.datasets.iter().map(|dataset| dataset.name.as_str());
        let column = match self.column(&["dataset", "data_set"])? {
            Some(column) => column,
            None if names().len() == 1 => return Ok(rows.into_iter().map(|row| (row, on(0))).collect()),
            None => return Err("it needs a column `dataset`, with the names that the study gives its datasets".into()),
        };
        let (mut matched, mut others) = (Vec::new(), BTreeSet::new());
        for row in rows {
            let name = self.records.text(row, column);
            match matching(&name, names())[..] {
                [(dataset, _)] => matched.push((row, on(dataset))),
                _ if name.is_empty() => return Err(format!("{} names no dataset", self.records.place(row, column))),
                _ => _ = others.insert(name),
            }
        }
        if matched.is_empty() {
            return Err(format!(
                "it has no row for a dataset of the study, which has {}",
                list(names())
            ));
        }
        if !others.is_empty() {
            let note = format!(
                "Its rows for {} are left out: the study has no such dataset.",
                list(&others)
            );
            self.notes.push(note);
        }
        Ok(matched)
    }

    /// Returns whether the rows have seeds.
    fn read_seeds(&mut self, rows: &mut Vec<Row>) -> Result<bool, String> {
        let (seeds, same_splits) = (self.column(&["seed"])?, self.request.same_splits);
        if same_splits && seeds.is_none() {
            return Err("`same_splits` pairs runs by seed, so it needs a column `seed`".into());
        }
        let Some(column) = seeds.or(self.column(&["run"])?) else {
            return Ok(false);
        };
        let mut seen = HashSet::new();
        for (row, imported) in rows.iter_mut() {
            let (place, text) = (|| self.records.place(*row, column), self.records.text(*row, column));
            let whole = self
                .records
                .number(*row, column)
                .filter(|seed| *seed >= 0.0 && seed.fract() == 0.0);
            let seed = text.parse().ok().or(whole.map(|seed| seed as u64));
            let seed = seed.ok_or_else(|| format!("{} has `{text}`, and must have a whole number", place()))?;
            if !seen.insert((imported.dataset, seed)) {
                return Err(format!("{} has {seed} a second time for its dataset", place()));
            }
            imported.seed = Some(seed);
        }
        if same_splits {
            let (own, all) = (HashSet::<&u64>::from_iter(&self.design.seeds), rows.len());
            rows.retain(|(_, row)| row.seed.is_some_and(|seed| own.contains(&seed)));
            match all - rows.len() {
                0 => {}
                _ if rows.is_empty() => return Err("`same_splits` is set, but it has none of the study's seeds".into()),
                other => self
                    .notes
                    .push(format!("Left out: {} with other seeds.", count(other, "run"))),
            }
        }
        Ok(true)
    }

    fn read_metric(&mut self, metric: Metric, rows: &mut [Row]) -> Result<(), String> {
        let name = metric.name();
        let Some(column) = self.column(&[name, &format!("{name}_mean"), &format!("mean_{name}")])? else {
            return Ok(());
        };
        let sds = self.column(&[&format!("{name}_sd"), &format!("{name}_std")])?;
        let has_unit = matches!(metric, Metric::Size | Metric::Rmse | Metric::Mae);
        let mut cells = Vec::new();
        for (row, imported) in rows {
            let Some(mut cell) = self.measurement(*row, column, has_unit)? else {
                continue;
            };
            if let Some(sds) = sds {
                cell.sd = self.measurement(*row, sds, has_unit)?.map(|sd| sd.value).or(cell.sd);
            }
            cells.push((*row, cell, imported));
        }

        let is_marked = self.records.names()[column].contains('%');
        if has_unit && (is_marked || cells.iter().any(|(_, cell, _)| cell.has_percent_sign)) {
            return Err(format!("`{name}` must not be a percentage"));
        }
        // Without a percent sign, values are percentages only if none of them could be a fraction.
        let unmarked = || {
            cells
                .iter()
                .filter(|(_, cell, _)| !cell.has_percent_sign && cell.value != 0.0)
        };
        let are_percentages = match unmarked().find(|(_, cell, _)| cell.value > 1.0) {
            Some((large, ..)) if !has_unit && !is_marked => {
                if let Some((small, ..)) = unmarked().find(|(_, cell, _)| cell.value.abs() <= 1.0) {
                    let [large, small] = [large, small].map(|&row| self.records.place(row, column));
                    return Err(format!(
                        "{large} looks like a percentage and {small} like a fraction; if all are percentages, call the column `{name} (%)`"
                    ));
                }
                self.notes.push(format!("Its `{name}` is read as a percentage."));
                true
            }
            _ => is_marked,
        };
        for (row, cell, imported) in cells {
            let divisor = if are_percentages || cell.has_percent_sign {
                100.0
            } else {
                1.0
            };
            let (value, sd) = (cell.value / divisor, cell.sd.map(|sd| sd / divisor));
            let possible = match metric {
                Metric::Size => 1.0..=self.design.datasets[imported.dataset].features() as f64,
                Metric::Rmse | Metric::Mae => 0.0..=f64::MAX,
                Metric::R2 => f64::MIN..=1.0,
                Metric::Mcc => -1.0..=1.0,
                _ => 0.0..=1.0,
            };
            if !possible.contains(&value) || sd.is_some_and(|sd| !(0.0..=f64::MAX).contains(&sd)) {
                let (place, text) = (self.records.place(row, column), self.records.text(row, column));
                return Err(format!("{place} has {text}, which `{name}` cannot be on this dataset"));
            }
            imported.values.insert(name.to_owned(), value);
            imported.sds.extend(sd.map(|sd| (name.to_owned(), sd)));
        }
        Ok(())
    }

    /// `None` for an empty cell, or one with a dash. `may_be_large` says that a value can be over a thousand.
    fn measurement(&self, row: usize, column: usize, may_be_large: bool) -> Result<Option<Measurement>, String> {
        let text = self.records.text(row, column);
        if text.trim_matches(['-', '–', '—', ' ']).is_empty() {
            return Ok(None);
        }
        let error = |why: &str| format!("{} has `{text}`, {why}", self.records.place(row, column));
        let number = |part: &str| {
            let digits = part.trim().trim_end_matches('%').trim().replace('−', "-");
            let has_thousands = |(before, after): (&str, &str)| before != "0" && before.len() <= 3 && after.len() == 3;
            if may_be_large && digits.split_once(',').is_some_and(has_thousands) {
                return Err(error(
                    "whose comma could mark decimals or thousands; use only a decimal point",
                ));
            }
            let number = digits.replace(',', ".").parse::<f64>().ok();
            (number.filter(|number| number.is_finite())).ok_or_else(|| error("which is not a number"))
        };
        let in_brackets = || text.trim_end().strip_suffix(')')?.split_once('(');
        let with_sd = ["±", "+/-", "+-"].iter().find_map(|sign| text.split_once(sign));
        let has_percent_sign = text.contains('%');
        let (value, sd) = match (with_sd.or_else(in_brackets), self.records.number(row, column)) {
            (Some((mean, sd)), _) => (
                number(mean.trim_end_matches([' ', '(']))?,
                Some(number(sd.trim_end_matches(')'))?),
            ),
            (None, Some(value)) if value.is_finite() && !has_percent_sign => (value, None),
            (None, _) => (number(&text)?, None),
        };
        Ok(Some(Measurement {
            value,
            sd,
            has_percent_sign,
        }))
    }
}

/// The name that equals `wanted` or, if there is none, those that differ from it only in case and punctuation.
fn matching<'a>(wanted: &str, names: impl Iterator<Item = &'a str> + Clone) -> Vec<(usize, &'a str)> {
    let letters = |name: &str| key(name).replace('_', "");
    match names.clone().enumerate().find(|(_, name)| *name == wanted) {
        Some(equal) => vec![equal],
        None => names
            .enumerate()
            .filter(|(_, name)| letters(name) == letters(wanted))
            .collect(),
    }
}
