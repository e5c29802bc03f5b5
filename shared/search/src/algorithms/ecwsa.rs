//! The embedded chaotic whale survival algorithm (ECWSA). A tent map chooses each binary whale's move, mutual
//! information refines it, and the least fit whales are dropped.

mod binned;
mod redundancy;

use self::redundancy::{Chain, MrmrScorer};
use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "ecwsa",
    title: "Embedded chaotic whale survival (ECWSA-4, tent map)",
    source: "Guha, Ghosh, Mutsuddi et al. (2020), Soft Computing, doi:10.1007/s00500-020-05183-1",
    basis: Basis::AuthorsCode,
    departures: &[
        "The authors' code reports the final whale with the best test accuracy, so figures quoted for ECWSA may be \
         optimistic. We report the fittest mask, and take mutual information from the training rows alone. Their \
         fitness is 3-fold 5-NN accuracy, over 25 iterations; ours is the study's.",
        "We leave out three more habits of that code: it reseeds the generator in every evaluation, draws the first \
         and last whale half as often as the rest, and lowers both starting counts when they add up to more than the \
         population.",
        "We keep its cut at a value strictly above 1, its spiral around the whale itself, and its step size that turns \
         negative in the last iteration.",
        "A constant feature has one bin, and categories are binned by their codes. The refinement reads every pair of \
         selected features, so on ten thousand features it is slow unless `max_features` or a prefilter is set.",
        information::TARGET_BINS_NOTE,
    ],
    family: Family::Binary,
    parameters: &[
        population(100),
        Parameter::number(
            "death",
            0.8,
            [0.0, 1.0],
            "share of the whales that survives an iteration",
        ),
        Parameter::count("n_min", 15, [4, 2000], "whales at which the population stops shrinking"),
        Parameter::number("b", 0.1597, [0.0, 10.0], "how fast the spiral widens"),
    ],
    code: Code::of::<Ecwsa>(),
};

#[derive(Serialize, Deserialize)]
struct Ecwsa {
    population: usize,
    survival: f64,
    min_population: usize,
    b: f64,
    chaos: f64,
    scorer: MrmrScorer,
}

const INITIAL_CHAOS: f64 = 0.3;

fn tent_map(p: f64) -> f64 {
    if p < 0.7 { p / 0.7 } else { 10.0 * (1.0 - p) / 3.0 }
}

/// The size of the population after one iteration.
fn survivors(whales: usize, survival: f64, min_population: usize) -> usize {
    ((survival * whales as f64).round() as usize).max(min_population)
}

/// The coefficient `a`, which falls from 2. It is exactly 0 in the last iteration but one, which matters to the strict
/// comparison in [`encircle`].
fn step_size(progress: f64, iterations: u64) -> f64 {
    let iterations = iterations as f64;
    2.0 - 2.0 * ((progress * iterations).round() + 1.0) / iterations
}

fn encircle(x: &[f64], a: f64, swarm: &Swarm, random: &mut Random) -> Mask {
    let draws = random.uniforms(x.len());
    let stride = move |r: f64| a * (2.0 * r - 1.0);
    let is_short = sum(&combine([&draws], move |[r]| stride(r) * stride(r))) < 1.0;
    let guide = if is_short {
        &swarm.best
    } else {
        &swarm.members[random.index(swarm.members.len())]
    };
    threshold(&combine([x, &guide.position, &draws], move |[x, guide, r]| {
        f64::from(guide - stride(r) * (2.0 * r * guide - x).abs() > 1.0)
    }))
}

fn spiral(x: &[f64], best: &[f64], b: f64, random: &mut Random) -> Mask {
    threshold(&random.combine(
        [x, best],
        #[inline(always)]
        move |[x, g], [u]| {
            let l = 2.0 * u - 1.0;
            x + (x - g).abs() * math::exp(b * l) * math::cos_turns(l)
        },
    ))
}

/// `mask` without the features of `change`, as it is, and with them. `None` if there is nothing to compare.
fn alternatives(mask: &Mask, change: &Mask) -> Option<Chain> {
    let minus = merge([mask, change], |[mask, change]| mask & !change);
    let plus = merge([mask, change], |[mask, change]| mask | change);
    (!change.is_empty() && minus.size() >= 2).then(|| [minus, mask.clone(), plus])
}

/// The smaller mask if that scores higher, or else the larger if that does.
fn refinement([minus, mask, plus]: Chain, [without, as_is, with]: [f64; 3]) -> Mask {
    if without > as_is {
        minus
    } else if with > as_is {
        plus
    } else {
        mask
    }
}

/// Refines the masks in turn, each by the difference of its two `others`. It sees those before it as they were refined.
///
/// Masks that do not depend on each other are scored together, in rounds.
fn refine(scorer: &mut MrmrScorer, masks: &[Mask], others: &[[usize; 2]]) -> Vec<Mask> {
    let mut rounds: Vec<usize> = Vec::with_capacity(masks.len());
    for others in others {
        let earlier = others.iter().filter_map(|&other| rounds.get(other));
        rounds.push(earlier.max().map_or(0, |round| round + 1));
    }
    let mut refined = masks.to_vec();
    for round in 0..=rounds.iter().copied().max().unwrap_or(0) {
        let chain = |i: usize| {
            let others = others[i].map(|other| if other < i { &refined[other] } else { &masks[other] });
            Some((i, alternatives(&masks[i], &merge(others, |[u, v]| u & !v))?))
        };
        let due = (0..masks.len()).filter(|&i| rounds[i] == round);
        let (whales, chains): (Vec<usize>, Vec<Chain>) = due.filter_map(chain).unzip();
        if !chains.is_empty() {
            let scores = scorer.scores(&chains);
            for (i, (chain, scores)) in whales.into_iter().zip(chains.into_iter().zip(scores)) {
                refined[i] = refinement(chain, scores);
            }
        }
    }
    refined
}

