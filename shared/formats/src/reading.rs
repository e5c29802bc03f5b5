//! What was made of a file, for the user.

use std::collections::BTreeMap;
use std::fmt;

use swarmsift_data::{Dataset, Targets, Task};
use swarmsift_text::Message;

use crate::error::{MAX_NAMES_SHOWN, count, quote, quote_first};
use crate::options::Transform;
use crate::side_columns::{RawSideColumns, SideColumn};
use crate::table::{Origin, RawTable};

/// A dataset, and how it was read.
#[derive(Clone, Debug)]
pub struct Loaded {
    pub dataset: Dataset,
    pub reading: Reading,
}

/// The choices made in reading a dataset.
#[derive(Clone, Debug)]
pub struct Reading {
    /// The format in a few words.
    pub format: String,
    pub label: String,
    /// Why that column was taken, in a few words.
    pub label_reason: &'static str,
    pub group: Option<String>,
    /// By group number; empty if rows are not grouped.
    pub group_names: Vec<String>,
    /// For the dataset's rows.
    pub row_names: Option<RowNames>,
    /// The columns that are neither features, label nor group.
    pub ignored: Vec<String>,
    /// One for each of `ignored`.
    pub ignored_reasons: Vec<LeftOutReason>,
    /// Rows that had no label.
    pub dropped_rows: usize,
    pub unmatched: Unmatched,
    pub transform: Option<Transform>,
    /// Other choices made in reading, a sentence each.
    pub notes: Vec<Message>,
    pub(crate) unnamed_columns: usize,
    pub(crate) row_places: RowPlaces,
    /// What "not detected" was read as, for each feature that has such cells.
    pub(crate) non_detect_values: BTreeMap<String, f64>,
    /// The columns that shared a name in the file, by the name that each has now.
    pub(crate) repeats: BTreeMap<String, RepeatedName>,
    pub(crate) side_columns: RawSideColumns,
}

/// A column that shared its name with another. It is stored in `model.json`.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct RepeatedName {
    /// Its name in the file.
    pub original: String,
    /// An annotation that tells it from the others, such as its probe's ID.
    pub key: Option<String>,
}

/// The column that identifies the rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowNames {
    pub column: String,
    pub names: Vec<String>,
}

/// The names that a sample sheet and the data do not share.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Unmatched {
    pub only_in_data: Vec<String>,
    pub only_in_sheet: Vec<String>,
}

/// Why a column is not a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LeftOutReason {
    /// The `ignore` option names it.
    Ignored,
    RowNames,
    Id,
    /// An ID that several rows share.
    RepeatedId,
    FreeText,
    Dates,
    NotAnInput,
    Empty,
    /// A read counter's total of reads that belong to no gene.
    UnassignedReads,
}

impl fmt::Display for LeftOutReason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Ignored => "as asked",
            Self::RowNames => "row names",
            Self::Id => "ID",
            Self::RepeatedId => "ID, with repeats",
            Self::FreeText => "names or free text",
            Self::Dates => "dates or times",
            Self::NotAnInput => "not an input",
            Self::Empty => "empty",
            Self::UnassignedReads => "reads assigned to no gene",
        })
    }
}

/// Where each row of the dataset stands in the file.
#[derive(Clone, Debug)]
pub(crate) struct RowPlaces {
    pub unit: &'static str,
    pub numbers: Vec<u32>,
}

impl RowPlaces {
    pub fn of(table: &RawTable) -> Self {
        let unit = match table.origin {
            Origin::Rows => "row",
            Origin::Lines => "line",
            Origin::Transposed { .. } => "sample",
        };
        Self {
            unit,
            numbers: table.row_numbers.clone(),
        }
    }
}

impl Reading {
    /// The columns that may show which rows depend on each other, such as a subject, a batch or a date.
    ///
    /// They are the left-out columns of the data file (row names, IDs, dates, text, annotations and ignored columns),
    /// then the unused columns of the sample sheet. A column is listed whether or not its values repeat.
    pub fn side_columns(&self) -> Vec<SideColumn> {
        self.side_columns.encode()
    }

    /// For each row of the dataset, its line in a text file or worksheet, or else its number in the input, from 1.
    pub fn row_numbers(&self) -> &[u32] {
        &self.row_places.numbers
    }

    /// Where a row of the dataset is in the input, such as `line 7`.
    pub fn place_of(&self, row: usize) -> String {
        format!("{} {}", self.row_places.unit, self.row_places.numbers[row])
    }

    /// A sentence on the columns left out, if there are any.
    pub(crate) fn left_out(&self, max_names: usize) -> Option<String> {
        let mut by_reason: BTreeMap<LeftOutReason, Vec<&str>> = BTreeMap::new();
        for (name, reason) in self.ignored.iter().zip(&self.ignored_reasons) {
            by_reason.entry(*reason).or_default().push(name);
        }
        let parts: Vec<String> = by_reason
            .iter()
            .map(|(reason, names)| format!("{} ({reason})", quote_first(names, max_names)))
            .collect();
        (!parts.is_empty()).then(|| format!("Left out {}.", parts.join("; ")))
    }
}

