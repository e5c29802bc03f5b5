//! Forward selection for a linear model: greedy ridge regression on the class indicators, or on a continuous target.
//!
//! It is a Cholesky factorisation of the terms' covariance that pivots on the variance explained.

use std::ops::Range;

use ndarray::{Array2, s};
use swarmsift_data::Targets;
use swarmsift_models::linalg::{add_scaled, dot, product, rows_of, rows_of_mut};
use swarmsift_models::{argmax, class_counts};

use super::Task;
use super::pool::Pool;
use super::stepwise::independent_share;
use crate::unit::Unit;

/// A strong ridge leans towards terms that tell much by themselves, which steadies the choice.
const STRONG_RIDGE: f64 = 2.0;
const MODERATE_RIDGE: f64 = 0.5;
const SLIGHT_RIDGE: f64 = 1e-6;
/// With fewer rows for each term, the best of many terms would fit any target.
const MIN_ROWS_PER_TERM: usize = 4;
/// A fit that leaves no more than this share of the variance cannot be improved.
const EXACT_FIT: f64 = 1e-5;
/// About how often a term that tells nothing gets in among the contrasts.
const FALSE_ENTRY_RATE: f64 = 0.1;

/// As many free terms as the pool supports.
pub(super) fn forward(task: &Task, pool: &Pool) -> Vec<usize> {
    let size = if task.exact_size {
        task.free_slots()
    } else {
        pool.supported.min(task.free_slots())
    };
    let steps = Greedy::new(pool, pool.free(), STRONG_RIDGE);
    steps.take(size).map(|(term, _)| term).collect()
}

/// The start of a forward path that has the least risk inflation criterion (Foster and George, 1994).
///
/// While strong terms are still missing, they count as noise and make each single step look insignificant. So this
/// judges the whole path, and does not stop at the first such step.
pub(super) fn sparse(task: &Task, pool: &Pool) -> Vec<usize> {
    let steps = Greedy::new(pool, pool.free(), MODERATE_RIDGE).map(|(term, _)| term);
    if task.exact_size {
        return steps.take(task.free_slots()).collect();
    }
    let rows = pool.targets.rows();
    let mut path: Vec<usize> = steps.take(task.free_slots().min(rows / MIN_ROWS_PER_TERM)).collect();
    let evidence = rows as f64 * independent_share(&pool.targets);
    let mut fit = Greedy::new(pool, pool.free(), SLIGHT_RIDGE);
    let mut unexplained = vec![fit.unexplained];
    for &term in &path {
        fit.enter(term);
        unexplained.push(fit.unexplained);
    }
    let merit = |(size, share): (usize, &f64)| {
        -evidence * libm::log(share.max(EXACT_FIT)) - 2.0 * libm::log(pool.tests) * size as f64
    };
    path.truncate(argmax(unexplained.iter().enumerate().map(merit)));
    path
}

/// Free terms and near-copies, for as long as each adds significantly to those before. Spectra need this.
pub(super) fn contrasts(task: &Task, pool: &Pool) -> Vec<usize> {
    let steps = Greedy::new(pool, pool.kept..pool.owners.len(), SLIGHT_RIDGE);
    let limit = FALSE_ENTRY_RATE / task.samples.features() as f64;
    let significant = steps.take_while(|&(_, p)| p < limit || task.exact_size);
    let mut chosen = Vec::new();
    for (term, _) in significant {
        let original = term.checked_sub(pool.free().end).map(|copy| pool.originals[copy]);
        let mut entering: Vec<usize> = original.into_iter().chain([term]).collect();
        entering.retain(|term| *term >= pool.kept && !chosen.contains(term));
        if chosen.len() + entering.len() > task.free_slots() {
            break;
        }
        chosen.extend(entering);
    }
    chosen
}

