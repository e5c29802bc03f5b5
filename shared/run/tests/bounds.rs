//! Runs are the same whether or not their masks are scored against bounds, in either kind of job.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use ndarray::Array2;
use swarmsift_data::{Samples, Targets};
use swarmsift_run::{Batch, Run, SplitCache, Step, execute};
use swarmsift_search::algorithms;
use swarmsift_search::toolkit::{Family, Random};
use swarmsift_study::job::{Advanced, Job, JobOutcome};
use swarmsift_study::{ErrorMeasure, Fitness, FoldCount, Protocol, RunDetail, RunResult, RunSpec, Validation};
use swarmsift_types::{Budget, Distance, Losses, ModelSpec, Settings, Votes};

static NEVER: AtomicBool = AtomicBool::new(false);

const FEATURES: usize = 14;

/// Three classes of unequal size, or with `is_continuous` a number that follows them.
fn table(rows: usize, is_continuous: bool) -> Arc<Samples> {
    let mut random = Random::new("table", &[]);
    let class = |row: usize| row % 7 % 3;
    let value = |(row, feature)| random.normal() + if feature < 4 { class(row) as f64 } else { 0.0 };
    let values = Array2::from_shape_fn((rows, FEATURES), value);
    let targets = if is_continuous {
        Targets::continuous((0..rows).map(|row| class(row) as f64 + 0.3 * random.normal()).collect())
    } else {
        Targets::of_classes((0..rows).map(|row| class(row) as u32).collect(), 3)
    };
    Arc::new(Samples::new(values, vec![false; FEATURES], targets).unwrap())
}

fn spec(algorithm: &str, case: usize, samples: &Samples) -> RunSpec {
    RunSpec {
        dataset: samples.digest().0,
        seed: case as u64,
        validation: Validation {
            protocol: [Protocol::Holdout, Protocol::TestAsFitness, Protocol::NestedCv][case % 3],
            outer_folds: 2,
            ..Validation::default()
        },
        fitness: Fitness {
            alpha: [0.99, 0.5][case / 3 % 2],
            error: [ErrorMeasure::Plain, ErrorMeasure::Balanced][case % 2],
            ..Fitness::default()
        },
        budget: Budget::Evaluations(150),
        keep: Vec::new(),
        settings: Settings::new(algorithm),
        fronts: case % 4 == 2,
        pipeline: None,
    }
}

fn timeless(result: RunResult, detail: RunDetail) -> (RunResult, RunDetail) {
    (RunResult { seconds: 0.0, ..result }, detail)
}

/// Steps a run as a coordinator does.
fn step(spec: &RunSpec, samples: &Arc<Samples>, mut score: impl FnMut(&Batch) -> Losses) -> (RunResult, RunDetail) {
    let (mut run, splits) = (
        Run::new(spec.clone(), samples.clone(), None).unwrap(),
        SplitCache::new(1),
    );
    let mut step = run.step(&splits, None).unwrap();
    loop {
        match step {
            Step::Finished(finished) => return timeless(finished.result, finished.detail),
            Step::Score(batch) => {
                let losses = score(&batch);
                step = run.step(&splits, Some((batch, &losses))).unwrap();
            }
        }
    }
}

fn exact(batch: &Batch) -> Losses {
    batch.split.scorer().losses(&batch.masks, &NEVER).unwrap()
}

