//! How to read a file: the same names on the command line and in a study file.

use std::convert::Infallible;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize};
use strum::{EnumMessage, EnumString, IntoStaticStr, VariantArray};
use swarmsift_text::{OptionRef, split_names};

/// How to read a file. Each field is a key of a study file's `[[datasets]]` table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    /// The column (name, or number from 0) or variable that holds the class or the target
    pub label: Option<ColumnRef>,

    /// Whether the label holds classes, or a number to predict
    pub task: TaskChoice,

    /// Columns to leave out; 3-7 is a range
    #[serde(deserialize_with = "one_or_many")]
    pub ignore: Vec<ColumnRef>,

    /// A column (a patient, a batch) whose rows stay on one side of every split
    pub group: Option<ColumnRef>,

    /// Columns to use as features although they look like IDs or free text
    #[serde(deserialize_with = "one_or_many")]
    pub include: Vec<ColumnRef>,

    /// Columns whose values are categories, even where they look like numbers
    #[serde(deserialize_with = "one_or_many")]
    pub categorical: Vec<ColumnRef>,

    /// Keep only the rows of these classes
    #[serde(deserialize_with = "texts")]
    pub classes: Vec<String>,

    /// Leave out the rows of these classes, such as QC,blank
    #[serde(deserialize_with = "texts")]
    pub ignore_classes: Vec<String>,

    /// Further ways in which the file writes a missing value, such as -999
    #[serde(deserialize_with = "texts")]
    pub missing: Vec<String>,

    /// Whether values such as Aa and aa are one category or two
    pub letter_case: Option<LetterCase>,

    /// The file has features in rows and samples in columns
    pub transpose: bool,

    /// A table with the label or group of each sample, joined by sample name: a file, or another worksheet
    pub sample_sheet: Option<PathBuf>,

    /// The samples' labels in order: a CLS file, or one label a line
    pub label_file: Option<PathBuf>,

    /// Take logarithms of expression values
    pub transform: Option<Transform>,

    /// The worksheet (name, or number from 0) of a workbook
    pub sheet: Option<ColumnRef>,

    /// The variable that holds the features in a MATLAB or NumPy file
    pub variable: Option<String>,

    /// The encoding of text that is not Unicode or Windows-1252, such as shift_jis
    pub encoding: Option<String>,

    /// What separates the cells of a text file
    pub delimiter: Option<Delimiter>,

    /// The decimal mark; the other mark may then group thousands
    pub decimal: Option<Decimal>,

    /// Whether the first row holds column names
    pub header: Option<bool>,

    /// The number of lines above the table
    pub skip: Option<usize>,

    /// See [`Self::preferring_classes`]. It is no key.
    #[serde(skip)]
    pub prefers_classes: bool,
}

impl ReadOptions {
    /// The name of every field, as it is serialized.
    pub const KEYS: &[&str] = &[
        "label",
        "task",
        "ignore",
        "group",
        "include",
        "categorical",
        "classes",
        "ignore_classes",
        "missing",
        "letter_case",
        "transpose",
        "sample_sheet",
        "label_file",
        "transform",
        "sheet",
        "variable",
        "encoding",
        "delimiter",
        "decimal",
        "header",
        "skip",
    ];

    /// Whether an option differs from its default. Advice does not name one that was given already.
    pub(crate) fn has(&self, option: OptionRef) -> bool {
        let value_in = |options: &Self| serde_json::to_value(options).ok()?.get(option.key).cloned();
        value_in(self) != value_in(&Self::default())
    }

    /// The options for a table whose header, as its format says, follows this line.
    pub(crate) fn for_table_below(&self, line: usize) -> Self {
        Self {
            header: Some(true),
            skip: Some(line),
            delimiter: Some(Delimiter::Tab),
            decimal: self.decimal,
            ..Self::default()
        }
    }

    /// Takes a label of many whole numbers that all recur, which could be codes or measurements, as classes.
    ///
    /// Studies and fitnesses do, since benchmarks number their classes in any way.
    #[must_use]
    pub fn preferring_classes(mut self) -> Self {
        self.prefers_classes = true;
        self
    }

    /// Takes the options' relative paths as relative to `folder`.
    #[must_use]
    pub fn relative_to(mut self, folder: &Path) -> Self {
        for path in [&mut self.sample_sheet, &mut self.label_file].into_iter().flatten() {
            *path = folder.join(&path);
        }
        self
    }
}

