//! A Python function with a loop of its own. It calls the engine, on the same thread, for each evaluation.

use swarmsift_types::{Budget, PythonCode, Score, Stop};

use super::{Scorer, checked};
use crate::SearchError;
use crate::engine::Search;
use crate::engine::diversity::diversity;
use crate::engine::island::Island;
use crate::engine::optimizer::AnyOptimizer;
use crate::settings::{MAX_EVALUATIONS, Schedule};
use crate::toolkit::code::DynOptimizer;
use crate::toolkit::*;

/// The engine's side of a function. Call n counts as a move of member n modulo the population, whose last mask a
/// V-shaped transfer function flips.
pub struct FunctionOptimizer {
    population: usize,
}

impl DynOptimizer for FunctionOptimizer {
    fn ask(&mut self, _: &Swarm, _: &mut Random) -> Result<Vec<Candidate>, SearchError> {
        Ok(Vec::new())
    }

    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, _: &mut Random) -> Next {
        for (call, individual) in (swarm.spent as usize - batch.len()..).zip(batch) {
            match swarm.members.get_mut(call % self.population) {
                Some(member) => *member = individual,
                None => swarm.members.push(individual),
            }
        }
        Next::Iteration
    }

    fn save(&self) -> Option<Vec<u8>> {
        None
    }
}

/// The search takes no more evaluations, because its budget is spent or it was interrupted. The function must end.
#[derive(Debug, PartialEq, Eq)]
pub struct SearchOver;

/// A search as the fitness function that a Python function calls.
pub struct Objective {
    search: Search,
    scorer: Scorer,
    budget: Budget,
    is_interrupted: bool,
    /// The diversity of the function's population, if that was seen after the last evaluation.
    diversity: Option<f64>,
}

impl Objective {
    /// `search` has one island, and has not been asked yet.
    pub(super) fn new(mut search: Search, budget: Budget, scorer: Scorer) -> Self {
        let island = &mut search.archipelago.islands[0];
        let population = island.schedule.population;
        // Only the function knows how many evaluations its iterations take, so it alone counts them.
        let limit = match budget {
            Budget::Iterations(_) => MAX_EVALUATIONS,
            Budget::Evaluations(evaluations) => evaluations,
        };
        island.schedule = Schedule::new(Budget::Evaluations(limit), population, None);
        island.optimizer = AnyOptimizer::PythonFunction(FunctionOptimizer { population });
        Self {
            search,
            scorer,
            budget,
            is_interrupted: false,
            diversity: None,
        }
    }

    /// The fitness of each position. The outer error says what is wrong with the positions.
    ///
    /// A batch with one position for each member is taken for the population.
    pub fn evaluate(&mut self, positions: Vec<Vec<f64>>) -> Result<Result<Vec<f64>, SearchOver>, String> {
        let Island { swarm, schedule, .. } = self.island();
        let (count, population) = (positions.len(), schedule.population);
        let candidate = |(call, position)| Ok(Candidate::at(call % population, checked(position, swarm.features)?));
        let candidates: Result<Vec<Candidate>, String> =
            (swarm.spent as usize..).zip(positions).map(candidate).collect();
        let scores = self.score(candidates?, count == population && count > 1);
        // The budget may have cut the batch short.
        let whole = scores.filter(|scores| scores.len() == count).ok_or(SearchOver);
        Ok(whole.map(|scores| scores.iter().map(|score| score.fitness).collect()))
    }

    /// Records the function's population as it now stands, for the trace of its diversity.
    pub fn observe_population(&mut self, positions: Vec<Vec<f64>>) -> Result<(), String> {
        let features = self.island().swarm.features;
        let member = |position| {
            let mut position = checked(position, features)?;
            update(&mut position, [], |x, []| math::clamp(x, 0.0, 1.0));
            Ok(Individual {
                mask: threshold(&position),
                position,
                score: Score::UNKNOWN,
            })
        };
        let members: Vec<Individual> = positions.into_iter().map(member).collect::<Result<_, String>>()?;
        self.set_diversity((!members.is_empty()).then(|| diversity_of(&members)));
        Ok(())
    }

    /// The search, once the function has ended. `None` if it was interrupted.
    pub(super) fn finish(mut self, code: &PythonCode) -> Result<Option<Search>, SearchError> {
        if self.is_interrupted {
            return Ok(None);
        }
        let Search {
            archipelago, history, ..
        } = &mut self.search;
        if history.best.is_none() {
            let fault = match history.evaluations {
                0 => "returned without calling `fitness`",
                _ => "never gave `fitness` a position that selects a feature; a coordinate above 0.5 does",
            };
            return Err(SearchError::Python(format!("`{}` {fault}", code.name)));
        }
        history.close(archipelago);
        let (island, mut stop) = (&mut archipelago.islands[0], Stop::Finished);
        if let Budget::Iterations(iterations) = self.budget {
            history.compress_to(iterations);
            if history.evaluations >= iterations * island.schedule.population as u64 {
                stop = Stop::Budget;
            }
        }
        island.stop.get_or_insert(stop);
        self.set_diversity(self.diversity);
        Ok(Some(self.search))
    }

    fn island(&self) -> &Island {
        &self.search.archipelago.islands[0]
    }

    /// Scores as many candidates as the budget allows. `None` once the search is over.
    fn score(&mut self, candidates: Vec<Candidate>, is_population: bool) -> Option<Vec<Score>> {
        if self.is_interrupted || self.island().stop.is_some() {
            return None;
        }
        if candidates.is_empty() {
            return Some(Vec::new());
        }
        self.search.archipelago.islands[0].propose(candidates);
        let diversity = is_population.then(|| diversity_of(&self.island().asked));
        let batch = self.search.look_up_asked();
        let scored = (self.scorer)(&batch.masks);
        self.is_interrupted = scored.is_none();
        let scores = self.search.advance(batch, &scored?);
        self.set_diversity(diversity);
        Some(scores)
    }

    fn set_diversity(&mut self, diversity: Option<f64>) {
        self.diversity = diversity;
        if let Some(diversity) = diversity {
            self.search.history.fill_diversity(diversity);
        }
    }
}

fn diversity_of(members: &[Individual]) -> f64 {
    diversity(&members.iter().collect::<Vec<_>>())
}
