//! The identity of a run: the hash under which its result is stored and found again.
//!
//! It is the hash of a text with one line for each thing that the result depends on. A setting that has the value
//! written here has no line. So a new setting changes no identity: add it with the value that keeps today's behaviour.
//! Those values are written out and never edited, so that a changed default gets a line, as any other value does.

use std::fmt::{Display, Write};

use swarmsift_data::{Digest, Scaling};
use swarmsift_types::{
    Budget, Command, Decision, Distance, Islands, ModelSpec, PipelineSpec, Prefilter, PythonModel, Settings, Value,
    Votes,
};

use crate::{ErrorMeasure, Fitness, FoldCount, Protocol, RunSpec, Validation};

/// Raise it when results change in a way that no fingerprint shows. Every stored run is then computed again.
const VERSION: u32 = 1;

/// The fingerprints of the code that a run uses.
#[derive(Clone, Copy)]
pub struct Fingerprints<'a> {
    pub algorithm: Digest,
    pub model: &'a str,
    /// It counts only for a run that has a pipeline.
    pub pipeline: &'a str,
}

/// The identity that runs share if they differ from `spec` only in their seed. Its settings hold no defaults.
pub fn cell(spec: &RunSpec, code: Fingerprints) -> Digest {
    Digest::of(encode(spec, code).as_bytes())
}

/// What a judge's scores are stored under, beside each run. `fingerprint` is that of the model's code.
pub fn judge(model: &ModelSpec, fingerprint: &str) -> Digest {
    let mut lines = Lines::default();
    lines.add("identity", VERSION);
    lines.add("code.judge", fingerprint);
    lines.model("judge", model);
    Digest::of(lines.0.as_bytes())
}

// Every struct is destructured in full, so that a new field does not compile until it is encoded.
fn encode(spec: &RunSpec, code: Fingerprints) -> String {
    let RunSpec {
        dataset,
        seed: _,
        validation,
        fitness,
        budget,
        keep,
        settings,
        fronts,
        pipeline,
    } = spec;
    let mut lines = Lines::default();
    lines.add("identity", VERSION);
    lines.add("dataset", dataset);
    lines.add("code.algorithm", code.algorithm);
    lines.add("code.model", code.model);
    match budget {
        Budget::Iterations(iterations) => lines.add("budget.iterations", iterations),
        Budget::Evaluations(evaluations) => lines.add("budget.evaluations", evaluations),
    }
    for feature in keep {
        lines.add("keep", feature);
    }
    lines.validation(validation);
    lines.fitness(fitness);
    lines.settings("algorithm", settings);
    lines.add_unless("fronts", *fronts, false);
    if let Some(pipeline) = pipeline {
        lines.add("code.pipeline", code.pipeline);
        lines.pipeline(pipeline);
    }
    lines.0
}

#[derive(Default)]
struct Lines(String);

impl Lines {
    fn add(&mut self, key: &str, value: impl Display) {
        writeln!(self.0, "{key}={value}").expect("a string takes any text");
    }

    fn add_unless<T: Display + PartialEq>(&mut self, key: &str, value: T, omitted: T) {
        if value != omitted {
            self.add(key, value);
        }
    }

    fn validation(
        &mut self,
        &Validation {
            protocol,
            test_share,
            outer_folds,
            shuffle_labels,
            stratify,
        }: &Validation,
    ) {
        self.add_unless("protocol", protocol, Protocol::Holdout);
        self.add_unless("test_share", bits(test_share), bits(0.3));
        self.add_unless("outer_folds", outer_folds, 5);
        self.add_unless("shuffle_labels", shuffle_labels, false);
        self.add_unless("stratify", stratify, true);
    }

    fn fitness(
        &mut self,
        Fitness {
            model,
            folds,
            alpha,
            scaling,
            error,
        }: &Fitness,
    ) {
        self.model("fitness", model);
        self.add_unless("fitness.folds", *folds, FoldCount::Count(5));
        self.add_unless("fitness.alpha", bits(*alpha), bits(0.99));
        self.add_unless("fitness.scaling", *scaling, Scaling::MinMax);
        self.add_unless("fitness.error", *error, ErrorMeasure::Plain);
    }

