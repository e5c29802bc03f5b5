//! NSGA-II: evolves a Pareto front of error against size, by non-dominated sorting and crowding distance.

use std::collections::{BTreeMap, HashSet};

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "nsga2",
    title: "NSGA-II on error and size",
    source: "Deb, Pratap, Agarwal and Meyarivan (2002), IEEE Transactions on Evolutionary Computation 6(2), 182-197",
    basis: Basis::Textbook,
    departures: &[
        "The sparse start, crossover, mutation and the thinning of look-alikes follow PlatEMO's code for DAEA (Xu, \
         Xue and Zhang, 2021). The mix is ours, and is not DAEA.",
        "The source fixes no population; 100 is our choice. An empty child gets one random feature.",
        "A child that equals a member or a sibling is remade, up to 20 times. The search ends if no child is new.",
        "Under a cap the start is always sparse, and a child that is too large keeps a uniform choice of its features.",
        "Tournaments use the fronts and crowding of the surviving population.",
        "The stored front is that of every mask scored, with one mask for each size. The answer is its fittest member.",
    ],
    family: Family::Genetic,
    parameters: &[population(100)],
    code: Code::of::<Nsga2>(),
};

/// How often a child is bred again while it duplicates a known mask.
const MAX_ATTEMPTS: usize = 20;

#[derive(Serialize, Deserialize)]
struct Nsga2 {
    population: usize,
}

/// A member's non-domination rank and crowding distance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CrowdedRank {
    front: usize,
    crowding_distance: f64,
}

impl CrowdedRank {
    /// The crowded comparison: a lower front comes first, and within a front, a larger crowding distance.
    fn compare(&self, other: &Self) -> std::cmp::Ordering {
        self.front
            .cmp(&other.front)
            .then(other.crowding_distance.total_cmp(&self.crowding_distance))
    }
}

/// Sorts the members into non-dominated fronts, and gives each its crowding distance.
pub fn crowded_ranks(members: &[Individual]) -> Vec<CrowdedRank> {
    let objectives = |i: usize| [f64::from(members[i].score.size), members[i].score.error];
    let mut order: Vec<usize> = (0..members.len()).collect();
    order.sort_by(|&a, &b| objectives(a).partial_cmp(&objectives(b)).expect("scores are finite"));
    // In this order, a member that any of a front dominates is dominated by the last of that front.
    let mut fronts: Vec<Vec<usize>> = Vec::new();
    for i in order {
        let dominates = |j: usize| objectives(j)[1] <= objectives(i)[1] && objectives(j) != objectives(i);
        match fronts.iter_mut().find(|front| !dominates(front[front.len() - 1])) {
            Some(front) => front.push(i),
            None => fronts.push(vec![i]),
        }
    }
    let mut ranks = vec![CrowdedRank::default(); members.len()];
    for (front, indices) in fronts.iter().enumerate() {
        let gap = |a: usize, b: usize, objective: usize| {
            (objectives(indices[a])[objective] - objectives(indices[b])[objective]).abs()
        };
        let last = indices.len() - 1;
        for (position, &i) in indices.iter().enumerate() {
            let share = |objective| match gap(0, last, objective) {
                0.0 => 0.0,
                range => gap(position - 1, position + 1, objective) / range,
            };
            let crowding_distance = if position == 0 || position == last {
                f64::INFINITY
            } else {
                share(0) + share(1)
            };
            ranks[i] = CrowdedRank {
                front,
                crowding_distance,
            };
        }
    }
    ranks
}

/// The index of a parent, by binary tournament. Both are drawn alike, so giving a tie to the first is unbiased.
pub fn tournament(ranks: &[CrowdedRank], random: &mut Random) -> usize {
    let (a, b) = (random.index(ranks.len()), random.index(ranks.len()));
    if ranks[b].compare(&ranks[a]).is_lt() { b } else { a }
}

/// Keeps the best `count` members by the crowded comparison, in their order. Returns the ranks that they had.
pub fn select_survivors(members: &mut Vec<Individual>, count: usize) -> Vec<CrowdedRank> {
    let ranks = crowded_ranks(members);
    let mut order: Vec<usize> = (0..members.len()).collect();
    order.sort_by(|&a, &b| ranks[a].compare(&ranks[b]));
    order.truncate(count);
    order.sort_unstable();
    retain_indices(members, |i| order.binary_search(&i).is_ok());
    order.iter().map(|&i| ranks[i]).collect()
}

/// Crossover: `first`, with some but not all of the bits in which `second` differs.
fn cross(first: &Mask, second: &Mask, random: &mut Random) -> Mask {
    let differing = merge([first, second], |[a, b]| a ^ b);
    let Some(choices @ 1..) = differing.size().checked_sub(1) else {
        return first.clone();
    };
    let count = 1 + random.index(choices);
    merge([first, &random.trim(differing, count)], |[own, taken]| own ^ taken)
}

/// Bit-flip mutation. One time in five, it drops and adds about one feature each instead.
fn mutate(child: &Mask, random: &mut Random) -> Mask {
    let (features, on) = (child.features(), child.size());
    if !random.chance(0.2) {
        return merge(
            [child, &random.mask(features, 1.0 / features as f64)],
            |[bits, flips]| bits ^ flips,
        );
    }
    let [dropped, added] = [on, features - on].map(|count| random.mask(features, 1.0 / (count + 1) as f64));
    merge([child, &dropped, &added], |[bits, dropped, added]| {
        (bits & !dropped) | (!bits & added)
    })
}

