//! Runs users' optimizers and models in this process, as a host. `swarmsift._host` is the Python half.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use numpy::ndarray::{Array2, Axis, Ix1, Ix2};
use numpy::{AllowTypeChange, IntoPyArray, PyArray1, PyArray2, PyArrayLikeDyn, PyArrayMethods};
use pyo3::exceptions::{PyBaseException, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::{IntoPyObjectExt, create_exception};
use swarmsift::algorithms::Value;
use swarmsift::host::{
    self, AskTell, Bundle, Channel, CodeLoader, Estimators, FitRequest, HostPool, Individual, Interpreter, Predictions,
    PythonCode,
};

/// How many calls a function may make after its search is over, before it is taken to be in an endless loop.
const MAX_REFUSED_CALLS: u64 = 1_000_000;

create_exception!(
    swarmsift._core,
    SearchOver,
    PyBaseException,
    "Ends an optimizer whose budget is spent. `except Exception` lets it pass."
);

/// Makes hosts run on this interpreter. An embedded one may have no executable.
pub fn use_this_interpreter(py: Python) -> PyResult<()> {
    let executable: Option<PathBuf> = py.import("sys")?.getattr("executable")?.extract()?;
    if let Some(executable) = executable.filter(|path| path.is_file()) {
        host::set_default_interpreter(executable);
    }
    Ok(())
}

/// A pool with the code that `swarmsift._host.objects` bundled: an identity and contents for each reference.
pub fn pool_of(optimizers: BTreeMap<String, (String, Vec<u8>)>) -> HostPool {
    let mut pool = HostPool::default();
    for (reference, (identity, contents)) in optimizers {
        let files = Vec::new();
        pool.insert(
            reference,
            Bundle {
                identity,
                contents,
                files,
            },
        );
    }
    pool
}

/// Does jobs for the process that started this one. `host` is a `swarmsift._host.Host`.
#[pyfunction]
pub fn serve(host: Bound<PyAny>) -> PyResult<()> {
    swarmsift::choose_instruction_set_from_environment().map_err(crate::error::exception)?;
    let (py, channel) = (host.py(), Channel::from_stdio()?);
    host.call_method0("redirect_stdio")?;
    let loader = Arc::new(Host(Arc::new(host.unbind())));
    Ok(py.detach(|| host::serve(channel, loader))?)
}

#[derive(Clone)]
struct Host(Arc<Py<PyAny>>);

impl Host {
    /// Calls into Python. An exception becomes its traceback.
    fn call<T>(&self, work: impl FnOnce(&Bound<PyAny>) -> PyResult<T>) -> Result<T, String> {
        Python::attach(|py| {
            let host = self.0.bind(py);
            work(host).map_err(|error| {
                let described = host.call_method1("describe", (error.clone_ref(py).into_value(py),));
                described
                    .and_then(|text| text.extract())
                    .unwrap_or_else(|_| error.to_string())
            })
        })
    }
}

impl CodeLoader for Host {
    fn identify(&self, reference: &str, folder: &Path) -> Result<Bundle, String> {
        let (identity, contents, files) =
            self.call(|host| host.call_method1("identify", (reference, folder))?.extract())?;
        Ok(Bundle {
            identity,
            contents,
            files,
        })
    }

    fn load(&self, bundle: &Bundle) -> Result<(), String> {
        self.call(|host| {
            host.call_method1("load", (&bundle.identity, &bundle.contents))
                .map(drop)
        })
    }

    fn flush_output(&self) {
        _ = self.call(|host| host.call_method0("flush").map(drop));
    }
}

impl Estimators for Host {
    fn fit_and_predict(&self, request: FitRequest) -> Result<Predictions, String> {
        self.call(|host| {
            let py = host.py();
            let (identity, seed, categorical) =
                (&request.model.code.identity, request.seed, request.categorical.to_vec());
            let parameters = pythonize::pythonize(py, &request.model.parameters)?;
            let (train, test) = (request.train.into_pyarray(py), request.test.into_pyarray(py));
            if let Some(response) = request.response {
                let arguments = (
                    identity,
                    parameters,
                    seed,
                    (train, response.into_pyarray(py), test),
                    categorical,
                );
                let values: Bound<PyArray1<f64>> = host.call_method1("fit_and_regress", arguments)?.extract()?;
                return Ok(Predictions::Values(values.to_vec()?));
            }
            let rows = (train, request.labels.into_pyarray(py), test);
            let arguments = (
                identity,
                parameters,
                seed,
                rows,
                categorical,
                request.classes,
                request.with_probabilities,
            );
            let (labels, probabilities): (Bound<PyArray1<u32>>, Option<Bound<PyArray1<f64>>>) =
                host.call_method1("fit_and_predict", arguments)?.extract()?;
            Ok(Predictions::Classes {
                labels: labels.to_vec()?,
                probabilities: probabilities.map(|all| all.to_vec()).transpose()?,
            })
        })
    }
}

impl Interpreter for Host {
    fn is_ask_tell(&self, code: &PythonCode) -> Result<bool, String> {
        self.call(|host| host.call_method1("is_ask_tell", (&code.identity,))?.extract())
    }

    fn instantiate(
        &self,
        code: &PythonCode,
        task: host::Task,
        saved: Option<&[u8]>,
    ) -> Result<Box<dyn AskTell>, String> {
        let arguments = (&code.identity, Task(task), saved);
        let instance = self.call(|host| Ok(host.call_method1("instantiate", arguments)?.unbind()))?;
        Ok(Box::new(Instance {
            host: self.clone(),
            instance,
        }))
    }

    fn optimize(
        &self,
        code: &PythonCode,
        task: host::Task,
        objective: host::Objective,
    ) -> Result<host::Objective, String> {
        self.call(|host| {
            let state = ObjectiveState {
                objective: Some(objective),
                refused_calls: 0,
            };
            let fitness = Bound::new(host.py(), Objective(Mutex::new(state)))?;
            let called = host.call_method1("optimize", (&code.identity, Task(task), &fitness));
            let objective = fitness.get().state(host.py()).objective.take();
            called.and(objective.ok_or_else(closed))
        })
    }
}

/// A `swarmsift._host.forms.Instance`.
struct Instance {
    host: Host,
    instance: Py<PyAny>,
}

impl AskTell for Instance {
    fn ask(&mut self) -> Result<Vec<Vec<f64>>, String> {
        self.host.call(|host| {
            let (positions, _) = read_positions(&self.instance.bind(host.py()).call_method0("ask")?)?;
            Ok(positions.into_iter().filter(|position| !position.is_empty()).collect())
        })
    }

    fn tell(&mut self, batch: &[Individual]) -> Result<(), String> {
        let shape = (batch.len(), batch[0].position.len());
        let positions = Array2::from_shape_fn(shape, |(member, feature)| batch[member].position[feature]);
        let fitness: Vec<f64> = batch.iter().map(Individual::fitness).collect();
        self.host.call(|host| {
            let py = host.py();
            let arguments = (positions.into_pyarray(py), fitness.into_pyarray(py));
            self.instance.call_method1(py, "tell", arguments).map(drop)
        })
    }

    fn save(&self) -> Option<Vec<u8>> {
        let saved = self
            .host
            .call(|host| self.instance.bind(host.py()).call_method0("save")?.extract());
        saved.ok().flatten()
    }
}

/// What an optimizer is told of its search.
#[pyclass(frozen, module = "swarmsift._core")]
pub struct Task(host::Task);

#[pymethods]
impl Task {
    #[getter]
    fn dim(&self) -> usize {
        self.0.training.features()
    }

    #[getter]
    fn population(&self) -> usize {
        self.0.population
    }

    #[getter]
    fn iterations(&self) -> u64 {
        self.0.iterations
    }

    #[getter]
    fn seed(&self) -> u32 {
        self.0.seed
    }

    #[getter]
    fn parameters(&self, py: Python) -> PyResult<BTreeMap<&str, Py<PyAny>>> {
        let convert = |value: &Value| pythonize::pythonize(py, value).map(Bound::unbind);
        let parameters = self.0.parameters.iter();
        parameters
            .map(|(name, value)| Ok((name.as_str(), convert(value)?)))
            .collect()
    }

    fn training_rows<'py>(&self, py: Python<'py>) -> (Bound<'py, PyArray2<f64>>, Bound<'py, PyAny>) {
        let rows = &self.0.training;
        let targets = match &rows.response {
            Some(response) => PyArray1::from_slice(py, response).into_any(),
            None => PyArray1::from_iter(py, rows.labels.iter().map(|&label| i64::from(label))).into_any(),
        };
        (rows.columns.t().mapv(f64::from).into_pyarray(py), targets)
    }
}

