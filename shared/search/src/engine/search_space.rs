//! The search space: the *free* features, which optimizers choose among. Kept features, and those that a prefilter
//! drops, are hidden from them.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use swarmsift_data::{Mask, Prepared};

use crate::parameter::Parameters;
use crate::settings::ResolvedSettings;
use crate::toolkit::Random;
use crate::{Problem, SearchError};

/// The mapping between the free features and the dataset's.
#[derive(Serialize, Deserialize)]
pub struct SearchSpace {
    /// The features that are in every mask.
    kept: Mask,
    /// The dataset's index of each free feature, ascending. `None` if all are free.
    free: Option<Vec<usize>>,
    /// `max_features` minus the number of kept features.
    free_slots: Option<usize>,
}

impl SearchSpace {
    pub fn new(resolved: &ResolvedSettings, problem: &Problem, key: [u64; 2]) -> Result<Self, SearchError> {
        let features = problem.features;
        if features == 0 {
            return Err(SearchError::Problem("there are no features to choose from".to_owned()));
        }
        if let Some(feature) = problem.keep.iter().find(|&&feature| feature >= features) {
            return Err(SearchError::Problem(format!(
                "feature {feature} cannot be kept: there are only {features}"
            )));
        }
        let kept = Mask::from_selected(features, problem.keep.iter().copied());
        let slots_under = |cap: usize| {
            cap.checked_sub(kept.size()).ok_or_else(|| {
                SearchError::Problem(format!(
                    "{} features are to be kept, but `max_features` is {cap}",
                    kept.size()
                ))
            })
        };
        let free_slots = resolved.max_features.map(slots_under).transpose()?;
        let is_free = |&feature: &usize| free_slots != Some(0) && !kept.contains(feature);
        let free = (!kept.is_empty()).then(|| (0..features).filter(is_free).collect());
        let mut space = Self { kept, free, free_slots };

        if let Some((filter, top)) = resolved.prefilter.filter(|&(_, top)| top < space.free_features()) {
            let rank = filter.code.rank.expect("a filter ranks");
            let mut random = Random::new("swarmsift prefilter", &key);
            let ranked = rank(
                &space.training(problem),
                top,
                &Parameters::defaults(filter.parameters),
                &mut random,
            );
            let chosen = Mask::from_selected(space.free_features(), ranked);
            space.free = Some(
                chosen
                    .selected()
                    .map(|j| space.free.as_ref().map_or(j, |free| free[j]))
                    .collect(),
            );
        }
        Ok(space)
    }

    pub fn free_features(&self) -> usize {
        self.free.as_ref().map_or(self.kept.features(), Vec::len)
    }

    pub fn kept_features(&self) -> usize {
        self.free.as_ref().map_or(0, |_| self.kept.size())
    }

    /// The most free features that a mask may hold.
    pub fn cap(&self) -> Option<usize> {
        self.free_slots.map(|free_slots| free_slots.min(self.free_features()))
    }

    /// The dataset's mask for a mask of free features.
    pub fn to_dataset_mask<'a>(&self, mask: &'a Mask) -> Cow<'a, Mask> {
        let Some(free) = &self.free else {
            return Cow::Borrowed(mask);
        };
        let mut full = self.kept.clone();
        // Unlike `for`, `for_each` compiles to one tight loop over the bits of each word.
        mask.selected().for_each(|j| full.set(free[j], true));
        Cow::Owned(full)
    }

    /// The training rows, with the free features alone.
    pub fn training(&self, problem: &Problem) -> Arc<Prepared> {
        let all = (problem.training)();
        let Some(free) = &self.free else { return all };
        Arc::new(all.with_only(free))
    }

    /// The training rows, with the kept features alone.
    pub fn kept(&self, problem: &Problem) -> Prepared {
        (problem.training)().with_only(&self.kept.selected().collect::<Vec<_>>())
    }
}
