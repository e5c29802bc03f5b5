//! The part of a fitted pipeline that predicts a continuous target, with an interval.

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};
use swarmsift_models::additive::Effect;
use swarmsift_models::linalg::dot;
use swarmsift_models::regression::{Regressor, centred};

use crate::strays::CellLimits;
use crate::unit::Unit;

/// The share of new rows that a prediction interval is meant to hold.
pub const INTERVAL_LEVEL: f64 = 0.95;
/// The least calibration slope. Rows keep their order even on pure noise.
const MIN_SLOPE: f64 = 0.02;
/// The width of an interval follows the prediction only with this many held-out rows, and so many standard errors.
const MIN_ROWS_FOR_TREND: usize = 60;
const MIN_TREND_Z: f64 = 3.0;
/// No interval is narrower than this share of the one at the mean.
const MIN_WIDTH: f64 = 0.3;

/// The calibration slope: how far predictions of a standardised target are shrunk towards its mean.
///
/// Features that were picked from many fit their own rows too well, and held-out rows show by how much.
pub(crate) fn shrinkage(predicted: &[f64], actual: &[f64]) -> f64 {
    let slope = dot(predicted, actual) / dot(predicted, predicted);
    if slope.is_finite() {
        slope.clamp(MIN_SLOPE, 1.0)
    } else {
        1.0
    }
}

/// A model of the standardised target, with what held-out rows showed of its errors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CalibratedRegressor {
    model: Regressor,
    limits: CellLimits,
    unit: Unit,
    slope: f64,
    /// Half the width of the interval at the mean, in standard deviations of the target.
    radius: f64,
    /// By what share of that the width grows with each standard deviation of the prediction.
    trend: f64,
}

impl CalibratedRegressor {
    /// The interval is that of conformal prediction, from the absolute residuals of the held-out rows.
    pub fn new(model: Regressor, limits: CellLimits, unit: Unit, predicted: &[f64], actual: &[f64]) -> Self {
        let slope = shrinkage(predicted, actual);
        let predicted: Vec<f64> = predicted.iter().map(|value| slope * value).collect();
        let misses: Vec<f64> = predicted.iter().zip(actual).map(|(a, b)| (a - b).abs()).collect();
        let trend = trend(&predicted, &misses);
        let scaled = misses
            .iter()
            .zip(&predicted)
            .map(|(miss, &value)| miss / width(trend, value));
        let mut scaled: Vec<f64> = scaled.collect();
        scaled.sort_unstable_by(f64::total_cmp);
        // With too few rows to promise the level, it is the largest miss. With none, it is that of a normal target.
        let rank = (INTERVAL_LEVEL * (scaled.len() + 1) as f64 - 1e-9).ceil() as usize;
        Self {
            radius: scaled.get(rank - 1).or(scaled.last()).copied().unwrap_or(2.0),
            model,
            limits,
            unit,
            slope,
            trend,
        }
    }

    /// A value that is not finite, as a damaged model may give, becomes the mean.
    pub fn predict(&self, rows: ArrayView2<f64>) -> Vec<f64> {
        let Unit { mean, deviation } = self.unit;
        let blanked = self.limits.blank(rows);
        let rows = blanked.as_ref().map_or(rows.view(), |blanked| blanked.view());
        let values = self.model.predict(rows).into_iter();
        let values = values.map(|value| mean + deviation * self.slope * value);
        values
            .map(|value| if value.is_finite() { value } else { mean })
            .collect()
    }

    pub fn interval(&self, predicted: f64) -> [f64; 2] {
        let Unit { mean, deviation } = self.unit;
        let radius = deviation * self.radius * width(self.trend, (predicted - mean) / deviation);
        [predicted - radius, predicted + radius]
    }

    pub fn effects(&self) -> Option<Vec<Effect>> {
        self.model.effects(self.slope * self.unit.deviation)
    }

    pub fn has_shape(&self, features: usize) -> bool {
        self.model.has_shape(features) && self.limits.features() == features
    }
}

fn width(trend: f64, predicted: f64) -> f64 {
    (1.0 + trend * predicted).max(MIN_WIDTH)
}

/// The least-squares slope of the misses on the predictions, over their mean. It is 0 unless it is clear.
fn trend(predicted: &[f64], misses: &[f64]) -> f64 {
    let ((_, predicted), (mean_miss, misses)) = (centred(predicted), centred(misses));
    let (covariance, variance) = (dot(&predicted, &misses), dot(&predicted, &predicted));
    let z = covariance * (misses.len() as f64 / (variance * dot(&misses, &misses))).sqrt();
    if misses.len() >= MIN_ROWS_FOR_TREND && z.abs() >= MIN_TREND_Z {
        covariance / variance / mean_miss
    } else {
        0.0
    }
}