/// The fitness of a study's search: lower is better. It takes one position, or a 2-D batch of them.
#[pyclass(frozen, module = "swarmsift._core")]
pub struct Objective(Mutex<ObjectiveState>);

struct ObjectiveState {
    /// `None` once the function has returned, and in a forked process.
    objective: Option<host::Objective>,
    refused_calls: u64,
}

impl Objective {
    /// A model in Python lets other threads run while this lock is held, so they must wait for it without the GIL.
    fn state(&self, py: Python) -> MutexGuard<'_, ObjectiveState> {
        self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Objective {
    fn __call__(&self, positions: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        let (py, (positions, is_batch)) = (positions.py(), read_positions(positions)?);
        let evaluated = self
            .state(py)
            .objective
            .as_mut()
            .ok_or_else(closed)?
            .evaluate(positions);
        match evaluated.map_err(PyValueError::new_err)? {
            Ok(fitness) if is_batch => fitness.into_pyarray(py).into_py_any(py),
            Ok(fitness) => fitness[0].into_py_any(py),
            Err(host::SearchOver) => Err(self.refuse(py)),
        }
    }

    /// Published code often records the name of its objective function.
    #[getter]
    fn __name__(&self) -> &'static str {
        "fitness"
    }

    /// There is one search, so a copy of an optimizer shares its fitness.
    fn __deepcopy__<'py>(this: Bound<'py, Self>, _memo: &Bound<PyAny>) -> Bound<'py, Self> {
        this
    }

    /// Records where the population now stands, for the diversity in the report. It costs no evaluation.
    fn observe_population(&self, positions: &Bound<PyAny>) -> PyResult<()> {
        let (py, (positions, _)) = (positions.py(), read_positions(positions)?);
        let observed = self
            .state(py)
            .objective
            .as_mut()
            .ok_or_else(closed)?
            .observe_population(positions);
        observed.map_err(PyValueError::new_err)
    }

    /// Refuses all further calls in a forked process. A model that forks does so while the lock is held.
    fn close(&self) {
        if let Ok(mut state) = self.0.try_lock() {
            state.objective = None;
        }
    }
}