/// A dataset that was built in memory, so that nothing was chosen in reading it.
impl From<Dataset> for Loaded {
    fn from(dataset: Dataset) -> Self {
        let reading = Reading {
            format: "values in memory".to_owned(),
            label: match dataset.task() {
                Task::Classification => "class".to_owned(),
                Task::Regression => "target".to_owned(),
            },
            label_reason: "as given",
            group: None,
            group_names: Vec::new(),
            row_names: None,
            ignored: Vec::new(),
            ignored_reasons: Vec::new(),
            dropped_rows: 0,
            unmatched: Unmatched::default(),
            transform: None,
            notes: Vec::new(),
            unnamed_columns: 0,
            row_places: RowPlaces {
                unit: "row",
                numbers: (1..=dataset.samples().rows() as u32).collect(),
            },
            non_detect_values: BTreeMap::new(),
            repeats: BTreeMap::new(),
            side_columns: RawSideColumns::default(),
        };
        Self { dataset, reading }
    }
}

impl Loaded {
    /// A line on the shape and the label, and another if anything was left out, dropped, filled in or changed.
    pub fn summary(&self) -> Message {
        const MAX_SENTENCES: usize = 8;
        let mut details = self.details(MAX_NAMES_SHOWN);
        if let more @ 1.. = details.len().saturating_sub(MAX_SENTENCES) {
            details.splice(
                MAX_SENTENCES..,
                [format!("`swarmsift inspect` has {more} more.").into()],
            );
        }
        details.extend(self.group_warning().map(Message::new));
        let details: Vec<&str> = details.iter().map(Message::template).collect();
        Message::new(format!("{}\n{}", self.overview(), details.join(" ")).trim_end())
    }

    /// The shape, the label and the group.
    pub fn overview(&self) -> String {
        let (reading, samples) = (&self.reading, self.dataset.samples());
        let groups = reading.group.as_ref().map(|name| {
            format!(
                " The {} groups of {} are never split.",
                reading.group_names.len(),
                quote(name)
            )
        });
        format!(
            "{}, {}, {}; the label is {} ({}).{}",
            count(samples.rows(), "row"),
            count(samples.features(), "feature"),
            match self.dataset.task() {
                Task::Classification => count(self.dataset.classes().len(), "class"),
                Task::Regression => "a continuous target".to_owned(),
            },
            quote(&reading.label),
            reading.label_reason,
            groups.unwrap_or_default()
        )
    }

    /// A sentence for each thing left out, dropped, filled in or changed, with up to `max_names` in a list.
    pub fn details(&self, max_names: usize) -> Vec<Message> {
        let reading = &self.reading;
        let mut details = Vec::from_iter(reading.left_out(max_names));
        for (names, side) in [
            (&reading.unmatched.only_in_data, "Not"),
            (&reading.unmatched.only_in_sheet, "Only"),
        ] {
            details.extend(
                (!names.is_empty()).then(|| format!("{side} in the sample sheet: {}.", quote_first(names, max_names))),
            );
        }
        if reading.dropped_rows > 0 {
            details.push(format!("Dropped {} with no label.", count(reading.dropped_rows, "row")));
        }
        if let missing @ 1.. = self.dataset.samples().missing() {
            details.push(format!(
                "{} will be filled in from training rows.",
                count(missing, "missing value")
            ));
        }
        let details = details.into_iter().map(Message::new);
        details.chain(reading.notes.iter().cloned()).collect()
    }

    /// A sentence for when knowing a row's group is nearly as good as knowing its class.
    pub fn group_warning(&self) -> Option<String> {
        let targets @ Targets {
            labels,
            groups: Some(groups),
            ..
        } = self.dataset.samples().targets()
        else {
            return None;
        };
        let rows = labels.len();
        let mut pairs: Vec<(u32, u32)> = groups.iter().copied().zip(labels.iter().copied()).collect();
        let minority = minority_count(&mut pairs);
        let outside_largest_class = rows - targets.class_counts(0..rows).into_iter().max()?;
        (minority * 10 <= outside_largest_class && self.reading.group_names.len() < rows).then(|| {
            if targets.task() == Task::Regression {
                return "The group nearly decides the target, so what differs between groups may pass for a link to it."
                    .to_owned();
            }
            format!(
                "The group nearly decides the class: {} of {rows} rows have their group's usual class, \
                 so what differs between groups may pass for a difference between classes.",
                rows - minority
            )
        })
    }
}

/// Among (key, class) pairs, the number whose class is not the commonest for their key. Sorts the pairs.
pub fn minority_count<K: Ord + Copy>(pairs: &mut [(K, u32)]) -> usize {
    pairs.sort_unstable();
    let in_commonest_class = |same_key: &[(K, u32)]| same_key.chunk_by(|a, b| a == b).map(<[_]>::len).max();
    pairs.len()
        - pairs
            .chunk_by(|a, b| a.0 == b.0)
            .filter_map(in_commonest_class)
            .sum::<usize>()
}
