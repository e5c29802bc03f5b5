//! A generational genetic algorithm (GA): tournaments of two, one-point crossover and bit-flip mutation. The best
//! parent survives if no child matches it.

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "ga",
    title: "Generational genetic algorithm",
    source: "Holland (1975), Adaptation in Natural and Artificial Systems; Goldberg (1989), Genetic Algorithms in \
             Search, Optimization, and Machine Learning",
    basis: Basis::Textbook,
    departures: &[
        "There is no single original, so every setting is our choice, and results are not those of any published GA: \
         tournaments of two, one-point crossover, and a chance of `flips` / features that a bit mutates.",
        "A tournament draws with replacement, and a tie goes to the first. In an odd population the last parent is \
         not crossed.",
        "With `elite = false` it is the scheme of DEAP's `eaSimple`.",
    ],
    family: Family::Genetic,
    parameters: &[
        population(20),
        Parameter::number("p_cross", 0.8, [0.0, 1.0], "chance that a pair of parents is crossed"),
        Parameter::number("flips", 1.0, [0.0, 1000.0], "bits that mutate in a child, on average"),
        Parameter::flag(
            "elite",
            true,
            "let a parent that beats every child replace the worst of them",
        ),
    ],
    code: Code::of::<Ga>(),
};

#[derive(Serialize, Deserialize)]
struct Ga {
    crossover: f64,
    mutation: f64,
    elite: bool,
}

fn tournament<'a>(members: &'a [Individual], random: &mut Random) -> &'a Individual {
    let [first, second] = [(); 2].map(|()| &members[random.index(members.len())]);
    if second.beats(first) { second } else { first }
}

/// One-point crossover: swaps the bits from `cut` on.
fn cross([a, b]: &[Mask; 2], cut: usize) -> [Mask; 2] {
    let word = |word: usize| !u64::MAX.unbounded_shl(cut.saturating_sub(64 * word) as u32);
    let head = Mask::from_words(a.features(), (0..a.words().len()).map(word).collect());
    [select_bits(&head, a, b), select_bits(&head, b, a)]
}

impl Optimizer for Ga {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        let mutation = math::min(setup.number("flips") / setup.features as f64, 1.0);
        Self {
            crossover: setup.number("p_cross"),
            mutation,
            elite: setup.flag("elite"),
        }
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let (members, features) = (&swarm.members, swarm.features);
        let mut children: Vec<Mask> = members
            .iter()
            .map(|_| tournament(members, random).mask.clone())
            .collect();
        for pair in children.as_chunks_mut().0 {
            if features > 1 && random.chance(self.crossover) {
                *pair = cross(pair, 1 + random.index(features - 1));
            }
        }

        Candidate::masks(children.iter().map(|child| {
            merge([child, &random.mask(features, self.mutation)], |[child, flips]| {
                child ^ flips
            })
        }))
    }

    fn tell(&mut self, swarm: &mut Swarm, mut children: Vec<Individual>, _: &mut Random) -> Next {
        let elite = &swarm.members[fittest(&swarm.members)];
        if self.elite && children.iter().all(|child| elite.beats(child)) {
            let mut worst = 0;
            for i in 1..children.len() {
                if children[worst].beats(&children[i]) {
                    worst = i;
                }
            }
            children[worst].clone_from(elite);
        }
        swarm.members = children;
        Next::Iteration
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crossing_swaps_the_tails_at_any_cut() {
        for cut in 1..130 {
            let expected = [Mask::from_selected(130, 0..cut), Mask::from_selected(130, cut..130)];
            assert_eq!(cross(&[Mask::full(130), Mask::empty(130)], cut), expected);
        }
    }
}