/// A column as the user names it. Text may hold a name, a number or a range: only the file can tell which.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a name, or a number from 0")]
pub enum ColumnRef {
    Number(usize),
    Text(String),
}

impl ColumnRef {
    /// Splits each of `lists` at its commas, except those within one of `names`.
    pub(crate) fn split_lists<'a>(lists: &[Self], names: impl Iterator<Item = &'a str> + Clone) -> Vec<Self> {
        let mut items = Vec::new();
        for list in lists {
            match list {
                Self::Number(_) => items.push(list.clone()),
                Self::Text(text) => items.extend(split_names(text, names.clone()).into_iter().map(Self::from)),
            }
        }
        items
    }

    /// Whether this is exactly `name`, with or without `name:` before it.
    pub(crate) fn is_name(&self, name: &str) -> bool {
        matches!(self, Self::Text(text) if text.trim() == name || text.strip_prefix("name:") == Some(name))
    }
}

impl FromStr for ColumnRef {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(text.into())
    }
}

impl From<&str> for ColumnRef {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<usize> for ColumnRef {
    fn from(number: usize) -> Self {
        Self::Number(number)
    }
}

impl fmt::Display for ColumnRef {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(out),
            Self::Text(text) => text.fmt(out),
        }
    }
}

/// How the label is to be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[derive(EnumString, EnumMessage, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum TaskChoice {
    /// Regression for a label of many different numbers, and otherwise classification.
    #[default]
    Auto,
    Classification,
    Regression,
}

/// Whether values that differ only in letter case are one category.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    EnumString,
    EnumMessage,
    IntoStaticStr,
    VariantArray
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum LetterCase {
    Merge,
    Distinguish,
}

/// A logarithm for expression data, taken one sample at a time.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    EnumString,
    EnumMessage,
    IntoStaticStr,
    VariantArray
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Transform {
    /// log2(x + 1)
    #[strum(message = "log2(x + 1)")]
    Log2,
    /// log2(counts per million of the sample's total + 1)
    #[strum(message = "log2(counts per million of the sample's total + 1)")]
    LogCpm,
}

/// What separates the cells of a text file.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    EnumString,
    EnumMessage,
    IntoStaticStr,
    VariantArray
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Delimiter {
    #[serde(alias = ",")]
    #[strum(to_string = "comma", serialize = ",")]
    Comma,
    #[serde(alias = ";")]
    #[strum(to_string = "semicolon", serialize = ";")]
    Semicolon,
    #[serde(alias = "\t")]
    #[strum(to_string = "tab", serialize = "\t")]
    Tab,
    #[serde(alias = "|")]
    #[strum(to_string = "pipe", serialize = "|")]
    Pipe,
    #[serde(alias = " ")]
    #[strum(to_string = "space", serialize = " ")]
    Space,
}

/// The decimal mark.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    EnumString,
    EnumMessage,
    IntoStaticStr,
    VariantArray
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Decimal {
    #[serde(alias = ".")]
    #[strum(to_string = "point", serialize = ".")]
    Point,
    #[serde(alias = ",")]
    #[strum(to_string = "comma", serialize = ",")]
    Comma,
}

fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a name, a number, or a list of them")]
    enum OneOrMany<T> {
        One(T),
        Many(Vec<T>),
    }
    Ok(match OneOrMany::deserialize(input)? {
        OneOrMany::One(item) => vec![item],
        OneOrMany::Many(items) => items,
    })
}

fn texts<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Scalar {
        Number(f64),
        Truth(bool),
        Text(String),
    }
    let as_text = |scalar| match scalar {
        Scalar::Number(number) => number.to_string(),
        Scalar::Truth(truth) => truth.to_string(),
        Scalar::Text(text) => text,
    };
    Ok(one_or_many(input)?.into_iter().map(as_text).collect())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_keys_are_the_serialized_fields() {
        let json = serde_json::to_value(ReadOptions::default()).unwrap();
        let fields: BTreeSet<&str> = json.as_object().unwrap().keys().map(String::as_str).collect();
        assert_eq!(fields, ReadOptions::KEYS.iter().copied().collect());
        assert_eq!(
            serde_json::from_value::<ReadOptions>(json).unwrap(),
            ReadOptions::default()
        );
    }
}
