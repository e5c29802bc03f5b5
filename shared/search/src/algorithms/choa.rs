//! The chimp optimization algorithm (ChOA). Every chimp moves to the mean of its pulls towards four leaders: attacker,
//! barrier, chaser and driver.
//!
//! Equation numbers are those of the ALI-CHoASH paper, which restates ChOA.

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "choa",
    title: "Chimp optimization",
    source: "Khishe and Mosavi (2020), Expert Systems with Applications 149, 113338, doi:10.1016/j.eswa.2020.113338",
    basis: Basis::CopyOfAuthorsCode,
    departures: &[
        "Two choices below, the `grouped` coefficients and leaving out the chaotic jump, were made by trying both \
         readings and taking the one whose exploration on `colon` was nearer to the figure in the ALI-CHoASH paper. So \
         agreement with that paper's exploration figures is no independent confirmation.",
        "The `grouped` coefficients are those of the authors' code, and are what makes subsets small on wide data; \
         `plain` is the printed form.",
        "The chaotic factor m is constant: the authors' code restarts its map at every call and always gets 0.7. \
         Like that code, we leave out the printed jump to a chaotic value.",
        "`chaotic_m` and `chaotic_jump` give the printed forms. The paper names no map, so ours is the logistic map \
         from 0.7. It gives each leader a new m in each iteration, and a chimp that jumps a value for each coordinate. \
         Eq. 15 cites Eq. 4 for the other half of the moves; we read that as Eq. 14.",
        "The printed f is linear although the text calls it non-linear; ours is linear. Every move is kept.",
        "f falls from 2.5, as printed in the ALI-CHoASH paper; the authors' code starts at 2.",
        "The leaders are the four best positions so far, as the text says. The authors' code never sets the driver, \
         and drops a leader that is displaced.",
        "As in that code, a candidate whose fitness equals a leader's does not become a leader. The first leaders are \
         the four best of the first population, equal or not.",
    ],
    family: Family::Continuous,
    parameters: PARAMETERS,
    code: Code::of::<Choa>(),
};

pub const PARAMETERS: &[Parameter] = &[population(10), TRANSFER, F0, M, COEFFICIENTS, CHAOTIC_M, CHAOTIC_JUMP];
pub const F0: Parameter = Parameter::number("f0", 2.5, [0.0, 10.0], "step size at the start, which falls to 0");
pub const M: Parameter = Parameter::number("m", 0.7, [0.0, 10.0], "weight of a chimp's own position in a pull");
pub const COEFFICIENTS: Parameter = Parameter::choice(
    "coefficients",
    "grouped",
    &["grouped", "plain"],
    "whether each leader has its own schedule",
);

pub const CHAOTIC_M: Parameter = Parameter::flag("chaotic_m", false, "take m from a chaotic map, as Eq. 4 is printed");
pub const CHAOTIC_JUMP: Parameter = Parameter::flag(
    "chaotic_jump",
    false,
    "let half of the moves jump to chaotic values, as Eq. 15 is printed",
);

pub const LEADERS: usize = 4;

/// The coefficients of one leader's pull in one iteration.
#[derive(Clone, Copy)]
pub struct Pull {
    /// The convergence factor of Eq. 5.
    f: f64,
    /// The scale of the random part of `a`. It is 1 in the printed Eq. 2-3.
    p: f64,
    /// The scale of `C`, also 1 as printed.
    q: f64,
    /// The chaotic factor of Eq. 4.
    m: f64,
}

impl Pull {
    /// Where the leader pulls coordinate `x` to (Eq. 10-13). `wave` is SChoA's sine or cosine, and 1 in ChOA.
    #[inline(always)]
    pub fn target(self, x: f64, leader: f64, wave: f64, [r1, r2]: [f64; 2]) -> f64 {
        // Eq. 2-3.
        let (a, c) = (self.f * (2.0 * self.p * r1 - 1.0), 2.0 * self.q * r2);
        leader - a * (c * (wave * leader) - self.m * x).abs()
    }
}

/// The mean of the pulls on `x` of the given leaders. With all four, this is Eq. 14.
pub fn mean_pull(x: &[f64], pulls: &[Pull], leaders: &[&[f64]], random: &mut Random) -> Vec<f64> {
    let (mut mean, share) = (vec![0.0; x.len()], 1.0 / leaders.len() as f64);
    for (&pull, leader) in pulls.iter().zip(leaders) {
        random.update(&mut mean, [x, leader], move |mean, [x, leader], draws| {
            mean + share * pull.target(x, leader, 1.0, draws)
        });
    }
    mean
}

#[derive(Serialize, Deserialize)]
pub struct Choa {
    f0: f64,
    m: f64,
    grouped: bool,
    chaotic_m: bool,
    chaotic_jump: bool,
    chaos: LogisticMap,
    /// The four leaders: the best individuals so far, fittest first.
    archive: Vec<Individual>,
}

impl Choa {
    /// The convergence factor, which falls linearly to 0 (Eq. 5).
    pub fn f(&self, progress: f64) -> f64 {
        self.f0 * (1.0 - progress)
    }

    /// The coefficients of each leader.
    pub fn pulls(&self, progress: f64) -> [Pull; LEADERS] {
        let (root, cube) = (libm::cbrt(progress), progress * progress * progress);
        let p = [1.95 - 2.0 * root, 2.5 - 2.0 * cube];
        let q = [0.5 + 2.0 * root, 0.5 + 2.0 * cube];
        std::array::from_fn(|k| {
            let (p, q) = if self.grouped { (p[k / 2], q[k % 2]) } else { (1.0, 1.0) };
            Pull {
                f: self.f(progress),
                p,
                q,
                m: self.m,
            }
        })
    }

