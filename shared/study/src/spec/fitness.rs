//! The `[fitness]` table.

use serde::Deserialize;
use swarmsift_data::Scaling;

use super::decode::from_table;
use super::models::{self, MODELS, owner_of};
use super::sweep::grid;
use super::{KeyError, PythonSource, SpecOrigin, SpecValue, StudySpec, Table};
use crate::{ErrorMeasure, Fitness, FoldCount, SweptValue};

/// The `[fitness]` table at one point of its sweep, without the hyperparameters of models.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FitnessTable {
    model: Option<SpecValue>,
    folds: Option<FoldCount>,
    alpha: Option<f64>,
    #[serde(default)]
    scaling: Scaling,
    #[serde(default)]
    error: ErrorMeasure,
}

/// The fitness of a table that has one value for each key. Hyperparameters of other models than its own are ignored.
fn resolve(table: &Table, origin: &SpecOrigin, python: &mut dyn PythonSource) -> Result<Fitness, KeyError> {
    let (beside, own): (Table, Table) = table.clone().into_iter().partition(|(key, _)| owner_of(key).is_some());
    let hyperparameters: Vec<&str> = MODELS.iter().flat_map(|model| model.1).copied().collect();
    let given: FitnessTable = from_table(&own, &hyperparameters)?;
    let model = models::as_table(&given.model.unwrap_or_else(|| "knn".into()));
    let mut model = model.map_err(|error| error.within("model"))?;
    for (key, value) in &beside {
        let is_its_own = owner_of(key) == model.get("name").and_then(SpecValue::as_str);
        if is_its_own && model.insert(key.clone(), value.clone()).is_some() {
            return Err(KeyError::new(key, format!("`{key}` is given here and in `model` too")));
        }
    }
    let in_place = |error: KeyError| match error.path.first() {
        Some(key) if beside.contains_key(key) => error,
        Some(_) if table.get("model").is_some_and(SpecValue::is_str) => KeyError::new("model", error),
        _ => error.within("model"),
    };
    let default = Fitness::default();
    let fitness = Fitness {
        model: models::resolve(&model, origin, python).map_err(in_place)?,
        folds: given.folds.unwrap_or(default.folds),
        alpha: given.alpha.unwrap_or(default.alpha),
        scaling: given.scaling,
        error: given.error,
    };
    fitness.check()?;
    Ok(fitness)
}

fn has_hyperparameter(fitness: &Fitness, key: &str) -> bool {
    fitness.model.python_code().is_none() && owner_of(key) == Some(fitness.model.name())
}

/// Refuses a hyperparameter in `table` that none of the `fitnesses` has.
fn refuse_unused<'a>(table: &Table, fitnesses: impl Iterator<Item = &'a Fitness> + Clone) -> Result<(), KeyError> {
    for key in table.keys() {
        if let Some(owner) = owner_of(key)
            && !fitnesses.clone().any(|fitness| has_hyperparameter(fitness, key))
        {
            return Err(KeyError::new(key, format!("`{key}` is only for the model `{owner}`")));
        }
    }
    Ok(())
}

impl Fitness {
    /// Takes a table with the keys of a study's `[fitness]`, each with one value. The model is a built-in one.
    pub fn from_table(table: &Table) -> Result<Self, KeyError> {
        let fitness = resolve(table, &SpecOrigin::default(), &mut ())?;
        refuse_unused(table, [&fitness].into_iter())?;
        Ok(fitness)
    }
}

impl StudySpec {
    /// Each point of the fitness's sweep, with its swept values.
    pub(super) fn fitnesses(&self, python: &mut dyn PythonSource) -> Result<Vec<(Fitness, Vec<SweptValue>)>, KeyError> {
        let mut fitnesses = Vec::new();
        for point in grid(&self.fitness)? {
            let fitness = resolve(&point.table, &self.origin, python).map_err(|error| point.locate(error))?;
            let mut swept = point.swept_values(&["fitness".to_owned()], &self.origin, true);
            // Where models are swept too, a sweep of one model's hyperparameter does not multiply the others.
            let all_swept = swept.len();
            swept.retain(|SweptValue { key, .. }| {
                owner_of(key).is_none() || !self.fitness.contains_key(key) || has_hyperparameter(&fitness, key)
            });
            let point = (fitness, swept);
            if point.1.len() == all_swept || !fitnesses.contains(&point) {
                fitnesses.push(point);
            }
        }
        refuse_unused(&self.fitness, fitnesses.iter().map(|point| &point.0))?;
        Ok(fitnesses)
    }
}
