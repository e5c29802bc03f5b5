//! Times each algorithm's step beside GWO's, with the engine's share but no fitness:
//!
//! `cargo run --release -p swarmsift-search --example step_cost -- [FEATURES] [ALGORITHM...]`

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fearless_simd::Level;
use ndarray::Array2;
use swarmsift_data::{Mask, Prepared};
use swarmsift_search::toolkit::{Random, merge, with_simd_level};
use swarmsift_search::{Problem, Search, SearchError, algorithms};
use swarmsift_types::{Budget, Score, Settings};

/// The shape of Leukemia_3's training rows.
const FEATURES: usize = 11_225;
const ROWS: usize = 50;
const EVALUATIONS: u64 = 1010;
const SEEDS: u64 = 3;
/// A slow algorithm is not timed again once it has taken this long.
const SLOW_THRESHOLD: Duration = Duration::from_millis(150);

/// Microseconds for each evaluation in one whole search, its set-up included.
fn time(settings: &Settings, problem: &Problem, seed: u64) -> Result<f64, SearchError> {
    let target = Mask::from_fn(problem.features, |feature| feature % 4 == 0);
    let score = |mask: &Mask| {
        let error = merge([mask, &target], |[mask, target]| mask ^ target).size() as f64 / problem.features as f64;
        Score {
            fitness: error,
            error,
            size: mask.size() as u32,
        }
    };
    let start = Instant::now();
    let outcome = Search::start(settings, Budget::Evaluations(EVALUATIONS), problem, seed, 0)?.run(score)?;
    Ok(start.elapsed().as_secs_f64() * 1e6 / outcome.evaluations as f64)
}

/// The mean over seeds of the quicker of two tries.
fn cost(name: &str, problem: &Problem) -> Result<f64, SearchError> {
    let (settings, start) = (Settings::new(name), Instant::now());
    let first = time(&settings, problem, 0)?;
    if start.elapsed() > SLOW_THRESHOLD {
        return Ok(first);
    }
    let quicker = |seed| Ok(time(&settings, problem, seed)?.min(time(&settings, problem, seed)?));
    Ok((0..SEEDS).map(quicker).sum::<Result<f64, SearchError>>()? / SEEDS as f64)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let features = arguments.next().map_or(Ok(FEATURES), |text| text.parse())?;
    let mut names: Vec<String> = arguments.collect();
    if names.is_empty() {
        names.extend(algorithms().iter().map(|algorithm| algorithm.name.to_owned()));
    }
    names.retain(|name| name != "gwo");

    let mut random = Random::new("step cost", &[]);
    let rows = Arc::new(Prepared {
        columns: Array2::from_shape_simple_fn((features, ROWS), || random.uniform() as f32),
        categorical: vec![false; features],
        labels: (0..ROWS as u32).map(|row| row % 3).collect(),
        classes: 3,
        response: None,
    });
    let problem = Problem {
        features,
        keep: &[],
        training: &|| Arc::clone(&rows),
        groups: None,
    };
    let levels = [
        Some(("Widest", Level::new())),
        #[cfg(target_arch = "x86_64")]
        Level::new().as_avx2().map(|avx2| ("AVX2", Level::Avx2(avx2))),
    ];
    let mut levels: Vec<_> = levels.into_iter().flatten().collect();
    levels.dedup_by_key(|(_, level)| std::mem::discriminant(level));
    let costs = |name: &str| -> Result<Vec<f64>, SearchError> {
        levels
            .iter()
            .map(|&(_, level)| with_simd_level(level, || cost(name, &problem)))
            .collect()
    };

    let gwo = costs("gwo")?;
    let print_row = |name: &str, costs: &[f64]| {
        let cells = costs
            .iter()
            .zip(&gwo)
            .map(|(cost, gwo)| format!(" {cost:10.1} | {:7.1} |", cost / gwo));
        println!("| {name:14} |{}", cells.collect::<String>());
    };
    let headings: String = levels
        .iter()
        .map(|(name, _)| format!(" {name:>6}, µs |   × GWO |"))
        .collect();
    println!(
        "| Algorithm      |{headings}\n|----------------|{}",
        "-----------:|--------:|".repeat(gwo.len())
    );
    print_row("gwo", &gwo);
    for name in names {
        print_row(&name, &costs(&name)?);
    }
    Ok(())
}
