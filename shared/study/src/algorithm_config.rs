//! One algorithm of a study, with one value for each of its settings.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use swarmsift_types::{Basis, PipelineSpec, Provenance, Settings};

use crate::Fitness;

/// An algorithm with its settings and its fitness: one row of a study's tables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AlgorithmConfig {
    /// Its name in the results, which ends with its swept values.
    pub label: String,
    /// The values that tell it from the others of its sweep.
    pub swept: Vec<SweptValue>,
    pub settings: Settings,
    pub fitness: Fitness,
    /// If set, each search that has test rows ends by fitting this pipeline, which then predicts them.
    /// `sift` and `all-features` leave the choice of features to it, unless its model is `knn`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pipeline: Option<PipelineSpec>,
    /// The title and source of each built-in algorithm that it runs, and of its prefilter. Planning fills it in.
    pub provenance: Vec<Provenance>,
}

/// One value of a swept setting.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SweptValue {
    /// As the label has it, such as `population`, `alpha` or `fitness.alpha`.
    pub key: String,
    /// As the study spells it.
    pub value: String,
    /// Whether it is a setting of the fitness, and not of the algorithm.
    pub of_fitness: bool,
}

/// Comes before a key of the fitness that an algorithm of the study sweeps too.
const FITNESS_PREFIX: &str = "fitness.";

impl SweptValue {
    /// The setting's own name, such as `alpha`.
    pub fn setting(&self) -> &str {
        self.key.strip_prefix(FITNESS_PREFIX).unwrap_or(&self.key)
    }

    /// The name of its column in CSV files, such as `param_alpha` or `fitness_alpha`.
    pub fn column(&self) -> String {
        let owner = if self.of_fitness { "fitness" } else { "param" };
        format!("{owner}_{}", self.setting().replace('.', "_"))
    }

    /// Its value, if that is a number.
    pub fn number(&self) -> Option<f64> {
        self.value
            .replace('_', "")
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
    }

    /// What `values` add to a label, such as ` population=20 alpha=0.5`.
    pub fn suffix(values: &[Self]) -> String {
        values
            .iter()
            .map(|swept| format!(" {}={}", swept.key, swept.value))
            .collect()
    }
}

impl AlgorithmConfig {
    /// An algorithm that is part of no sweep.
    pub fn new(label: impl Into<String>, settings: Settings, fitness: Fitness) -> Self {
        Self {
            label: label.into(),
            swept: Vec::new(),
            settings,
            fitness,
            pipeline: None,
            provenance: Vec::new(),
        }
    }

    /// The label without its swept values.
    pub fn sweep_name(&self) -> &str {
        self.label
            .strip_suffix(&SweptValue::suffix(&self.swept))
            .unwrap_or(&self.label)
    }

    /// Whether any algorithm involved is a reconstruction, whose results are not the published algorithm's.
    pub fn reconstructed(&self) -> bool {
        self.provenance
            .iter()
            .any(|algorithm| algorithm.basis == Basis::Reconstructed)
    }

    /// The publications behind the algorithms involved, each once.
    pub fn sources(&self) -> Vec<String> {
        let mut sources = Vec::new();
        for algorithm in &self.provenance {
            if !algorithm.source.is_empty() && !sources.contains(&algorithm.source) {
                sources.push(algorithm.source.clone());
            }
        }
        sources
    }
}

/// Where the fitness and an algorithm sweep settings of one name, calls the fitness's `fitness.NAME` in every label.
pub(crate) fn qualify_shared_keys(configs: &mut [AlgorithmConfig]) {
    let all_swept = configs.iter().flat_map(|config| &config.swept);
    let of_algorithms: HashSet<String> = (all_swept.filter(|swept| !swept.of_fitness))
        .map(|swept| swept.key.clone())
        .collect();
    for config in configs {
        let name = config.sweep_name().to_owned();
        for swept in &mut config.swept {
            if swept.of_fitness && of_algorithms.contains(&swept.key) {
                swept.key.insert_str(0, FITNESS_PREFIX);
            }
        }
        config.label = name + &SweptValue::suffix(&config.swept);
    }
}

