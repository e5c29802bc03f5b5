//! Kernel ridge regression, cross-validated in closed form.
//!
//! With `A` the penalised kernel matrix of all rows and `Y` their class indicators or values, leaving out the rows `H`
//! gives them the predictions `Y[H] - (A⁻¹[H, H])⁻¹ (A⁻¹Y)[H]`. So any number of folds costs about one inverse.

use std::ops::{ControlFlow, Range};

use ndarray::{Array2, aview1, s};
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
        let Some(response) = &layout.response else {
            let labels = &layout.labels[layout.training.clone()];
            let ridges = KernelMachine::ridges(&layout.counts, self.ridge);
            return self.fit(layout, mask, (labels, &ridges), None, |fold, mut scores| {
                for (scores, count) in rows_of_mut(&mut scores).zip(layout.counts_for(fold)) {
                    if count == 0 {
                        scores.fill(f64::NEG_INFINITY);
                    }
                }
                sink(fold.clone(), &scores)
            });
        };
        // Each fold centres the target on the mean of its own training rows. Predictions are linear in the target, so
        // those for a constant 1 show what moving the centre does.
        let known = &response[layout.training.clone()];
        let mean = known.iter().sum::<f64>() / known.len() as f64;
        let centred = Vec::from_iter(known.iter().map(|value| value - mean));
        let of_one_class = (&vec![0; known.len()][..], &[self.ridge; 2][..]);
        self.fit(layout, mask, of_one_class, Some(&centred), |fold, scores| {
            let withheld = &centred[layout.withheld(fold)];
            let shift = -withheld.iter().sum::<f64>() / (known.len() - withheld.len()) as f64;
            let predict = |(_, row): (usize, usize)| mean + scores[[1, row]] + shift * (1.0 - scores[[0, row]]);
            sink(fold.clone(), &Array2::from_shape_fn((1, fold.len()), predict))
        })
    }

    /// The scores estimate probabilities, but may fall below 0.
    fn to_weights(scores: &mut [f64]) {
        for score in scores {
            *score = score.max(f64::MIN_POSITIVE);
        }
    }
}

impl KernelRidgeFolds {
    /// Gives `finish` each fold's predictions of the indicators of `labels`. `values` take the place of the second.
    fn fit(
        &self,
        layout: &Layout,
        mask: &Mask,
        (labels, ridges): (&[u32], &[f64]),
        values: Option<&[f64]>,
        mut finish: impl FnMut(&Range<usize>, Array2<f64>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let terms = self.terms.of(mask);
        let by_rows = |positions| transposed(self.terms.gather(&terms, positions).view());
        let machine = KernelMachine {
            features: self.terms.varying(mask),
            training: &by_rows(layout.training.clone()),
            labels,
            ridges,
        };
        let mut on_test_rows = |weights: Option<&[f64]>| {
            let scores = machine.scores(weights, &by_rows(layout.folds[0].clone()));
            finish(&layout.folds[0], transposed(scores.view()))
        };
        if !layout.cross_validates() && values.is_none() {
            return on_test_rows(machine.dual_weights().as_deref());
        }
        let (factor, mut outputs) = (machine.factor(), machine.indicators());
        if let Some(values) = values {
            outputs.row_mut(1).assign(&aview1(values));
        }
        let mut weights = outputs.clone();
        factor.solve_rows(&mut weights);
        if !layout.cross_validates() {
            return on_test_rows(weights.as_slice());
        }
        let whitener = factor.whitener();
        for fold in &layout.folds {
            let inverse = gram(whitener.slice(s![fold.start.., fold.clone()]).t());
            let mut residuals = weights.slice(s![.., fold.clone()]).as_standard_layout().into_owned();
            Cholesky::new(inverse).solve_rows(&mut residuals);
            let score = |(output, row): (usize, usize)| outputs[[output, fold.start + row]] - residuals[[output, row]];
            finish(fold, Array2::from_shape_fn(residuals.dim(), score))?;
        }
        ControlFlow::Continue(())
    }
}
