//! SFE-PSO: SFE until it stagnates, then binary particle swarm optimization (PSO) over the features that it has left.

use super::sfe::{SOURCE, Sfe, UR_MAX, UR_MIN};
use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "sfe-pso",
    title: "SFE followed by particle swarm",
    source: SOURCE,
    basis: Basis::ThirdPartyCode,
    departures: &[
        "The choices made for `sfe` hold here too. With no more than `warm_up` evaluations, it is `sfe`.",
        "Three ports agree on when to switch but differ on the swarm, so its settings are uncertain. Ours are those \
         of the authors' UniBFS code: pulls of 1.5 and 2, no inertia weight, and velocities within 3.",
        "The first particle starts as SFE's mask, so the swarm never ends worse. After the switch, an island takes no \
         migrants.",
    ],
    family: Family::Stepwise,
    parameters: &[
        STEPWISE_POPULATION,
        UR_MAX,
        UR_MIN,
        Parameter::count(
            "warm_up",
            2000,
            [1, 1_000_000_000],
            "evaluations that are SFE's in any case",
        ),
        Parameter::count(
            "patience",
            1000,
            [1, 1_000_000_000],
            "evaluations without a gain before the switch",
        ),
        Parameter::count("particles", 20, [1, 200], "size of the swarm"),
    ],
    code: Code::of::<SfePso>(),
};

const MAX_VELOCITY: f64 = 3.0;

#[derive(Serialize, Deserialize)]
struct SfePso {
    sfe: Sfe,
    warm_up: u64,
    patience: u64,
    particles: usize,
    /// SFE's fitness, and the evaluation at which it reached that.
    last_change: (f64, u64),
    pso: Option<Pso>,
}

/// Asynchronous binary PSO: particles move one at a time, each seeing the best positions as the last one left them.
#[derive(Serialize, Deserialize)]
struct Pso {
    /// The features that the particles' coordinates stand for.
    pool: Vec<usize>,
    particles: Vec<Particle>,
    best: BestPosition,
    moves: usize,
}

#[derive(Serialize, Deserialize)]
struct Particle {
    bits: Vec<f64>,
    velocity: Vec<f64>,
    best: BestPosition,
}

/// A personal or global best.
#[derive(Clone, Serialize, Deserialize)]
struct BestPosition {
    bits: Vec<f64>,
    fitness: f64,
}

impl BestPosition {
    fn update(&mut self, bits: &[f64], fitness: f64) {
        if fitness < self.fitness {
            *self = Self {
                bits: bits.to_vec(),
                fitness,
            };
        }
    }
}

impl Pso {
    fn new(start: &Mask, count: usize, random: &mut Random) -> Self {
        let pool: Vec<usize> = start.selected().collect();
        let best = BestPosition {
            bits: vec![1.0; pool.len()],
            fitness: f64::INFINITY,
        };
        let particle = |_| {
            let velocity = random.combine([&best.bits], |_, [u]| MAX_VELOCITY * (2.0 * u - 1.0));
            Particle {
                bits: Vec::new(),
                velocity,
                best: best.clone(),
            }
        };
        Self {
            pool,
            particles: (0..count).map(particle).collect(),
            best,
            moves: 0,
        }
    }

    fn ask(&mut self, features: usize, random: &mut Random) -> Mask {
        let count = self.particles.len();
        let Particle { bits, velocity, best } = &mut self.particles[self.moves % count];
        if self.moves >= count {
            random.update(
                velocity,
                [bits, &best.bits, &self.best.bits],
                |v, [x, p, g], [r1, r2]| {
                    math::clamp(v + 1.5 * r1 * (p - x) + 2.0 * r2 * (g - x), -MAX_VELOCITY, MAX_VELOCITY)
                },
            );
        }
        let everything = Mask::full(self.pool.len());
        let chosen = if self.moves == 0 {
            everything
        } else {
            Transfer::S2.next_bits(velocity, &everything, random)
        };
        *bits = bits_of(&chosen);
        Mask::from_selected(features, chosen.selected().map(|j| self.pool[j]))
    }

    fn tell(&mut self, fitness: f64) {
        let count = self.particles.len();
        let particle = &mut self.particles[self.moves % count];
        particle.best.update(&particle.bits, fitness);
        self.best.update(&particle.bits, fitness);
        self.moves += 1;
    }
}

impl Optimizer for SfePso {
    fn new(setup: &Setup, random: &mut Random) -> Self {
        Self {
            sfe: Sfe::new(setup, random),
            warm_up: setup.count("warm_up") as u64,
            patience: setup.count("patience") as u64,
            particles: setup.count("particles"),
            last_change: (f64::INFINITY, 0),
            pso: None,
        }
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        match &mut self.pso {
            Some(pso) => Candidate::masks([pso.ask(swarm.features, random)]),
            None => self.sfe.ask(swarm, random),
        }
    }

    fn bounds(&self, swarm: &Swarm) -> Bounds {
        match &self.pso {
            Some(pso) => Bounds::All(pso.particles[pso.moves % pso.particles.len()].best.fitness),
            None => self.sfe.bounds(swarm),
        }
    }

    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, random: &mut Random) -> Next {
        if let Some(pso) = &mut self.pso {
            pso.tell(batch[0].fitness());
            return Next::Iteration;
        }
        self.sfe.tell(swarm, batch, random);
        let current = &swarm.members[0];
        if current.fitness() != self.last_change.0 {
            self.last_change = (current.fitness(), swarm.spent);
        }
        if swarm.spent > self.warm_up && swarm.spent - self.last_change.1 >= self.patience {
            self.pso = Some(Pso::new(&current.mask, self.particles, random));
            swarm.members.clear();
        }
        Next::Iteration
    }
}
