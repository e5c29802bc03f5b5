//! Works out what each candidate must beat to matter to anything: its optimizer, the answer, the front or a migration.

use swarmsift_types::{BatchBounds, Bound};

use super::Search;
use crate::toolkit::Bounds;

impl Search {
    /// The bound of each candidate of the islands' batches.
    pub(super) fn candidate_bounds(&mut self) -> BatchBounds {
        let mut batch = BatchBounds::default();
        if !self.is_bounded {
            return batch;
        }
        let (history, kept) = (&self.history, self.space.kept_features());
        let (next_migration, is_alone) = (self.archipelago.next_migration(), self.archipelago.islands.len() == 1);
        for island in self
            .archipelago
            .islands
            .iter_mut()
            .filter(|island| !island.asked.is_empty())
        {
            let bounds = island.bounds(next_migration);
            // The island's best may be the empty mask, which is no answer.
            let best = island.swarm.best.fitness().max(history.best_fitness());
            for (position, candidate) in island.asked.iter().enumerate() {
                let (fitness, error) = match &bounds {
                    Bounds::None => (f64::INFINITY, f64::INFINITY),
                    Bounds::Best => (best, 0.0),
                    Bounds::All(fitness) => (*fitness, 0.0),
                    Bounds::Each(each) => (each.get(position).copied().unwrap_or(f64::INFINITY), 0.0),
                    Bounds::LeastError(error) => (best, *error),
                };
                batch.each.push(Bound {
                    fitness: fitness.max(best),
                    error: error.max(history.error_to_join_front(|| kept + candidate.mask.size())),
                });
            }
            // On a front, masks of different sizes are no rivals.
            let are_rivals = || {
                let size = island.asked[0].mask.size();
                !history.keeps_front() || island.asked.iter().all(|candidate| candidate.mask.size() == size)
            };
            batch.tighten = is_alone && matches!(bounds, Bounds::Best | Bounds::LeastError(_)) && are_rivals();
        }
        batch
    }
}
