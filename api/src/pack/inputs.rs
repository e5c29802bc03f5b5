//! The files that a study needs, and their places in a pack.

use std::collections::BTreeMap;
use std::path::{self, Component, Path, PathBuf};

use swarmsift_study::spec::{SpecValue, StudySpec, Table};

use super::InputKind;
use crate::{Error, Result, Study};

/// A study's files, by their absolute paths.
pub(super) struct Inputs {
    pub files: BTreeMap<PathBuf, InputKind>,
    /// The absolute paths as the study file spells them, each with the file that it means.
    pub absolute_paths: BTreeMap<String, PathBuf>,
    /// The innermost folder that holds them all.
    root: PathBuf,
}

impl Inputs {
    /// `study` was planned from `spec`, which was read from `study_file`.
    pub fn of(study_file: &Path, spec: &StudySpec, study: &Study) -> Result<Self> {
        let study_file = absolute(study_file)?;
        let folder = study_file.parent().expect("a file is in a folder");
        let mut files = BTreeMap::from([(study_file.clone(), InputKind::Method)]);
        let mut absolute_paths = BTreeMap::new();

        let mut named = Vec::new();
        visit_paths(&mut as_table(spec), &mut |path| named.push(path.clone()));
        for name in named {
            let file = absolute(&folder.join(&name))?;
            if file.is_file() {
                if Path::new(&name).is_absolute() {
                    absolute_paths.insert(name, file.clone());
                }
                files.insert(file, InputKind::Method);
            }
        }
        // Python resolves links, so its files are placed relative to the study's real folder.
        let real_folder = folder.canonicalize().map_err(Error::reading(folder))?;
        for file in study.python.files() {
            files.insert(
                absolute(&folder.join(relative_path(&real_folder, file)))?,
                InputKind::Method,
            );
        }
        for file in &study.data_files {
            files.insert(absolute(file)?, InputKind::Data);
        }
        let holds_all = |folder: &&Path| files.keys().all(|file| file.starts_with(folder));
        let root = folder
            .ancestors()
            .find(holds_all)
            .map(Path::to_owned)
            .unwrap_or_default();
        Ok(Self {
            files,
            absolute_paths,
            root,
        })
    }

    /// A file's path in the pack's `study` folder.
    pub fn place(&self, file: &Path) -> Result<String> {
        let file = absolute(file)?;
        let parts = file.strip_prefix(&self.root).unwrap_or(&file).components();
        let names = parts.filter(|part| matches!(part, Component::Normal(_)));
        Ok(Vec::from_iter(names.map(|name| name.as_os_str().to_string_lossy())).join("/"))
    }
}

/// `spec` with each of its paths that `moved` has replaced.
pub(super) fn with_moved_paths(spec: StudySpec, moved: &BTreeMap<&str, PathBuf>) -> Result<StudySpec> {
    if moved.is_empty() {
        return Ok(spec);
    }
    let mut table = as_table(&spec);
    visit_paths(&mut table, &mut |path| {
        if let Some(place) = moved.get(path.as_str()) {
            *path = place.to_string_lossy().into_owned();
        }
    });
    Ok(StudySpec {
        origin: spec.origin,
        ..StudySpec::from_table(&table)?
    })
}

fn as_table(spec: &StudySpec) -> Table {
    Table::try_from(spec).expect("a study that came from TOML goes back to it")
}

/// The keys of a study file whose values may be paths.
const PATH_KEYS: [&str; 9] = [
    "path",
    "label_file",
    "sample_sheet",
    "test_path",
    "test_label_file",
    "split_file",
    "results",
    "command",
    "python",
];

/// Calls `visit` on every text of a study that may be a path. Of `file.py:name` it gets the file.
fn visit_paths(table: &mut Table, visit: &mut impl FnMut(&mut String)) {
    for (key, value) in table.iter_mut() {
        visit_value(key, value, visit);
    }
}

fn visit_value(key: &str, value: &mut SpecValue, visit: &mut impl FnMut(&mut String)) {
    match value {
        SpecValue::Table(table) => visit_paths(table, visit),
        SpecValue::Array(items) => {
            for item in items {
                visit_value(key, item, visit);
            }
        }
        SpecValue::String(reference) if key == "python" => {
            let name = reference.split_off(reference.rfind(':').unwrap_or(0));
            visit(reference);
            *reference += &name;
        }
        SpecValue::String(path) if PATH_KEYS.contains(&key) => visit(path),
        _ => {}
    }
}

/// The absolute form of `path`, with `..` taken out and links left as they are.
fn absolute(path: &Path) -> Result<PathBuf> {
    let mut plain = PathBuf::new();
    for part in path::absolute(path).map_err(Error::reading(path))?.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    Ok(plain)
}

/// The relative path from `folder` to `file`, both of which are absolute.
fn relative_path(folder: &Path, file: &Path) -> PathBuf {
    let shared = folder.iter().zip(file).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(shared).map(|_| "..".as_ref());
    up.chain(file.iter().skip(shared)).collect()
}