    fn model(&mut self, table: &str, model: &ModelSpec) {
        let key = |key: &str| format!("{table}.{key}");
        match *model {
            ModelSpec::Knn { k, distance, votes } => {
                self.add_unless(&key("k"), k, 5);
                self.add_unless(&key("distance"), distance, Distance::Euclidean);
                self.add_unless(&key("votes"), votes, Votes::Plain);
            }
            ModelSpec::Additive | ModelSpec::NaiveBayes => self.add(&key("model"), model.name()),
            ModelSpec::KernelRidge { ridge } => self.add(&key("model"), format_args!("kernel-ridge {}", bits(ridge))),
            ModelSpec::Lda { shrinkage } => self.add(&key("model"), format_args!("lda {}", bits(shrinkage))),
            ModelSpec::Python(ref python) => {
                let PythonModel { code, parameters } = &**python;
                self.add(&key("python"), text(&code.identity));
                for (name, value) in parameters {
                    self.add(&key("parameter"), format_args!("{} {}", text(name), nested(value)));
                }
            }
        }
    }

    fn pipeline(
        &mut self,
        &PipelineSpec {
            model,
            max_features,
            exact_size,
            decision,
        }: &PipelineSpec,
    ) {
        self.add("pipeline.model", model);
        if let Some(cap) = max_features {
            self.add("pipeline.max_features", cap);
        }
        self.add_unless("pipeline.exact_size", exact_size, false);
        let decision = match decision {
            Decision::Auto => return,
            Decision::MostProbable => "most-probable".to_owned(),
            Decision::Balanced => "balanced".to_owned(),
            Decision::Threshold { class, probability } => format!("threshold {class} {}", bits(probability)),
            Decision::Sensitivity { class, target } => format!("sensitivity {class} {}", bits(target)),
        };
        self.add("pipeline.decision", decision);
    }

    fn settings(&mut self, table: &str, settings: &Settings) {
        let Settings {
            name,
            parameters,
            max_features,
            prefilter,
            islands,
            command,
            python,
        } = settings;
        self.add(table, text(name));
        self.parameters(table, parameters);
        if let Some(cap) = max_features {
            self.add(&format!("{table}.max_features"), cap);
        }
        if let Some(Prefilter { filter, top }) = prefilter {
            self.add(&format!("{table}.prefilter"), format_args!("{} {top}", text(filter)));
        }
        if let Some(Islands { parameters, members }) = islands {
            let table = format!("{table}.islands");
            self.add(&table, true);
            self.parameters(&table, parameters);
            for (position, member) in members.iter().enumerate() {
                self.settings(&format!("{table}.{position}"), member);
            }
        }
        // The folder is left out, so that a study can be moved. The fingerprint covers the files in it.
        if let Some(Command { argv, folder: _ }) = command {
            for word in argv {
                self.add(&format!("{table}.command"), text(word));
            }
        }
        if let Some(code) = python {
            self.add(&format!("{table}.python"), text(&code.identity));
        }
    }

    fn parameters<'a>(&mut self, table: &str, parameters: impl IntoIterator<Item = (&'a String, &'a Value)>) {
        for (name, value) in parameters {
            let value = match value {
                Value::Bool(flag) => flag.to_string(),
                Value::Integer(number) => number.to_string(),
                Value::Number(number) => bits(*number),
                Value::Text(words) => text(words),
            };
            self.add(&format!("{table}.parameter"), format_args!("{} {value}", text(name)));
        }
    }
}

/// A float by its bits, which no library's choice of digits can change.
fn bits(number: f64) -> String {
    format!("{:#018x}", number.to_bits())
}

/// A value that may hold lists and tables. A table's entries are in the order of their keys.
fn nested(value: &serde_json::Value) -> String {
    match value {
        serde_json::Value::Number(number) if number.is_f64() => number.as_f64().map(bits).unwrap_or_default(),
        serde_json::Value::String(words) => text(words),
        serde_json::Value::Array(list) => format!("[{}]", Vec::from_iter(list.iter().map(nested)).join(" ")),
        serde_json::Value::Object(table) => {
            let mut entries = Vec::from_iter(
                table
                    .iter()
                    .map(|(key, value)| format!("{} {}", text(key), nested(value))),
            );
            entries.sort();
            format!("{{{}}}", entries.join(" "))
        }
        plain => plain.to_string(),
    }
}

