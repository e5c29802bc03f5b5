//! The capuchin search algorithm (CapSA). Leaders jump, swing and climb around the best position; followers trail
//! behind them in a chain.
//!
//! Equation numbers are those of the ECapSA paper, which restates CapSA.

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "capsa",
    title: "Capuchin search",
    source: "Braik, Sheta and Al-Hiary (2021), Neural Computing and Applications 33(7), 2515-2547, \
             doi:10.1007/s00521-020-05145-6",
    basis: Basis::ThirdPartyCode,
    departures: &[
        "The equations are those restated in the ECapSA paper. The constants, the starting velocity, clipping and \
         unconditional replacement come from two public ports that agree, whose other changes we do not follow.",
        "The jump angle is drawn for each dimension; the ports draw one for each leader.",
        "A follower moves to the mean of its own old position and its predecessor's new one, which is not yet \
         clipped. That follows the legend of Eq. 11; the equation itself names only the follower's own position, and \
         so defines no move.",
        "The leaders are the first ceil(N / 2) - 1 members, and roles never change. One draw for each leader chooses \
         its move, and a draw on the border of two ranges belongs to the upper one.",
        "A velocity starts at a tenth of the position, and is not clamped.",
    ],
    family: Family::Continuous,
    parameters: &[population(20), TRANSFER, A1, A2, W_MAX, W_MIN, P_BF, P_EF],
    code: Code::of::<Capsa>(),
};

pub const A1: Parameter = Parameter::number("a1", 1.25, [0.0, 10.0], "pull towards the personal best");
pub const A2: Parameter = Parameter::number("a2", 1.5, [0.0, 10.0], "pull towards the best position");
pub const W_MAX: Parameter = Parameter::number("w_max", 0.8, [0.0, 1.0], "inertia at the start");
pub const W_MIN: Parameter = Parameter::number("w_min", 0.1, [0.0, 1.0], "inertia at the end");
pub const P_BF: Parameter = Parameter::number("p_bf", 0.7, [0.0, 10.0], "balance factor, which scales every leap");
pub const P_EF: Parameter = Parameter::number("p_ef", 11.0, [0.0, 100.0], "elasticity, which lengthens a ground jump");

const GRAVITY: f64 = 9.81;

/// The weights of one iteration's velocity update.
#[derive(Clone, Copy)]
pub struct VelocityWeights {
    pub inertia: f64,
    pub personal: f64,
    pub global: f64,
}

/// The two steps of a leader's move that ECapSA replaces. The defaults are CapSA's.
pub trait LeaderStrategy {
    /// The position that `leader` learns from besides the best one. `None` stands for its own personal best.
    fn exemplar(&self, _leader: usize, _bests: &[Individual], _random: &mut Random) -> Option<Vec<f64>> {
        None
    }

    /// Where `leader` relocates to. `None` stands for a random point.
    fn relocation(&self, _leader: usize, _swarm: &Swarm, _random: &mut Random) -> Option<Vec<f64>> {
        None
    }
}

struct OriginalStrategy;

impl LeaderStrategy for OriginalStrategy {}

#[derive(Serialize, Deserialize)]
pub struct Capsa {
    a1: f64,
    a2: f64,
    w_max: f64,
    w_min: f64,
    balance: f64,
    elasticity: f64,
    bests: PersonalBests,
    /// The velocity of each leader. The leaders are the first members.
    velocities: Vec<Vec<f64>>,
}

impl Capsa {
    /// CapSA's weights: an inertia that falls quadratically, and constant acceleration coefficients.
    pub fn weights(&self, progress: f64) -> VelocityWeights {
        VelocityWeights {
            inertia: self.w_max - (self.w_max - self.w_min) * progress * progress,
            personal: self.a1,
            global: self.a2,
        }
    }

    /// Moves every member once.
    pub fn step(
        &mut self,
        swarm: &Swarm,
        weights: VelocityWeights,
        strategy: &dyn LeaderStrategy,
        random: &mut Random,
    ) -> Vec<Candidate> {
        let leaders = self.velocities.len();
        let mut moved: Vec<Vec<f64>> = (0..leaders)
            .map(|i| self.move_leader(i, swarm, weights, strategy, random))
            .collect();
        // Eq. 11: a follower moves halfway to its predecessor's new position.
        for i in leaders..swarm.members.len() {
            moved.push(combine([&swarm.members[i].position, &moved[i - 1]], |[x, ahead]| {
                (x + ahead) / 2.0
            }));
        }
        Candidate::each(moved)
    }

