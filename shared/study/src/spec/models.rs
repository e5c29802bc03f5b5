//! The value of `model`, and each item of `judges`: a model's name, or a table with its hyperparameters.

use std::sync::Arc;

use serde::Deserialize;
use swarmsift_data::Samples;
use swarmsift_text::did_you_mean;
use swarmsift_types::{Distance, ModelSpec, PythonModel, Votes};

use super::decode::{allow_only, from_table};
use super::sweep::model_grid;
use super::{KeyError, PythonSource, SpecOrigin, SpecValue, StudySpec, Table};
use crate::settings::check_model;
use crate::{Design, Judge, MAX_JUDGES, Protocol, Splits, SweptValue};

/// The built-in models that a study can name, with their hyperparameters.
pub const MODELS: [(&str, &[&str]); 4] = [
    ("knn", &["k", "distance", "votes"]),
    ("naive-bayes", &[]),
    ("lda", &["shrinkage"]),
    ("kernel-ridge", &["ridge"]),
];

#[derive(Deserialize)]
struct ModelTable {
    name: Option<String>,
    python: Option<String>,
    #[serde(flatten)]
    parameters: Table,
}

#[derive(Deserialize)]
struct Hyperparameters {
    k: Option<usize>,
    #[serde(default)]
    distance: Distance,
    #[serde(default)]
    votes: Votes,
    shrinkage: Option<f64>,
    ridge: Option<f64>,
}

/// The built-in model that has this hyperparameter.
pub(super) fn owner_of(key: &str) -> Option<&'static str> {
    MODELS.iter().find(|(_, keys)| keys.contains(&key)).map(|model| model.0)
}

/// A model as a table, in which a bare name is the key `name`.
pub(super) fn as_table(given: &SpecValue) -> Result<Table, KeyError> {
    match given {
        SpecValue::String(_) => Ok(Table::from_iter([("name".to_owned(), given.clone())])),
        SpecValue::Table(table) => Ok(table.clone()),
        _ => Err(KeyError::new(
            "",
            "a model must be a name such as \"lda\", or a table such as { python = \"sklearn.svm:SVC\", C = 10 }",
        )),
    }
}

/// The model of a table that has one value for each key.
pub(super) fn resolve(
    table: &Table,
    origin: &SpecOrigin,
    python: &mut dyn PythonSource,
) -> Result<ModelSpec, KeyError> {
    let given: ModelTable = from_table(table, &[])?;
    match (given.name, given.python) {
        (Some(name), None) => built_in(&name, &given.parameters),
        (None, Some(reference)) => {
            let parameter = |(key, value): (&String, &SpecValue)| {
                let message = format!("`{key}` can hold only finite numbers, text, true, false, lists and tables");
                let value = json(value).ok_or_else(|| KeyError::new("", message).within(key))?;
                Ok((key.clone(), value))
            };
            let parameters = given
                .parameters
                .iter()
                .map(parameter)
                .collect::<Result<_, KeyError>>()?;
            let code = (python.identify(&reference, origin)).map_err(|error| KeyError::new("python", error))?;
            Ok(ModelSpec::Python(Box::new(PythonModel { code, parameters })))
        }
        _ => Err(KeyError::new("", "a model's table needs either `name` or `python`")),
    }
}

fn built_in(name: &str, parameters: &Table) -> Result<ModelSpec, KeyError> {
    let Some((_, keys)) = MODELS.iter().find(|model| model.0 == name) else {
        let hint = match name.contains(':') {
            true => format!("for a model in Python, write {{ python = \"{name}\" }}"),
            false => did_you_mean(name, MODELS.map(|model| model.0)),
        };
        return Err(KeyError::new("name", format!("unknown model `{name}`; {hint}")));
    };
    allow_only(parameters, keys, &["name"])?;
    let given: Hyperparameters = from_table(parameters, &[])?;
    let model = match name {
        "knn" => ModelSpec::Knn {
            k: given.k.unwrap_or(ModelSpec::DEFAULT_K),
            distance: given.distance,
            votes: given.votes,
        },
        "lda" => ModelSpec::Lda {
            shrinkage: given.shrinkage.unwrap_or(ModelSpec::DEFAULT_SHRINKAGE),
        },
        "kernel-ridge" => ModelSpec::KernelRidge {
            ridge: given.ridge.unwrap_or(ModelSpec::DEFAULT_RIDGE),
        },
        _ => ModelSpec::NaiveBayes,
    };
    check_model(&model)?;
    Ok(model)
}