    /// The coefficients of the iteration that begins.
    pub fn next_pulls(&mut self, progress: f64, random: &mut Random) -> [Pull; LEADERS] {
        let mut pulls = self.pulls(progress);
        for pull in pulls.iter_mut().filter(|_| self.chaotic_m) {
            pull.m = self.chaos.next(random);
        }
        pulls
    }

    /// Eq. 15, if it is on: each of these moves is, with equal chances, kept or replaced by chaotic values.
    pub fn jump<'a>(&mut self, moves: impl IntoIterator<Item = &'a mut Vec<f64>>, random: &mut Random) {
        for position in moves.into_iter().filter(|_| self.chaotic_jump) {
            if random.chance(0.5) {
                position.fill_with(|| self.chaos.next(random));
            }
        }
    }

    pub fn leaders(&self) -> [&[f64]; LEADERS] {
        std::array::from_fn(|k| self.archive[k].position.as_slice())
    }

    /// Updates the leaders with `scored`. The first four are the best of the first population. After that, a candidate
    /// whose fitness equals a leader's does not enter, or the leaders would soon be four copies of one mask.
    pub fn observe(&mut self, scored: &[Individual]) {
        for i in ranking(scored) {
            let place = self.archive.partition_point(|leader| !scored[i].beats(leader));
            let is_tied = place > 0 && !self.archive[place - 1].beats(&scored[i]);
            if place < LEADERS && (!is_tied || self.archive.len() < LEADERS) {
                self.archive.truncate(LEADERS - 1);
                self.archive.insert(place, scored[i].clone());
            }
        }
    }
}

impl Optimizer for Choa {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        let grouped = setup.choice("coefficients") == "grouped";
        Self {
            f0: setup.number("f0"),
            m: setup.number("m"),
            grouped,
            chaotic_m: setup.flag("chaotic_m"),
            chaotic_jump: setup.flag("chaotic_jump"),
            chaos: LogisticMap::default(),
            archive: Vec::new(),
        }
    }

    fn begin(&mut self, swarm: &mut Swarm, _: &mut Random) {
        self.observe(&swarm.members);
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let (pulls, leaders) = (self.next_pulls(swarm.progress, random), self.leaders());
        let pull = |chimp: &Individual| mean_pull(&chimp.position, &pulls, &leaders, random);
        let mut moves: Vec<Vec<f64>> = swarm.members.iter().map(pull).collect();
        self.jump(&mut moves, random);
        Candidate::each(moves)
    }

    fn bounds(&self, _: &Swarm) -> Bounds {
        Bounds::All(self.archive[LEADERS - 1].fitness())
    }

    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, _: &mut Random) -> Next {
        self.observe(&batch);
        swarm.members = batch;
        Next::Iteration
    }

    fn on_migrant(&mut self, swarm: &mut Swarm, slot: usize) {
        self.observe(&swarm.members[slot..=slot]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolkit::testing::{assert_close, individual, with_defaults};

    #[test]
    fn schedules_have_their_worked_values() {
        let choa: Choa = with_defaults(&ALGORITHM);
        for (progress, [f, p1, p3, q1, q2]) in [
            (0.0, [2.5, 1.95, 2.5, 0.5, 0.5]),
            (0.25, [1.875, 0.690079, 2.46875, 1.759921, 0.53125]),
            (0.5, [1.25, 0.362599, 2.25, 2.087401, 0.75]),
            (1.0, [0.0, -0.05, 0.5, 2.5, 2.5]),
        ] {
            assert_close(choa.pulls(progress).map(|pull| pull.f), [f; 4]);
            assert_close(choa.pulls(progress).map(|pull| pull.p), [p1, p1, p3, p3]);
            assert_close(choa.pulls(progress).map(|pull| pull.q), [q1, q2, q1, q2]);
        }
    }

    #[test]
    fn a_pull_has_its_worked_value_plain_and_turned_half_a_circle() {
        let chaser = with_defaults::<Choa>(&ALGORITHM).pulls(0.5)[2];
        let waves = [1.0, math::cos_turns(0.5)];
        assert_close(
            waves.map(|wave| chaser.target(0.4, 0.8, wave, [0.5, 0.25])),
            [-0.067126, -0.942126],
        );
    }

    #[test]
    fn the_archive_starts_with_the_best_four_and_then_takes_no_equal_of_a_leader() {
        let mut choa: Choa = with_defaults(&ALGORITHM);
        let batch = |scored: &[(f64, f64)]| scored.iter().map(|&(x, f)| individual(vec![x], f)).collect::<Vec<_>>();
        choa.observe(&batch(&[(0.0, 0.5), (0.1, 0.2), (0.2, 0.9), (0.3, 0.2), (0.4, 0.6)]));
        assert_eq!(choa.leaders().concat(), [0.1, 0.3, 0.0, 0.4]);
        choa.observe(&batch(&[(0.5, 0.5), (0.6, 0.2)]));
        assert_eq!(choa.leaders().concat(), [0.1, 0.3, 0.0, 0.4]);
        // Of equals in one batch, the first enters.
        choa.observe(&batch(&[(0.7, 0.3), (0.8, 0.1), (0.9, 0.1), (1.0, 0.3)]));
        assert_eq!(choa.leaders().concat(), [0.8, 0.1, 0.3, 0.7]);
    }
}