impl Optimizer for Ecwsa {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        Self {
            population: setup.population(),
            survival: setup.number("death"),
            min_population: setup.count("n_min"),
            b: setup.number("b"),
            chaos: INITIAL_CHAOS,
            scorer: MrmrScorer::new(&setup.training()),
        }
    }

    fn first_batch(&mut self, swarm: &Swarm, random: &mut Random) -> Option<Vec<Candidate>> {
        let (min_size, max_added) = (swarm.features.div_ceil(2), (0.4 * swarm.features as f64).round());
        Some(Candidate::masks((0..self.population).map(|_| {
            let added = (random.uniform() * max_added).round() as usize;
            random.subset(swarm.features, min_size + added)
        })))
    }

    fn begin(&mut self, swarm: &mut Swarm, _: &mut Random) {
        swarm.sort();
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let a = step_size(swarm.progress, swarm.iterations);
        let move_whale = |whale: &Individual| {
            self.chaos = tent_map(self.chaos);
            if self.chaos < 0.5 {
                encircle(&whale.position, a, swarm, random)
            } else {
                spiral(&whale.position, &swarm.best.position, self.b, random)
            }
        };
        let masks: Vec<Mask> = swarm.members.iter().map(move_whale).collect();
        let others = Vec::from_iter((0..masks.len()).map(|i| random.others(masks.len(), i)));
        // A feature that no whale and not the best mask holds never comes back, except with a migrant.
        self.scorer
            .prepare(&Vec::from_iter(masks.iter().chain([&swarm.best.mask])));
        Candidate::masks(refine(&mut self.scorer, &masks, &others))
    }

    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, _: &mut Random) -> Next {
        swarm.members = batch;
        swarm.sort();
        swarm
            .members
            .truncate(survivors(swarm.members.len(), self.survival, self.min_population));
        Next::Iteration
    }

    fn on_migrant(&mut self, swarm: &mut Swarm, _: usize) {
        swarm.sort();
    }

    /// The size at which the population settles.
    fn iteration_cost(parameters: &Parameters) -> IterationCost {
        let (survival, min_population) = (parameters.number("death"), parameters.count("n_min"));
        let shrinks = |whales: usize| survivors(whales, survival, min_population) < whales;
        IterationCost::Varying(
            (0..=parameters.population())
                .rfind(|&whales| !shrinks(whales))
                .unwrap_or(min_population),
        )
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::toolkit::testing::assert_close;

    #[test]
    fn the_tent_map_has_its_worked_values_and_stays_inside_its_interval() {
        let mut chaos = std::iter::successors(Some(tent_map(INITIAL_CHAOS)), |&p| Some(tent_map(p)));
        assert_close(
            [(); 4].map(|()| chaos.next().unwrap()),
            [0.428571, 0.612245, 0.874636, 0.417881],
        );
        assert!(chaos.take(1_000_000).all(|p| 0.0 < p && p < 1.0));
    }

    #[test]
    fn the_step_size_is_exactly_zero_before_it_turns_negative() {
        for last in 2..500 {
            let at = |iteration: u64| step_size(iteration as f64 / last as f64, last);
            assert!(at(last - 1) == 0.0 && at(last) < 0.0, "{last} iterations");
        }
    }

    #[test]
    fn a_refinement_drops_features_if_that_helps_and_otherwise_adds_them() {
        // The four classes are the pairs of features 0 and 1. Feature 2 repeats 0, and 3 is unrelated to all.
        let columns = array![
            [0., 0., 0., 0., 1., 1., 1., 1.],
            [0., 0., 1., 1., 0., 0., 1., 1.],
            [0., 0., 0., 0., 1., 1., 1., 1.],
            [0., 1., 0., 1., 0., 1., 0., 1.],
        ];
        let rows = Prepared {
            columns,
            categorical: vec![false; 4],
            labels: vec![0, 0, 1, 1, 2, 2, 3, 3],
            classes: 4,
            response: None,
        };
        let mut scorer = MrmrScorer::new(&rows);
        let mut refine = |mask: &[usize], change: &[usize]| {
            let masks = [mask, change, &[]].map(|features| Mask::from_selected(4, features.iter().copied()));
            Vec::from_iter(refine(&mut scorer, &masks, &[[1, 2], [2, 2], [1, 1]])[0].selected())
        };
        assert_eq!(refine(&[0, 1, 2], &[2, 3]), [0, 1]);
        assert_eq!(refine(&[0, 3], &[1]), [0, 1, 3]);
        assert_eq!(refine(&[0, 1], &[3]), [0, 1]);
        assert_eq!(refine(&[0, 2], &[1, 2]), [0, 2], "one feature alone has no score");
    }
}
