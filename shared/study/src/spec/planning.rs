//! Turns a [`StudySpec`] into a [`Plan`].

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use swarmsift_data::Samples;
use swarmsift_text::did_you_mean;
use swarmsift_types::Budget;

use super::algorithms::Resolver;
use super::models::check_rows;
use super::sweep::{MAX_SETTINGS, grid};
use super::{BudgetSpec, DataSource, KeyError, PythonSource, SpecError, StudySpec};
use crate::algorithm_config::qualify_shared_keys;
use crate::{
    AlgorithmConfig, DatasetEntry, Design, Plan, Protocol, PythonNeed, Registry, SweptValue, Validation, find_by_label,
};

const DEFAULT_ITERATIONS: u64 = 100;

impl BudgetSpec {
    fn resolve(self) -> Result<Budget, KeyError> {
        match (self.iterations, self.evaluations) {
            (Some(_), Some(_)) => Err(KeyError::new(
                "budget.evaluations",
                "give `iterations` or `evaluations`, not both",
            )),
            (None, Some(evaluations)) => Ok(Budget::Evaluations(evaluations)),
            (iterations, None) => Ok(Budget::Iterations(iterations.unwrap_or(DEFAULT_ITERATIONS))),
        }
    }

    fn key(self) -> &'static str {
        if self.evaluations.is_some() {
            "budget.evaluations"
        } else {
            "budget.iterations"
        }
    }
}

impl StudySpec {
    /// Checks the study, multiplies out its sweeps and reads its data, which comes back in the order of the datasets.
    pub fn plan(
        &self,
        registry: &dyn Registry,
        source: &mut impl DataSource,
        python: &mut dyn PythonSource,
    ) -> Result<(Plan, Vec<Arc<Samples>>), SpecError> {
        self.try_plan(registry, source, python)
            .map_err(|error| self.origin.locate(error))
    }

    /// Checks the study's algorithms, fitness and judges, and gives the Python code among them. It reads no data.
    pub fn python_needs(
        &self,
        registry: &dyn Registry,
        python: &mut dyn PythonSource,
    ) -> Result<BTreeSet<PythonNeed>, SpecError> {
        let mut needs = || -> Result<_, KeyError> {
            let algorithms = self.algorithm_configs(self.budget.resolve()?, registry, python)?;
            Ok(PythonNeed::of_study(&algorithms, &self.resolve_judges(python)?))
        };
        needs().map_err(|error| self.origin.locate(error))
    }

    /// The study's seeds.
    pub fn seed_list(&self) -> Result<Vec<u64>, SpecError> {
        self.seeds.resolve().map_err(|error| self.origin.locate(error))
    }

    fn try_plan(
        &self,
        registry: &dyn Registry,
        source: &mut impl DataSource,
        python: &mut dyn PythonSource,
    ) -> Result<(Plan, Vec<Arc<Samples>>), KeyError> {
        let seeds = self.seeds.resolve()?;
        let validation = self.validation()?;
        let budget = self.budget.resolve()?;
        let algorithms = self.algorithm_configs(budget, registry, python)?;
        let control = self.control_position(&algorithms)?;
        let judges = self.resolve_judges(python)?;
        // Data is read last, because that is the only slow part.
        let (datasets, data): (_, Vec<_>) = self.read_datasets(source)?.into_iter().unzip();
        let file_stem = || Some(self.origin.path()?.file_stem()?.to_string_lossy().into_owned());
        let name = self
            .name
            .clone()
            .or_else(file_stem)
            .unwrap_or_else(|| "study".to_owned());
        let mut design = Design {
            name,
            seeds,
            validation,
            budget,
            statistics: self.statistics,
            datasets,
            algorithms,
            control,
            judges,
            fronts: self.fronts,
            imported: Vec::new(),
        };
        design.check_task()?;
        self.fit_to_splits(&mut design, &data)?;
        check_rows(&design, &data)?;
        design.imported = self.import(&design, source)?;
        let plan = Plan::new(design, registry).map_err(|error| KeyError::new("", error))?;
        Ok((plan, data))
    }

    fn validation(&self) -> Result<Validation, KeyError> {
        let (default, protocol) = (Validation::default(), self.protocol);
        let validation = Validation {
            protocol,
            test_share: self.test_share.unwrap_or(default.test_share),
            outer_folds: self.outer_folds.unwrap_or(default.outer_folds),
            shuffle_labels: self.shuffle_labels,
            stratify: self.stratify.unwrap_or(default.stratify),
        };
        validation.check()?;
        let unused = |key| {
            Err(KeyError::new(
                key,
                format!("`{key}` has no part in the protocol `{protocol}`"),
            ))
        };
        if self.test_share.is_some() && !matches!(protocol, Protocol::Holdout | Protocol::TestAsFitness) {
            return unused("test_share");
        }
        if self.outer_folds.is_some() && protocol != Protocol::NestedCv {
            return unused("outer_folds");
        }
        Ok(validation)
    }