/// Checks that both kinds of job give the run of exact losses. Returns how many masks a model stopped scoring.
fn assert_exact_in_both_jobs(spec: &RunSpec, samples: &Arc<Samples>) -> usize {
    let (expected, splits, mut stopped) = (step(spec, samples, exact), SplitCache::new(1), 0);

    let on_two_workers = step(spec, samples, |batch| {
        let mut losses = Losses::zeros(batch.masks.len(), batch.split.strata().rows.len());
        for first in 0..2 {
            let part: Vec<usize> = (first..batch.masks.len()).step_by(2).collect();
            let job = Job::Score {
                split: batch.split.spec().clone(),
                masks: part.iter().map(|&position| batch.masks[position].clone()).collect(),
                fitness: Box::new(spec.fitness.clone()),
                bounds: batch.bounds.select(&part),
            };
            let JobOutcome::Scored(scored, _) = execute(job, samples.clone(), &splits, &NEVER) else {
                panic!("the job failed: {spec:?}");
            };
            for (&position, of_mask) in part.iter().zip(scored.iter()) {
                losses.of_mask_mut(position).copy_from_slice(of_mask);
                let flawless = spec.fitness.weigh(0.0, batch.masks[position].size(), FEATURES);
                let may_lose_on_size = batch.bounds.tighten || batch.bounds.each[position].is_reached(&flawless);
                stopped += usize::from(Losses::is_lost(of_mask) && !may_lose_on_size);
            }
        }
        losses
    });
    assert_eq!(on_two_workers, expected, "{spec:?}");

    let job = Job::Advance {
        spec: Box::new(spec.clone()),
        saved: None,
        slice: Duration::MAX,
    };
    let JobOutcome::Advanced(Advanced::Finished(run), _) = execute(job, samples.clone(), &splits, &NEVER) else {
        panic!("the run did not finish: {spec:?}");
    };
    let (result, detail) = (rmp_serde::from_slice(&run.result), rmp_serde::from_slice(&run.detail));
    assert_eq!(timeless(result.unwrap(), detail.unwrap()), expected, "{spec:?}");
    stopped
}

#[test]
fn every_optimizer_gives_the_run_of_exact_losses_with_any_fitness() {
    let (tables, mut random) = ([table(400, false), table(400, true)], Random::new("cases", &[]));
    let optimizers = algorithms()
        .iter()
        .filter(|algorithm| algorithm.family != Family::Filter);
    for (case, algorithm) in optimizers.flat_map(|algorithm| [algorithm; 2]).enumerate() {
        let is_continuous = random.chance(0.2);
        let samples = &tables[usize::from(is_continuous)];
        let mut spec = spec(algorithm.name, case, samples);
        let knn = ModelSpec::Knn {
            k: [1, 2, 5, 17][random.index(4)],
            distance: [Distance::Euclidean, Distance::Manhattan][random.index(2)],
            votes: [Votes::default(), Votes::Balanced][usize::from(!is_continuous && random.chance(0.3))],
        };
        spec.fitness.model = match random.index(6) {
            0 if !is_continuous => ModelSpec::NaiveBayes,
            1 if !is_continuous => ModelSpec::Lda { shrinkage: 0.3 },
            _ => knn,
        };
        if is_continuous {
            spec.fitness.error = ErrorMeasure::Plain;
        } else if matches!(spec.fitness.model, ModelSpec::Knn { .. }) && random.chance(0.2) {
            spec.fitness.folds = FoldCount::LeaveOneOut;
        }
        assert_exact_in_both_jobs(&spec, samples);
    }
}

#[test]
fn the_kernel_stops_early_under_cross_validation_and_on_test_rows() {
    let samples = table(900, false);
    for case in 0..2 {
        let stopped = assert_exact_in_both_jobs(&spec("de", case, &samples), &samples);
        assert!(stopped > 20, "{stopped} of 150 masks in case {case}");
    }
}

#[test]
fn fronts_have_test_errors_under_every_protocol_with_test_rows_and_change_no_result() {
    let samples = table(140, false);
    for case in 0..3 {
        let [(plain, without), (result, detail)] = [false, true].map(|fronts| {
            step(
                &RunSpec {
                    fronts,
                    ..spec("gwo", case, &samples)
                },
                &samples,
                exact,
            )
        });
        assert!(result == plain && without.front.is_empty());
        assert!(detail.front.len() > 1 && detail.front.iter().all(|member| member.test_error.is_some()));
        let answer = result.searches.last().unwrap();
        assert!(detail.front.iter().any(|member| member.selected == answer.selected));
    }
}
