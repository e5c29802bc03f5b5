//! Holds the estimates of memory to what runs really allocate. It is one test, since the allocator counts all threads.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use ndarray::Array2;
use peak_alloc::PeakAlloc;
use swarmsift_data::{Samples, Targets};
use swarmsift_run::{Footprint, SplitCache, execute};
use swarmsift_search::toolkit::Random;
use swarmsift_study::job::{Advanced, Job, JobOutcome};
use swarmsift_study::{Fitness, RunSpec};
use swarmsift_types::{Budget, PipelineSpec, Settings};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

fn table(rows: usize, features: usize) -> Arc<Samples> {
    let mut random = Random::new("table", &[]);
    let value = |(row, feature): (usize, usize)| random.uniform() + if feature < 3 { (row % 2) as f64 } else { 0.0 };
    let targets = Targets::of_classes((0..rows as u32).map(|row| row % 2).collect(), 2);
    let values = Array2::from_shape_fn((rows, features), value);
    Arc::new(Samples::new(values, vec![false; features], targets).unwrap())
}

/// Runs for a few jobs of one batch each, and lists what went over its estimate.
fn excesses(spec: &RunSpec, samples: &Arc<Samples>) -> Vec<String> {
    let footprint = Footprint::new(spec, (&**samples).into());
    let (splits, mut saved) = (SplitCache::new(1), None);
    let (mut state, mut result) = (0, 0);
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    for _ in 0..5 {
        let job = Job::Advance {
            spec: Box::new(spec.clone()),
            saved: saved.take(),
            slice: Duration::ZERO,
        };
        match execute(job, samples.clone(), &splits, &AtomicBool::new(false)) {
            JobOutcome::Advanced(Advanced::Paused(bytes), _) => {
                state = bytes.len().max(state);
                saved = Some(bytes.into());
            }
            JobOutcome::Advanced(Advanced::Finished(run), _) => {
                result = run.result.len() + run.detail.len();
                break;
            }
            other => panic!("{other:?}"),
        }
    }
    let estimate = footprint.advance.total() - footprint.advance.dataset;
    let measured = [
        ("peak", HEAP.peak_usage() - before, estimate),
        ("state", state, footprint.state.unwrap()),
        ("result", result, footprint.result),
    ];
    let (name, rows, features) = (&spec.settings.name, samples.rows(), samples.features());
    println!("{name} {rows}x{features} {measured:?}");
    let over = measured.iter().filter(|&&(_, real, estimate)| real as u64 > estimate);
    over.map(|over| format!("{name} on {rows} x {features}: {over:?}"))
        .collect()
}

fn spec(algorithm: &str, samples: &Samples) -> RunSpec {
    RunSpec {
        dataset: samples.digest().0,
        seed: 1,
        validation: Default::default(),
        fitness: Fitness::default(),
        budget: Budget::Iterations(2),
        keep: Vec::new(),
        settings: Settings::new(algorithm),
        pipeline: None,
        fronts: false,
    }
}

#[test]
fn no_algorithm_or_model_takes_more_memory_than_its_estimate() {
    let (wide, square, tall) = (table(24, 4000), table(400, 1000), table(3000, 20));
    let mut found = Vec::new();
    for algorithm in swarmsift_search::algorithms() {
        found.extend(excesses(&spec(algorithm.name, &wide), &wide));
    }
    let mut crowded = spec("bpso", &wide);
    crowded.settings = crowded.settings.with("population", 140);
    found.extend(excesses(&crowded, &wide));
    for samples in [&square, &tall] {
        for algorithm in ["gwo", "all-features", "sift", "relieff", "mrmr"] {
            found.extend(excesses(&spec(algorithm, samples), samples));
        }
    }
    for samples in [&wide, &square, &tall] {
        let mut with_pipeline = spec("sift", samples);
        with_pipeline.pipeline = Some(PipelineSpec::default());
        found.extend(excesses(&with_pipeline, samples));
    }
    assert!(
        found.is_empty(),
        "raise these estimates, which are (real, estimated): {found:#?}"
    );
}
