//! The fitness in words. No other part of the report names the model or its settings.

use swarmsift_study::Fitness;

/// The settings of a fitness, such as `k = 5, folds = 5, alpha = 0.99, scaling = min-max, error = plain`.
pub fn describe_fitness(fitness: &Fitness) -> String {
    let Fitness {
        model,
        folds,
        alpha,
        scaling,
        error,
    } = fitness;
    format!("{model}, folds = {folds}, alpha = {alpha}, scaling = {scaling}, error = {error}")
}

/// The formula of the fitness, with its model and settings. `shared` is `None` if the algorithms differ in those.
pub fn define_fitness(shared: Option<&Fitness>) -> String {
    let settings = shared.map_or_else(
        || "the settings in the table of algorithms".to_owned(),
        describe_fitness,
    );
    let model = shared.map_or(String::new(), |fitness| format!("by {}, ", fitness.model.title()));
    format!("alpha × error + (1 − alpha) × size / features, {model}with {settings}")
}