/// Rows by outcomes, scaled so that a product with a term is their covariance, and the outcomes' total variance.
fn outcomes(targets: &Targets) -> (Array2<f64>, f64) {
    let (labels, rows) = (&targets.labels, targets.rows() as f64);
    if let Some(response) = &targets.response {
        let (_, scores) = Unit::standardise(response);
        return (
            Array2::from_shape_fn((scores.len(), 1), |(row, _)| scores[row] / rows),
            1.0,
        );
    }
    let counts = class_counts(labels, targets.classes);
    let indicator = |(row, class): (usize, usize)| match labels[row] as usize == class {
        true => 1.0 / (counts[class] as f64 * rows).sqrt(),
        false => 0.0,
    };
    (
        Array2::from_shape_fn((labels.len(), targets.classes), indicator),
        counts.iter().filter(|&&count| count > 0).count() as f64 - 1.0,
    )
}

/// Yields each term that enters, with the p-value of its gain.
struct Greedy {
    /// Centred terms by rows.
    values: Array2<f64>,
    open: Vec<bool>,
    /// Terms by classes: the covariance with each indicator that the entered terms leave.
    covariances: Array2<f64>,
    /// Each term's variance that the entered terms leave, with the ridge.
    variances: Vec<f64>,
    /// The indicators' variance that is left. It starts at one for each class but the first.
    unexplained: f64,
    factor: Vec<Vec<f64>>,
}

impl Greedy {
    /// Enters the kept terms. Only `offered` ones may follow.
    fn new(pool: &Pool, offered: Range<usize>, ridge: f64) -> Self {
        let rows = pool.targets.rows() as f64;
        let mut values = pool.values.slice(s![..offered.end, ..]).to_owned();
        for term in rows_of_mut(&mut values) {
            let mean = term.iter().sum::<f64>() / rows;
            for value in term.iter_mut() {
                *value -= mean;
            }
        }
        // A near-copy is offered as what its original leaves of it, so that the difference shows before either enters.
        for (copy, &original) in (pool.free().end..offered.end).zip(&pool.originals) {
            let original = values.row(original).to_vec();
            let copy = values.row_mut(copy).into_slice().expect("the layout is standard");
            let slope = dot(copy, &original) / dot(&original, &original);
            add_scaled(copy, -slope, &original);
        }
        let (outcomes, unexplained) = outcomes(&pool.targets);
        let mut greedy = Self {
            covariances: product(values.view(), outcomes.view()),
            variances: rows_of(&values).map(|term| dot(term, term) / rows + ridge).collect(),
            open: vec![true; offered.end],
            unexplained,
            factor: Vec::new(),
            values,
        };
        for term in 0..offered.start {
            greedy.enter(term);
        }
        greedy
    }

    fn gain(&self, term: usize) -> f64 {
        self.covariances
            .row(term)
            .iter()
            .map(|covariance| covariance * covariance)
            .sum::<f64>()
            / self.variances[term]
    }

    fn enter(&mut self, entering: usize) {
        self.unexplained -= self.gain(entering);
        self.open[entering] = false;
        let (own, rows) = (self.values.row(entering).to_vec(), self.values.ncols() as f64);
        let mut loadings: Vec<f64> = rows_of(&self.values).map(|term| dot(term, &own) / rows).collect();
        for earlier in &self.factor {
            add_scaled(&mut loadings, -earlier[entering], earlier);
        }
        let (pivot, explained) = (self.variances[entering].sqrt(), self.covariances.row(entering).to_vec());
        for (term, covariances) in rows_of_mut(&mut self.covariances).enumerate() {
            loadings[term] /= pivot;
            add_scaled(covariances, -loadings[term] / pivot, &explained);
            self.variances[term] = (self.variances[term] - loadings[term] * loadings[term]).max(SLIGHT_RIDGE);
        }
        self.factor.push(loadings);
    }
}

impl Iterator for Greedy {
    type Item = (usize, f64);

    fn next(&mut self) -> Option<(usize, f64)> {
        let open: Vec<usize> = (0..self.open.len()).filter(|&term| self.open[term]).collect();
        let best = *open.get(argmax(open.iter().map(|&term| self.gain(term))))?;
        let freedom = (self.covariances.ncols() - 1).max(1);
        let rows_left = self.values.ncols().saturating_sub(self.factor.len() + 1);
        let statistic = (rows_left * freedom) as f64 * self.gain(best) / self.unexplained.max(SLIGHT_RIDGE);
        self.enter(best);
        Some((best, swarmsift_stats::chi_square_tail(statistic, freedom)))
    }
}
