//! Running a study.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use swarmsift::catalogue::Cache;
use swarmsift::data::{ReadError, ReadOptions};
use swarmsift::{Contact, Error, RunOptions, SpecError, Study, StudySpec};

use crate::error::{detached, exception};
use crate::host::pool_of;
use crate::observer::observed;
use crate::results::Results;
use crate::table::{Table, in_memory, settings};

/// Where runs are computed: on the cluster of an access file, or else in this process.
#[pyclass(frozen, module = "swarmsift._core")]
pub struct Backend(pub swarmsift::Backend);

#[pymethods]
impl Backend {
    #[new]
    fn new(
        threads: Option<NonZeroUsize>,
        access: Option<PathBuf>,
        connect: Option<String>,
        memory_mib: Option<u64>,
    ) -> Self {
        let memory = memory_mib.map(|mebibytes| mebibytes.saturating_mul(1 << 20));
        Self(match access {
            None => swarmsift::Backend::Local { threads, memory },
            Some(access_file) => swarmsift::Backend::Cluster {
                contact: Contact {
                    access_file,
                    address: connect,
                },
                owner: swarmsift::default_owner(),
            },
        })
    }
}

/// Runs the study in a file or a dict. `tables` are the dict's datasets that are in memory, by position.
/// `optimizers` are its Python code, which is the caller's own and so needs no `allow_commands`.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they are the Python function's")]
pub fn run(
    study: &Bound<PyAny>,
    tables: Vec<Option<Table>>,
    optimizers: BTreeMap<String, (String, Vec<u8>)>,
    backend: &Backend,
    out: Option<PathBuf>,
    redo: Vec<String>,
    allow_commands: bool,
    progress: &Bound<PyAny>,
) -> PyResult<Results> {
    let mut spec = read_spec(study)?;
    for (position, (dataset, table)) in spec.datasets.iter_mut().zip(&tables).enumerate() {
        let Some(table) = table.as_ref().map(Table::view) else {
            continue;
        };
        let options = dataset.reading_options::<ReadOptions>();
        let options = options.map_err(|error| exception(SpecError::from(error.within(position).within("datasets"))))?;
        let at_its_key = |error: ReadError| {
            Error::InvalidInput(format!("datasets.{position}: {}", error.message().template()).into())
        };
        let loaded = detached(study.py(), || {
            table.load(&in_memory(options.preferring_classes())).map_err(at_its_key)
        })?;
        dataset.data = Some(Arc::new(loaded.dataset));
        dataset.reading.clear();
    }
    let mut options = RunOptions {
        backend: backend.0.clone(),
        out,
        redo,
        allow_commands,
    };
    observed(progress, |observer| {
        let has_own_code = !optimizers.is_empty();
        let study = Study::load_with_python(&spec, pool_of(optimizers), &Cache::default(), observer)?;
        options.allow_commands |= has_own_code && !study.plan().runs_commands();
        study.run(&options, observer).map(Results::from)
    })
}

fn read_spec(study: &Bound<PyAny>) -> PyResult<StudySpec> {
    if let Ok(path) = study.extract::<PathBuf>() {
        return detached(study.py(), || swarmsift::read_spec(&path));
    }
    StudySpec::from_table(&settings(study)?).map_err(exception)
}
