//! Forward selection of features by Rao's score test.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, Axis, aview1, s};
use swarmsift_data::Samples;

use super::glm::{Glm, Outcome};
use crate::encoding::{self, Values};
use crate::linalg::{Cholesky, dot, product, rows_of, rows_of_mut};

/// One way in which a feature may enter the model: straight, or curved.
struct Offer {
    feature: usize,
    /// Its rows of [`Stepwise::terms`].
    terms: Range<usize>,
    /// Its degrees of freedom for each outcome.
    freedom: usize,
}

/// An additive model that grows by one feature at a time.
pub struct Stepwise<'a> {
    offers: Vec<Offer>,
    /// The terms of all offers, by rows.
    terms: Array2<f64>,
    /// The intercept and the terms that have entered, by rows.
    design: Array2<f64>,
    /// Each outcome with its fit.
    fits: Vec<(Outcome<'a>, Glm)>,
}

/// The offer that the score test favours.
pub struct NextFeature {
    /// A position among the features.
    pub feature: usize,
    /// The logarithm of its p-value, with no correction for the number of features.
    pub log_p: f64,
    offer: usize,
}

impl<'a> Stepwise<'a> {
    /// Starts with the intercept alone.
    pub fn new(train: &'a Samples) -> Self {
        let (mut offers, mut terms) = (Vec::new(), Array2::zeros((0, train.rows())));
        for (feature, column) in train.values().columns().into_iter().enumerate() {
            let straight = super::straight(train, feature);
            let curved = straight.curved();
            for encoding in [straight]
                .into_iter()
                .chain(curved)
                .filter(|encoding| encoding.width() > 0)
            {
                let start = terms.nrows();
                // The indicators of all levels sum to the intercept.
                let redundant = usize::from(matches!(encoding.values, Values::Levels(_)));
                offers.push(Offer {
                    feature,
                    terms: start..start + encoding.width(),
                    freedom: (encoding.width() - redundant).max(1),
                });
                append(
                    &mut terms,
                    encoding::encode(&[encoding], column.insert_axis(Axis(1))).t(),
                );
            }
        }
        let design = Array2::ones((1, train.rows()));
        let fit = |outcome| (outcome, Glm::fit(&design, outcome, &[]));
        Self {
            fits: Outcome::all(train.targets()).into_iter().map(fit).collect(),
            offers,
            terms,
            design,
        }
    }

    /// The most significant of the `allowed` features that have not entered and are not constant.
    pub fn best(&self, allowed: impl Fn(usize) -> bool) -> Option<NextFeature> {
        let open: Vec<usize> = (0..self.offers.len())
            .filter(|&offer| allowed(self.offers[offer].feature))
            .collect();
        let mut statistics = vec![0.0; open.len()];
        for (_, fit) in &self.fits {
            let weighted = &self.design * &aview1(&fit.variances);
            let mut explained = product(self.terms.view(), weighted.t());
            for term in rows_of_mut(&mut explained) {
                fit.hessian.whiten(term);
            }
            let (terms, explained): (Vec<_>, Vec<_>) = rows_of(&self.terms).zip(rows_of(&explained)).unzip();
            for (statistic, &offer) in statistics.iter_mut().zip(&open) {
                let span = self.offers[offer].terms.clone();
                *statistic += score_statistic(fit, &terms[span.clone()], &explained[span]);
            }
        }
        // Degrees of freedom: with one fit for each class, the last follows from the others.
        let free_outcomes = (self.fits.len() - 1).max(1);
        let next = |(&offer, statistic): (&usize, f64)| NextFeature {
            feature: self.offers[offer].feature,
            log_p: log_chi_square_tail(
                statistic * free_outcomes as f64 / self.fits.len() as f64,
                self.offers[offer].freedom * free_outcomes,
            ),
            offer,
        };
        let scored_offers = open.iter().zip(statistics).map(next);
        scored_offers.min_by(|a, b| a.log_p.total_cmp(&b.log_p))
    }

    /// Adds what [`Self::best`] last gave, and fits the model again.
    pub fn enter(&mut self, next: &NextFeature) {
        let span = self.offers[next.offer].terms.clone();
        append(&mut self.design, self.terms.slice(s![span, ..]));
        self.offers.retain(|offer| offer.feature != next.feature);
        for (outcome, fit) in &mut self.fits {
            *fit = Glm::fit(&self.design, *outcome, &fit.weights);
        }
    }
}

fn append(terms: &mut Array2<f64>, more: ArrayView2<f64>) {
    for term in more.rows() {
        terms.push_row(term).expect("a term has a value for each row");
    }
}

/// Rao's statistic for adding `terms`. `explained` holds the part of each that the model's own terms account for.
pub(super) fn score_statistic(fit: &Glm, terms: &[&[f64]], explained: &[&[f64]]) -> f64 {
    let mut information = Array2::eye(terms.len()) * fit.ridge;
    for (a, term) in terms.iter().enumerate() {
        let weighted: Vec<f64> = term
            .iter()
            .zip(&fit.variances)
            .map(|(x, variance)| x * variance)
            .collect();
        for b in a..terms.len() {
            information[[a, b]] += dot(&weighted, terms[b]) - dot(explained[a], explained[b]);
        }
    }
    let mut slopes: Vec<f64> = terms.iter().map(|term| dot(term, &fit.residuals)).collect();
    Cholesky::new(information).whiten(&mut slopes);
    dot(&slopes, &slopes)
}

/// The logarithm of the chi-squared tail, which keeps falling where the tail itself is too small for a float.
pub(super) fn log_chi_square_tail(statistic: f64, freedom: usize) -> f64 {
    let tail = swarmsift_stats::chi_square_tail(statistic, freedom);
    if tail > 1e-300 {
        return libm::log(tail);
    }
    let (half, shape) = (statistic / 2.0, freedom as f64 / 2.0);
    (shape - 1.0) * libm::log(half) - half - libm::lgamma(shape)
}
