//! Runs a pack's study again, and compares the results.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::Serialize;
use swarmsift_text::{count, option, printable, quote};
use walkdir::WalkDir;
use zip::ZipArchive;
use zip::result::ZipError;

use super::compare::{Difference, difference, difference_of_part, is_compared};
use super::inputs::with_moved_paths;
use super::manifest::{self, Input, Manifest, sha256, stays_inside};
use super::write::files_in;
use super::{RESULTS_FOLDER, STUDY_FOLDER};
use crate::catalogue::Cache;
use crate::{Error, Observer, Result, RunOptions, Seeds, Study, read_spec};

/// The table that a rerun of some seeds is compared by.
const RUNS_FILE: &str = "runs.csv";
/// No manifest is larger.
const MAX_MANIFEST_BYTES: u64 = 64 << 20;

/// How to check a pack.
#[derive(Clone, Debug, Default)]
pub struct VerifyOptions {
    /// Files and folders in which to look for the data that the pack does not hold.
    pub data: Vec<PathBuf>,
    /// Reruns only the first so many seeds, and compares those runs.
    pub seeds: Option<NonZeroUsize>,
    /// How to run the study. With no results folder, the rerun is not kept.
    pub run: RunOptions,
    /// Where benchmark sets are kept.
    pub cache: Cache,
}

/// What a rerun showed.
#[derive(Clone, Debug, Serialize)]
pub struct Verification {
    /// The study's name.
    pub name: String,
    /// The version of swarmsift that made the pack.
    pub packed_version: String,
    /// The version that ran it again.
    pub version: String,
    /// The runs in the pack.
    pub packed_runs: usize,
    /// The runs that were repeated.
    pub runs: usize,
    /// The number of tables that were compared.
    pub tables: usize,
    /// The tables that differ. The pack is verified if there is none.
    pub differences: Vec<Difference>,
}

/// Runs the study in the pack at `path` again, and compares every table but those of times.
pub fn verify(path: &Path, options: &VerifyOptions, observer: &mut dyn Observer) -> Result<Verification> {
    let (mut zip, manifest) = open(path)?;
    let scratch = tempfile::tempdir().map_err(Error::writing(std::env::temp_dir()))?;
    let folder = scratch.path().join(STUDY_FOLDER);
    unpack_inputs(path, &mut zip, &manifest, &folder, &options.data)?;

    let moved = (manifest.absolute_paths.iter()).map(|(name, place)| (name.as_str(), folder.join(place)));
    let mut spec = with_moved_paths(read_spec(&folder.join(&manifest.study_file))?, &moved.collect())?;
    let all_seeds = spec.seed_list()?;
    let some_seeds = options
        .seeds
        .map(NonZeroUsize::get)
        .filter(|&some| some < all_seeds.len());
    if let Some(some) = some_seeds {
        spec.seeds = Seeds::List(all_seeds[..some].to_vec());
        // Imported results have no rows in the one table that is then compared.
        spec.algorithms.retain(|algorithm| algorithm.results.is_none());
    }
    let study = Study::load(&spec, &options.cache, observer)?;
    check_datasets(&study, &manifest)?;

    let (version, runs) = (study.plan().version().to_owned(), study.plan().run_count());
    let out = (options.run.out.clone()).unwrap_or_else(|| scratch.path().join(RESULTS_FOLDER));
    let run = RunOptions {
        out: Some(out),
        ..options.run.clone()
    };
    let results = study.run(&run, observer)?;
    if let Some(failure) = results.tables()?.failures.into_iter().next() {
        return Err(Error::RunFailed {
            algorithm: failure.algorithm,
            reason: failure.reason,
        });
    }
    // A results folder may hold other files, so the tables are compared in a folder of their own.
    let report = scratch.path().join("report");
    results.write_report(Some(&report), &Default::default())?;
    let (tables, differences) =
        compare_tables(&mut zip, &report, some_seeds.is_some()).map_err(Error::reading(path))?;
    Ok(Verification {
        name: manifest.name,
        packed_version: manifest.version,
        version,
        packed_runs: manifest.runs,
        runs,
        tables,
        differences,
    })
}

/// Opens a pack, and reads its manifest.
pub(super) fn open(path: &Path) -> Result<(ZipArchive<File>, Manifest)> {
    let refuse = |cause: String| Error::invalid(format!("{}: {cause}", path.display()));
    let not_a_pack = |cause: &dyn std::error::Error| refuse(format!("this is not a pack of a study ({cause})"));
    let file = File::open(path).map_err(Error::reading(path))?;
    let mut zip = ZipArchive::new(file).map_err(|error| not_a_pack(&error))?;
    let entry = zip.by_name(manifest::FILE_NAME).map_err(|error| not_a_pack(&error))?;
    let json: serde_json::Value =
        serde_json::from_reader(entry.take(MAX_MANIFEST_BYTES)).map_err(|error| not_a_pack(&error))?;
    if json["format"].as_u64() > Some(manifest::FORMAT.into()) {
        let version = printable(json["version"].as_str().unwrap_or_default());
        return Err(refuse(format!("this pack needs swarmsift {version} or later")));
    }
    let manifest: Manifest = serde_json::from_value(json).map_err(|error| not_a_pack(&error))?;
    match manifest.escaping_path() {
        Some(path) => Err(refuse(format!("the path {} leads out of the pack", quote(path)))),
        None => Ok((zip, manifest)),
    }
}

