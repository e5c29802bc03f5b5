//! How to read a file: the same names on the command line and in a study file.

use std::convert::Infallible;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::ValueEnum;
use clap::builder::BoolishValueParser;
use serde::{Deserialize, Deserializer, Serialize};

#[derive(Clone, Debug, Default, PartialEq, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Reading the data", about = None, long_about = None)]
pub struct ReadOptions {
    /// The column (name, or number from 0) or variable that holds the class
    #[arg(long, value_name = "COLUMN")]
    pub label: Option<ColumnRef>,

    /// Columns to leave out; 3-7 is a range
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    #[serde(deserialize_with = "one_or_many")]
    pub ignore: Vec<ColumnRef>,

    /// A column (a patient, a batch) whose rows stay on one side of every split
    #[arg(long, value_name = "COLUMN")]
    pub group: Option<ColumnRef>,

    /// Columns to use as features although they look like IDs or free text
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    #[serde(deserialize_with = "one_or_many")]
    pub include: Vec<ColumnRef>,

    /// Columns whose values are categories, even where they look like numbers
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    #[serde(deserialize_with = "one_or_many")]
    pub categorical: Vec<ColumnRef>,

    /// Further ways in which the file writes a missing value, such as -999
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    #[serde(deserialize_with = "texts")]
    pub missing: Vec<String>,

    /// Whether values such as Aa and aa are one category or two
    #[arg(long, value_name = "RULE")]
    pub letter_case: Option<LetterCase>,

    /// The file has features in rows and samples in columns
    #[arg(long)]
    pub transpose: bool,

    /// A table with the label or group of each sample, joined by sample name: a file, or another worksheet
    #[arg(long, value_name = "FILE|SHEET")]
    pub sample_sheet: Option<PathBuf>,

    /// The samples' labels in order: a CLS file, or one label a line
    #[arg(long, value_name = "FILE")]
    pub label_file: Option<PathBuf>,

    /// Take logarithms of expression values
    #[arg(long)]
    pub transform: Option<Transform>,

    /// The worksheet (name, or number from 0) of an Excel file
    #[arg(long)]
    pub sheet: Option<ColumnRef>,

    /// The variable that holds the features in a MATLAB or NumPy file
    #[arg(long, value_name = "NAME")]
    pub variable: Option<String>,

    /// The encoding of text that is not Unicode or Windows-1252, such as shift_jis
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,

    /// What separates the cells of a text file
    #[arg(long)]
    pub delimiter: Option<Delimiter>,

    /// The decimal mark; the other mark may then group thousands
    #[arg(long, value_name = "MARK")]
    pub decimal: Option<Decimal>,

    /// Whether the first row holds column names
    #[arg(long, value_name = "true|false", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub header: Option<bool>,

    /// The number of lines above the table
    #[arg(long, value_name = "LINES")]
    pub skip: Option<usize>,
}

impl ReadOptions {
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LetterCase {
    Merge,
    Distinguish,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Transform {
    /// log2(x + 1)
    Log2,
    /// log2(counts per million of the sample's total + 1)
    LogCpm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Delimiter {
    #[value(alias = ",")]
    #[serde(alias = ",")]
    Comma,
    #[value(alias = ";")]
    #[serde(alias = ";")]
    Semicolon,
    #[value(alias = "\t")]
    #[serde(alias = "\t")]
    Tab,
    #[value(alias = "|")]
    #[serde(alias = "|")]
    Pipe,
    #[value(alias = " ")]
    #[serde(alias = " ")]
    Space,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decimal {
    #[value(alias = ".")]
    #[serde(alias = ".")]
    Point,
    #[value(alias = ",")]
    #[serde(alias = ",")]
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
        Text(String),
    }
    let as_text = |scalar| match scalar {
        Scalar::Number(number) => number.to_string(),
        Scalar::Text(text) => text,
    };
    Ok(one_or_many(input)?.into_iter().map(as_text).collect())
}