fn json(value: &SpecValue) -> Option<serde_json::Value> {
    Some(match value {
        SpecValue::String(text) => text.as_str().into(),
        SpecValue::Integer(number) => (*number).into(),
        SpecValue::Float(number) => serde_json::Number::from_f64(*number)?.into(),
        SpecValue::Boolean(switch) => (*switch).into(),
        SpecValue::Datetime(_) => return None,
        SpecValue::Array(list) => list.iter().map(json).collect::<Option<_>>()?,
        SpecValue::Table(table) => {
            let entry = |(key, value): (&String, _)| Some((key.clone(), json(value)?));
            table.iter().map(entry).collect::<Option<_>>()?
        }
    })
}

/// Refuses a model that would have to score subsets on more rows than it can.
pub(super) fn check_rows(design: &Design, data: &[Arc<Samples>]) -> Result<(), KeyError> {
    // A judge is otherwise fitted only once for each subset, which any classifier can do.
    let is_regression = !design.datasets[0].task.is_classification();
    let judges = design
        .judges
        .iter()
        .filter(|_| is_regression || design.validation.protocol == Protocol::CvOnly);
    let judges = judges.map(|judge| ("judges", &judge.model));
    let models = (design.algorithms.iter()).map(|config| ("fitness.model", &config.fitness.model));
    for (key, model) in models.chain(judges) {
        for (dataset, samples) in design.datasets.iter().zip(data) {
            if model.check_rows(samples.rows()).is_err()
                && let Ok(splits) = Splits::new(samples.targets(), &design.validation, 2.into(), design.seeds[0])
            {
                let rows = splits.searches.iter().map(|search| search.train.len()).max();
                (model.check_rows(rows.unwrap_or(0)))
                    .map_err(|error| KeyError::new(key, format!("{}: {error}", dataset.name)))?;
            }
        }
    }
    Ok(())
}

impl StudySpec {
    /// Checks the study's judges, and multiplies out the lists among their hyperparameters.
    pub(super) fn resolve_judges(&self, python: &mut dyn PythonSource) -> Result<Vec<Judge>, KeyError> {
        let mut judges = Vec::new();
        for (position, given) in self.judges.iter().enumerate() {
            self.add_judges(position, given, python, &mut judges)
                .map_err(|error| error.within(position).within("judges"))?;
        }
        Ok(judges)
    }

    fn add_judges(
        &self,
        position: usize,
        given: &SpecValue,
        python: &mut dyn PythonSource,
        judges: &mut Vec<Judge>,
    ) -> Result<(), KeyError> {
        let mut table = as_table(given)?;
        let label = match table.remove("label") {
            None => None,
            Some(SpecValue::String(label)) if !label.trim().is_empty() => Some(label),
            Some(_) => return Err(KeyError::new("label", "a judge's `label` must be text, and not empty")),
        };
        for point in model_grid(&table)? {
            let model = resolve(&point.table, &self.origin, python).map_err(|error| point.locate(error))?;
            let swept = point.swept_values(&["judges".to_owned(), position.to_string()], &self.origin, false);
            let label = (label.as_ref()).map_or_else(|| model.label(), |own| own.clone() + &SweptValue::suffix(&swept));
            let message = match judges.iter().find(|other| other.label == label || other.model == model) {
                Some(other) if other.model == model => format!("the judge `{}` is given twice", other.label),
                Some(_) => format!("two judges are called `{label}`; give one a `label` of its own"),
                None if judges.len() == MAX_JUDGES => format!("a study may have at most {MAX_JUDGES} judges"),
                None => {
                    judges.push(Judge { label, model });
                    continue;
                }
            };
            return Err(KeyError::new("", message));
        }
        Ok(())
    }
}
