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
        Parameter::number("c1", 2.0, [0.0, 10.0], "pull towards the personal best"),
        Parameter::number("c2", 2.0, [0.0, 10.0], "pull towards the best mask"),
        Parameter::number("v_max", 6.0, [0.0, 100.0], "largest speed"),
        Parameter::number("w_start", 0.9, [0.0, 2.0], "inertia at the start"),
        Parameter::number("w_end", 0.4, [0.0, 2.0], "inertia at the end"),
    ],
    code: Code::of::<Bpso>(),
};

#[derive(Serialize, Deserialize)]
struct Bpso {
    transfer: Transfer,
    c1: f64,
    c2: f64,
    v_max: f64,
    w_start: f64,
    w_end: f64,
    velocities: Vec<Vec<f64>>,
    bests: PersonalBests,
}

impl Optimizer for Bpso {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        Self {
            transfer: Transfer::chosen(setup.parameters),
            c1: setup.number("c1"),
            c2: setup.number("c2"),
            v_max: setup.number("v_max"),
            w_start: setup.number("w_start"),
            w_end: setup.number("w_end"),
            velocities: vec![vec![0.0; setup.features]; setup.population()],
            bests: PersonalBests::default(),
        }
    }

    fn begin(&mut self, swarm: &mut Swarm, _: &mut Random) {
        self.bests.observe(&swarm.members);
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let Self {
            transfer,
            c1,
            c2,
            v_max,
            w_start,
            w_end,
            ..
        } = *self;
        let inertia = w_start - swarm.progress * (w_start - w_end);
        let particles = swarm.members.iter().zip(self.bests.iter()).zip(&mut self.velocities);
        Candidate::masks(particles.map(|((particle, own_best), velocity)| {
            let positions = [particle, own_best, &swarm.best].map(|individual| individual.position.as_slice());
            random.update(velocity, positions, move |v, [x, p, g], [r1, r2]| {
                math::clamp(inertia * v + c1 * r1 * (p - x) + c2 * r2 * (g - x), -v_max, v_max)
            });
            transfer.next_bits(velocity, &particle.mask, random)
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
