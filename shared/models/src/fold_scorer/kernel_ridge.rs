//! Kernel ridge regression, cross-validated in closed form.
//!
//! With `A` the penalised kernel matrix of all rows and `Y` their class indicators, leaving out the rows `H` gives them
//! the predictions `Y[H] - (A⁻¹[H, H])⁻¹ (A⁻¹Y)[H]`. So any number of folds costs about one inverse.

use std::ops::ControlFlow;

use ndarray::{Array2, s};
use swarmsift_data::Mask;

use super::layout::Terms;
use super::{FoldModel, Layout, Sink};
use crate::ScoringRows;
use crate::kernel_ridge::KernelMachine;
use crate::linalg::{Cholesky, gram, rows_of_mut, transposed};

pub(crate) struct KernelRidgeFolds {
    terms: Terms,
    ridge: f64,
}

impl FoldModel for KernelRidgeFolds {
    /// The ridge penalty.
    type Hyperparameters = f64;

    fn new(rows: ScoringRows, layout: &Layout, ridge: f64) -> Self {
        Self {
            terms: Terms::new(rows, layout),
            ridge,
        }
    }

    fn score(&self, layout: &Layout, mask: &Mask, sink: &mut Sink) -> ControlFlow<()> {
        let terms = self.terms.of(mask);
        let by_rows = |positions| transposed(self.terms.gather(&terms, positions).view());
        let (training, labels) = (
            by_rows(layout.training.clone()),
            &layout.labels[layout.training.clone()],
        );
        let ridges = KernelMachine::ridges(&layout.counts, self.ridge);
        let machine = KernelMachine {
            features: self.terms.varying(mask),
            training: &training,
            labels,
            ridges: &ridges,
        };
        let mut finish = |fold, mut scores: Array2<f64>| {
            for (scores, count) in rows_of_mut(&mut scores).zip(layout.counts_for(fold)) {
                if count == 0 {
                    scores.fill(f64::NEG_INFINITY);
                }
            }
            sink(fold.clone(), &scores)
        };
        if !layout.cross_validates() {
            let scores = machine.scores(machine.dual_weights().as_deref(), &by_rows(layout.folds[0].clone()));
            return finish(&layout.folds[0], transposed(scores.view()));
        }
        let (factor, indicators) = (machine.factor(), machine.indicators());
        let mut weights = indicators.clone();
        factor.solve_rows(&mut weights);
        let whitener = factor.whitener();
        for fold in &layout.folds {
            let inverse = gram(whitener.slice(s![fold.start.., fold.clone()]).t());
            let mut residuals = weights.slice(s![.., fold.clone()]).as_standard_layout().into_owned();
            Cholesky::new(inverse).solve_rows(&mut residuals);
            let score = |(class, row): (usize, usize)| indicators[[class, fold.start + row]] - residuals[[class, row]];
            finish(fold, Array2::from_shape_fn(residuals.dim(), score))?;
        }
        ControlFlow::Continue(())
    }

    /// The scores estimate probabilities, but may fall below 0.
    fn to_weights(scores: &mut [f64]) {
        for score in scores {
            *score = score.max(f64::MIN_POSITIVE);
        }
    }
}
