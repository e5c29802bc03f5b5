//! Additive regression: each feature adds its own curve to the log-odds, or to a continuous target.
//!
//! A number enters as the normal score of its rank, with two bends if a score test asks for them. A category or a gap
//! enters as an indicator. With more than two classes, each class is fitted against the rest. For a continuous
//! target a number enters as itself, with the same bends.

mod effects;
mod glm;
mod stepwise;

use ndarray::{Array2, ArrayView2, Axis, aview1};
use serde::{Deserialize, Serialize};
use swarmsift_data::Samples;

pub use self::effects::{Effect, EffectPoint};
use self::glm::{Glm, Outcome, prior_log_odds};
pub use self::stepwise::{NextFeature, Stepwise};
use self::stepwise::{log_chi_square_tail, score_statistic};
use crate::encoding::{self, Encoding};
use crate::linalg::{product, rows_of, rows_of_mut};
use crate::{Fit, Predict};

/// A feature is curved if the score test of its bends gives a lower p-value than this.
const CURVE_P: f64 = 0.05;

/// A fitted additive model. Its scores are log-odds, less those of the classes' shares, or one column of predicted values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Additive {
    encodings: Vec<Encoding>,
    /// Classes by terms, in row-major order. The first term is the intercept. Of two classes, the first has zeros.
    weights: Vec<f64>,
    classes: usize,
}

impl Fit for Additive {
    type Hyperparameters = ();

    fn fit(train: &Samples, (): ()) -> Self {
        let (values, outcomes) = (train.values(), Outcome::all(train.targets()));
        let classes = if train.targets().response.is_some() {
            1
        } else {
            train.targets().classes
        };
        let mut encodings: Vec<Encoding> = (0..train.features()).map(|feature| straight(train, feature)).collect();
        let fit_all = |design: &Array2<f64>| -> Vec<Glm> {
            outcomes.iter().map(|&outcome| Glm::fit(design, outcome, &[])).collect()
        };
        let straight_design = design(&encodings, values);
        let mut fits = fit_all(&straight_design);
        if add_knots_where_needed(&mut encodings, values, &straight_design, &fits) {
            fits = fit_all(&design(&encodings, values));
        }
        let mut weights = Array2::zeros((classes, 1 + encoding::width(&encodings)));
        for (&outcome, mut fit) in outcomes.iter().zip(fits) {
            let mut output = 0;
            if let Outcome::Class(labels, class) = outcome {
                fit.weights[0] -= prior_log_odds(labels, class);
                output = class as usize;
            }
            weights.row_mut(output).assign(&aview1(&fit.weights));
        }
        Self {
            encodings,
            weights: weights.into_iter().collect(),
            classes,
        }
    }
}

impl Predict for Additive {
    fn scores(&self, rows: ArrayView2<f64>) -> Array2<f64> {
        product(
            design(&self.encodings, rows).t(),
            crate::matrix(&self.weights, self.classes).t(),
        )
    }

    fn has_shape(&self, features: usize, classes: usize) -> bool {
        (self.encodings.len(), self.classes) == (features, classes)
            && self.weights.len() == classes * (1 + encoding::width(&self.encodings))
    }
}

/// A feature's encoding without bends.
fn straight(train: &Samples, feature: usize) -> Encoding {
    let fit = if train.targets().response.is_some() {
        Encoding::linear
    } else {
        Encoding::ranked
    };
    fit(train.values().column(feature), train.categorical()[feature])
}

/// Terms by rows, with a first term of 1.
fn design(encodings: &[Encoding], rows: ArrayView2<f64>) -> Array2<f64> {
    let terms = encoding::encode(encodings, rows);
    let mut design = Array2::ones((1 + terms.ncols(), terms.nrows()));
    design.slice_mut(ndarray::s![1.., ..]).assign(&terms.t());
    design
}

/// Adds spline knots to the features where that would improve `fits`. Returns whether it added any.
fn add_knots_where_needed(
    encodings: &mut [Encoding],
    values: ArrayView2<f64>,
    straight: &Array2<f64>,
    fits: &[Glm],
) -> bool {
    let (mut offers, mut bends) = (Vec::new(), Array2::zeros((0, values.nrows())));
    for (feature, encoding) in encodings.iter().enumerate() {
        if let Some(curved) = encoding.curved() {
            let terms = encoding::encode(
                std::slice::from_ref(&curved),
                values.column(feature).insert_axis(Axis(1)),
            );
            for bend in [1, 2] {
                bends
                    .push_row(terms.column(bend))
                    .expect("a term has a value for each row");
            }
            offers.push((feature, curved));
        }
    }
    let mut statistics = vec![0.0; offers.len()];
    for fit in fits {
        let mut explained = product(bends.view(), (straight * &aview1(&fit.variances)).t());
        for term in rows_of_mut(&mut explained) {
            fit.hessian.whiten(term);
        }
        let (bends, explained): (Vec<_>, Vec<_>) = rows_of(&bends).zip(rows_of(&explained)).unzip();
        for (statistic, (bends, explained)) in statistics.iter_mut().zip(bends.chunks(2).zip(explained.chunks(2))) {
            *statistic += score_statistic(fit, bends, explained);
        }
    }
    let mut any = false;
    for ((feature, curved), statistic) in offers.into_iter().zip(statistics) {
        if log_chi_square_tail(statistic, 2 * fits.len()) < libm::log(CURVE_P) {
            (encodings[feature], any) = (curved, true);
        }
    }
    any
}
