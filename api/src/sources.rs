//! Finds and reads a study's datasets: files, benchmark sets, and data in memory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use swarmsift_data::Dataset;
use swarmsift_diagnostics::Diagnosis;
use swarmsift_formats::{Loaded, ReadOptions};
use swarmsift_study::spec::{DataSource, DatasetSpec, ImportRequest, KeyError, ReadDataset};
use swarmsift_study::{Design, ImportedResults};
use swarmsift_text::closest;

use crate::catalogue::{self, Cache};
use crate::data::{dataset_name, source_files};
use crate::{Event, Observer};

pub(crate) struct Sources<'a> {
    pub cache: &'a Cache,
    pub observer: &'a mut dyn Observer,
    /// The user's own files that have been read.
    pub files: Vec<PathBuf>,
}

pub(crate) enum Located {
    File {
        path: PathBuf,
        options: Box<ReadOptions>,
        credit: Option<String>,
    },
    Memory(Arc<Dataset>),
}

impl DataSource for Sources<'_> {
    type Located = Located;

    fn locate(&mut self, spec: &DatasetSpec, folder: &Path) -> Result<(String, Located), KeyError> {
        let options = spec
            .reading_options::<ReadOptions>()?
            .relative_to(folder)
            .preferring_classes();
        match (&spec.data, &spec.path, spec.name.clone()) {
            (Some(_), Some(_), _) => Err(spec.error("a dataset has its `data` in memory or a `path`, not both")),
            (Some(data), None, name) => match spec.reading.keys().next() {
                Some(key) => Err(KeyError::new(
                    key,
                    format!("`{key}` is for reading a file, and this data is in memory"),
                )),
                None => Ok((name.unwrap_or_else(|| "data".to_owned()), Located::Memory(data.clone()))),
            },
            (None, Some(path), name) => {
                let path = folder.join(path);
                if !path.exists() {
                    return Err(spec.error(format!("there is no file {}; {}", path.display(), hint(&path))));
                }
                let name = name.unwrap_or_else(|| dataset_name(&path));
                Ok((
                    name,
                    Located::File {
                        path,
                        options: Box::new(options),
                        credit: None,
                    },
                ))
            }
            (None, None, Some(name)) => {
                let set = catalogue::find(&name)
                    .map_err(|unknown| spec.error(format!("{unknown}; data of your own needs a `path`")))?;
                let path = self.cache.require(set).map_err(|error| spec.error(error))?;
                Ok((
                    name,
                    Located::File {
                        path,
                        options: Box::new(set.complete(options)),
                        credit: Some(set.full_credit()),
                    },
                ))
            }
            (None, None, None) => Err(KeyError::new(
                "",
                "a dataset needs a `path`, or the `name` of a benchmark set",
            )),
        }
    }

    fn read(&mut self, name: &str, located: Located) -> Result<ReadDataset, String> {
        let (loaded, reading, credit) = match located {
            Located::Memory(data) => (Loaded::from(Arc::unwrap_or_clone(data)), None, None),
            Located::File { path, options, credit } => {
                let loaded = swarmsift_formats::read(&path, &options).map_err(|error| error.to_string())?;
                // A benchmark set is public, wherever it is kept.
                if credit.is_none() {
                    self.files.extend(source_files(&path, &options));
                }
                let reading = loaded.summary();
                self.observer.notify(Event::DatasetRead {
                    name,
                    reading: &reading,
                });
                (loaded, Some(reading.to_string()), credit)
            }
        };
        let (diagnosis, mut findings) = (Diagnosis::of(&loaded, &[]), Vec::new());
        for finding in diagnosis.flattering() {
            self.observer.notify(Event::DatasetFinding { name, finding });
            findings.push(finding.message.to_string());
        }
        let messages = diagnosis.findings.iter().map(|finding| finding.message.to_string());
        Ok(ReadDataset {
            other_findings: messages.filter(|message| !findings.contains(message)).collect(),
            dataset: loaded.dataset,
            reading,
            findings,
            credit,
        })
    }

    fn import(&mut self, request: &ImportRequest, design: &Design) -> Result<ImportedResults, String> {
        let path = &request.path;
        if !path.exists() {
            return Err(format!("there is no file {}; {}", path.display(), hint(path)));
        }
        crate::imported::read(request, design)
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
