//! Particle swarm optimization (PSO). Each particle has a velocity, drawn towards its own best position and the
//! swarm's.

use super::bpso::{C1, Velocities, W_END, W_START};
use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "pso",
    title: "Particle swarm optimization",
    source: "Kennedy and Eberhart (1995), IEEE International Conference on Neural Networks; inertia from Shi and \
             Eberhart (1998), IEEE International Conference on Evolutionary Computation",
    basis: Basis::ThirdPartyCode,
    departures: &[
        "Checked against Too's Wrapper Feature Selection Toolbox. As there, velocities start uniform within `v_max` \
         and are clamped to it, a clipped coordinate keeps its velocity, and a best position changes only on a strict \
         gain, once all particles have moved.",
        "The sources fix no inertia. Ours falls linearly from 0.9 to 0.4, as in `bpso`. Too's is constant, which is \
         `w_end = 0.9`.",
    ],
    family: Family::Continuous,
    parameters: &[
        population(20),
        TRANSFER,
        C1,
        Parameter::number("c2", 2.0, [0.0, 10.0], "pull towards the best position"),
        Parameter::number("v_max", 0.5, [0.0, 100.0], "largest speed"),
        W_START,
        W_END,
    ],
    code: Code::of::<Pso>(),
};

#[derive(Serialize, Deserialize)]
struct Pso {
    velocities: Velocities,
    bests: PersonalBests,
}

impl Optimizer for Pso {
    fn new(setup: &Setup, random: &mut Random) -> Self {
        let (mut velocities, v_max) = (Velocities::new(setup), setup.number("v_max"));
        for velocity in &mut velocities.each {
            random.update(velocity, [], move |_, [], [u]| v_max * (2.0 * u - 1.0));
        }
        Self {
            velocities,
            bests: PersonalBests::default(),
        }
    }

    fn begin(&mut self, swarm: &mut Swarm, _: &mut Random) {
        self.bests.observe(&swarm.members);
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        Candidate::each(swarm.members.iter().enumerate().map(|(i, particle)| {
            let velocity = self.velocities.accelerate(i, swarm, &self.bests, random);
            combine([&particle.position, velocity], |[x, v]| x + v)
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