impl Objective {
    /// The exception that ends the function. One that keeps catching it can only be ended with its process.
    fn refuse(&self, py: Python) -> PyErr {
        let is_endless = {
            let refused_calls = &mut self.state(py).refused_calls;
            *refused_calls += 1;
            *refused_calls > MAX_REFUSED_CALLS
        };
        if is_endless {
            _ = py
                .import("swarmsift._host.forms")
                .and_then(|forms| forms.call_method0("abandon"));
        }
        SearchOver::new_err(())
    }
}

fn closed() -> PyErr {
    PyRuntimeError::new_err("`fitness` works only during its own search, and only in the process that was given it")
}

/// One position or a 2-D batch of them, and whether it was a batch.
fn read_positions(given: &Bound<PyAny>) -> PyResult<(Vec<Vec<f64>>, bool)> {
    let array: PyArrayLikeDyn<f64, AllowTypeChange> = given.extract()?;
    let view = array.as_array();
    if let Ok(position) = view.view().into_dimensionality::<Ix1>() {
        return Ok((vec![position.to_vec()], false));
    }
    let batch = view.view().into_dimensionality::<Ix2>().map_err(|_| {
        PyValueError::new_err(format!(
            "expected a position or a 2-D batch of them, not the shape {:?}",
            view.shape()
        ))
    })?;
    Ok((
        batch.axis_iter(Axis(0)).map(|position| position.to_vec()).collect(),
        true,
    ))
}
