//! Multiplies out the lists in a table, as a grid search does.

use super::{KeyError, SpecOrigin, SpecValue, Table};
use crate::SweptValue;

/// The most combinations of settings that a study may have.
pub const MAX_SETTINGS: usize = 10_000;

/// The key whose value is a list in its own right.
const NEVER_SWEPT: &str = "members";

/// The key whose value names a model.
const MODEL: &str = "model";

/// One point of the grid: a table with one value in place of each list.
#[derive(Clone, Default)]
pub struct GridPoint {
    pub table: Table,
    choices: Vec<Choice>,
}

/// The item that a grid point took from a list.
#[derive(Clone)]
struct Choice {
    /// The list's key, after those of the tables around it.
    list: Vec<String>,
    position: usize,
    item: SpecValue,
}

impl GridPoint {
    /// The values that it took. `table_path` leads from the top of the study to the table that was multiplied out.
    pub fn swept_values(&self, table_path: &[String], origin: &SpecOrigin, of_fitness: bool) -> Vec<SweptValue> {
        let swept = |Choice { list, position, item }: &Choice| {
            let path = [table_path, list, &[position.to_string()]].concat();
            // A label keeps the file's spelling, such as 0.90, unless the value was changed since.
            let typed = origin.0.as_ref().and_then(|source| source.spelling(&path));
            let value = match (item, typed) {
                (_, Some(typed)) if typed.parse::<SpecValue>().is_ok_and(|number| number == *item) => typed.to_owned(),
                (SpecValue::String(text), _) => text.clone(),
                (SpecValue::Table(table), _) if list == &[MODEL] => model_label(table),
                _ => item.to_string(),
            };
            // Two lists of one name, such as `count` and `islands.count`, keep the tables around them.
            let namesakes = self.choices.iter().filter(|other| other.list.last() == list.last());
            SweptValue {
                key: match namesakes.count() {
                    1 => list.last().cloned().unwrap_or_default(),
                    _ => list.join("."),
                },
                value,
                of_fitness,
            }
        };
        self.choices.iter().map(swept).collect()
    }

    /// Points an error about a swept value at its item in the list.
    pub fn locate(&self, mut error: KeyError) -> KeyError {
        if let Some(choice) = self.choices.iter().find(|choice| error.path.starts_with(&choice.list)) {
            error.path.insert(choice.list.len(), choice.position.to_string());
        }
        error
    }
}

/// A model's table in one word, such as `SVC(C=10)`.
fn model_label(table: &Table) -> String {
    let text = |value: &SpecValue| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let (names, parameters): (Vec<_>, Vec<_>) = table.iter().partition(|(key, _)| *key == "name" || *key == "python");
    let reference = names.first().map(|(_, name)| text(name)).unwrap_or_default();
    let name = reference.rsplit([':', '.']).next().unwrap_or_default();
    let parameters = Vec::from_iter(parameters.iter().map(|(key, value)| format!("{key}={}", text(value))));
    match parameters.is_empty() {
        true => name.to_owned(),
        false => format!("{name}({})", parameters.join(",")),
    }
}

/// Every combination, with the last list in the table varying fastest.
pub fn grid(table: &Table) -> Result<Vec<GridPoint>, KeyError> {
    combinations(table, false)
}

/// The same for a model's table. Its lists may hold lists and tables, since a hyperparameter can be one.
pub fn model_grid(table: &Table) -> Result<Vec<GridPoint>, KeyError> {
    combinations(table, true)
}

fn combinations(table: &Table, of_model: bool) -> Result<Vec<GridPoint>, KeyError> {
    let mut points = vec![GridPoint::default()];
    for (key, value) in table {
        let alternatives = alternatives(key, value, of_model || key == MODEL).map_err(|error| error.within(key))?;
        if points.len() * alternatives.len() > MAX_SETTINGS {
            let message = format!("the lists multiply out to more than {MAX_SETTINGS} settings");
            return Err(KeyError::new("", message).within(key));
        }
        let mut extended = Vec::new();
        for point in &points {
            for (value, choices) in &alternatives {
                let mut point = point.clone();
                point.table.insert(key.clone(), value.clone());
                point.choices.extend(choices.iter().cloned());
                extended.push(point);
            }
        }
        points = extended;
    }
    Ok(points)
}

/// The values that `key` takes in turn, each with the choices that lead to it.
fn alternatives(key: &str, value: &SpecValue, of_model: bool) -> Result<Vec<(SpecValue, Vec<Choice>)>, KeyError> {
    match value {
        _ if key == NEVER_SWEPT => Ok(vec![(value.clone(), Vec::new())]),
        SpecValue::Array(list) if list.is_empty() => Err(KeyError::new("", format!("the list for `{key}` is empty"))),
        SpecValue::Array(list) => {
            if !of_model && let Some(position) = list.iter().position(|item| item.is_array() || item.is_table()) {
                let message = format!("a list for `{key}` may hold only numbers, text, true and false");
                return Err(KeyError::new("", message).within(position));
            }
            if let Some(position) =
                (1..list.len().min(MAX_SETTINGS)).find(|&position| list[..position].contains(&list[position]))
            {
                let message = format!("the list for `{key}` has {} twice", list[position]);
                return Err(KeyError::new("", message).within(position));
            }
            let alternative = |(position, item): (usize, &SpecValue)| {
                (
                    item.clone(),
                    vec![Choice {
                        list: vec![key.to_owned()],
                        position,
                        item: item.clone(),
                    }],
                )
            };
            Ok(list.iter().enumerate().map(alternative).collect())
        }
        SpecValue::Table(inner) => {
            let alternative = |GridPoint { table, mut choices }| {
                for choice in &mut choices {
                    choice.list.insert(0, key.to_owned());
                }
                (SpecValue::Table(table), choices)
            };
            Ok(combinations(inner, of_model)?.into_iter().map(alternative).collect())
        }
        _ => Ok(vec![(value.clone(), Vec::new())]),
    }
}
