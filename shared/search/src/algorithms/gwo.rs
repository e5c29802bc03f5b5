//! The grey wolf optimizer (GWO). Every wolf moves to the mean of its pulls towards three leaders.

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "gwo",
    title: "Grey wolf optimizer",
    source: "Mirjalili, Mirjalili and Lewis (2014), Advances in Engineering Software 69, 46-61",
    basis: Basis::CopyOfAuthorsCode,
    departures: &[
        "The leaders start as the three best of the first population. The authors' code starts them at the origin, \
         where the second and third can stay for some time.",
        "As in that code, a displaced leader is dropped and a tie changes nothing. EvoloPy moves it down a rank; \
         mealpy follows the three best of the current population and keeps only moves that improve.",
    ],
    family: Family::Continuous,
    parameters: &[population(10), TRANSFER],
    code: Code::of::<Gwo>(),
};

const LEADERS: usize = 3;

#[derive(Default, Serialize, Deserialize)]
struct Gwo {
    /// The alpha, beta and delta wolves, fittest first.
    leaders: Vec<Individual>,
}

impl Gwo {
    fn observe(&mut self, wolf: &Individual) {
        let rival = self.leaders.iter_mut().find(|leader| !leader.beats(wolf));
        if let Some(leader) = rival.filter(|leader| wolf.beats(leader)) {
            leader.clone_from(wolf);
        }
    }
}

#[inline(always)]
fn pull(x: f64, leader: f64, a: f64, [r1, r2]: [f64; 2]) -> f64 {
    leader - a * (2.0 * r1 - 1.0) * (2.0 * r2 * leader - x).abs()
}

impl Optimizer for Gwo {
    fn new(_: &Setup, _: &mut Random) -> Self {
        Self::default()
    }

    fn begin(&mut self, swarm: &mut Swarm, _: &mut Random) {
        self.leaders = ranking(&swarm.members)[..LEADERS]
            .iter()
            .map(|&i| swarm.members[i].clone())
            .collect();
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let a = 2.0 * (1.0 - swarm.progress);
        let [alpha, beta, delta] = std::array::from_fn(|rank| self.leaders[rank].position.as_slice());
        Candidate::each(swarm.members.iter().map(|wolf| {
            random.combine(
                [&wolf.position, alpha, beta, delta],
                #[inline(always)]
                move |[x, alpha, beta, delta], [r1, r2, r3, r4, r5, r6]| {
                    (pull(x, alpha, a, [r1, r2]) + pull(x, beta, a, [r3, r4]) + pull(x, delta, a, [r5, r6]))
                        * (1.0 / 3.0)
                },
            )
        }))
    }

    fn bounds(&self, _: &Swarm) -> Bounds {
        Bounds::All(self.leaders[LEADERS - 1].fitness())
    }

    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, _: &mut Random) -> Next {
        for wolf in &batch {
            self.observe(wolf);
        }
        swarm.members = batch;
        Next::Iteration
    }

    fn on_migrant(&mut self, swarm: &mut Swarm, slot: usize) {
        self.observe(&swarm.members[slot]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolkit::testing::individual;

    #[test]
    fn a_displaced_leader_is_dropped_and_a_tie_changes_nothing() {
        let mut gwo = Gwo {
            leaders: [0.2, 0.4, 0.6].map(|fitness| individual(vec![0.0], fitness)).into(),
        };
        for (x, fitness) in [(0.1, 0.1), (0.2, 0.1), (0.3, 0.4), (0.4, 0.5), (0.5, 0.7)] {
            gwo.observe(&individual(vec![x], fitness));
        }
        let leaders: Vec<_> = gwo
            .leaders
            .iter()
            .map(|leader| (leader.position[0], leader.fitness()))
            .collect();
        assert_eq!(leaders, [(0.1, 0.1), (0.0, 0.4), (0.4, 0.5)]);
    }
}
