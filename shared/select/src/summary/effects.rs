//! Turns the additive model's log-odds into odds ratios, or its curves into changes of the target, at values that a reader knows.

use swarmsift_data::{ColumnKind, Dataset};
use swarmsift_diagnostics::inlier_range;
use swarmsift_pipeline::{Effect, FittedPipeline};
use swarmsift_study::selection::{EffectLevel, Effects, FeatureEffect, FeatureValue};

use crate::TrainingData;

const PERCENTILES: [u32; 4] = [10, 25, 75, 90];
/// A numeric feature with no more values than this is listed value by value.
const FEW_VALUES: usize = 5;
/// A curve leaves out this share of the rows at each end.
const TAIL: f64 = 0.025;
/// Odds ratios stay between the reciprocal of this and this.
const MAX_ODDS_RATIO: f64 = 1e6;

/// `None` unless the model is additive. Of two classes the odds are those of `positive`; of more, against the largest.
pub fn effects(pipeline: &FittedPipeline, data: &TrainingData, positive: u32) -> Option<Effects> {
    let dataset = &data.dataset;
    let counts = dataset.samples().targets().class_counts(0..dataset.samples().rows());
    let others = (0..dataset.classes().len())
        .rev()
        .filter(|&class| class != positive as usize);
    let reference_class = others.max_by_key(|&class| counts[class]);
    let classes: Vec<usize> = (0..dataset.classes().len())
        .filter(|&class| Some(class) != reference_class)
        .collect();
    let describe = |(effect, &feature): (&Effect, &usize)| {
        let scale = EffectScale {
            effect,
            classes: &classes,
            reference_class,
        };
        scale.describe(dataset, feature)
    };
    let mut features: Vec<FeatureEffect> = pipeline
        .effects()?
        .iter()
        .zip(pipeline.features())
        .filter_map(describe)
        .collect();
    features.sort_by(|a, b| spread(b).total_cmp(&spread(a)));
    (!features.is_empty()).then(|| Effects {
        classes: classes.iter().map(|&class| dataset.classes()[class].clone()).collect(),
        reference_class: reference_class.map(|class| dataset.classes()[class].clone()),
        target: (!dataset.task().is_classification()).then(|| data.reading.label.clone()),
        features,
    })
}

/// The ratio of a feature's highest odds to its lowest, or the range of its changes.
fn spread(feature: &FeatureEffect) -> f64 {
    let extremes = |none: f64| {
        let sizes = feature.levels.iter().flat_map(EffectLevel::sizes).copied();
        (sizes.clone().fold(none, f64::max), sizes.fold(none, f64::min))
    };
    if feature.levels[0].change.is_some() {
        let (highest, lowest) = extremes(0.0);
        return highest - lowest;
    }
    let (highest, lowest) = extremes(1.0);
    highest / lowest
}

/// The values of a feature at which its effect is shown.
struct ShownValues {
    reference: f64,
    /// Each with the percentile that it stands for, if any.
    levels: Vec<(f64, Option<u32>)>,
    curve: Vec<f64>,
}

impl ShownValues {
    fn listing(reference: f64, values: impl IntoIterator<Item = f64>) -> Self {
        Self {
            reference,
            levels: values.into_iter().map(|value| (value, None)).collect(),
            curve: Vec::new(),
        }
    }

    /// The model's `codes` against the commonest of the column's `sorted` values.
    fn of_categories(sorted: &[f64], codes: impl Iterator<Item = f64>) -> Option<Self> {
        let commonest = sorted.chunk_by(|a, b| a == b).rev().max_by_key(|run| run.len())?;
        Some(Self::listing(commonest[0], codes))
    }

