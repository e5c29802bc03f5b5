//! An algorithm as the report shows it: its name, its marks, and the columns that describe it in CSV files.

use swarmsift_study::{AlgorithmConfig, Fitness, ImportedResults, Plan, SweptValue};

use crate::sheet::Value;
use crate::text::printable;

pub const DAGGER_NOTE: &str = "† Reconstructed: not the results of the published algorithm.";
pub const IMPORTED_NOTE: &str = "‡ Imported: computed elsewhere, and not in this study.";

/// Where an algorithm's results come from.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Computed(&'a AlgorithmConfig),
    Imported(&'a ImportedResults),
}

/// An algorithm of the study, as the report shows it.
#[derive(Clone)]
pub struct AlgorithmView<'a> {
    pub origin: Origin<'a>,
    /// Its name in the study file and the CSV files.
    pub label: &'a str,
    /// Its position in the whole study, whatever the filter. Imported ones come last. Its colour depends on this alone.
    pub position_in_plan: usize,
    pub is_reconstructed: bool,
    /// Its label for display, with † if it is reconstructed and ‡ if it is imported.
    pub name: String,
}

impl<'a> AlgorithmView<'a> {
    pub fn new(plan: &'a Plan, position_in_plan: usize) -> Self {
        let (origin, label, is_reconstructed, mark) = match plan.algorithms.get(position_in_plan) {
            Some(config) if config.reconstructed() => (Origin::Computed(config), &config.label, true, "†"),
            Some(config) => (Origin::Computed(config), &config.label, false, ""),
            None => {
                let imported = &plan.imported[position_in_plan - plan.algorithms.len()];
                (Origin::Imported(imported), &imported.label, false, "‡")
            }
        };
        Self {
            origin,
            label,
            position_in_plan,
            is_reconstructed,
            name: printable(label) + mark,
        }
    }

    /// Its settings, unless it is imported.
    pub fn config(&self) -> Option<&'a AlgorithmConfig> {
        match self.origin {
            Origin::Computed(config) => Some(config),
            Origin::Imported(_) => None,
        }
    }

    pub fn imported(&self) -> Option<&'a ImportedResults> {
        match self.origin {
            Origin::Computed(_) => None,
            Origin::Imported(imported) => Some(imported),
        }
    }

    pub fn is_imported(&self) -> bool {
        self.imported().is_some()
    }

    pub fn fitness(&self) -> Option<&'a Fitness> {
        self.config().map(|config| &config.fitness)
    }

    /// Whether its run with a seed had the study's split of that seed, so that it pairs with other such runs.
    pub fn shares_splits(&self) -> bool {
        self.imported().is_none_or(|imported| imported.same_splits)
    }

    pub fn swept(&self) -> &'a [SweptValue] {
        self.config().map_or(&[], |config| &config.swept)
    }

    /// Its value in the column of a swept setting, if it sweeps that.
    pub fn swept_value(&self, column: &str) -> Option<&'a SweptValue> {
        self.swept().iter().find(|swept| swept.column() == column)
    }

    /// Its field in each of these columns of swept settings.
    pub fn swept_fields(&self, columns: &[String]) -> Vec<Value<'static>> {
        let field = |swept: &SweptValue| swept.number().map_or_else(|| swept.value.clone().into(), Value::Number);
        let fields = columns.iter().map(|column| self.swept_value(column).map(field));
        fields.map(Value::from).collect()
    }
}

/// The notes that explain the marks in the names of these algorithms.
pub fn mark_notes<'a>(algorithms: impl IntoIterator<Item = &'a AlgorithmView<'a>>) -> Vec<&'static str> {
    let (mut any_reconstructed, mut any_imported) = (false, false);
    for view in algorithms {
        any_reconstructed |= view.is_reconstructed;
        any_imported |= view.is_imported();
    }
    let notes = [(any_reconstructed, DAGGER_NOTE), (any_imported, IMPORTED_NOTE)].into_iter();
    notes.filter_map(|(applies, note)| applies.then_some(note)).collect()
}
