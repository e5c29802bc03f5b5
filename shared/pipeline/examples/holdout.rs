//! Fits a pipeline on given splits of a table, for `bench/select_accuracy.py` and `bench/select_regression.py`.
//!
//! It reads a [`Table`] as JSON from standard input, and prints a line of JSON for each split.

use std::error::Error;
use std::io;

use ndarray::Array2;
use serde::Deserialize;
use swarmsift_data::{Samples, Targets};
use swarmsift_pipeline::{PipelineSpec, Selector};

#[derive(Deserialize)]
struct Table {
    /// Rows by features, in row-major order.
    values: Vec<Option<f64>>,
    categorical: Vec<bool>,
    targets: Targets,
    pipeline: PipelineSpec,
    /// The test rows of each split, ascending.
    splits: Vec<Vec<usize>>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut table: Table = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    if let Some(response) = table.targets.response {
        table.targets = Targets::continuous(response);
    }
    let cells = table.values.iter().map(|value| value.unwrap_or(f64::NAN)).collect();
    let values = Array2::from_shape_vec((table.targets.rows(), table.categorical.len()), cells)?;
    let samples = Samples::new(values, table.categorical, table.targets)?;
    let features: Vec<usize> = (0..samples.features()).collect();
    for test in &table.splits {
        let train: Vec<usize> = (0..samples.rows())
            .filter(|row| test.binary_search(row).is_err())
            .collect();
        let fitted = swarmsift_pipeline::fit(
            &samples.select(&train, &features),
            &[],
            Selector::Default,
            &table.pipeline,
            0,
        );
        let predictions = fitted.predict(samples.select(test, fitted.features()).values());
        let line = serde_json::json!({
            "model": fitted.model_name(),
            "features": fitted.features(),
            "reason": fitted.reason(),
            "intervals": fitted.intervals(&predictions),
            "predictions": predictions,
        });
        println!("{line}");
    }
    Ok(())
}
