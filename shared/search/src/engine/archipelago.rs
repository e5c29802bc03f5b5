//! The island model: joins the islands' batches into one, and keeps the islands in the same iteration.

use std::cell::LazyCell;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use swarmsift_data::Mask;
use swarmsift_types::{IslandInterim, Migration, Score, Stop};

use super::diversity::diversity;
use super::island::Island;
use super::migration::Migrator;
use super::search_space::SearchSpace;
use crate::settings::ResolvedSettings;
use crate::toolkit::{Individual, Random, Setup};
use crate::{Problem, SearchError};

/// All the islands of one search.
#[derive(Serialize, Deserialize)]
pub struct Archipelago {
    pub islands: Vec<Island>,
    migrator: Option<Migrator>,
    /// The earliest iteration that some island has not completed; the others wait for it. The first batch is iteration
    /// 0.
    iteration: u64,
}

impl Archipelago {
    pub fn start(
        resolved: ResolvedSettings,
        space: &SearchSpace,
        problem: &Problem,
        [seed, search]: [u64; 2],
    ) -> Result<Self, SearchError> {
        let rows = LazyCell::new(|| space.training(problem));
        let training = || Arc::clone(&rows);
        let kept = || space.kept(problem);
        let (groups, features, cap) = (problem.groups, space.free_features(), space.cap());
        let islands = (0..).zip(&resolved.islands).map(|(number, island)| {
            let setup = Setup {
                parameters: &island.parameters,
                training: &training,
                kept: &kept,
                groups,
                features,
                cap,
            };
            Island::start(island, &setup, Random::new("swarmsift island", &[seed, search, number]))
        });
        let migrator = resolved
            .migration
            .map(|migration| Migrator::new(migration, Random::new("swarmsift migration", &[seed, search])));
        Ok(Self {
            islands: islands.collect::<Result<_, _>>()?,
            migrator,
            iteration: 0,
        })
    }

    pub fn is_running(&self) -> bool {
        self.islands.iter().any(|island| island.stop.is_none())
    }

    /// Lets each island that is not waiting propose its batch.
    pub fn ask(&mut self) -> Result<(), SearchError> {
        let is_due = |island: &&mut Island| island.stop.is_none() && island.swarm.iteration <= self.iteration;
        self.islands.iter_mut().filter(is_due).try_for_each(Island::ask)
    }

    /// The masks of all pending batches, island after island.
    pub fn asked(&self) -> impl Iterator<Item = &Mask> {
        self.islands
            .iter()
            .flat_map(|island| &island.asked)
            .map(|individual| &individual.mask)
    }

    /// Takes a score for each mask asked. Returns the iteration that this completes on every island, if any.
    pub fn tell(&mut self, mut scores: &[Score]) -> Option<u64> {
        for island in self.islands.iter_mut().filter(|island| !island.asked.is_empty()) {
            let (own, rest) = scores.split_at(island.asked.len());
            island.tell(own);
            scores = rest;
        }
        let running = self.islands.iter().filter(|island| island.stop.is_none());
        let next = running
            .map(|island| island.swarm.iteration)
            .min()
            .filter(|&next| next > self.iteration)?;
        self.iteration = next;
        Some(next - 1)
    }

    /// The iteration after which islands next exchange migrants, if they ever do.
    pub fn next_migration(&self) -> Option<u64> {
        let migrator = self.migrator.as_ref().filter(|_| self.islands.len() > 1)?;
        Some(migrator.next_iteration)
    }

    pub fn migrate(&mut self, iteration: u64) {
        if let Some(migrator) = &mut self.migrator {
            migrator.migrate(&mut self.islands, iteration);
        }
    }

    /// For a single island without generations, the evaluations that count as one iteration.
    pub fn evaluations_per_step(&self) -> Option<u64> {
        match self.islands.as_slice() {
            [island] if !island.has_generations() => Some(island.schedule.population as u64),
            _ => None,
        }
    }

    /// The last iteration that any island completed.
    pub fn last_iteration(&self) -> u64 {
        self.islands
            .iter()
            .map(|island| island.swarm.iteration.saturating_sub(1))
            .max()
            .unwrap_or(0)
    }

    /// The diversity of all populations together, if there are any.
    pub fn diversity(&self) -> Option<f64> {
        let populations = self.islands.iter().filter(|island| island.has_generations());
        let members: Vec<&Individual> = populations.flat_map(|island| &island.swarm.members).collect();
        (!members.is_empty()).then(|| diversity(&members))
    }

    pub fn keeps_front(&self) -> bool {
        self.islands.iter().any(Island::keeps_front)
    }

    pub fn progress(&self) -> f64 {
        self.islands.iter().map(Island::budget_used).sum::<f64>() / self.islands.len() as f64
    }

    pub fn interim(&self) -> Vec<IslandInterim> {
        let Some(migrator) = self.migrator.as_ref().filter(|_| self.islands.len() > 1) else {
            return Vec::new();
        };
        let before_migration = |island: &Island| {
            let score = island.swarm.best.score;
            let best = if score == Score::UNKNOWN { Score::EMPTY } else { score };
            IslandInterim {
                best,
                sent: 0,
                received: 0,
                accepted: 0,
            }
        };
        let mut islands: Vec<IslandInterim> = self.islands.iter().map(before_migration).collect();
        for migration in &migrator.log {
            islands[migration.from as usize].sent += 1;
            islands[migration.to as usize].received += 1;
            islands[migration.to as usize].accepted += usize::from(migration.accepted);
        }
        islands
    }

    pub fn stop(&self) -> Stop {
        if self.islands.iter().all(|island| island.stop == Some(Stop::Budget)) {
            Stop::Budget
        } else {
            Stop::Finished
        }
    }

    pub fn into_migrations(self) -> Vec<Migration> {
        self.migrator.map(|migrator| migrator.log).unwrap_or_default()
    }
}
