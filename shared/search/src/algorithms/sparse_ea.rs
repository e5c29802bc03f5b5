//! SparseEA: evolves a Pareto front of error against size. It first scores each feature alone, and then changes one or
//! two bits at a time, by tournaments on those scores.

use super::nsga2::{CrowdedRank, crowded_ranks, select_survivors, tournament};
use super::sfs::MAX_BATCH;
use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "sparse-ea",
    title: "SparseEA on error and size",
    source: "Tian, Zhang, Wang and Jin (2020), IEEE Transactions on Evolutionary Computation 24(2), 380-393",
    basis: Basis::AuthorsCode,
    departures: &[
        "It follows the authors' code in PlatEMO, for binary variables. As there, scoring each of the d features alone \
         counts against the budget, so the budget must be well above d: one that runs out sooner leaves a single \
         feature.",
        "A feature's score there is its non-dominated rank among the single features. We use its error, which gives \
         the same order. A tie in a tournament goes to the first one drawn.",
        "As in that code, only the earliest of the masks with equal error and size survives, so the population can be \
         smaller than `population`, and an empty child is not repaired.",
        "Under a cap, a starting mask holds at most that many tournaments' winners, and a child that is too large keeps \
         a uniform choice of its features.",
        "The stored front is that of every mask scored, with one mask for each size. The answer is its fittest member.",
    ],
    family: Family::Stepwise,
    parameters: &[population(100)],
    code: Code::of::<SparseEa>(),
};

#[derive(Serialize, Deserialize)]
struct SparseEa {
    population: usize,
    /// The error of each feature alone, as far as they are scored.
    errors: Vec<f64>,
    /// The best single features, which compete with the starting population.
    singles: Vec<Individual>,
    /// The ranks that the members had when they were selected.
    ranks: Vec<CrowdedRank>,
}

/// The environmental selection: one mask for each error and size, and then the best by the crowded comparison.
fn select(members: &mut Vec<Individual>, population: usize) -> Vec<CrowdedRank> {
    members.sort_by(|a, b| (a.score.size.cmp(&b.score.size)).then(a.score.error.total_cmp(&b.score.error)));
    members.dedup_by_key(|member| (member.score.size, member.score.error));
    select_survivors(members, population)
}

impl SparseEa {
    /// Of two features, the better if one is to be added, or else the worse. A tie gives the first.
    fn winner(&self, [a, b]: [usize; 2], is_adding: bool) -> usize {
        let (first, second) = (self.errors[a], self.errors[b]);
        let is_second = if is_adding { second < first } else { second > first };
        if is_second { b } else { a }
    }

    /// The winners of a uniform number of tournaments.
    fn starting_mask(&self, swarm: &Swarm, random: &mut Random) -> Mask {
        let tournaments = 1 + random.index(swarm.cap);
        let winners = (0..tournaments).map(|_| self.winner([(); 2].map(|()| random.index(swarm.features)), true));
        Mask::from_selected(swarm.features, winners)
    }

    /// With equal chances, adds a good feature that `donor` has and `child` lacks, or drops a bad one that `child` has
    /// and `donor` lacks.
    fn move_towards(&self, child: &mut Mask, donor: &Mask, random: &mut Random) {
        let is_adding = random.chance(0.5);
        let [has, lacks] = if is_adding { [donor, &*child] } else { [&*child, donor] };
        let choices = merge([has, lacks], |[has, lacks]| has & !lacks);
        let count = choices.size();
        if count > 0 {
            let drawn = [(); 2].map(|()| nth_selected(&choices, random.index(count)));
            child.set(self.winner(drawn, is_adding), is_adding);
        }
    }

    fn child(&self, swarm: &Swarm, random: &mut Random) -> Mask {
        let [first, second] = [(); 2].map(|()| &swarm.members[tournament(&self.ranks, random)].mask);
        let mut child = first.clone();
        self.move_towards(&mut child, second, random);
        // Mutation may change any bit, so it is a crossover with the complement.
        let complement = merge([&child], |[word]| !word);
        self.move_towards(&mut child, &complement, random);
        random.trim(child, swarm.cap)
    }
}

/// The selected feature that has `n` others before it.
fn nth_selected(mask: &Mask, mut n: usize) -> usize {
    for (index, &word) in mask.words().iter().enumerate() {
        match n.checked_sub(word.count_ones() as usize) {
            Some(rest) => n = rest,
            None => return 64 * index + (0..n).fold(word, |word, _| word & (word - 1)).trailing_zeros() as usize,
        }
    }
    unreachable!("the mask has more than n features")
}

impl Optimizer for SparseEa {
    const KEEPS_FRONT: bool = true;

    fn new(setup: &Setup, _: &mut Random) -> Self {
        Self {
            population: setup.population(),
            errors: Vec::new(),
            singles: Vec::new(),
            ranks: Vec::new(),
        }
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        if self.errors.len() < swarm.features {
            let unscored = (self.errors.len()..swarm.features).take(MAX_BATCH);
            Candidate::masks(unscored.map(|feature| Mask::from_selected(swarm.features, [feature])))
        } else if swarm.members.is_empty() {
            Candidate::masks((0..self.population).map(|_| self.starting_mask(swarm, random)))
        } else {
            Candidate::masks((0..self.population).map(|_| self.child(swarm, random)))
        }
    }

    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, _: &mut Random) -> Next {
        if self.errors.len() < swarm.features {
            self.errors.extend(batch.iter().map(|single| single.score.error));
            self.singles.extend(batch);
            select(&mut self.singles, self.population);
        } else {
            swarm.members.extend(batch.into_iter().chain(self.singles.drain(..)));
            self.ranks = select(&mut swarm.members, self.population);
        }
        Next::Iteration
    }

    fn on_migrant(&mut self, swarm: &mut Swarm, _: usize) {
        self.ranks = crowded_ranks(&swarm.members);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolkit::testing::with_defaults;

    #[test]
    fn the_nth_selected_feature_is_found_across_words() {
        let mask = Random::new("test", &[]).mask(300, 0.1);
        assert!(
            mask.selected()
                .enumerate()
                .all(|(n, feature)| nth_selected(&mask, n) == feature)
        );
    }

    #[test]
    fn a_crossover_mostly_adds_the_better_feature_or_drops_the_worse() {
        let sparse_ea = SparseEa {
            errors: vec![0.1, 0.2, 0.3, 0.4, 0.0],
            ..with_defaults(&ALGORITHM)
        };
        let [first, second] = [[0, 1, 4], [2, 3, 4]].map(|features| Mask::from_selected(5, features));
        let (mut random, mut changes) = (Random::new("test", &[]), [0.0; 5]);
        for _ in 0..8000 {
            let mut child = first.clone();
            sparse_ea.move_towards(&mut child, &second, &mut random);
            for feature in merge([&child, &first], |[a, b]| a ^ b).selected() {
                changes[feature] += 1.0 / 1000.0;
            }
        }
        assert_eq!(changes.map(f64::round), [1.0, 3.0, 3.0, 1.0, 0.0]);
    }
}
