//! Makes a pack.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use swarmsift_report::access::Access;
use swarmsift_text::{count, option};
use walkdir::WalkDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::inputs::Inputs;
use super::manifest::{self, Input, InputKind, Manifest, PackedDataset, sha256};
use super::{RESULTS_FOLDER, STUDY_FOLDER};
use crate::catalogue::Cache;
use crate::{Error, Observer, ReportFilter, Result, Results, Study, read_spec};

/// How to make a pack.
#[derive(Clone, Debug, Default)]
pub struct PackOptions {
    /// Puts the data files in the pack. Otherwise it has only their hashes.
    pub with_data: bool,
    /// Where benchmark sets are kept.
    pub cache: Cache,
}

/// Writes the zip file `out`, with the study file, its code, the hashes of its data, and the report on its results.
///
/// The folder `results` must hold every run and judgement of the study as its file, code and data are now.
pub fn pack(
    study_file: &Path,
    results: &Path,
    out: &Path,
    options: &PackOptions,
    observer: &mut dyn Observer,
) -> Result<Manifest> {
    if out.exists() && super::verify::open(out).is_err() {
        let (out, key) = (out.display(), option("out"));
        return Err(Error::invalid(format!(
            "{out} is not a pack, and would be overwritten; give {key} another name"
        )));
    }
    let stored = Results::open(results)?;
    let spec = read_spec(study_file)?;
    let study = Study::load(&spec, &options.cache, observer)?;
    let (plan, file, folder) = (study.plan(), study_file.display(), results.display());
    if stored.plan()?.with_user(None) != *plan {
        return Err(Error::invalid(format!(
            "the results in {folder} are not those of {file} as it is now, with its code and data; run it again first"
        )));
    }
    let report = tempfile::tempdir().map_err(Error::writing(std::env::temp_dir()))?;
    let (summary, _) = stored.write_report(Some(report.path()), &ReportFilter::default())?;
    let judgements = stored.judgement_counts()?;
    for (lacking, noun) in [
        (summary.planned - summary.finished, "run"),
        (judgements.total - judgements.finished, "judgement"),
    ] {
        if lacking > 0 {
            let lacking = count(lacking, noun);
            return Err(Error::invalid(format!(
                "{folder} lacks {lacking} of {file}; finish the study first"
            )));
        }
    }

    let inputs = Inputs::of(study_file, &spec, &study)?;
    let manifest = describe(study_file, &study, &inputs, options)?;
    let mut files = Vec::new();
    for (input, source) in manifest.inputs.iter().zip(inputs.files.keys()) {
        if input.included {
            files.push((format!("{STUDY_FOLDER}/{}", input.path), source.clone()));
        }
    }
    for (name, source) in files_in(report.path()).map_err(Error::reading(report.path()))? {
        files.push((format!("{RESULTS_FOLDER}/{name}"), source));
    }
    let store = results.join(swarmsift_store::FILE_NAME);
    let access = Access::of(inputs.files.keys().chain([&store]).map(|file| file.as_path()));
    write_zip(out, &access, &manifest, &files).map_err(Error::writing(out))?;
    Ok(manifest)
}

fn describe(study_file: &Path, study: &Study, inputs: &Inputs, options: &PackOptions) -> Result<Manifest> {
    let plan = study.plan();
    let input = |(file, &kind): (&PathBuf, &InputKind)| {
        Ok(Input {
            path: inputs.place(file)?,
            kind,
            bytes: file.metadata().map_err(Error::reading(file))?.len(),
            sha256: sha256(file).map_err(Error::reading(file))?,
            included: kind == InputKind::Method || options.with_data,
        })
    };
    let absolute_paths = inputs.absolute_paths.iter();
    Ok(Manifest {
        format: manifest::FORMAT,
        version: plan.version().to_owned(),
        name: plan.name.clone(),
        study_file: inputs.place(study_file)?,
        runs: plan.run_count(),
        datasets: (plan.datasets.iter())
            .map(|dataset| PackedDataset {
                name: dataset.name.clone(),
                rows: dataset.rows,
                features: dataset.features(),
                digest: dataset.digest.to_string(),
            })
            .collect(),
        inputs: inputs.files.iter().map(input).collect::<Result<_>>()?,
        absolute_paths: absolute_paths
            .map(|(name, file)| Ok((name.clone(), inputs.place(file)?)))
            .collect::<Result<_>>()?,
    })
}

/// Each file below `folder` that is not hidden, with its name there, in a fixed order.
pub(super) fn files_in(folder: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() && !entry.file_name().to_string_lossy().starts_with('.') {
            let parts = entry.path().strip_prefix(folder).expect("it was found there").iter();
            let name = Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/");
            files.push((name, entry.into_path()));
        }
    }
    Ok(files)
}

fn write_zip(out: &Path, access: &Access, manifest: &Manifest, files: &[(String, PathBuf)]) -> io::Result<()> {
    let out = std::path::absolute(out)?;
    let draft = tempfile::Builder::new()
        .prefix(".draft-")
        .make_in(out.parent().unwrap_or(&out), |path| access.create_new(path))?;
    let (mut zip, options) = (ZipWriter::new(draft), SimpleFileOptions::default());
    zip.start_file("README.txt", options)?;
    zip.write_all(manifest.readme().as_bytes())?;
    zip.start_file(manifest::FILE_NAME, options)?;
    serde_json::to_writer_pretty(&mut zip, manifest)?;
    for (name, source) in files {
        let mut source = File::open(source)?;
        let metadata = source.metadata()?;
        let options = options.large_file(metadata.len() >= zip::ZIP64_BYTES_THR);
        #[cfg(unix)]
        let options = options.unix_permissions(std::os::unix::fs::MetadataExt::mode(&metadata));
        zip.start_file(name, options)?;
        io::copy(&mut source, &mut zip)?;
    }
    zip.finish()?.persist(out)?;
    Ok(())
}