/// The positions of the algorithms that `label` means.
///
/// That is the one with this label, or else all of the sweep with this name, or else all with a swept value such as
/// `alpha=0.99`. Where both the fitness and an algorithm sweep that key, the fitness's is meant. The key may
/// also be a [column](SweptValue::column).
pub fn find_by_label(configs: &[AlgorithmConfig], label: &str) -> Vec<usize> {
    if let Some(position) = configs.iter().position(|config| config.label == label) {
        return vec![position];
    }
    let sweep = positions(configs, |config| config.sweep_name() == label);
    match label.split_once('=') {
        Some((key, value)) if sweep.is_empty() => {
            let mut all_swept = configs.iter().flat_map(|config| &config.swept);
            let setting = key.strip_prefix(FITNESS_PREFIX).unwrap_or(key);
            let of_fitness = setting != key || all_swept.any(|swept| swept.of_fitness && swept.setting() == key);
            let is_meant = |swept: &SweptValue| {
                let has_key = (swept.setting() == setting && swept.of_fitness == of_fitness) || swept.column() == key;
                has_key && swept.value == value
            };
            positions(configs, |config| config.swept.iter().any(is_meant))
        }
        _ => sweep,
    }
}

fn positions(configs: &[AlgorithmConfig], is_wanted: impl Fn(&AlgorithmConfig) -> bool) -> Vec<usize> {
    (0..configs.len())
        .filter(|&position| is_wanted(&configs[position]))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each of `alphas` is a swept value, and whether it is the fitness's.
    fn config(name: &str, alphas: &[(&str, bool)]) -> AlgorithmConfig {
        let swept = |&(value, of_fitness): &(&str, bool)| SweptValue {
            key: "alpha".into(),
            value: value.into(),
            of_fitness,
        };
        let swept: Vec<SweptValue> = alphas.iter().map(swept).collect();
        let label = format!("{name}{}", SweptValue::suffix(&swept));
        AlgorithmConfig {
            swept,
            ..AlgorithmConfig::new(label, Settings::new("gwo"), Fitness::default())
        }
    }

    #[test]
    fn a_label_means_one_algorithm_a_sweep_or_all_with_a_swept_value() {
        let configs = [
            config("gwo", &[("0.5", true)]),
            config("gwo", &[("0.55", true)]),
            config("gwo tuned", &[]),
            config("de", &[("0.5", true)]),
            config("sbo", &[("0.5", false), ("0.55", true)]),
        ];
        let meant = ["gwo tuned", "gwo", "alpha=0.5", "tuned"].map(|label| find_by_label(&configs, label));
        assert_eq!(meant, [vec![2], vec![0, 1], vec![0, 3], vec![]]);
        assert_eq!(find_by_label(&[config("sbo", &[("0.5", false)])], "alpha=0.5"), [0]);
    }

    #[test]
    fn the_alpha_of_an_algorithm_is_not_that_of_the_fitness() {
        let mut configs = [
            config("sbo", &[("0.5", false), ("0.9", true)]),
            config("gwo", &[("0.5", true)]),
        ];
        qualify_shared_keys(&mut configs);
        let labels = configs.each_ref().map(|config| config.label.as_str());
        assert_eq!(labels, ["sbo alpha=0.5 fitness.alpha=0.9", "gwo fitness.alpha=0.5"]);
        let columns = Vec::from_iter(configs[0].swept.iter().map(SweptValue::column));
        assert_eq!(columns, ["param_alpha", "fitness_alpha"]);
        let meant = ["sbo", "alpha=0.5", "fitness.alpha=0.5", "param_alpha=0.5"];
        assert_eq!(meant.map(|label| find_by_label(&configs, label)), [[0], [1], [1], [0]]);
    }
}