    /// `sorted` holds the column's values, and the model's curve bends at `knots`.
    fn of_numbers(sorted: &[f64], knots: impl Iterator<Item = f64>) -> Self {
        let distinct = || sorted.chunk_by(|a, b| a == b).map(|run| run[0]);
        if distinct().count() <= FEW_VALUES {
            return Self::listing(sorted[0], distinct());
        }
        let quantile = |share: f64| sorted[(share * (sorted.len() - 1) as f64).round() as usize];
        let mut levels = Vec::from(PERCENTILES.map(|rank| (quantile(f64::from(rank) / 100.0), Some(rank))));
        levels.dedup_by_key(|(value, _)| *value);
        // Where one value fills nearly all rows, every percentile is that value. The medians of the rest stand in.
        if levels.len() == 1 {
            let common = quantile(0.5);
            let sides = sorted.split(|&value| value == common).filter(|side| !side.is_empty());
            return Self::listing(common, sides.map(|side| side[side.len() / 2]));
        }
        let [first, last] = [TAIL, 1.0 - TAIL].map(quantile);
        let between = knots.filter(|&value| first < value && value < last);
        Self {
            reference: quantile(0.5),
            levels,
            curve: [first].into_iter().chain(between).chain([last]).collect(),
        }
    }
}

/// One feature's effect on the odds of `classes` against `reference_class`, or without those on a continuous target.
struct EffectScale<'a> {
    effect: &'a Effect,
    classes: &'a [usize],
    reference_class: Option<usize>,
}

impl EffectScale<'_> {
    /// `None` for a feature that has no effect to show.
    fn describe(&self, dataset: &Dataset, feature: usize) -> Option<FeatureEffect> {
        let column = &dataset.columns()[feature];
        let mut sorted = dataset.samples().values().column(feature).to_vec();
        let [low, high] = inlier_range(sorted.iter().copied())?;
        sorted.retain(|value| (low..=high).contains(value));
        sorted.sort_by(f64::total_cmp);
        let knots = self.effect.points.iter().map(|point| point.value);
        let ShownValues {
            reference,
            mut levels,
            curve,
        } = match column.kind {
            ColumnKind::Numeric => ShownValues::of_numbers(&sorted, knots),
            ColumnKind::Categorical { .. } => ShownValues::of_categories(&sorted, knots)?,
        };
        levels.retain(|&(value, _)| value != reference);
        levels.extend(self.effect.gap.as_ref().map(|_| (f64::NAN, None)));

        let named = |value: f64| match &column.kind {
            _ if value.is_nan() => FeatureValue::Missing,
            ColumnKind::Numeric => FeatureValue::Number(value),
            ColumnKind::Categorical { levels } => FeatureValue::Category(levels[value as usize].clone()),
        };
        let level = |(value, percentile): (f64, Option<u32>)| EffectLevel {
            value: named(value),
            percentile,
            odds_ratios: self
                .classes
                .iter()
                .map(|&class| self.odds_ratio(class, value, reference))
                .collect(),
            change: self
                .classes
                .is_empty()
                .then(|| self.contribution(0, value) - self.contribution(0, reference)),
        };
        (!levels.is_empty()).then(|| FeatureEffect {
            name: column.name.clone(),
            reference: named(reference),
            levels: levels.into_iter().map(level).collect(),
            curve: curve.into_iter().map(|value| level((value, None))).collect(),
        })
    }

    fn odds_ratio(&self, class: usize, value: f64, reference: f64) -> f64 {
        // Of two classes, each one's log-odds are against the other already.
        let log_odds = |value| match self.reference_class {
            Some(other) if self.classes.len() > 1 => self.contribution(class, value) - self.contribution(other, value),
            _ => self.contribution(class, value),
        };
        libm::exp(log_odds(value) - log_odds(reference)).clamp(1.0 / MAX_ODDS_RATIO, MAX_ODDS_RATIO)
    }

    /// What a value adds to the log-odds of a class, or to the target: linear between the points, and level beyond them.
    fn contribution(&self, class: usize, value: f64) -> f64 {
        if value.is_nan() {
            return self.effect.gap.as_ref().map_or(0.0, |gap| gap[class]);
        }
        let points = &self.effect.points;
        let (below, above) = points.split_at(points.partition_point(|point| point.value <= value));
        match (below.last(), above.first()) {
            (Some(from), Some(to)) => {
                let share = (value - from.value) / (to.value - from.value);
                from.log_odds[class] + share * (to.log_odds[class] - from.log_odds[class])
            }
            (Some(end), None) | (None, Some(end)) => end.log_odds[class],
            (None, None) => 0.0,
        }
    }
}
