//! Finds and reads a study's datasets: files, benchmark sets, and data in memory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use swarmsift_data::Dataset;
use swarmsift_diagnostics::Diagnosis;
use swarmsift_formats::{Loaded, ReadOptions};
use swarmsift_study::spec::{DataSource, DatasetSpec, ImportRequest, KeyError, ReadDataset};
use swarmsift_study::{Design, ImportedResults};
use swarmsift_text::{Message, closest};

use crate::catalogue::{self, Cache};
use crate::data::{dataset_name, source_files};
use crate::given_splits::SplitSource;
use crate::{Event, Observer};

pub(crate) struct Sources<'a> {
    pub cache: &'a Cache,
    pub observer: &'a mut dyn Observer,
    /// The user's own data files that have been read.
    pub files: Vec<PathBuf>,
    /// The other files whose contents the results repeat: splits and imported results.
    pub other_files: Vec<PathBuf>,
}

/// A dataset that has been found.
pub(crate) struct Located {
    rows: Rows,
    splits: SplitSource,
}

enum Rows {
    File {
        path: PathBuf,
        options: Box<ReadOptions>,
        credit: Option<String>,
    },
    Memory(Arc<Dataset>),
}

impl Sources<'_> {
    fn locate_rows(&self, spec: &DatasetSpec, folder: &Path) -> Result<(String, Rows), KeyError> {
        let options = spec
            .reading_options::<ReadOptions>()?
            .relative_to(folder)
            .preferring_classes();
        let file = |path, options, credit| Rows::File {
            path,
            options: Box::new(options),
            credit,
        };
        match (&spec.data, &spec.path, spec.name.clone()) {
            (Some(_), Some(_), _) => Err(spec.error("a dataset has its `data` in memory or a `path`, not both")),
            (Some(data), None, name) => match spec.reading.keys().next() {
                Some(key) => Err(KeyError::new(
                    key,
                    format!("`{key}` is for reading a file, and this data is in memory"),
                )),
                None => Ok((name.unwrap_or_else(|| "data".to_owned()), Rows::Memory(data.clone()))),
            },
            (None, Some(path), name) => {
                let path = existing(folder.join(path)).map_err(|message| spec.error(message))?;
                Ok((name.unwrap_or_else(|| dataset_name(&path)), file(path, options, None)))
            }
            (None, None, Some(name)) => {
                let set = catalogue::find(&name)
                    .map_err(|unknown| spec.error(format!("{unknown}; data of your own needs a `path`")))?;
                let path = self.cache.require(set).map_err(|error| spec.error(error))?;
                Ok((name, file(path, set.complete(options), Some(set.full_credit()))))
            }
            (None, None, None) => Err(KeyError::new(
                "",
                "a dataset needs a `path`, or the `name` of a benchmark set",
            )),
        }
    }
}

impl DataSource for Sources<'_> {
    type Located = Located;

    fn locate(&mut self, spec: &DatasetSpec, folder: &Path) -> Result<(String, Located), KeyError> {
        let (name, rows) = self.locate_rows(spec, folder)?;
        let options = match &rows {
            Rows::File { options, .. } => Some(&**options),
            Rows::Memory(_) => None,
        };
        let splits = SplitSource::locate(spec, folder, options)?;
        Ok((name, Located { rows, splits }))
    }

    fn read(&mut self, name: &str, Located { rows, splits }: Located) -> Result<ReadDataset, String> {
        let (loaded, summary, credit) = match rows {
            Rows::Memory(data) => (Loaded::from(Arc::unwrap_or_clone(data)), None, None),
            Rows::File { path, options, credit } => {
                let loaded = swarmsift_formats::read(&path, &options).map_err(|error| error.to_string())?;
                // A benchmark set is public, wherever it is kept.
                if credit.is_none() {
                    self.files.extend(source_files(&path, &options));
                }
                let summary = loaded.summary();
                (loaded, Some(summary), credit)
            }
        };
        let diagnosis = Diagnosis::of(&loaded, &[]);
        self.files.extend(splits.data_files());
        self.other_files.extend(splits.split_file());
        let split = splits.apply(loaded)?;

        let reading = match (summary, split.reading) {
            (Some(train), Some(test)) => Some(Message::new(format!("{} {}", train.template(), test.template()))),
            (train, _) => train,
        };
        if let Some(reading) = &reading {
            self.observer.notify(Event::DatasetRead { name, reading });
        }
        let mut findings = Vec::new();
        for finding in diagnosis.flattering().chain(&split.finding) {
            self.observer.notify(Event::DatasetFinding { name, finding });
            findings.push(finding.message.to_string());
        }
        let messages = diagnosis.findings.iter().map(|finding| finding.message.to_string());
        Ok(ReadDataset {
            other_findings: messages.filter(|message| !findings.contains(message)).collect(),
            dataset: split.dataset,
            reading: reading.map(|reading| reading.to_string()),
            findings,
            credit,
        })
    }

    fn import(&mut self, request: &ImportRequest, design: &Design) -> Result<ImportedResults, String> {
        self.other_files.push(existing(request.path.clone())?);
        crate::imported::read(request, design)
    }
}

/// `path` if it exists, and otherwise a message for the user.
pub(crate) fn existing(path: PathBuf) -> Result<PathBuf, String> {
    if path.exists() {
        Ok(path)
    } else {
        Err(format!("there is no file {}; {}", path.display(), hint(&path)))
    }
}

/// Suggests a file of a similar name in the same folder.
fn hint(missing: &Path) -> String {
    let folder = missing
        .parent()
        .filter(|folder| *folder != Path::new(""))
        .unwrap_or(Path::new("."));
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut names: Vec<String> = entries
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    names.sort();
    match closest(
        &missing.file_name().unwrap_or_default().to_string_lossy(),
        names.iter().map(String::as_str),
    ) {
        Some(name) => format!("did you mean `{name}`?"),
        None => "paths are relative to the study file".to_owned(),
    }
}
