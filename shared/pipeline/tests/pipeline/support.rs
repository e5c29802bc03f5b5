//! Simulated tables, and short ways to fit and score.

use ndarray::{Array2, Axis};
use swarmsift_data::{Samples, Targets};
use swarmsift_pipeline::{FittedPipeline, ModelChoice, PipelineSpec, Selector};
use swarmsift_search::toolkit::Random;
use swarmsift_stats::Confusion;
use swarmsift_types::Predictions;

pub const MODELS: [ModelChoice; 5] = [
    ModelChoice::Auto,
    ModelChoice::Additive,
    ModelChoice::KernelRidge,
    ModelChoice::Linear,
    ModelChoice::Knn,
];

#[derive(Clone)]
pub struct Table {
    pub values: Array2<f64>,
    pub categorical: Vec<bool>,
    pub targets: Targets,
}

impl Table {
    /// Each row starts as standard normal noise. `finish` may change it, and gives its class.
    pub fn simulate(
        rows: usize,
        features: usize,
        seed: u64,
        mut finish: impl FnMut(&mut [f64], &mut Random) -> u32,
    ) -> Self {
        let mut random = Random::new("table", &[seed]);
        let mut cells: Vec<f64> = (0..rows * features).map(|_| random.normal()).collect();
        let labels: Vec<u32> = cells.chunks_mut(features).map(|row| finish(row, &mut random)).collect();
        let classes = labels.iter().max().map_or(1, |&last| last as usize + 1);
        Self {
            values: Array2::from_shape_vec((rows, features), cells).unwrap(),
            categorical: vec![false; features],
            targets: Targets {
                labels,
                classes,
                groups: None,
                response: None,
                given_splits: None,
            },
        }
    }

    /// As [`Self::simulate`], but `finish` gives each row's value of a continuous target.
    pub fn continuous(
        rows: usize,
        features: usize,
        seed: u64,
        finish: impl Fn(&mut [f64], &mut Random) -> f64,
    ) -> Self {
        let mut response = Vec::new();
        let table = Self::simulate(rows, features, seed, |row, random| {
            response.push(finish(row, random));
            0
        });
        Self {
            targets: Targets::continuous(response),
            ..table
        }
    }

    /// Two even classes that lie `shift` apart in each of the first `markers` features.
    pub fn with_markers(rows: usize, features: usize, markers: usize, shift: f64, seed: u64) -> Self {
        Self::simulate(rows, features, seed, |row, random| {
            let class = random.index(2) as u32;
            row[..markers]
                .iter_mut()
                .for_each(|value| *value += shift * f64::from(class));
            class
        })
    }

    /// Three classes, with a category, gaps and groups.
    pub fn mixed(rows: usize, features: usize, seed: u64) -> Self {
        let mut table = Self::simulate(rows, features, seed, |row, random| {
            let class = random.index(3);
            row[class] += 1.5;
            row[3] = if random.chance(0.5) { class } else { random.index(5) } as f64;
            if random.chance(0.2) {
                row[1] = f64::NAN;
            }
            class as u32
        });
        table.categorical[3] = true;
        table.targets.groups = Some((0..rows as u32).map(|row| row / 2).collect());
        table
    }

    pub fn samples(&self) -> Samples {
        Samples::new(self.values.clone(), self.categorical.clone(), self.targets.clone()).unwrap()
    }

    pub fn fit(&self) -> FittedPipeline {
        self.fit_with(&PipelineSpec::default())
    }

    pub fn fit_with(&self, spec: &PipelineSpec) -> FittedPipeline {
        swarmsift_pipeline::fit(&self.samples(), &[], Selector::Default, spec, 0)
    }

    /// Each row's class, and its probabilities.
    pub fn predict(&self, fitted: &FittedPipeline) -> (Vec<u32>, Vec<Vec<f64>>) {
        let predictions = fitted.predict(self.values.select(Axis(1), fitted.features()).view());
        let Predictions::Classes {
            labels,
            probabilities: Some(probabilities),
        } = predictions
        else {
            panic!("a pipeline gives classes with probabilities");
        };
        let probabilities: Vec<Vec<f64>> = probabilities.chunks(fitted.classes()).map(<[f64]>::to_vec).collect();
        assert!(
            probabilities
                .iter()
                .all(|row| (row.iter().sum::<f64>() - 1.0).abs() < 1e-9)
        );
        (labels, probabilities)
    }

    pub fn balanced_accuracy(&self, fitted: &FittedPipeline) -> f64 {
        let mut confusion = Confusion::new(fitted.classes());
        for (&actual, predicted) in self.targets.labels.iter().zip(self.predict(fitted).0) {
            confusion.record(actual, predicted);
        }
        confusion.balanced_accuracy()
    }
}

pub fn with_model(model: ModelChoice) -> PipelineSpec {
    PipelineSpec {
        model,
        ..PipelineSpec::default()
    }
}
