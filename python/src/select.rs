//! Selecting features, and predicting with the model.

use std::collections::HashSet;
use std::path::PathBuf;

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use pythonize::pythonize;
use swarmsift::data::{Loaded, ReadOptions};
use swarmsift::from_settings;
use swarmsift::select::{self, Output, Predicted, SelectOptions, prediction_warnings, selection_html, selection_text};

use crate::error::{detached, exception, with_keywords};
use crate::observer::observed;
use crate::study::Backend;
use crate::table::{Table, in_memory, settings};

/// A table that has been read, with the options of a selection on it.
#[pyclass(frozen, module = "swarmsift._core")]
pub struct SelectionTask {
    table: Loaded,
    options: SelectOptions,
}

#[pymethods]
impl SelectionTask {
    #[new]
    fn new(table: Table, request: &Bound<PyAny>, reading: &Bound<PyAny>, backend: &Backend) -> PyResult<Self> {
        let options = SelectOptions {
            request: from_settings(&settings(request)?).map_err(exception)?,
            reading: in_memory(from_settings(&settings(reading)?).map_err(exception)?),
            backend: backend.0.clone(),
            out: None,
            spell: with_keywords,
        };
        let table = table.view();
        let table = detached(request.py(), || Ok(table.load(&options.reading)?))?;
        Ok(Self { table, options })
    }

    /// Each row's class, as a position among the model's classes. A continuous target has none.
    fn labels<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray1<u32>>> {
        let targets = self.table.dataset.samples().targets();
        (targets.task().is_classification()).then(|| PyArray1::from_slice(py, &targets.labels))
    }

    /// The positions of the features with these names, ascending.
    fn positions(&self, names: Vec<String>) -> Vec<usize> {
        let names = HashSet::<String>::from_iter(names);
        let features = self.table.dataset.feature_names().enumerate();
        features
            .filter_map(|(position, name)| names.contains(name).then_some(position))
            .collect()
    }

    fn choose_features(&self, progress: &Bound<PyAny>) -> PyResult<Vec<String>> {
        observed(progress, |observer| {
            select::choose_features(self.table.clone(), &self.options, observer)
        })
    }

    fn fit(&self, progress: &Bound<PyAny>) -> PyResult<Model> {
        observed(progress, |observer| {
            select::fit(self.table.clone(), &self.options, observer)
        })
        .map(Model)
    }

    /// The model, and the summary as plain data, as text and as HTML.
    fn select<'py>(
        &self,
        name: &str,
        out: Option<PathBuf>,
        progress: &Bound<'py, PyAny>,
    ) -> PyResult<(Model, Bound<'py, PyAny>, String, String)> {
        let mut options = self.options.clone();
        options.request.size_curve = out.is_some();
        options.out = out.map(|folder| Output {
            folder,
            ..Output::default()
        });
        let (text, html, selection) = observed(progress, |observer| {
            let selection = select::select(name, self.table.clone(), &options, observer)?;
            Ok((
                selection_text(&selection.summary),
                selection_html(&selection.summary),
                selection,
            ))
        })?;
        Ok((
            Model(selection.model),
            pythonize(progress.py(), &selection.summary)?,
            text,
            html,
        ))
    }
}

/// Selected features, with the model that was fitted on them.
#[pyclass(frozen, module = "swarmsift._core")]
pub struct Model(select::Model);

/// Each row's class as a position among the model's, the probabilities if it gives any, and warnings about the rows.
/// For a continuous target they are each row's value, the ends of its interval, and the warnings.
type Predictions<'py> = (
    Bound<'py, PyArray1<f64>>,
    Option<Bound<'py, PyArray2<f64>>>,
    Vec<String>,
);

#[pymethods]
impl Model {
    #[new]
    fn from_json(py: Python, json: &[u8]) -> PyResult<Self> {
        detached(py, || select::Model::from_json(json)).map(Self)
    }

    #[staticmethod]
    fn open(py: Python, folder: PathBuf) -> PyResult<Self> {
        detached(py, || select::Model::open(&folder)).map(Self)
    }

    fn save(&self, py: Python, folder: PathBuf) -> PyResult<()> {
        detached(py, || self.0.save(&folder))
    }

    /// A pickle holds the model's JSON, so every later version opens it.
    fn __getnewargs__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyBytes>,) {
        (PyBytes::new(py, &self.0.to_json()),)
    }

    fn kind(&self) -> String {
        self.0.kind().to_string()
    }

    fn features(&self) -> Vec<&str> {
        self.0.features().iter().map(|feature| feature.name.as_str()).collect()
    }

    fn classes(&self) -> &[String] {
        self.0.classes()
    }

    fn predict<'py>(&self, py: Python<'py>, table: Table) -> PyResult<Predictions<'py>> {
        let (table, classes) = (table.view(), self.0.classes());
        let (predicted, numbers, warnings) = detached(py, || {
            let predictions = self.0.predict(&table, &ReadOptions::default())?;
            let summary = &predictions.summary;
            let position =
                |name: &String| classes.iter().position(|class| class == name).expect("it is a class") as f64;
            let as_matrix = |rows: &Vec<Vec<f64>>| {
                Array2::from_shape_fn((rows.len(), classes.len()), |(row, class)| rows[row][class])
            };
            let (predicted, numbers) = match &summary.predicted {
                Predicted::Classification(own) => (
                    own.predictions.iter().map(position).collect(),
                    own.probabilities.as_ref().map(as_matrix),
                ),
                Predicted::Regression(own) => (own.predictions.clone(), Some(Array2::from(own.intervals.clone()))),
            };
            let notes = predictions.notes().iter().map(with_keywords);
            Ok((predicted, numbers, notes.chain(prediction_warnings(summary)).collect()))
        })?;
        Ok((
            predicted.into_pyarray(py),
            numbers.map(|matrix| matrix.into_pyarray(py)),
            warnings,
        ))
    }
}
