//! The fitness as a callable. Calls come straight here, since a small one takes only microseconds.

use std::num::NonZeroUsize;

use numpy::ndarray::{ArrayView1, Ix1, Ix2};
use numpy::{Element, PyArray1, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use swarmsift::data::{Mask, ReadOptions};
use swarmsift::{Error, FitnessFunction, Folds};

use crate::error::detached;
use crate::observer::observed;
use crate::table::{self, Table, in_memory};

/// A position selects the features whose value is above this.
const THRESHOLD: f64 = 0.5;

/// The base class of `swarmsift.Fitness`.
#[pyclass(frozen, subclass, module = "swarmsift._core")]
pub struct Fitness {
    function: FitnessFunction,
    threads: Option<NonZeroUsize>,
}

#[pymethods]
impl Fitness {
    #[new]
    fn new(
        table: Table,
        settings: &Bound<PyAny>,
        folds: Option<Vec<i64>>,
        seed: u64,
        threads: Option<NonZeroUsize>,
        task: &str,
    ) -> PyResult<Self> {
        let unknown = |_| format!("`task` must be \"auto\", \"classification\" or \"regression\", not {task:?}");
        let options = ReadOptions {
            task: task.parse().map_err(unknown).map_err(PyValueError::new_err)?,
            ..ReadOptions::default()
        };
        let (py, settings, table) = (settings.py(), table::settings(settings)?, table.view());
        let function = detached(py, || {
            let fitness = swarmsift::Fitness::from_table(&settings);
            let fitness = fitness.map_err(|error| Error::InvalidInput(error.message.into()))?;
            let dataset = table.load(&in_memory(options.preferring_classes()))?.dataset;
            let folds = folds.map_or(Folds::Stratified { seed }, Folds::Given);
            FitnessFunction::new(dataset.samples(), fitness, folds)
        })?;
        Ok(Self { function, threads })
    }

    /// The number of features, which is the length of a position.
    #[getter]
    fn n_features(&self) -> usize {
        self.function.features()
    }

    fn __call__<'py>(&self, position: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = position.py();
        let features = self.function.features();
        let subsets = if let Some(numbers) = position
            .cast::<PyArrayDyn<f64>>()
            .ok()
            .filter(|array| array.is_aligned())
        {
            Subsets::of(numbers, features, |value| value > THRESHOLD)?
        } else if let Ok(bits) = position.cast::<PyArrayDyn<bool>>() {
            Subsets::of(bits, features, |bit| bit)?
        } else {
            let converted = py.import("swarmsift._tables")?.call_method1("positions", (position,))?;
            return self.__call__(converted.cast::<PyArrayDyn<f64>>()?);
        };
        match subsets {
            Subsets::One(mask) => detached(py, || self.function.score(&[mask]))?[0]
                .fitness
                .into_bound_py_any(py),
            Subsets::Batch(masks) => {
                let no_progress = py.None().into_bound(py);
                let scores = observed(&no_progress, |observer| {
                    self.function.score_batch(&masks, self.threads, observer)
                })?;
                Ok(PyArray1::from_iter(py, scores.iter().map(|score| score.fitness)).into_any())
            }
        }
    }
}

enum Subsets {
    One(Mask),
    Batch(Vec<Mask>),
}

impl Subsets {
    fn of<T: Element + Copy>(
        array: &Bound<PyArrayDyn<T>>,
        features: usize,
        selects: impl Fn(T) -> bool,
    ) -> PyResult<Self> {
        let mask = |row: ArrayView1<T>| match row.as_slice() {
            Some(values) => packed(values, &selects),
            None => Mask::from_fn(features, |feature| selects(row[feature])),
        };
        let (shape, values) = (array.shape(), array.try_readonly()?);
        match *shape {
            [length] if length == features => {
                let row = values.as_array().into_dimensionality::<Ix1>();
                Ok(Self::One(mask(row.expect("it has one axis"))))
            }
            [_, length] if length == features => {
                let rows = values.as_array().into_dimensionality::<Ix2>();
                Ok(Self::Batch(
                    rows.expect("it has two axes").outer_iter().map(mask).collect(),
                ))
            }
            _ => Err(PyValueError::new_err(format!(
                "expected a position with one value for each of the {features} features, or a batch with such a \
                 position in each row, but got the shape {shape:?}"
            ))),
        }
    }
}

/// The mask of `values`, packed eight at a time. On a wide table, one at a time takes longer than scoring the mask.
fn packed<T: Copy>(values: &[T], selects: impl Fn(T) -> bool) -> Mask {
    /// Multiplying by this gathers the low bits of eight bytes in the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let byte = |eight: [T; 8]| {
        let flags = u64::from_le_bytes(eight.map(|value| u8::from(selects(value))));
        (flags.wrapping_mul(GATHER) >> 56) as u8
    };
    let (eights, _) = values.as_chunks::<8>();
    let (whole_words, _) = eights.as_chunks::<8>();
    let mut words = Vec::with_capacity(values.len().div_ceil(64));
    words.extend(whole_words.iter().map(|word| u64::from_le_bytes(word.map(byte))));
    let rest = &values[64 * words.len()..];
    if !rest.is_empty() {
        words.push(
            rest.iter()
                .rfold(0, |word, &value| word << 1 | u64::from(selects(value))),
        );
    }
    Mask::from_words(values.len(), words)
}
