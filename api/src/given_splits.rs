//! A dataset's fixed test file, or its file of splits.

use std::path::{Path, PathBuf};

use swarmsift_data::Dataset;
use swarmsift_formats::{Loaded, ReadOptions, read_splits, read_test_file};
use swarmsift_study::spec::{DatasetSpec, KeyError};
use swarmsift_text::{Message, count, grouped};
use swarmsift_types::{Finding, FindingKind};

use crate::data::source_files;
use crate::sources::existing;

/// Where a dataset's splits come from.
pub(crate) enum SplitSource {
    /// Each seed draws its own.
    Seeds,
    TestFile {
        path: PathBuf,
        options: Box<ReadOptions>,
    },
    SplitFile(PathBuf),
}

/// A dataset with its splits, and what the user should know of them.
pub(crate) struct WithSplits {
    pub dataset: Dataset,
    /// How the test file was read.
    pub reading: Option<Message>,
    /// The test rows that are copies of training rows.
    pub finding: Option<Finding>,
}

impl SplitSource {
    /// `options` are those that read the dataset's file, if it has one.
    pub fn locate(spec: &DatasetSpec, folder: &Path, options: Option<&ReadOptions>) -> Result<Self, KeyError> {
        let find = |key: &str, path: &Option<PathBuf>| {
            let found = path.as_ref().map(|path| existing(folder.join(path)));
            found.transpose().map_err(|message| KeyError::new(key, message))
        };
        let label_file = find("test_label_file", &spec.test_label_file)?;
        match (
            find("test_path", &spec.test_path)?,
            find("split_file", &spec.split_file)?,
        ) {
            (Some(_), Some(_)) => Err(KeyError::new(
                "split_file",
                "give `test_path` or `split_file`, not both",
            )),
            (Some(path), None) => {
                let in_memory = "`test_path` goes with a data file; for data in memory, give a `split_file`";
                let options = options.ok_or_else(|| KeyError::new("test_path", in_memory))?.clone();
                let options = Box::new(ReadOptions { label_file, ..options });
                Ok(Self::TestFile { path, options })
            }
            _ if label_file.is_some() => Err(KeyError::new(
                "test_label_file",
                "`test_label_file` needs a `test_path`",
            )),
            (None, Some(path)) => Ok(Self::SplitFile(path)),
            (None, None) => Ok(Self::Seeds),
        }
    }

    /// The files that hold test rows or their labels.
    pub fn data_files(&self) -> Vec<PathBuf> {
        match self {
            Self::TestFile { path, options } => source_files(path, options),
            _ => Vec::new(),
        }
    }

    pub fn split_file(&self) -> Option<PathBuf> {
        match self {
            Self::SplitFile(path) => Some(path.clone()),
            _ => None,
        }
    }

    /// Gives the dataset in `loaded` its splits. An error is a message for the user.
    pub fn apply(&self, loaded: Loaded) -> Result<WithSplits, String> {
        let (dataset, reading, finding) = match self {
            Self::Seeds => (loaded.dataset, None, None),
            Self::SplitFile(path) => {
                let splits = read_splits(path, &loaded).map_err(|error| error.to_string())?;
                let dataset = loaded.dataset.with_given_splits(splits);
                (dataset.map_err(|error| error.to_string())?, None, None)
            }
            Self::TestFile { path, options } => {
                let joined = read_test_file(path, &loaded, options).map_err(|error| error.to_string())?;
                let test_rows = count(joined.test_rows, "test row");
                let notes = joined.notes.iter().map(|note| format!(" {}", note.template()));
                let reading = format!("The test file adds {test_rows}.{}", String::from_iter(notes));
                let finding = (joined.copies > 0).then(|| Finding {
                    kind: FindingKind::DuplicatedRows,
                    message: Message::new(format!(
                        "For {} of the {test_rows}, a training row has the same features. That can flatter the test score.",
                        grouped(joined.copies as u64)
                    )),
                });
                (joined.dataset, Some(Message::new(reading)), finding)
            }
        };
        Ok(WithSplits {
            dataset,
            reading,
            finding,
        })
    }
}
