//! Datasets, from files or from memory.
//!
//! ```
//! use swarmsift::data::{ReadOptions, read};
//!
//! let wine = read("../examples/data/wine.csv".as_ref(), &ReadOptions::default())?.dataset;
//! assert_eq!((wine.samples().rows(), wine.classes().len()), (178, 3));
//! # Ok::<(), swarmsift::Error>(())
//! ```

use std::fmt::Display;
use std::path::{Path, PathBuf};

pub use ndarray::{Array2, ArrayView2};
pub use swarmsift_data::{Column, ColumnKind, Dataset, Mask, Samples, Scaling, Targets, Task};
pub use swarmsift_diagnostics::findings;
pub use swarmsift_formats::*;
pub use swarmsift_types::{Finding, FindingKind};

use crate::Error;

/// A dataset of numeric features, rows by columns with NaN for a gap, and each row's class.
///
/// Its features are called `col0`, `col1` and so on. For names, categories and groups, use a [`MemoryTable`].
///
/// ```
/// let values = ndarray::array![[0.5, 7.0], [0.7, f64::NAN], [0.1, 3.0]];
/// let dataset = swarmsift::data::from_arrays(values.view(), &["ill", "ill", "well"])?;
/// assert_eq!(dataset.classes(), ["ill", "well"]);
/// # Ok::<(), swarmsift::Error>(())
/// ```
pub fn from_arrays(values: ArrayView2<f64>, labels: &[impl Display]) -> crate::Result<Dataset> {
    let label = Series::text("class", labels.iter().map(|label| Some(label.to_string())));
    Ok(MemoryTable::from_matrix(values)
        .with_label(label)
        .load(&ReadOptions::default())?
        .dataset)
}

/// The name that a file gives its dataset: `wine` for `wine.csv.gz`.
pub fn dataset_name(path: &Path) -> String {
    let is_zipped = path.extension().is_some_and(|ending| ending == "gz");
    let unzipped = if is_zipped {
        path.with_extension("")
    } else {
        path.to_owned()
    };
    unzipped.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Reads a text file in UTF-8, or in UTF-16 with a byte-order mark.
pub fn read_text(path: &Path) -> crate::Result<String> {
    let bytes = std::fs::read(path).map_err(Error::reading(path))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::invalid(format!(
            "{}: this is not UTF-8 text; save it as UTF-8",
            path.display()
        ))),
    }
}

/// Whether both paths exist and lead to one file.
pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// A data file, and the other files that `options` read with it.
pub(crate) fn source_files(file: &Path, options: &ReadOptions) -> Vec<PathBuf> {
    let companions = options.sample_sheet.iter().chain(&options.label_file).cloned();
    [file.to_owned()].into_iter().chain(companions).collect()
}
