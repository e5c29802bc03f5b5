//! Sift: backward elimination by the loss of a soft nearest-neighbour classifier.
//!
//! A feature is judged together with all that are still in, so one that only helps with others stays, and a redundant
//! one goes. The same loss then guides swaps of single features, and the classifier's errors choose how many to keep.
//!
//! 1. **Pool** ([`pool`]). Sample the rows, and screen the features by ANOVA F.
//! 2. **Eliminate.** Drop the tenth of the features that the loss of [`soft_knn`] would miss least, until the cap is
//!    met. With few rows, a feature's own F counts too, which steadies the choice. A feature carries part of its
//!    score into the next round.
//! 3. **Exchange.** Swap a dropped feature for a kept one, as long as that clearly lowers the loss.
//! 4. **Size** ([`subset_size`]). Go on eliminating one at a time, and take the size with the fewest leave-one-out
//!    errors. On wide tables those mislead, so the choice leans towards the number of features whose F is beyond what
//!    shuffled labels give, and at least two for each class beyond the second.

mod pool;
mod soft_knn;
mod subset_size;

use self::pool::{CandidatePool, class_count};
use self::soft_knn::SoftKnn;
use self::subset_size::ScoredSubset;
use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "sift",
    title: "Elimination by soft neighbours",
    source: "",
    basis: Basis::Original,
    departures: &[
        "It chooses its own size, up to `max_features`; without a cap, up to 5 features for each class, \
         with that limit held between 20 and 50.",
        "It looks at no more than 2,000 training rows, and at the top 400 features by ANOVA F, or one for each of \
         those rows if that is more.",
        "It is related to neighbourhood component feature selection and to iterated Relief, but is neither.",
        "For a continuous target, a neighbour counts as being of a row's class as far as their values are close. The \
         size is then chosen by the squared error, up to 20 without a cap.",
    ],
    family: Family::Filter,
    parameters: &[
        Parameter::flag(
            "balanced",
            false,
            "give every class the same weight, however few its rows",
        ),
        Parameter::flag(
            "exact_size",
            false,
            "select as many features as are allowed, in place of choosing a size",
        ),
    ],
    code: Code::filter::<Sift>(),
};

/// The share of the features that survives a round of elimination.
const SURVIVAL_RATE: f64 = 0.9;
/// The most features whose importance is computed exactly. With more, each changes the distances so little that the
/// gradient is accurate enough.
const MAX_EXACT_FEATURES: usize = 120;
/// The number of rows at which a feature's marginal relevance weighs as much as its conditional importance. With more
/// rows, it weighs less.
const RELEVANCE_PRIOR_ROWS: f64 = 25.0;
/// The share of a feature's running score that it carries into the next round, so that one noisy round does not
/// eliminate it.
const MOMENTUM: f64 = 0.7;
/// How many of the eliminated features, by gradient, are evaluated exactly for a swap.
const SWAP_CANDIDATES: usize = 48;
/// The least by which a swap must lower the loss. The loss is a sum over rows, so with few rows swaps are rare.
const MIN_SWAP_GAIN: f64 = 4.0;
const MAX_SWAPS: usize = 40;
const MAX_REJECTED_SWAPS: usize = 3;

struct Sift;

impl Filter for Sift {
    fn rank(rows: &Prepared, top: usize, parameters: &Parameters, random: &mut Random) -> Vec<usize> {
        let pool = CandidatePool::new(rows, None, None, top, parameters.flag("balanced"), random);
        pool.padded_to(top, &eliminate_down_to(&pool, top).active)
    }

    fn choose(setup: &Setup, random: &mut Random) -> Vec<usize> {
        let rows = setup.training();
        let max_size = setup
            .cap
            .unwrap_or((5 * class_count(&rows)).clamp(20, 50))
            .min(setup.features);
        let pool = CandidatePool::new(
            &rows,
            Some(&setup.kept()),
            setup.groups,
            max_size,
            setup.flag("balanced"),
            random,
        );
        let mut model = eliminate_down_to(&pool, max_size);
        if setup.flag("exact_size") {
            return pool.padded_to(max_size, &model.active);
        }
        let scored = |model: &SoftKnn| ScoredSubset {
            features: model.active.clone(),
            errors: model.errors(),
        };
        let mut path = vec![scored(&model)];
        let mut running_scores = vec![0.0; pool.features.len()];
        while model.active.len() > 1 && !subset_size::should_stop_early(&path) {
            let survivors = model.active.len() - 1;
            eliminate(&pool, &mut model, &mut running_scores, survivors);
            path.push(scored(&model));
        }
        // Many classes need many features, even if each has too few rows to show which: allow two for each.
        let significant = pool.significant.max(1 + 2 * pool.classes.saturating_sub(2));
        pool.padded_to(
            1,
            subset_size::best(&path, significant, setup.features as f64 / rows.rows() as f64),
        )
    }
}

