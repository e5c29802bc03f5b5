//! A study's results.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use pythonize::pythonize;

use crate::error::detached;

/// The stored runs of one study.
#[pyclass(frozen, module = "swarmsift._core")]
pub struct Results(Mutex<swarmsift::Results>);

impl From<swarmsift::Results> for Results {
    fn from(results: swarmsift::Results) -> Self {
        Self(Mutex::new(results))
    }
}

impl Results {
    fn read<T: Send>(
        &self,
        py: Python,
        read: impl FnOnce(&swarmsift::Results) -> swarmsift::Result<T> + Send,
    ) -> PyResult<T> {
        detached(py, || read(&self.0.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

#[pymethods]
impl Results {
    #[new]
    fn open(py: Python, folder: PathBuf) -> PyResult<Self> {
        detached(py, || swarmsift::Results::open(folder).map(Self::from))
    }

    /// The summary and every row as plain data, and the summary as text.
    fn tables<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let tables = self.read(py, swarmsift::Results::tables)?;
        Ok(pythonize(py, &(&tables, tables.summary.to_string()))?)
    }

    /// One dataset's predictions as CSV.
    fn predictions(&self, py: Python, dataset: &str, judge: Option<&str>) -> PyResult<Vec<u8>> {
        self.read(py, |results| results.predictions_csv(dataset, judge))
    }

    fn to_html(&self, py: Python) -> PyResult<String> {
        self.read(py, swarmsift::Results::to_html)
    }
}