    fn algorithm_configs(
        &self,
        budget: Budget,
        registry: &dyn Registry,
        python: &mut dyn PythonSource,
    ) -> Result<Vec<AlgorithmConfig>, KeyError> {
        let fitnesses = self.fitnesses(python).map_err(|error| error.within("fitness"))?;
        let mut resolver = Resolver {
            origin: &self.origin,
            registry,
            python,
        };
        let (mut configs, mut labels) = (Vec::new(), HashSet::new());
        for (position, spec) in self.algorithms.iter().enumerate() {
            if spec.results.is_some() {
                continue;
            }
            let table_path = ["algorithms".to_owned(), position.to_string()];
            let here = |error: KeyError| error.within(position).within("algorithms");
            let sweep_name = spec.label.as_deref().unwrap_or(spec.name().map_err(here)?);
            if sweep_name.trim().is_empty() {
                return Err(here(KeyError::new(
                    "label",
                    "an algorithm's name in the results cannot be empty",
                )));
            }
            for point in grid(&spec.settings).map_err(here)? {
                let settings = spec
                    .resolve(&point.table, &mut resolver)
                    .map_err(|error| here(point.locate(error)))?;
                match registry.check(&settings, budget) {
                    Ok(()) => {}
                    // The budget stands in a table of its own.
                    Err(error) if error.path == ["budget"] => return Err(KeyError::new(self.budget.key(), error)),
                    Err(error) => return Err(here(point.locate(error))),
                }
                for (fitness, swept_in_fitness) in &fitnesses {
                    let mut swept = point.swept_values(&table_path, &self.origin, false);
                    swept.extend_from_slice(swept_in_fitness);
                    let label = format!("{sweep_name}{}", SweptValue::suffix(&swept));
                    if !labels.insert(label.clone()) {
                        let message = format!("two algorithms are called `{label}`; give one a `label` of its own");
                        return Err(here(KeyError::new("name", message)));
                    }
                    configs.push(AlgorithmConfig {
                        swept,
                        ..AlgorithmConfig::new(label, settings.clone(), fitness.clone())
                    });
                }
                if configs.len() > MAX_SETTINGS {
                    let message = format!("the study multiplies out to more than {MAX_SETTINGS} settings");
                    return Err(here(KeyError::new("", message)));
                }
            }
        }
        if configs.is_empty() {
            return Err(KeyError::new(
                "",
                "the study has no algorithm to run; add an [[algorithms]] table with a `name`",
            ));
        }
        qualify_shared_keys(&mut configs);
        Ok(configs)
    }

    /// The name of a swept algorithm stands for its first setting.
    fn control_position(&self, configs: &[AlgorithmConfig]) -> Result<usize, KeyError> {
        let Some(control) = &self.control else { return Ok(0) };
        if self.imports(control) {
            let message = format!("the control must be an algorithm that the study runs, and `{control}` is imported");
            return Err(KeyError::new("control", message));
        }
        find_by_label(configs, control).first().copied().ok_or_else(|| {
            let hint = did_you_mean(control, configs.iter().map(|config| config.label.as_str()));
            KeyError::new(
                "control",
                format!("the control `{control}` is not among the algorithms; {hint}"),
            )
        })
    }

    fn read_datasets(&self, source: &mut impl DataSource) -> Result<Vec<(DatasetEntry, Arc<Samples>)>, KeyError> {
        if self.datasets.is_empty() {
            return Err(KeyError::new(
                "",
                "the study has no dataset; add a [[datasets]] table with a `path`",
            ));
        }
        let at = |position: usize, error: KeyError| error.within(position).within("datasets");

        // Every table is checked and every file found before the first is read.
        let (mut found, mut names) = (Vec::new(), HashSet::new());
        for (position, spec) in self.datasets.iter().enumerate() {
            if spec.name.as_ref().is_some_and(|name| name.trim().is_empty()) {
                return Err(at(position, KeyError::new("name", "a dataset's name cannot be empty")));
            }
            let (name, located) = source
                .locate(spec, &self.origin.folder())
                .map_err(|error| at(position, error))?;
            if !names.insert(name.clone()) {
                let message = format!("two datasets are called `{name}`; give one a `name` of its own");
                return Err(at(position, spec.error(message)));
            }
            found.push((spec, name, located));
        }

        let mut datasets = Vec::new();
        for (position, (spec, name, located)) in found.into_iter().enumerate() {
            let read = source
                .read(&name, located)
                .map_err(|message| at(position, spec.error(message)))?;
            let entry = spec.entry(name, &read).map_err(|error| at(position, error))?;
            datasets.push((entry, Arc::new(read.dataset.into_samples())));
        }
        Ok(datasets)
    }
}
