//! One optimizer with its population, its generator and its share of the budget.

use swarmsift_types::{Score, Stop};

use super::binarize::{binarize, convert_position};
use super::optimizer::AnyOptimizer;
use crate::SearchError;
use crate::settings::{ResolvedIsland, Schedule};
use crate::toolkit::*;

/// One population and the optimizer that moves it.
#[derive(Serialize, Deserialize)]
pub struct Island {
    pub optimizer: AnyOptimizer,
    transfer: Transfer,
    random: Random,
    pub schedule: Schedule,
    pub swarm: Swarm,
    /// The batch that awaits its scores.
    pub asked: Vec<Individual>,
    /// Whether the budget cut that batch short.
    is_truncated: bool,
    /// Whether the next batch belongs to the same iteration as the last.
    within_iteration: bool,
    /// Why the island has stopped, if it has.
    pub stop: Option<Stop>,
}

impl Island {
    pub fn start(resolved: &ResolvedIsland, setup: &Setup, mut random: Random) -> Result<Self, SearchError> {
        let schedule = resolved.schedule;
        let optimizer = AnyOptimizer::start(resolved, setup, &mut random)?;
        let transfer = if optimizer.family() == Family::Continuous {
            Transfer::chosen(setup.parameters)
        } else {
            Transfer::Threshold
        };
        let unscored = Individual {
            position: Vec::new(),
            mask: Mask::empty(setup.features),
            score: Score::UNKNOWN,
        };
        let swarm = Swarm {
            members: Vec::new(),
            best: unscored,
            features: setup.features,
            cap: setup.cap.unwrap_or(setup.features),
            iteration: 0,
            iterations: schedule.iterations,
            progress: 0.0,
            spent: 0,
        };
        Ok(Self {
            optimizer,
            transfer,
            random,
            schedule,
            swarm,
            asked: Vec::new(),
            is_truncated: false,
            within_iteration: false,
            stop: None,
        })
    }

    pub fn has_generations(&self) -> bool {
        self.optimizer.has_generations()
    }

    pub fn keeps_front(&self) -> bool {
        self.optimizer.keeps_front()
    }

    /// The share of its budget that is used, from 0 to 1.
    pub fn budget_used(&self) -> f64 {
        if self.stop.is_some() {
            1.0
        } else {
            self.schedule.budget_used(self.swarm.iteration, self.swarm.spent)
        }
    }

    /// Fills `asked`, or sets `stop` if the optimizer has finished.
    pub fn ask(&mut self) -> Result<(), SearchError> {
        if !self.within_iteration {
            self.swarm.progress = self.schedule.progress(self.swarm.iteration, self.swarm.spent);
        }
        let is_first = self.swarm.spent == 0;
        let candidates = if is_first && self.has_generations() {
            self.first_batch()?
        } else {
            self.optimizer.as_dyn().ask(&self.swarm, &mut self.random)?
        };
        if candidates.is_empty() {
            self.stop = Some(Stop::Finished);
        }
        self.propose(candidates);
        if is_first {
            self.ensure_nonempty_mask();
        }
        Ok(())
    }

    /// Fills `asked` with as many of `candidates` as the budget allows.
    pub fn propose(&mut self, mut candidates: Vec<Candidate>) {
        let remaining = self.schedule.remaining_evaluations(self.swarm.spent);
        self.is_truncated = candidates.len() > remaining;
        // The last batch is always trimmed, so that the search has an answer.
        let may_exceed_cap = self.optimizer.starts_above_cap() && candidates.len() < remaining;
        let cap = if may_exceed_cap {
            self.swarm.features
        } else {
            self.swarm.cap
        };
        candidates.truncate(remaining);
        let (family, transfer) = (self.optimizer.family(), self.transfer);
        let to_individual = |candidate| binarize(candidate, family, transfer, cap, &self.swarm, &mut self.random);
        self.asked = candidates.into_iter().map(to_individual).collect();
    }

    /// The optimizer's bounds for `asked`, which is not empty.
    ///
    /// A migration reads every member's fitness. So an island has no bounds in the iteration before one, or in its
    /// own last iterations, whose members go on leaving after it has stopped.
    pub fn bounds(&mut self, next_migration: Option<u64>) -> Bounds {
        let Swarm { iteration, spent, .. } = self.swarm;
        let is_ending =
            iteration >= self.schedule.iterations || self.schedule.remaining_evaluations(spent) < 2 * self.asked.len();
        let will_migrate = next_migration.is_some_and(|due| iteration >= due || is_ending);
        if will_migrate || (spent == 0 && self.has_generations()) {
            return Bounds::None;
        }
        self.optimizer.as_dyn().bounds(&self.swarm)
    }

    fn first_batch(&mut self) -> Result<Vec<Candidate>, SearchError> {
        let (features, individuals) = (self.swarm.features, 0..self.schedule.population);
        let own = self.optimizer.as_dyn().first_batch(&self.swarm, &mut self.random)?;
        Ok(own.unwrap_or_else(|| match self.optimizer.family() {
            Family::Continuous => Candidate::each(individuals.map(|_| self.random.uniforms(features))),
            _ => Candidate::masks(individuals.map(|_| self.random.fair_mask(features))),
        }))
    }

    /// Selects one feature if every mask of the batch is empty. The empty mask is no answer, so the first batch must
    /// hold another, however small the budget.
    fn ensure_nonempty_mask(&mut self) {
        if self.swarm.features > 0
            && self.asked.iter().all(|individual| individual.mask.is_empty())
            && let Some(first) = self.asked.first_mut()
        {
            let feature = self.random.index(self.swarm.features);
            first.mask.set(feature, true);
            if let Some(coordinate) = first.position.get_mut(feature) {
                *coordinate = 1.0;
            }
        }
    }

    /// Takes a score for each individual in `asked`, which is not empty.
    pub fn tell(&mut self, scores: &[Score]) {
        let mut batch = std::mem::take(&mut self.asked);
        for (individual, &score) in batch.iter_mut().zip(scores) {
            individual.score = score;
        }
        self.update_best(&batch[fittest(&batch)]);
        let is_first = self.swarm.spent == 0;
        self.swarm.spent += batch.len() as u64;

        let mut next = Next::Iteration;
        if is_first && self.has_generations() {
            self.swarm.members = batch;
            if !self.is_truncated {
                self.optimizer.as_dyn().begin(&mut self.swarm, &mut self.random);
            }
        } else if !self.is_truncated {
            next = self.optimizer.as_dyn().tell(&mut self.swarm, batch, &mut self.random);
        }
        if self.has_generations() {
            self.within_iteration = next == Next::Batch && self.schedule.remaining_evaluations(self.swarm.spent) > 0;
            self.swarm.iteration += u64::from(!self.within_iteration);
        } else {
            self.swarm.iteration = self.swarm.spent / self.schedule.population as u64;
        }
        if self.budget_used() >= 1.0 {
            self.stop = Some(Stop::Budget);
        }
    }

    /// Replaces member `slot` with a migrant.
    pub fn receive(&mut self, slot: usize, migrant: Individual) {
        let migrant = convert_position(migrant, self.optimizer.family());
        self.update_best(&migrant);
        self.swarm.members[slot] = migrant;
        self.optimizer.as_dyn().on_migrant(&mut self.swarm, slot);
    }

    fn update_best(&mut self, individual: &Individual) {
        if individual.beats(&self.swarm.best) && individual.mask.size() <= self.swarm.cap {
            self.swarm.best.clone_from(individual);
        }
    }
}
