//! `pack.json`: what a pack was made from.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Component, Path};

use ring::digest::{Context, SHA256};
use serde::{Deserialize, Serialize};

pub(super) const FILE_NAME: &str = "pack.json";
/// The version of a pack's layout.
pub(super) const FORMAT: u32 = 1;

/// The table of contents of a pack.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    /// The version of the pack's layout.
    pub format: u32,
    /// The version of swarmsift that computed the results.
    pub version: String,
    /// The study's name.
    pub name: String,
    /// The study file, as a path in the pack's `study` folder.
    pub study_file: String,
    /// The number of runs.
    pub runs: usize,
    /// The study's datasets.
    pub datasets: Vec<PackedDataset>,
    /// The study file, and every file that it names.
    pub inputs: Vec<Input>,
    /// The absolute paths that the study file has, each with its place in the `study` folder.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub absolute_paths: BTreeMap<String, String>,
}

/// A dataset as it was read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackedDataset {
    /// Its name in the results.
    pub name: String,
    /// Its number of rows.
    pub rows: usize,
    /// Its number of features.
    pub features: usize,
    /// The hash of the parsed numbers, which does not depend on the file's format.
    pub digest: String,
}

/// A file that a study needs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    /// Its place in the pack's `study` folder, with `/` between the parts.
    pub path: String,
    /// Whether it holds data.
    pub kind: InputKind,
    /// Its size.
    pub bytes: u64,
    /// Its hash, as `sha256sum` prints it.
    pub sha256: String,
    /// Whether the pack holds the file, and not only its hash.
    pub included: bool,
}

/// What an [`Input`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum InputKind {
    /// Samples or their labels. It is packed only on request.
    Data,
    /// The study file, code, splits or imported results.
    Method,
}

impl Manifest {
    /// The first path that would lead out of the folder that the pack is unpacked in.
    pub(super) fn escaping_path(&self) -> Option<&str> {
        let inputs = self.inputs.iter().map(|input| &input.path);
        let mut paths = inputs.chain([&self.study_file]).chain(self.absolute_paths.values());
        paths.find(|path| !stays_inside(path)).map(String::as_str)
    }

    /// Tells a reader of the supplement what the pack holds, and how to check it.
    pub(super) fn readme(&self) -> String {
        let Self {
            name,
            version,
            study_file,
            ..
        } = self;
        let mut text = format!(
            "The study \"{name}\", computed by swarmsift {version}\n\n\
             results/report.html shows the results, and results/runs.csv has every run.\n\
             study/{study_file} is the study file. {FILE_NAME} has the hash of every file that it needs.\n\n\
             To run the study again and compare the results, give the zip file to swarmsift {version}:\n\n\
             \x20   swarmsift verify PACK.zip\n"
        );
        let absent = Vec::from_iter(self.inputs.iter().filter(|input| !input.included));
        if !absent.is_empty() {
            text += "\nThese data files are not in the pack. Put them in a folder, and add --data FOLDER.\n\n";
            for input in absent {
                text += &format!("    {}  {}\n", input.sha256, input.path);
            }
        }
        text
    }
}

pub(super) fn stays_inside(path: &str) -> bool {
    !path.is_empty() && (Path::new(path).components()).all(|part| matches!(part, Component::Normal(_)))
}

/// The SHA-256 hash of a file, in hexadecimal.
pub(super) fn sha256(path: &Path) -> io::Result<String> {
    let (mut file, mut hash) = (
        BufReader::with_capacity(1 << 16, File::open(path)?),
        Context::new(&SHA256),
    );
    while let part @ [_, ..] = file.fill_buf()? {
        hash.update(part);
        let length = part.len();
        file.consume(length);
    }
    Ok(hex::encode(hash.finish()))
}
