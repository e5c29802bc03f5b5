//! Naive Bayes: a normal distribution for each class and number, and add-one counts for each class and category.

use std::ops::{ControlFlow, Range};

use ndarray::Array2;
use swarmsift_data::Mask;

use super::{FoldModel, Layout, Sink};
use crate::ScoringRows;
use crate::linalg::{rows_of_mut, vectorised};

/// The share of a feature's own variance that is added to each class's, so that none is 0.
const VARIANCE_SMOOTHING: f64 = 1e-9;
/// The rows whose sums stay in registers.
const LANES: usize = 16;
/// The classes that are summed side by side, so that one does not wait for its own last addition.
const TILE_SLOTS: usize = 4;

/// A normal distribution, whose log-density at `x` is `log_scale - ((x - mean) * scale)²` and a constant.
#[derive(Clone, Copy, Default)]
struct Normal {
    mean: f64,
    scale: f64,
    log_scale: f64,
}

impl Normal {
    #[inline(always)]
    fn squared_distance(&self, value: f32) -> f64 {
        let distance = (f64::from(value) - self.mean) * self.scale;
        distance * distance
    }
}

enum Feature {
    Constant,
    /// Each position's value with [`LANES`] zeros after the last, and the distribution of each slot.
    Number(Vec<f32>, Vec<Normal>),
    /// The log-likelihoods, classes by predicted positions.
    Category(Vec<f32>),
}

/// A class, without its rows at some positions.
struct Slot {
    class: usize,
    withheld: Range<usize>,
}

pub(crate) struct NaiveBayesFolds {
    /// Every class of every fold. With many folds: every class with all its rows, and then the classes in each fold.
    slots: Vec<Slot>,
    features: Vec<Feature>,
    log_priors: Array2<f64>,
}

impl FoldModel for NaiveBayesFolds {
    type Hyperparameters = ();

    fn new(rows: ScoringRows, layout: &Layout, (): ()) -> Self {
        let slots_of = |withheld: Range<usize>| {
            (0..layout.classes()).map(move |class| Slot {
                class,
                withheld: withheld.clone(),
            })
        };
        let of_folds = layout.folds.iter().flat_map(|fold| slots_of(layout.withheld(fold)));
        let slots: Vec<Slot> = if layout.has_many_folds() {
            let differs = |slot: &Slot| layout.labels[slot.withheld.clone()].contains(&(slot.class as u32));
            slots_of(0..0).chain(of_folds.filter(differs)).collect()
        } else {
            of_folds.collect()
        };
        let feature = |(feature, &categorical): (usize, &bool)| {
            let column = layout.column(rows, feature);
            let training = &column[layout.training.clone()];
            if training.iter().all(|&value| value == training[0]) {
                Feature::Constant
            } else if categorical {
                Feature::Category(category_likelihoods(&column, layout))
            } else {
                let padded = column.iter().map(|&value| value as f32).chain([0.0; LANES]);
                Feature::Number(padded.collect(), normals(&column, layout, &slots))
            }
        };
        Self {
            features: rows.training().categorical.iter().enumerate().map(feature).collect(),
            log_priors: layout.log_priors(),
            slots,
        }
    }

    fn score(&self, layout: &Layout, mask: &Mask, sink: &mut Sink) -> ControlFlow<()> {
        let (mut numbers, mut categories) = (Vec::with_capacity(mask.size()), Vec::new());
        for feature in mask.selected() {
            match &self.features[feature] {
                Feature::Constant => {}
                Feature::Number(values, normals) => numbers.push((&values[..], &normals[..])),
                Feature::Category(likelihoods) => categories.push(likelihoods),
            }
        }
        let classes = layout.classes();
        let mut finish = |mut scores: Array2<f64>, folds: Range<usize>, positions: Range<usize>| {
            for (class, scores) in rows_of_mut(&mut scores).enumerate() {
                for likelihoods in &categories {
                    let likelihoods = &likelihoods[class * layout.predicted()..][positions.clone()];
                    for (score, &likelihood) in scores.iter_mut().zip(likelihoods) {
                        *score += f64::from(likelihood);
                    }
                }
                for fold in folds.clone() {
                    let (own, prior) = (&layout.folds[fold], self.log_priors[[fold, class]]);
                    for score in &mut scores[own.start - positions.start..][..own.len()] {
                        *score += prior;
                    }
                }
            }
            sink(positions, &scores)
        };
        if layout.has_many_folds() {
            let all = 0..layout.predicted();
            let mut scores = log_likelihoods(&numbers, 0..classes, all.clone());
            self.redo_withheld_classes(&numbers, classes, &mut scores);
            return finish(scores, 0..layout.folds.len(), all);
        }
        for (fold, positions) in layout.folds.iter().enumerate() {
            let scores = log_likelihoods(&numbers, fold * classes..(fold + 1) * classes, positions.clone());
            finish(scores, fold..fold + 1, positions.clone())?;
        }
        ControlFlow::Continue(())
    }
}

impl NaiveBayesFolds {
    /// Scores each fold again for the classes that it has rows of, now without those rows.
    fn redo_withheld_classes(&self, numbers: &[(&[f32], &[Normal])], classes: usize, scores: &mut Array2<f64>) {
        let positions = scores.ncols();
        let cells = scores.as_slice_mut().expect("the layout is standard");
        let slots = &self.slots[classes..];
        for slot in slots {
            cells[slot.class * positions..][slot.withheld.clone()].fill(0.0);
        }
        for (values, normals) in numbers {
            for (slot, normal) in slots.iter().zip(&normals[classes..]) {
                for position in slot.withheld.clone() {
                    let likelihood = normal.log_scale - normal.squared_distance(values[position]);
                    cells[slot.class * positions + position] += likelihood;
                }
            }
        }
    }
}

