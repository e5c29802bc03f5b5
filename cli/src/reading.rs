//! The flags that say how to read a data file, and messages that name them.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::Args;
use clap::builder::{BoolishValueParser, PossibleValue, PossibleValuesParser, TypedValueParser};
use strum::{EnumMessage, VariantArray};
use swarmsift::data::{ColumnRef, Decimal, Delimiter, LetterCase, Loaded, ReadOptions, TaskChoice, Transform};
use swarmsift::text::{Message, OptionRef};

use crate::error::Result;
use crate::terminal::output::note;

/// [`ReadOptions`] as command-line flags. The reader splits lists at their commas, since a name may hold one too.
#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Reading the data", about = None, long_about = None)]
pub struct ReadArgs {
    /// The column (name, or number from 0) or variable that holds the class or the target
    #[arg(long, value_name = "COLUMN")]
    pub label: Option<ColumnRef>,

    /// Whether the label holds classes, or a number to predict
    #[arg(long, default_value = "auto", value_parser = one_of::<TaskChoice>())]
    pub task: TaskChoice,

    /// Columns to leave out; 3-7 is a range
    #[arg(long, value_name = "COLUMN,...")]
    pub ignore: Vec<ColumnRef>,

    /// A column (a patient, a batch) whose rows stay on one side of every split
    #[arg(long, value_name = "COLUMN")]
    pub group: Option<ColumnRef>,

    /// Columns to use as features although they look like IDs or free text
    #[arg(long, value_name = "COLUMN,...")]
    pub include: Vec<ColumnRef>,

    /// Columns whose values are categories, even where they look like numbers
    #[arg(long, value_name = "COLUMN,...")]
    pub categorical: Vec<ColumnRef>,

    /// Keep only the rows of these classes
    #[arg(long, value_name = "CLASS,...", allow_hyphen_values = true)]
    pub classes: Vec<String>,

    /// Leave out the rows of these classes, such as QC,blank
    #[arg(long, value_name = "CLASS,...", allow_hyphen_values = true)]
    pub ignore_classes: Vec<String>,

    /// Further ways in which the file writes a missing value, such as -999
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub missing: Vec<String>,

    /// Whether values such as Aa and aa are one category or two
    #[arg(long, value_name = "RULE", value_parser = one_of::<LetterCase>())]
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
    #[arg(long, value_parser = one_of::<Transform>())]
    pub transform: Option<Transform>,

    /// The worksheet (name, or number from 0) of a workbook
    #[arg(long)]
    pub sheet: Option<ColumnRef>,

    /// The variable that holds the features in a MATLAB or NumPy file
    #[arg(long, value_name = "NAME")]
    pub variable: Option<String>,

    /// The encoding of text that is not Unicode or Windows-1252, such as shift_jis
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,

    /// What separates the cells of a text file
    #[arg(long, value_parser = one_of::<Delimiter>())]
    pub delimiter: Option<Delimiter>,

    /// The decimal mark; the other mark may then group thousands
    #[arg(long, value_name = "MARK", value_parser = one_of::<Decimal>())]
    pub decimal: Option<Decimal>,

    /// Whether the first row holds column names
    #[arg(long, value_name = "true|false", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub header: Option<bool>,

    /// The number of lines above the table
    #[arg(long, value_name = "LINES")]
    pub skip: Option<usize>,
}

impl From<ReadArgs> for ReadOptions {
    fn from(args: ReadArgs) -> Self {
        Self {
            prefers_classes: false,
            label: args.label,
            task: args.task,
            ignore: args.ignore,
            group: args.group,
            include: args.include,
            categorical: args.categorical,
            classes: args.classes,
            ignore_classes: args.ignore_classes,
            missing: args.missing,
            letter_case: args.letter_case,
            transpose: args.transpose,
            sample_sheet: args.sample_sheet,
            label_file: args.label_file,
            transform: args.transform,
            sheet: args.sheet,
            variable: args.variable,
            encoding: args.encoding,
            delimiter: args.delimiter,
            decimal: args.decimal,
            header: args.header,
            skip: args.skip,
        }
    }
}

/// Parses an enum by its name or an alias, and lists its names in the help.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + EnumMessage + FromStr<Err = strum::ParseError> + Copy + Into<&'static str> + Send + Sync,
{
    let possible = T::VARIANTS.iter().map(|&variant| {
        let name: &str = variant.into();
        let aliases = variant.get_serializations().iter().filter(|alias| **alias != name);
        let help = variant.get_message().map(clap::builder::StyledStr::from);
        PossibleValue::new(name)
            .aliases(aliases)
            .help(clap::builder::Resettable::from(help))
    });
    PossibleValuesParser::new(possible).try_map(|name| name.parse::<T>())
}

/// The message with each option spelt as a flag, such as `--sample-sheet FILE`.
pub fn with_flags(message: &Message) -> String {
    message.render(as_flag)
}

fn as_flag(option: OptionRef) -> String {
    let flag = format!("--{}", option.key.replace('_', "-"));
    match option.value {
        Some(value) if !is_switch(option.key) => {
            format!("{flag} {}", shlex::try_quote(value).unwrap_or(value.into()))
        }
        _ => flag,
    }
}

/// Whether the flag takes no value, where a study file writes `= true`.
fn is_switch(key: &str) -> bool {
    ReadArgs::augment_args(clap::Command::new(""))
        .get_arguments()
        .any(|flag| flag.get_id() == key && !flag.get_action().takes_values())
}

/// Hides the report of a panic that a reader turns into an error about a corrupt file.
pub fn silence_caught_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !swarmsift::data::is_catching_panics() {
            report(panic);
        }
    }));
}

/// Reads a dataset, and says what was taken as the label, left out or filled in.
pub fn read_dataset(path: &Path, options: &ReadOptions) -> Result<Loaded> {
    let loaded = swarmsift::data::read(path, options)?;
    note(with_flags(&loaded.summary()));
    Ok(loaded)
}

#[cfg(test)]
mod tests {
    use clap::Parser;
    use swarmsift::text::option;

    use super::*;

    #[derive(Parser)]
    struct Command {
        #[command(flatten)]
        reading: ReadArgs,
    }

    #[test]
    fn every_option_has_a_flag() {
        let command = ReadArgs::augment_args(clap::Command::new(""));
        let flags: Vec<&str> = command.get_arguments().map(|flag| flag.get_id().as_str()).collect();
        assert_eq!(flags, ReadOptions::KEYS);
    }

    #[test]
    fn flags_give_the_options_of_a_study_file() {
        let line = "test --ignore a,b --missing -999 --transform log-cpm --delimiter ; --decimal comma --header true";
        let keys = serde_json::json!({
            "ignore": "a,b", "missing": -999, "transform": "log-cpm", "delimiter": "semicolon", "decimal": ",",
            "header": true,
        });
        assert_eq!(
            ReadOptions::from(Command::parse_from(line.split(' ')).reading),
            serde_json::from_value(keys).unwrap()
        );
    }

    #[test]
    fn options_are_spelt_as_they_are_typed() {
        let message = Message::new(format!(
            "{} {} {} {}",
            option("sample_sheet"),
            option("transpose").with("true"),
            option("header").with("true"),
            option("label").with("cell type")
        ));
        assert_eq!(
            with_flags(&message),
            "--sample-sheet --transpose --header true --label 'cell type'"
        );
    }
}