/// The classifier on the best `size` features of the pool.
fn eliminate_down_to(pool: &CandidatePool, size: usize) -> SoftKnn<'_> {
    let (mut model, mut running_scores) = (SoftKnn::new(pool), vec![0.0; pool.features.len()]);
    while model.active.len() > size {
        let survivors = (model.active.len() as f64 * SURVIVAL_RATE) as usize;
        eliminate(pool, &mut model, &mut running_scores, survivors.max(size));
    }
    swap_features(pool, &mut model);
    model
}

/// One round of elimination: updates the running scores, and keeps the `survivors` features of the highest.
fn eliminate(pool: &CandidatePool, model: &mut SoftKnn, running_scores: &mut [f64], survivors: usize) {
    let active = &model.active;
    let importance = if active.len() > MAX_EXACT_FEATURES {
        model.gradients(active)
    } else {
        model.losses_if_removed(active)
    };
    let features = || active.iter().map(|&feature| &pool.features[feature]);
    // A feature with a wide spread moves the distances more, whatever its use, so that is divided out.
    let conditional = z_scores(
        features()
            .zip(importance)
            .map(|(feature, importance)| importance / (feature.spread + 1e-3)),
    );
    let marginal = z_scores(features().map(|feature| feature.relevance));
    let marginal_weight = RELEVANCE_PRIOR_ROWS / pool.labels.len() as f64;
    for ((&feature, conditional), marginal) in active.iter().zip(conditional).zip(marginal) {
        running_scores[feature] = MOMENTUM * running_scores[feature] + conditional + marginal_weight * marginal;
    }
    let scores: Vec<f64> = active.iter().map(|&feature| running_scores[feature]).collect();
    let dropped: Vec<usize> = top_scoring(&scores, active.len())[survivors..]
        .iter()
        .map(|&at| active[at])
        .collect();
    model.change(&[], &dropped);
}

/// Local search: swaps an eliminated feature for an active one while that lowers the loss. It recovers redundant
/// features that were all eliminated in the same round.
fn swap_features(pool: &CandidatePool, model: &mut SoftKnn) {
    let mut rejected = Vec::new();
    for _ in 0..MAX_SWAPS {
        let (inside, loss) = (model.active.clone(), model.loss());
        let is_outside = |feature: &usize| !inside.contains(feature) && !rejected.contains(feature);
        let outside: Vec<usize> = (0..pool.features.len()).filter(is_outside).collect();
        if outside.is_empty() || rejected.len() == MAX_REJECTED_SWAPS {
            return;
        }
        let promising = top_scoring(&model.gradients(&outside), SWAP_CANDIDATES);
        let shortlist: Vec<usize> = promising.into_iter().map(|at| outside[at]).collect();
        let entering = shortlist[top_scoring(&model.gains_if_added(&shortlist), 1)[0]];
        model.change(&[entering], &[]);
        let by_importance = top_scoring(&model.losses_if_removed(&inside), inside.len());
        let leaving = inside[by_importance[inside.len() - 1]];
        model.change(&[], &[leaving]);
        if model.loss() > loss - MIN_SWAP_GAIN {
            model.change(&[leaving], &[entering]);
            rejected.push(entering);
        }
    }
}

/// The values, centred and divided by their standard deviation.
fn z_scores(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let values: Vec<f64> = values.collect();
    let count = values.len() as f64;
    let mean = sum(&values) / count;
    let deviation = (values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>() / count).sqrt();
    values
        .iter()
        .map(|value| (value - mean) / (deviation + 1e-12))
        .collect()
}