/// Text after its length, so that it cannot pass for a further line.
fn text(text: &str) -> String {
    format!("{}:{text}", text.len())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    const CODE: Fingerprints = Fingerprints {
        algorithm: Digest([0; 32]),
        model: "m",
        pipeline: "p",
    };

    fn plain() -> RunSpec {
        RunSpec {
            dataset: Digest([0; 32]),
            seed: 0,
            validation: Validation::default(),
            fitness: Fitness::default(),
            budget: Budget::Iterations(100),
            keep: Vec::new(),
            settings: Settings::new("gwo"),
            fronts: false,
            pipeline: None,
        }
    }

    fn knn(distance: Distance, votes: Votes) -> ModelSpec {
        ModelSpec::Knn { k: 5, distance, votes }
    }

    #[test]
    fn defaults_have_no_line() {
        let zeros = "0".repeat(64);
        let expected = format!(
            "identity=1\ndataset={zeros}\ncode.algorithm={zeros}\ncode.model=m\nbudget.iterations=100\nalgorithm=3:gwo\n"
        );
        assert_eq!(encode(&plain(), CODE), expected);
    }

    #[test]
    fn every_setting_gives_an_identity_of_its_own() {
        let changes: [fn(&mut RunSpec); 33] = [
            |_| {},
            |spec| spec.fronts = true,
            |spec| spec.pipeline = Some(PipelineSpec::default()),
            |spec| spec.pipeline.get_or_insert_default().model = swarmsift_types::ModelChoice::Knn,
            |spec| spec.pipeline.get_or_insert_default().max_features = Some(3),
            |spec| spec.pipeline.get_or_insert_default().exact_size = true,
            |spec| spec.pipeline.get_or_insert_default().decision = Decision::Balanced,
            |spec| spec.dataset.0[0] = 1,
            |spec| spec.budget = Budget::Evaluations(100),
            |spec| spec.keep = vec![0],
            |spec| spec.validation.protocol = Protocol::CvOnly,
            |spec| spec.validation.test_share = 0.25,
            |spec| spec.validation.outer_folds = 3,
            |spec| spec.validation.shuffle_labels = true,
            |spec| spec.validation.stratify = false,
            |spec| spec.fitness.model = ModelSpec::knn(3),
            |spec| spec.fitness.model = knn(Distance::Manhattan, Votes::Plain),
            |spec| spec.fitness.model = knn(Distance::Euclidean, Votes::Balanced),
            |spec| spec.fitness.model = ModelSpec::NaiveBayes,
            |spec| spec.fitness.model = ModelSpec::Lda { shrinkage: 0.3 },
            |spec| spec.fitness.folds = FoldCount::LeaveOneOut,
            |spec| spec.fitness.folds = FoldCount::Count(3),
            |spec| spec.fitness.alpha = 0.5,
            |spec| spec.fitness.scaling = Scaling::None,
            |spec| spec.fitness.error = ErrorMeasure::Balanced,
            |spec| spec.settings.name = "de".into(),
            |spec| spec.settings.max_features = Some(3),
            |spec| spec.settings = Settings::new("gwo").with("a", 1),
            |spec| spec.settings = Settings::new("gwo").with("a", 1.0),
            |spec| spec.settings = Settings::new("gwo").with("a", "1"),
            |spec| spec.settings.islands = Some(Islands::default()),
            |spec| {
                spec.settings.prefilter = Some(Prefilter {
                    filter: "anova".into(),
                    top: 3,
                })
            },
            |spec| {
                spec.settings.command = Some(Command {
                    argv: vec!["a".into()],
                    folder: "here".into(),
                })
            },
        ];
        let identity = |change: &fn(&mut RunSpec)| {
            let mut spec = plain();
            change(&mut spec);
            cell(&spec, CODE)
        };
        assert_eq!(
            changes.iter().map(identity).collect::<HashSet<_>>().len(),
            changes.len()
        );
        assert_ne!(
            cell(&plain(), CODE),
            cell(&plain(), Fingerprints { model: "n", ..CODE })
        );
        assert_eq!(cell(&plain(), CODE), cell(&RunSpec { seed: 7, ..plain() }, CODE));
    }
}
