//! Runs are the same whether or not their masks are scored against bounds, in either kind of job.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use ndarray::Array2;
use swarmsift_data::{Samples, Targets};
use swarmsift_run::{Batch, Run, SplitCache, Step, execute};
use swarmsift_search::toolkit::Random;
use swarmsift_study::job::{Advanced, Job, JobOutcome};
use swarmsift_study::{ErrorMeasure, Fitness, Protocol, RunDetail, RunResult, RunSpec, Validation};
use swarmsift_types::{Budget, Losses, Settings};

static NEVER: AtomicBool = AtomicBool::new(false);

/// Three classes of unequal size.
fn table() -> Arc<Samples> {
    let mut random = Random::new("table", &[]);
    let class = |row: usize| row % 7 % 3;
    let value = |(row, feature)| random.normal() + if feature < 4 { class(row) as f64 } else { 0.0 };
    let targets = Targets::of_classes((0..140).map(|row| class(row) as u32).collect(), 3);
    Arc::new(Samples::new(Array2::from_shape_fn((140, 14), value), vec![false; 14], targets).unwrap())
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

#[test]
fn score_jobs_and_advance_jobs_give_the_run_of_exact_losses() {
    let (samples, splits, mut lost) = (table(), SplitCache::new(1), 0);
    for algorithm in ["gwo", "de", "ali-choash", "bpso", "sca", "random", "sffs"] {
        for case in 0..6 {
            let spec = spec(algorithm, case, &samples);
            let expected = step(&spec, &samples, exact);

            let on_two_workers = step(&spec, &samples, |batch| {
                let mut losses = Losses::zeros(batch.masks.len(), 3);
                for first in 0..2 {
                    let part: Vec<usize> = (first..batch.masks.len()).step_by(2).collect();
                    let job = Job::Score {
                        split: batch.split.spec().clone(),
                        masks: part.iter().map(|&position| batch.masks[position].clone()).collect(),
                        fitness: Box::new(spec.fitness.clone()),
                        bounds: batch.bounds.select(&part),
                    };
                    let JobOutcome::Scored(scored, _) = execute(job, samples.clone(), &splits, &NEVER) else {
                        panic!("the job failed");
                    };
                    for (&position, of_mask) in part.iter().zip(scored.iter()) {
                        losses.of_mask_mut(position).copy_from_slice(of_mask);
                        lost += usize::from(Losses::is_lost(of_mask));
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
            let JobOutcome::Advanced(Advanced::Finished(run), _) = execute(job, samples.clone(), &splits, &NEVER)
            else {
                panic!("the run did not finish");
            };
            let (result, detail) = (rmp_serde::from_slice(&run.result), rmp_serde::from_slice(&run.detail));
            assert_eq!(timeless(result.unwrap(), detail.unwrap()), expected, "{spec:?}");
        }
    }
    assert!(lost > 100, "{lost}");
}

#[test]
fn fronts_have_test_errors_under_every_protocol_with_test_rows_and_change_no_result() {
    let samples = table();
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
