//! What each feature does in an additive model.

use serde::Serialize;

/// Each feature's odds ratios, or its changes to a continuous target, with the other features held fixed.
#[derive(Clone, Debug, Serialize)]
pub struct Effects {
    /// The classes whose odds are given. Each list of odds ratios has one for each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<String>,
    /// The class that the odds are against.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference_class: Option<String>,
    /// The name of a continuous target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The features, those with the widest effect first.
    pub features: Vec<FeatureEffect>,
}

/// One feature's odds ratios against its reference value.
#[derive(Clone, Debug, Serialize)]
pub struct FeatureEffect {
    /// The feature's name.
    pub name: String,
    /// The value whose odds ratio is 1: the median, the lowest of a few values, or the commonest category.
    pub reference: FeatureValue,
    /// A few other values: some percentiles, or each level, and a gap if the training rows had gaps.
    pub levels: Vec<EffectLevel>,
    /// For a feature of many values, the corners of its curve by rising value.
    pub curve: Vec<EffectLevel>,
}

/// The odds ratios at one value of a feature.
#[derive(Clone, Debug, Serialize)]
pub struct EffectLevel {
    /// The value.
    pub value: FeatureValue,
    /// The percentile of the training rows that it stands for, if any.
    pub percentile: Option<u32>,
    /// One for each of [`Effects::classes`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub odds_ratios: Vec<f64>,
    /// By how much the prediction of a continuous target differs from that at the reference value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<f64>,
}

impl EffectLevel {
    /// Its odds ratios, or its one change.
    pub fn sizes(&self) -> &[f64] {
        if self.change.is_some() {
            self.change.as_slice()
        } else {
            &self.odds_ratios
        }
    }
}

/// A value of a feature.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum FeatureValue {
    /// A number, in the feature's units after any transform.
    Number(f64),
    /// A category.
    Category(String),
    /// A gap.
    Missing,
}
