//! Binary particle swarm optimization (BPSO). Each bit has a velocity, drawn towards the particle's own best mask and
//! the swarm's.

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "bpso",
    title: "Binary particle swarm",
    source: "Kennedy and Eberhart (1997), IEEE International Conference on Systems, Man, and Cybernetics; inertia \
             from Mirjalili and Lewis (2013), Swarm and Evolutionary Computation 9, 1-14",
    basis: Basis::CopyOfAuthorsCode,
    departures: &[
        "The defaults are the 2013 form, whose code was checked. With inertia below 1 and an S-shaped function, a \
         settled bit loses its velocity and becomes a coin toss again.",
        "`w_start = 1` and `w_end = 1` give the 1997 form, which has no such fault and can be far stronger.",
    ],
    family: Family::Binary,
    parameters: &[
        population(20),
        Transfer::parameter("s2"),
        C1,
        Parameter::number("c2", 2.0, [0.0, 10.0], "pull towards the best mask"),
        Parameter::number("v_max", 6.0, [0.0, 100.0], "largest speed"),
        W_START,
        W_END,
    ],
    code: Code::of::<Bpso>(),
};

pub const C1: Parameter = Parameter::number("c1", 2.0, [0.0, 10.0], "pull towards the personal best");
pub const W_START: Parameter = Parameter::number("w_start", 0.9, [0.0, 2.0], "inertia at the start");
pub const W_END: Parameter = Parameter::number("w_end", 0.4, [0.0, 2.0], "inertia at the end");

/// The particles' velocities, with the coefficients of their update.
#[derive(Serialize, Deserialize)]
pub struct Velocities {
    c1: f64,
    c2: f64,
    v_max: f64,
    w_start: f64,
    w_end: f64,
    pub each: Vec<Vec<f64>>,
}

impl Velocities {
    /// Every velocity starts at 0.
    pub fn new(setup: &Setup) -> Self {
        Self {
            c1: setup.number("c1"),
            c2: setup.number("c2"),
            v_max: setup.number("v_max"),
            w_start: setup.number("w_start"),
            w_end: setup.number("w_end"),
            each: vec![vec![0.0; setup.features]; setup.population()],
        }
    }

    /// Updates the velocity of particle `i`, and returns it.
    pub fn accelerate(&mut self, i: usize, swarm: &Swarm, bests: &[Individual], random: &mut Random) -> &[f64] {
        let Self { c1, c2, v_max, .. } = *self;
        let inertia = self.w_start - swarm.progress * (self.w_start - self.w_end);
        let positions = [&swarm.members[i], &bests[i], &swarm.best].map(|individual| individual.position.as_slice());
        random.update(&mut self.each[i], positions, move |v, [x, p, g], [r1, r2]| {
            math::clamp(inertia * v + c1 * r1 * (p - x) + c2 * r2 * (g - x), -v_max, v_max)
        });
        &self.each[i]
    }
}

#[derive(Serialize, Deserialize)]
struct Bpso {
    transfer: Transfer,
    velocities: Velocities,
    bests: PersonalBests,
}

impl Optimizer for Bpso {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        Self {
            transfer: Transfer::chosen(setup.parameters),
            velocities: Velocities::new(setup),
            bests: PersonalBests::default(),
        }
    }

    fn begin(&mut self, swarm: &mut Swarm, _: &mut Random) {
        self.bests.observe(&swarm.members);
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        Candidate::masks(swarm.members.iter().enumerate().map(|(i, particle)| {
            let velocity = self.velocities.accelerate(i, swarm, &self.bests, random);
            self.transfer.next_bits(velocity, &particle.mask, random)
        }))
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
