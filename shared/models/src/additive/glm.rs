//! Generalised linear models with a ridge: logistic for one class against the rest, and Gaussian for a continuous target.

use ndarray::{Array2, aview1};
use swarmsift_data::Targets;

use crate::linalg::{Cholesky, add_scaled, dot, gram, rows_of};

/// The penalty on each weight but the intercept: a standard normal prior.
const RIDGE: f64 = 1.0;
/// The same for least squares, where the prior is in units of the noise, which can be slight.
const GAUSSIAN_RIDGE: f64 = 0.1;
/// The noise counts as at least this share of the target's deviation, so that an exact fit ends a selection.
const MIN_NOISE: f64 = 0.003;
const MAX_STEPS: usize = 30;
/// Newton's method ends when a step would gain less log-likelihood than about this.
const TOLERANCE: f64 = 1e-3;
/// No step moves a row's log-odds further than this, since a full step can overshoot where classes separate.
const MAX_MOVE: f64 = 5.0;

/// What one regression predicts.
#[derive(Clone, Copy)]
pub(super) enum Outcome<'a> {
    /// Whether a row's label is this class.
    Class(&'a [u32], u32),
    Values(&'a [f64]),
}

impl<'a> Outcome<'a> {
    /// A continuous target, or each class against the rest. Of two classes, the second is enough.
    pub fn all(targets: &'a Targets) -> Vec<Self> {
        let classes = u32::from(targets.classes == 2)..targets.classes as u32;
        match &targets.response {
            Some(values) => vec![Self::Values(values)],
            None => classes.map(|class| Self::Class(&targets.labels, class)).collect(),
        }
    }
}

pub(super) struct Glm {
    /// One for each term. The first is the intercept.
    pub weights: Vec<f64>,
    /// Each row's outcome less its probability, or its residual in units of the noise.
    pub residuals: Vec<f64>,
    /// Each row's `p * (1 - p)`, or 1.
    pub variances: Vec<f64>,
    pub hessian: Cholesky,
    pub ridge: f64,
}

impl Glm {
    /// `design` is terms by rows, and its first term is 1. `start` has the weights of some first terms, or none.
    pub fn fit(design: &Array2<f64>, outcome: Outcome, start: &[f64]) -> Self {
        match outcome {
            Outcome::Class(labels, class) => Self::logistic(design, labels, class, start),
            Outcome::Values(values) => Self::gaussian(design, values),
        }
    }

    fn gaussian(design: &Array2<f64>, values: &[f64]) -> Self {
        let hessian = penalised(gram(design.view()), GAUSSIAN_RIDGE);
        let mut weights: Vec<f64> = rows_of(design).map(|term| dot(term, values)).collect();
        hessian.solve(&mut weights);
        let mut residuals = values.to_vec();
        add_scaled(&mut residuals, -1.0, &combination(design, &weights));
        let freedom = values.len().saturating_sub(design.nrows()).max(1) as f64;
        let (_, centred) = crate::regression::centred(values);
        let least = MIN_NOISE * MIN_NOISE * dot(&centred, &centred);
        let noise = (dot(&residuals, &residuals).max(least) / freedom)
            .sqrt()
            .max(f64::MIN_POSITIVE);
        Self {
            weights,
            residuals: residuals.iter().map(|residual| residual / noise).collect(),
            variances: vec![1.0; values.len()],
            hessian,
            ridge: GAUSSIAN_RIDGE,
        }
    }

    /// By Newton's method.
    fn logistic(design: &Array2<f64>, labels: &[u32], class: u32, start: &[f64]) -> Self {
        let mut weights = start.to_vec();
        weights.resize(design.nrows(), 0.0);
        if start.is_empty() {
            weights[0] = prior_log_odds(labels, class);
        }
        let mut log_odds = combination(design, &weights);
        let mut steps = 0;
        loop {
            let probabilities = log_odds.iter().map(|&log_odds| 1.0 / (1.0 + libm::exp(-log_odds)));
            let of_row = |(p, &label): (f64, &u32)| (f64::from(label == class) - p, p * (1.0 - p));
            let (residuals, variances): (Vec<f64>, Vec<f64>) = probabilities.zip(labels).map(of_row).unzip();
            let mut gradient: Vec<f64> = rows_of(design).map(|term| dot(term, &residuals)).collect();
            add_scaled(&mut gradient[1..], -RIDGE, &weights[1..]);
            let hessian = penalised(gram((design * &aview1(&variances).mapv(f64::sqrt)).view()), RIDGE);
            let mut step = gradient.clone();
            hessian.solve(&mut step);
            if dot(&step, &gradient) < TOLERANCE || steps == MAX_STEPS {
                return Self {
                    weights,
                    residuals,
                    variances,
                    hessian,
                    ridge: RIDGE,
                };
            }
            let moves = combination(design, &step);
            let share = MAX_MOVE / moves.iter().map(|change| change.abs()).fold(MAX_MOVE, f64::max);
            add_scaled(&mut weights, share, &step);
            add_scaled(&mut log_odds, share, &moves);
            steps += 1;
        }
    }
}

/// The log-odds of `class` before any feature is known. Half a row on each side keeps them finite.
pub(super) fn prior_log_odds(labels: &[u32], class: u32) -> f64 {
    let own = labels.iter().filter(|&&label| label == class).count();
    libm::log((own as f64 + 0.5) / ((labels.len() - own) as f64 + 0.5))
}

fn combination(design: &Array2<f64>, weights: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; design.ncols()];
    for (term, &weight) in rows_of(design).zip(weights) {
        add_scaled(&mut sums, weight, term);
    }
    sums
}

/// Factors `hessian` with a ridge on each term but the intercept.
fn penalised(mut hessian: Array2<f64>, ridge: f64) -> Cholesky {
    for own in hessian.diag_mut().iter_mut().skip(1) {
        *own += ridge;
    }
    Cholesky::new(hessian)
}