/// Fills `folder` with the study's files: from the pack, or else from among `data`.
fn unpack_inputs(
    pack: &Path,
    zip: &mut ZipArchive<File>,
    manifest: &Manifest,
    folder: &Path,
    data: &[PathBuf],
) -> Result<()> {
    let mut offered = Vec::new();
    for place in data {
        place.metadata().map_err(Error::reading(place))?;
        let entries = WalkDir::new(place).follow_links(true).sort_by_file_name().into_iter();
        offered.extend((entries.flatten()).filter_map(|entry| entry.file_type().is_file().then(|| entry.into_path())));
    }
    let mut absent = Vec::new();
    for input in &manifest.inputs {
        let target = folder.join(&input.path);
        fs::create_dir_all(target.parent().unwrap_or(folder)).map_err(Error::writing(&target))?;
        if input.included {
            extract(zip, input, &target).map_err(Error::reading(pack))?;
        } else if let Some(found) = find(input, &offered) {
            fs::copy(found, &target).map_err(Error::reading(found))?;
        } else {
            absent.push(printable(&format!("{}  {}", input.sha256, input.path)));
        }
    }
    if absent.is_empty() {
        return Ok(());
    }
    let (files, key) = (count(absent.len(), "data file"), option("data"));
    let advice = match data {
        [] => format!("give {key} a folder that holds them"),
        _ => format!("nothing in {key} has their hashes or their names"),
    };
    let listing = absent.join("\n  ");
    Err(Error::invalid(format!(
        "the pack needs {files} that it does not hold; {advice}:\n  {listing}"
    )))
}

fn extract(zip: &mut ZipArchive<File>, input: &Input, target: &Path) -> io::Result<()> {
    let entry = zip.by_name(&format!("{STUDY_FOLDER}/{}", input.path))?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600 | entry.unix_mode().unwrap_or(0) & 0o100);
    let mut file = options.write(true).create_new(true).open(target)?;
    io::copy(&mut entry.take(input.bytes.saturating_add(1)), &mut file)?;
    if sha256(target)? == input.sha256 {
        Ok(())
    } else {
        let path = quote(&input.path);
        Err(io::Error::other(format!("{path} was changed after the pack was made")))
    }
}

/// The file with the input's hash, or else the one with its name: other line ends do not change the data.
fn find<'a>(input: &Input, offered: &'a [PathBuf]) -> Option<&'a PathBuf> {
    let has_hash = |file: &&PathBuf| {
        file.metadata().is_ok_and(|file| file.len() == input.bytes)
            && sha256(file).is_ok_and(|hash| hash == input.sha256)
    };
    let shared_tail = |file: &&PathBuf| {
        let pairs = file.iter().rev().zip(input.path.rsplit('/'));
        pairs.take_while(|(a, b)| a == b).count()
    };
    let same_name = || {
        offered
            .iter()
            .max_by_key(shared_tail)
            .filter(|file| shared_tail(file) > 0)
    };
    offered.iter().find(has_hash).or_else(same_name)
}

fn check_datasets(study: &Study, manifest: &Manifest) -> Result<()> {
    for (now, packed) in study.plan().datasets.iter().zip(&manifest.datasets) {
        if now.digest.to_string() != packed.digest {
            let shape = |rows, features| format!("{} and {}", count(rows, "row"), count(features, "feature"));
            let (has, had) = (shape(now.rows, now.features()), shape(packed.rows, packed.features));
            let detail = if has == had {
                format!("both have {has}")
            } else {
                format!("it has {has}, and that had {had}")
            };
            return Err(Error::invalid(format!(
                "the dataset {} has other values than the one that was packed; {detail}",
                quote(&now.name),
            )));
        }
    }
    Ok(())
}

/// The number of tables compared, and those that differ. `report` holds the rerun's.
fn compare_tables(zip: &mut ZipArchive<File>, report: &Path, is_part: bool) -> io::Result<(usize, Vec<Difference>)> {
    let mut names = BTreeSet::from_iter(files_in(report)?.into_iter().map(|(name, _)| name));
    for index in 0..zip.len() {
        let entry = zip.by_index_raw(index)?;
        let name = entry.name()?;
        let name = name
            .strip_prefix(RESULTS_FOLDER)
            .and_then(|rest| rest.strip_prefix('/'));
        names.extend(name.filter(|name| stays_inside(name)).map(str::to_owned));
    }
    names.retain(|name| if is_part { name == RUNS_FILE } else { is_compared(name) });

    let mut differences = Vec::new();
    for name in &names {
        let packed = match zip.by_name(&format!("{RESULTS_FOLDER}/{name}")) {
            Err(ZipError::FileNotFound) => String::new(),
            entry => io::read_to_string(entry?)?,
        };
        let rerun = match fs::read_to_string(report.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            read => read?,
        };
        let compare = if is_part { difference_of_part } else { difference };
        differences.extend(compare(name, &packed, &rerun));
    }
    differences.sort_by_key(|difference| difference.file != RUNS_FILE);
    Ok((names.len(), differences))
}