/// Makes a mask valid: not empty, and within the cap.
fn repair(mask: Mask, swarm: &Swarm, random: &mut Random) -> Mask {
    if mask.is_empty() {
        random.subset(swarm.features, 1)
    } else {
        random.trim(mask, swarm.cap)
    }
}

/// The members to drop: of those with equal objectives and a small Hamming distance, all but one in each group.
fn near_duplicates(members: &[Individual], random: &mut Random) -> HashSet<usize> {
    let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (i, member) in members.iter().enumerate() {
        let objectives = (member.score.size, member.score.error.to_bits());
        groups.entry(objectives).or_default().push(i);
    }
    let mut surplus = HashSet::new();
    for group in groups.values().filter(|group| group.len() > 1) {
        let mask = &members[group[0]].mask;
        let (size, features) = (mask.size() as f64, mask.features() as f64);
        let near = 2.0 * size * (0.8 - 0.6 * (size - 1.0) / (features - 1.0));
        let distance = |i: usize, j: usize| merge([&members[i].mask, &members[j].mask], |[a, b]| a ^ b).size() as f64;
        let mut marked = group.clone();
        marked.retain(|&i| group.iter().any(|&j| j != i && distance(i, j) < near));
        if !marked.is_empty() {
            marked.swap_remove(random.index(marked.len()));
        }
        surplus.extend(marked);
    }
    surplus
}

fn remove_duplicates(members: &mut Vec<Individual>) {
    let mut seen = HashSet::new();
    members.retain(|member| seen.insert(member.mask.clone()));
}

fn retain_indices(members: &mut Vec<Individual>, wanted: impl Fn(usize) -> bool) {
    let mut indices = 0..;
    members.retain(|_| indices.next().is_some_and(&wanted));
}

impl Optimizer for Nsga2 {
    const KEEPS_FRONT: bool = true;

    fn new(setup: &Setup, _: &mut Random) -> Self {
        Self {
            population: setup.population(),
        }
    }

    fn first_batch(&mut self, swarm: &Swarm, random: &mut Random) -> Option<Vec<Candidate>> {
        let largest = swarm.cap.min(3 * self.population);
        Some(Candidate::masks((0..self.population).map(|_| {
            if largest == swarm.features {
                return repair(random.fair_mask(swarm.features), swarm, random);
            }
            let size = 1 + random.index(largest);
            random.subset(swarm.features, size)
        })))
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let ranks = crowded_ranks(&swarm.members);
        let parent = |random: &mut Random| &swarm.members[tournament(&ranks, random)].mask;
        let mut known: HashSet<Mask> = swarm.members.iter().map(|member| member.mask.clone()).collect();
        let mut breed = || {
            let child = cross(parent(random), parent(random), random);
            let child = repair(mutate(&child, random), swarm, random);
            known.insert(child.clone()).then_some(child)
        };
        Candidate::masks((0..self.population).filter_map(|_| (0..MAX_ATTEMPTS).find_map(|_| breed())))
    }

    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, random: &mut Random) -> Next {
        let members = &mut swarm.members;
        members.extend(batch);
        remove_duplicates(members);
        let surplus = near_duplicates(members, random);
        if members.len() - surplus.len() > self.population {
            retain_indices(members, |i| !surplus.contains(&i));
        }
        select_survivors(members, self.population);
        Next::Iteration
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use swarmsift_types::Score;

    fn member(selected: impl IntoIterator<Item = usize>, error: f64) -> Individual {
        let mask = Mask::from_selected(50, selected);
        Individual {
            position: Vec::new(),
            score: Score {
                fitness: error,
                error,
                size: mask.size() as u32,
            },
            mask,
        }
    }

    #[test]
    fn fronts_and_crowding_of_a_worked_example() {
        let members = [(5, 0.25), (1, 1.0), (2, 0.5), (9, 0.0), (5, 0.5), (6, 0.75), (5, 0.5)];
        let found = crowded_ranks(&members.map(|(size, error)| member(0..size, error)));
        let infinite = f64::INFINITY;
        let expected = [
            (0, 0.875 + 0.5),
            (0, infinite),
            (0, 0.5 + 0.75),
            (0, infinite),
            (1, infinite),
            (2, infinite),
            (1, infinite),
        ];
        assert_eq!(
            found,
            expected.map(|(front, crowding_distance)| CrowdedRank {
                front,
                crowding_distance
            })
        );
    }

    #[test]
    fn one_of_several_near_duplicates_stays_and_so_does_a_distant_mask_of_equal_score() {
        let alike = |last| member([0, 1, 2, last], 0.1);
        let members = [
            alike(3),
            alike(4),
            alike(5),
            member(10..14, 0.1),
            member([0, 1, 2, 6], 0.2),
        ];
        let surplus = near_duplicates(&members, &mut Random::new("test", &[]));
        assert!(surplus.len() == 2 && surplus.iter().all(|&i| i < 3));
    }

    #[test]
    fn a_child_takes_some_but_not_all_of_its_parents_differences() {
        let (first, second) = (Mask::from_selected(9, [0, 1, 2]), Mask::from_selected(9, [0, 3]));
        let mut random = Random::new("test", &[]);
        let children: HashSet<Mask> = (0..200).map(|_| cross(&first, &second, &mut random)).collect();
        assert!(children.len() == 6 && !children.contains(&first) && !children.contains(&second));
    }
}