/// `slots` by `positions`: the log-likelihoods, summed over `numbers`.
fn log_likelihoods(numbers: &[(&[f32], &[Normal])], slots: Range<usize>, positions: Range<usize>) -> Array2<f64> {
    let mut scores = Array2::zeros((slots.len(), positions.len()));
    let mut constants = vec![0.0; slots.len()];
    for (_, normals) in numbers {
        for (constant, normal) in constants.iter_mut().zip(&normals[slots.clone()]) {
            *constant += normal.log_scale;
        }
    }
    let cells = scores.as_slice_mut().expect("the layout is standard");
    for start in (0..positions.len()).step_by(LANES) {
        let width = LANES.min(positions.len() - start);
        for (first, constants) in (0..).step_by(TILE_SLOTS).zip(constants.chunks(TILE_SLOTS)) {
            let tile = [tile::<1>, tile::<2>, tile::<3>, tile::<TILE_SLOTS>][constants.len() - 1];
            let sums = tile(numbers, slots.start + first, positions.start + start, constants);
            for (slot, sums) in (first..).zip(&sums[..constants.len()]) {
                cells[slot * positions.len() + start..][..width].copy_from_slice(&sums[..width]);
            }
        }
    }
    scores
}

/// The log-likelihoods of `SLOTS` slots from `slot` on, at [`LANES`] positions from `position` on.
fn tile<const SLOTS: usize>(
    numbers: &[(&[f32], &[Normal])],
    slot: usize,
    position: usize,
    constants: &[f64],
) -> [[f64; LANES]; TILE_SLOTS] {
    #[inline(always)]
    fn subtract(sums: &mut [f64; LANES], values: &[f32; LANES], normal: Option<&Normal>) {
        if let Some(normal) = normal {
            for lane in 0..LANES {
                sums[lane] -= normal.squared_distance(values[lane]);
            }
        }
    }
    let start = std::array::from_fn(|slot| [constants.get(slot).copied().unwrap_or(0.0); LANES]);
    vectorised(
        #[inline(always)]
        || {
            let [mut first, mut second, mut third, mut fourth] = start;
            for (values, normals) in numbers {
                let values = values[position..].first_chunk().expect("the values are padded");
                let normals = &normals[slot..][..SLOTS];
                subtract(&mut first, values, normals.first());
                subtract(&mut second, values, normals.get(1));
                subtract(&mut third, values, normals.get(2));
                subtract(&mut fourth, values, normals.get(3));
            }
            [first, second, third, fourth]
        },
    )
}

/// Each slot's distribution, from its class's moments less those of the withheld rows.
fn normals(column: &[f64], layout: &Layout, slots: &[Slot]) -> Vec<Normal> {
    let rows = |positions: Range<usize>| positions.map(|position| (layout.labels[position] as usize, column[position]));
    let (mut means, mut squares) = (vec![0.0; layout.classes()], vec![0.0; layout.classes()]);
    for (class, value) in rows(layout.training.clone()) {
        means[class] += value;
    }
    let count = layout.training.len() as f64;
    let (mean, mut variance) = (means.iter().sum::<f64>() / count, 0.0);
    for (sum, &count) in means.iter_mut().zip(&layout.counts) {
        *sum /= count.max(1) as f64;
    }
    for (class, value) in rows(layout.training.clone()) {
        squares[class] += (value - means[class]) * (value - means[class]);
        variance += (value - mean) * (value - mean) / count;
    }
    let normal = |&Slot { class, ref withheld }: &Slot| {
        let (mut count, mut sum, mut squares) = (layout.counts[class] as f64, 0.0, squares[class]);
        for (_, value) in rows(withheld.clone()).filter(|row| row.0 == class) {
            let deviation = value - means[class];
            (count, sum, squares) = (count - 1.0, sum - deviation, squares - deviation * deviation);
        }
        let shift = sum / count.max(1.0);
        let own_variance = (squares / count.max(1.0) - shift * shift).max(0.0);
        let scale = (0.5 / (own_variance + VARIANCE_SMOOTHING * variance)).sqrt();
        Normal {
            mean: means[class] + shift,
            scale,
            log_scale: libm::log(scale),
        }
    };
    slots.iter().map(normal).collect()
}

/// Classes by predicted positions. The levels are those of the training rows, and any other tells nothing.
fn category_likelihoods(column: &[f64], layout: &Layout) -> Vec<f32> {
    let mut codes = column[layout.training.clone()].to_vec();
    codes.sort_by(f64::total_cmp);
    codes.dedup();
    let level = |position: usize| codes.binary_search_by(|code| code.total_cmp(&column[position])).ok();
    let mut counts = Array2::<f64>::ones((codes.len(), layout.classes()));
    let tally = |counts: &mut Array2<f64>, positions: Range<usize>, step: f64| {
        for (level, position) in positions.filter_map(|position| Some((level(position)?, position))) {
            counts[[level, layout.labels[position] as usize]] += step;
        }
    };
    tally(&mut counts, layout.training.clone(), 1.0);
    let mut likelihoods = vec![0.0; layout.classes() * layout.predicted()];
    for fold in &layout.folds {
        tally(&mut counts, layout.withheld(fold), -1.0);
        for (class, rows) in layout.counts_for(fold).into_iter().enumerate() {
            for (level, position) in fold.clone().filter_map(|position| Some((level(position)?, position))) {
                let share = counts[[level, class]] / (rows + codes.len()) as f64;
                likelihoods[class * layout.predicted() + position] = libm::log(share) as f32;
            }
        }
        tally(&mut counts, layout.withheld(fold), 1.0);
    }
    likelihoods
}
