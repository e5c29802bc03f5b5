//! Runs whose subsets go through a pipeline.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use ndarray::Array2;
use swarmsift_data::{Samples, Targets};
use swarmsift_pipeline::Selector;
use swarmsift_run::{SplitCache, execute};
use swarmsift_search::toolkit::Random;
use swarmsift_study::job::{Advanced, Job, JobOutcome};
use swarmsift_study::{Fitness, Protocol, RunResult, RunSpec, Splits, Validation};
use swarmsift_types::{Budget, ModelChoice, PipelineSpec, Settings};

fn table() -> Arc<Samples> {
    let mut random = Random::new("table", &[]);
    let value = |(row, feature): (usize, usize)| random.normal() + if feature < 2 { (row % 3) as f64 } else { 0.0 };
    let targets = Targets {
        labels: (0..90).map(|row| row % 3).collect(),
        classes: 3,
        groups: None,
        response: None,
        given_splits: None,
    };
    Arc::new(Samples::new(Array2::from_shape_fn((90, 12), value), vec![false; 12], targets).unwrap())
}

fn spec(algorithm: &str, model: Option<ModelChoice>) -> RunSpec {
    RunSpec {
        dataset: table().digest().0,
        seed: 3,
        validation: Validation {
            protocol: Protocol::NestedCv,
            ..Validation::default()
        },
        fitness: Fitness::default(),
        budget: Budget::Evaluations(60),
        keep: Vec::new(),
        settings: Settings::new(algorithm),
        fronts: false,
        pipeline: model.map(|model| PipelineSpec {
            model,
            ..PipelineSpec::default()
        }),
    }
}

/// The result without its time, and the number of pauses. With `interrupting`, every second job is interrupted.
fn finish(spec: &RunSpec, slice: Duration, interrupting: bool) -> (RunResult, usize) {
    let (splits, mut saved) = (SplitCache::new(1), None);
    for pauses in 0.. {
        let job = Job::Advance {
            spec: Box::new(spec.clone()),
            saved: saved.take(),
            slice,
        };
        match execute(job, table(), &splits, &AtomicBool::new(interrupting && pauses % 2 == 0)) {
            JobOutcome::Advanced(Advanced::Paused(state), _) => saved = Some(state.into()),
            JobOutcome::Advanced(Advanced::Finished(run), _) => {
                assert!(run.is_well_formed(12));
                let result = rmp_serde::from_slice(&run.result).unwrap();
                return (RunResult { seconds: 0.0, ..result }, pauses);
            }
            reply => panic!("{reply:?}"),
        }
    }
    unreachable!("the loop has no end")
}

fn whole(spec: &RunSpec) -> RunResult {
    finish(spec, Duration::from_secs(3600), false).0
}

#[test]
fn each_outer_fold_holds_what_the_pipeline_gives_on_its_rows() {
    let (spec, samples) = (spec("sift", Some(ModelChoice::Auto)), table());
    let (result, splits) = (
        whole(&spec),
        Splits::new(samples.targets(), &spec.validation, 5.into(), 3).unwrap(),
    );
    let features: Vec<usize> = (0..12).collect();
    for (search, rows) in result.searches.iter().zip(&splits.searches).take(5) {
        let train = samples.select(&rows.train, &features);
        let fitted = swarmsift_pipeline::fit(&train, &[], Selector::Default, &PipelineSpec::default(), 3);
        assert!(
            search
                .selected
                .iter()
                .map(|&feature| feature as usize)
                .eq(fitted.features().iter().copied())
        );
        assert_eq!(search.model, Some(fitted.model()));
        assert_eq!(
            search.predictions,
            Some(fitted.predict(samples.select(&rows.test, fitted.features()).values()))
        );
    }
    assert_eq!((result.searches.len(), result.answer().model), (6, None));
}

#[test]
fn nearest_neighbours_give_the_subsets_and_classes_of_a_run_without_a_pipeline() {
    for algorithm in ["sift", "gwo", "all-features"] {
        let (plain, mut piped) = (
            whole(&spec(algorithm, None)),
            whole(&spec(algorithm, Some(ModelChoice::Knn))),
        );
        for search in &mut piped.searches[..5] {
            assert!(search.predictions.take().is_some() && search.model.take() == Some(ModelChoice::Knn));
        }
        // A pipeline's predictions are kept with each search, and are not pooled into an AUC.
        assert_eq!(piped, RunResult { auc: None, ..plain }, "{algorithm}");
    }
}

#[test]
fn on_a_tall_table_the_search_on_all_rows_is_the_pipelines_own() {
    let (mut random, rows) = (Random::new("tall", &[]), 41_000);
    let values = Array2::from_shape_fn((rows, 2), |(row, feature)| random.normal() + (row % 2 * feature) as f64);
    let targets = Targets::of_classes((0..rows as u32).map(|row| row % 2).collect(), 2);
    let samples = Arc::new(Samples::new(values, vec![false; 2], targets).unwrap());
    let spec = spec("sift", Some(ModelChoice::Linear));
    let fitted = swarmsift_pipeline::fit(&samples, &[], Selector::Default, &spec.pipeline.unwrap(), 3);
    let run = swarmsift_run::last_search(spec, samples, &AtomicBool::new(false));
    let answer = run.unwrap().unwrap().answer().clone();
    assert_eq!(
        (answer.score.error, answer.predictions),
        (fitted.held_out_error(), None)
    );
}

#[test]
fn pauses_and_interrupts_change_nothing() {
    for algorithm in ["sift", "gwo", "all-features"] {
        let spec = spec(algorithm, Some(ModelChoice::Auto));
        let (paused, pauses) = finish(&spec, Duration::ZERO, true);
        assert_eq!(paused, whole(&spec), "{algorithm}");
        assert!(pauses >= 10, "{algorithm}");
    }
}
