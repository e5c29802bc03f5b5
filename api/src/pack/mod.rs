//! A study and its results as one zip file for a paper's supplement, and the check that a rerun gives those results.
//!
//! ```
//! use swarmsift::pack::{self, PackOptions, VerifyOptions};
//! use swarmsift::{RunOptions, Study};
//!
//! let folder = tempfile::tempdir().unwrap();
//! let [study, results, zip] = ["study.toml", "results", "supplement.zip"].map(|name| folder.path().join(name));
//! std::fs::copy("../examples/data/wine.csv", folder.path().join("wine.csv")).unwrap();
//! std::fs::write(&study, "seeds = 2\ndatasets = [{ path = 'wine.csv' }]\nalgorithms = [{ name = 'gwo' }]").unwrap();
//! Study::from_file(&study)?.run(&RunOptions { out: Some(results.clone()), ..RunOptions::default() }, &mut ())?;
//!
//! pack::pack(&study, &results, &zip, &PackOptions { with_data: true, ..PackOptions::default() }, &mut ())?;
//! assert!(pack::verify(&zip, &VerifyOptions::default(), &mut ())?.differences.is_empty());
//! # Ok::<(), swarmsift::Error>(())
//! ```

mod compare;
mod inputs;
mod manifest;
mod verify;
mod write;

pub use compare::Difference;
pub use manifest::{Input, InputKind, Manifest, PackedDataset};
pub use verify::{Verification, VerifyOptions, verify};
pub use write::{PackOptions, pack};

/// The folder in a pack that mirrors the study file and the files that it names.
const STUDY_FOLDER: &str = "study";
/// The folder in a pack that holds the report, its tables and its figures.
const RESULTS_FOLDER: &str = "results";
