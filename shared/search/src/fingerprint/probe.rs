//! Probes: short searches on two small problems, whose every step is hashed.
//!
//! Changing a probe changes fingerprints, and so discards every stored run that it is part of.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use ndarray::Array2;
use swarmsift_data::{Digest, Mask, Prepared};
use swarmsift_types::Budget::{Evaluations, Iterations};
use swarmsift_types::{ARCHIPELAGO, Budget, Islands, Prefilter, Score, Settings, Stop, Value};

use super::encoder::Encoder;
use crate::toolkit::{Random, merge};
use crate::{Algorithm, Outcome, Problem, Search};

const ROWS: usize = 18;

static NARROW: LazyLock<Arc<Prepared>> = LazyLock::new(|| synthetic_rows(24));
/// Wide enough to reach the code that works on features in blocks.
static WIDE: LazyLock<Arc<Prepared>> = LazyLock::new(|| synthetic_rows(530));

/// One flag or choice, set to another value than its default.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum DiscreteChange {
    Flag(&'static str, bool),
    Choice(&'static str, String),
}

impl DiscreteChange {
    fn parameter(&self) -> (&'static str, Value) {
        match self {
            Self::Flag(name, flag) => (name, (*flag).into()),
            Self::Choice(name, choice) => (name, choice.as_str().into()),
        }
    }
}

/// A probe of the named algorithm.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Probe {
    /// With its defaults: plain, under a cap with a kept feature, and on wide data.
    Defaults(&'static str),
    /// With one of its parameters changed.
    With(&'static str, DiscreteChange),
    /// On islands.
    Islands(&'static str),
    /// On islands, with one of their parameters changed.
    IslandsWith(&'static str, DiscreteChange),
    /// As the prefilter of random search.
    Prefilter(&'static str),
}

impl Probe {
    /// The hash of what the probe's searches do. Each probe runs once in a process.
    pub fn cached_digest(self) -> Digest {
        static DIGESTS: Mutex<BTreeMap<Probe, Digest>> = Mutex::new(BTreeMap::new());
        let mut digests = DIGESTS.lock().unwrap_or_else(PoisonError::into_inner);
        *digests.entry(self).or_insert_with_key(|probe| {
            let mut encoder = Encoder::new("swarmsift probe 1");
            for case in probe.searches() {
                case.encode(&mut encoder);
            }
            encoder.finish()
        })
    }

    fn searches(&self) -> Vec<ProbeSearch> {
        match *self {
            Self::Defaults(name) => vec![
                ProbeSearch::narrow(Settings::new(name), Iterations(8)),
                ProbeSearch::narrow(Settings::new(name), Evaluations(123)).constrained(),
                ProbeSearch::wide(Settings::new(name)),
            ],
            Self::With(name, ref change) => {
                let (parameter, value) = change.parameter();
                vec![ProbeSearch::narrow(
                    Settings::new(name).with(parameter, value),
                    Iterations(3),
                )]
            }
            Self::Islands(name) => vec![
                ProbeSearch::narrow(on_islands(name, ("migrants", 1.into())), Iterations(3)),
                ProbeSearch::narrow(on_islands(name, ("migrants", 2.into())), Evaluations(403)),
            ],
            Self::IslandsWith(name, ref change) => {
                vec![ProbeSearch::narrow(on_islands(name, change.parameter()), Iterations(3))]
            }
            Self::Prefilter(filter) => vec![ProbeSearch::wide(prefiltered(filter))],
        }
    }
}

/// Encodes a short search of every algorithm with its saved state, and the shared code's work on wide data.
pub fn encode_build(encoder: &mut Encoder, algorithms: &[Algorithm]) {
    let islands = Settings {
        islands: Some(Islands::default()),
        ..Settings::new("random")
    };
    let plain = algorithms
        .iter()
        .map(|algorithm| ProbeSearch::narrow(Settings::new(algorithm.name), Iterations(1)));
    for case in plain.chain([ProbeSearch::narrow(islands, Iterations(11)).constrained()]) {
        if let Some(search) = case.run(encoder) {
            encoder.bytes(&search.save().unwrap_or_default());
            encode_outcome(encoder, &search.finish());
        }
    }
    for name in ["gwo", "bpso", "mrmr"] {
        ProbeSearch::wide(Settings::new(name)).encode(encoder);
    }
    ProbeSearch::wide(prefiltered("anova")).encode(encoder);
}

/// Encodes the saved state of a probe's first search.
pub fn encode_state(encoder: &mut Encoder, probe: &Probe) {
    if let Some(search) = probe.searches()[0].run(encoder) {
        encoder.bytes(&search.save().unwrap_or_default());
    }
}

/// A mix that migrates after every iteration. Its island of random search sends migrants of another family.
fn on_islands(name: &str, (parameter, value): (&str, Value)) -> Settings {
    let islands = Islands {
        parameters: [("interval".to_owned(), 1.into()), (parameter.to_owned(), value)].into(),
        members: [name, name, "random"].map(Settings::new).to_vec(),
    };
    Settings {
        islands: Some(islands),
        ..Settings::new(ARCHIPELAGO)
    }
}

fn prefiltered(filter: &str) -> Settings {
    let prefilter = Prefilter {
        filter: filter.to_owned(),
        top: 7,
    };
    Settings {
        prefilter: Some(prefilter),
        ..Settings::new("random")
    }
}

/// One search of a probe.
struct ProbeSearch {
    rows: &'static Arc<Prepared>,
    settings: Settings,
    keep: &'static [usize],
    budget: Budget,
}

impl ProbeSearch {
    fn narrow(settings: Settings, budget: Budget) -> Self {
        Self {
            rows: &NARROW,
            settings,
            keep: &[],
            budget,
        }
    }

    fn wide(settings: Settings) -> Self {
        Self {
            rows: &WIDE,
            settings,
            keep: &[],
            budget: Iterations(1),
        }
    }

    /// Adds a cap on the size, and a feature that is always kept.
    fn constrained(mut self) -> Self {
        self.settings.max_features = Some(5);
        self.keep = &[1];
        self
    }

    fn encode(&self, encoder: &mut Encoder) {
        if let Some(search) = self.run(encoder) {
            encode_outcome(encoder, &search.finish());
        }
    }

    /// Runs the search to its end, and encodes every mask that it asks for. `None` if the settings are refused, as a
    /// choice is that the other defaults rule out.
    fn run(&self, encoder: &mut Encoder) -> Option<Search> {
        let features = self.rows.features();
        let target = Mask::from_fn(features, |feature| feature % 3 == 0);
        let problem = Problem {
            features,
            keep: self.keep,
            training: &|| Arc::clone(self.rows),
            groups: None,
        };
        let mut search = Search::start(&self.settings, self.budget, &problem, 0, 0).ok()?;
        while let Some(masks) = search.ask().expect("a built-in algorithm cannot fail") {
            encoder.list(masks, Encoder::mask);
            let scores: Vec<Score> = masks.iter().map(|mask| hamming_score(mask, &target)).collect();
            search.tell(&scores).expect("there is a score for each mask");
        }
        Some(search)
    }
}

/// The score of a mask whose error is the share of its bits that differ from `target`.
fn hamming_score(mask: &Mask, target: &Mask) -> Score {
    let features = mask.features() as f64;
    let error = merge([mask, target], |[mask, target]| mask ^ target).size() as f64 / features;
    let size = mask.size() as u32;
    Score {
        fitness: 0.99 * error + 0.01 * f64::from(size) / features,
        error,
        size,
    }
}

/// Encodes named fields only, so that adding a field to these types changes no fingerprint.
fn encode_outcome(encoder: &mut Encoder, outcome: &Outcome) {
    encoder.mask(&outcome.answer);
    encoder.integer(outcome.evaluations);
    encoder.integer(outcome.stop == Stop::Budget);
    encoder.list(&outcome.front, |encoder, (mask, _)| encoder.mask(mask));
    encoder.list(&outcome.migrations, |encoder, migration| {
        encoder.integer(migration.iteration);
        encoder.integer(migration.from);
        encoder.integer(migration.to);
        encoder.number(migration.fitness);
        encoder.integer(migration.accepted);
    });
    let trace = &outcome.trace;
    for counts in [&trace.iteration, &trace.evaluations, &trace.size] {
        encoder.list(counts, |encoder, &count| encoder.integer(count));
    }
    for values in [&trace.fitness, &trace.error, &trace.diversity] {
        encoder.list(values, |encoder, &value| encoder.number(value));
    }
}

/// Rows of three classes. The first feature is categorical.
fn synthetic_rows(features: usize) -> Arc<Prepared> {
    let mut random = Random::new("swarmsift fingerprint", &[]);
    let value = |(feature, row): (usize, usize)| match feature {
        0 => (row % 4) as f32,
        _ => (random.uniform() + (row % 3 * (feature % 4)) as f64 / 8.0) as f32,
    };
    Arc::new(Prepared {
        columns: Array2::from_shape_fn((features, ROWS), value),
        categorical: (0..features).map(|feature| feature == 0).collect(),
        labels: (0..ROWS as u32).map(|row| row % 3).collect(),
        classes: 3,
        response: None,
    })
}
