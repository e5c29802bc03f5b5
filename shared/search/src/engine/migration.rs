//! Migration: copies individuals between islands as the [`MigrationPolicy`] says.

use swarmsift_types::Migration;

use super::island::Island;
use crate::settings::migration::{EmigrantSelection, MigrationPolicy, Replacement, Topology};
use crate::toolkit::*;

impl MigrationPolicy {
    /// The islands that island `from` sends to.
    fn destinations(&self, from: usize, random: &mut Random) -> Vec<usize> {
        match self.topology {
            Topology::Ring => vec![(from + 1) % self.count],
            Topology::Star if from > 0 => vec![0],
            Topology::Star | Topology::Full => (0..self.count).filter(|&to| to != from).collect(),
            Topology::Random => random.others::<1>(self.count, from).to_vec(),
        }
    }

    /// Copies of the individuals that leave. An algorithm that keeps no population sends its best, if it has one.
    fn select_emigrants(&self, swarm: &Swarm, random: &mut Random) -> Vec<Individual> {
        let pool = if swarm.members.is_empty() {
            Some(&swarm.best)
                .filter(|best| best.fitness().is_finite())
                .map_or(&[][..], std::slice::from_ref)
        } else {
            &swarm.members
        };
        let (mut order, count) = (ranking(pool), self.migrants.min(pool.len()));
        let chosen = match self.emigrants {
            EmigrantSelection::Best => &order[..count],
            EmigrantSelection::Random => random.choose(&mut order, count),
        };
        chosen.iter().map(|&member| pool[member].clone()).collect()
    }

    /// The member that `migrant` replaces, if it is accepted.
    fn replaced_slot(&self, migrant: &Individual, members: &[Individual], random: &mut Random) -> Option<usize> {
        let worst = (0..members.len()).max_by(|&a, &b| members[a].fitness().total_cmp(&members[b].fitness()))?;
        match self.replace {
            Replacement::WorstIfBetter => migrant.beats(&members[worst]).then_some(worst),
            Replacement::Worst => Some(worst),
            Replacement::Random => Some(random.index(members.len())),
        }
    }
}

/// Carries out and logs the migrations of one search. It has its own generator, so the islands' random streams never
/// depend on it.
#[derive(Serialize, Deserialize)]
pub struct Migrator {
    policy: MigrationPolicy,
    random: Random,
    /// The iteration after which the next migration is due.
    pub next_iteration: u64,
    pub log: Vec<Migration>,
}

impl Migrator {
    pub fn new(policy: MigrationPolicy, random: Random) -> Self {
        Self {
            policy,
            random,
            next_iteration: policy.interval,
            log: Vec::new(),
        }
    }

    /// Migrates if it is due after `iteration`. An island that has stopped still sends, but no longer receives.
    pub fn migrate(&mut self, islands: &mut [Island], iteration: u64) {
        let Self {
            policy,
            random,
            next_iteration,
            log,
        } = self;
        if iteration < *next_iteration || policy.count < 2 {
            return;
        }
        *next_iteration = (iteration + 1).next_multiple_of(policy.interval);
        let mut members = islands.iter().flat_map(|island| &island.swarm.members);
        assert!(
            members.all(|member| member.fitness().is_finite()),
            "a candidate that had lost stayed in a population; see `Optimizer::bounds`"
        );
        // All emigrants are chosen before any arrives, so that none travels two routes at once.
        let emigrants_by_island: Vec<_> = islands
            .iter()
            .map(|island| policy.select_emigrants(&island.swarm, random))
            .collect();
        for (from, emigrants) in emigrants_by_island.iter().enumerate() {
            for to in policy.destinations(from, random) {
                let island = &mut islands[to];
                if island.stop.is_some() {
                    continue;
                }
                for migrant in emigrants {
                    let slot = policy.replaced_slot(migrant, &island.swarm.members, random);
                    if let Some(slot) = slot {
                        island.receive(slot, migrant.clone());
                    }
                    log.push(Migration {
                        iteration: iteration as u32,
                        from: from as u32,
                        to: to as u32,
                        fitness: migrant.fitness(),
                        size: migrant.score.size,
                        accepted: slot.is_some(),
                    });
                }
            }
        }
    }
}