    /// Updates leader `i`'s velocity, and returns its next position by one of the moves of Eq. 3-9.
    fn move_leader(
        &mut self,
        i: usize,
        swarm: &Swarm,
        weights: VelocityWeights,
        strategy: &dyn LeaderStrategy,
        random: &mut Random,
    ) -> Vec<f64> {
        let (x, g) = (&swarm.members[i].position, &swarm.best.position);
        let exemplar = strategy.exemplar(i, &self.bests, random);
        let p = exemplar.as_ref().unwrap_or(&self.bests[i].position);
        let VelocityWeights {
            inertia,
            personal,
            global,
        } = weights;
        let velocity = random.combine([&self.velocities[i], x, p, g], move |[old, x, p, g], [r1, r2]| {
            inertia * old + personal * r1 * (p - x) + global * r2 * (g - x)
        });
        let old = std::mem::replace(&mut self.velocities[i], velocity);
        let (v, balance) = (&self.velocities[i], self.balance);
        // One draw, the paper's epsilon, chooses: relocate, jump in a tree or on the ground, walk, swing or climb. `3.0
        // * u` is twice the jump angle of Eq. 4.
        match random.uniform() {
            ..0.1 => strategy.relocation(i, swarm, random).unwrap_or_else(|| {
                let lifetime = lifetime(swarm.progress);
                random.combine([x], move |_, [u]| lifetime * u)
            }),
            choice @ ..0.3 => {
                let scale = if choice < 0.2 {
                    balance
                } else {
                    self.elasticity * balance
                };
                random.combine([g, v], move |[g, v], [u]| jump(g, v, scale, math::sin(3.0 * u)))
            }
            ..0.5 => combine([x, v], |[x, v]| x + v),
            ..0.75 => random.combine([g], move |[g], [u]| swing(g, balance, math::sin(3.0 * u))),
            _ => combine([g, v, &old], move |[g, v, old]| g + balance * (v - old)),
        }
    }
}

/// The lifetime function, which shrinks the range of a random relocation as the search goes on.
fn lifetime(progress: f64) -> f64 {
    2.0 * libm::exp(-21.0 * progress * progress)
}

/// A jump from the best position, by the range of a projectile. `sine` is that of twice the jump angle.
#[inline(always)]
fn jump(best: f64, velocity: f64, scale: f64, sine: f64) -> f64 {
    best + scale / GRAVITY * velocity * velocity * sine
}

#[inline(always)]
fn swing(best: f64, balance: f64, sine: f64) -> f64 {
    best + balance * sine
}

impl Optimizer for Capsa {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        Self {
            a1: setup.number("a1"),
            a2: setup.number("a2"),
            w_max: setup.number("w_max"),
            w_min: setup.number("w_min"),
            balance: setup.number("p_bf"),
            elasticity: setup.number("p_ef"),
            bests: PersonalBests::default(),
            velocities: Vec::new(),
        }
    }

    fn begin(&mut self, swarm: &mut Swarm, _: &mut Random) {
        let leaders = &swarm.members[..swarm.members.len().div_ceil(2) - 1];
        self.velocities = leaders
            .iter()
            .map(|leader| combine([&leader.position], |[x]| 0.1 * x))
            .collect();
        self.bests.observe(&swarm.members);
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        self.step(swarm, self.weights(swarm.progress), &OriginalStrategy, random)
    }

    fn bounds(&self, _: &Swarm) -> Bounds {
        Bounds::to_beat(self.bests.iter())
    }

    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, _: &mut Random) -> Next {
        swarm.members = batch;
        self.bests.observe(&swarm.members);
        Next::Iteration
    }

    fn on_migrant(&mut self, swarm: &mut Swarm, _: usize) {
        self.bests.observe(&swarm.members);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolkit::testing::{assert_close, with_defaults};

    #[test]
    fn schedules_have_their_worked_values() {
        let capsa: Capsa = with_defaults(&ALGORITHM);
        for (progress, expected) in [
            (0.0, [0.8, 2.0]),
            (0.25, [0.75625, 0.538293]),
            (0.5, [0.625, 0.010495]),
            (1.0, [0.1, 0.0]),
        ] {
            assert_close([capsa.weights(progress).inertia, lifetime(progress)], expected);
        }
    }

    #[test]
    fn leaps_have_their_worked_values() {
        let leaps = [
            jump(0.2, 0.5, 0.7, 1.0),
            jump(0.2, 0.5, 11.0 * 0.7, 1.0),
            swing(0.2, 0.7, 1.0),
        ];
        assert_close(leaps, [0.217839, 0.396228, 0.9]);
    }
}
