//! What each feature adds to the log-odds, as data for a table or a plot.

use ndarray::s;
use serde::{Deserialize, Serialize};

use super::Additive;
use crate::encoding::{Encoding, Values};

/// One feature's effect on the log-odds of each class, or on a continuous target, which then takes the place of one class.
///
/// Of two classes, a class's log-odds are against the other. Of more, the log-odds of one class against another are
/// the difference of theirs. They are 0 at about the median of a number, and on average over the levels of a category.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    /// Whether the values of `points` are codes of levels. If not, straight lines between them give the curve.
    pub categorical: bool,
    /// By ascending value: quantiles of the training rows from the least to the greatest, or the frequent levels.
    pub points: Vec<EffectPoint>,
    /// The log-odds of each class for a row with a gap, if the training rows had enough gaps to tell.
    pub gap: Option<Vec<f64>>,
}

/// A feature's effect at one value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EffectPoint {
    /// The value, in the feature's own units.
    pub value: f64,
    /// About what share of the training rows have a lower value, with ties counted half. `None` unless the feature is ranked.
    pub quantile: Option<f64>,
    /// What it adds to the log-odds of each class.
    pub log_odds: Vec<f64>,
}

impl Additive {
    /// The effect of each feature. `rescale` turns the model's scores of its classes into the caller's log-odds.
    pub fn effects(&self, rescale: impl Fn(&[f64]) -> Vec<f64>) -> Vec<Effect> {
        let weights = crate::matrix(&self.weights, self.classes);
        let mut start = 1;
        let effect = |encoding: &Encoding| {
            let weights = weights.slice(s![.., start..start + encoding.width()]);
            start += encoding.width();
            let log_odds = |value: f64| {
                let mut scores = vec![0.0; self.classes];
                encoding.encode(value, |term, x| {
                    for (score, weight) in scores.iter_mut().zip(weights.column(term)) {
                        *score += weight * x;
                    }
                });
                if let [first, second] = &mut scores[..] {
                    *first = -*second;
                }
                rescale(&scores)
            };
            let point = |value: f64, score: Option<f64>| EffectPoint {
                value,
                quantile: score.map(|score| swarmsift_stats::normal_tail(-score)),
                log_odds: log_odds(value),
            };
            Effect {
                categorical: matches!(encoding.values, Values::Levels(_)),
                points: match &encoding.values {
                    Values::Ranked { knots, .. } => {
                        knots.iter().map(|&(value, score)| point(value, Some(score))).collect()
                    }
                    Values::Linear { low, high, bends, .. } => {
                        let corners = [low].into_iter().chain(bends.iter().flatten()).chain([high]);
                        let mut corners: Vec<f64> = corners.copied().collect();
                        corners.dedup();
                        corners.into_iter().map(|value| point(value, None)).collect()
                    }
                    Values::Levels(codes) => codes.iter().map(|&code| point(code, None)).collect(),
                    Values::Constant | Values::Winsorised { .. } => Vec::new(),
                },
                gap: encoding.marks_gaps.then(|| log_odds(f64::NAN)),
            }
        };
        self.encodings.iter().map(effect).collect()
    }
}
