//! The binary bat algorithm (BBA). A bit gains velocity while it differs from the best mask, and flips by that
//! velocity. Most bits then copy the best.

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "bba",
    title: "Binary bat algorithm",
    source: "Mirjalili, Mirjalili and Yang (2014), Neural Computing and Applications 25, 663-681",
    basis: Basis::CopyOfAuthorsCode,
    departures: &[
        "Nakamura et al. (2012) gave another algorithm the same name, and we cannot tell which the ECapSA paper quotes.",
        "There is no loudness: in the authors' code a bat keeps its move whether or not it passes that test. Py_FS \
         does apply it.",
        "The mask that the bats follow changes once an iteration, not after every bat, so they converge a little \
         more slowly. As in that code, it also changes on a tie; the answer is still the first of the best masks.",
    ],
    family: Family::Binary,
    parameters: &[
        population(20),
        Transfer::parameter("v4"),
        Parameter::number(
            "q_max",
            2.0,
            [0.0, 100.0],
            "largest frequency, which scales a gain in speed",
        ),
        Parameter::number(
            "pulse_rate",
            0.1,
            [0.0, 1.0],
            "chance that a bit does not copy the best mask",
        ),
    ],
    code: Code::of::<Bba>(),
};

#[derive(Serialize, Deserialize)]
struct Bba {
    transfer: Transfer,
    q_max: f64,
    pulse_rate: f64,
    velocities: Vec<Vec<f64>>,
}

impl Optimizer for Bba {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        Self {
            transfer: Transfer::chosen(setup.parameters),
            q_max: setup.number("q_max"),
            pulse_rate: setup.number("pulse_rate"),
            velocities: vec![vec![0.0; setup.features]; setup.population()],
        }
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let Self {
            transfer,
            q_max,
            pulse_rate,
            ..
        } = *self;
        let best = &swarm.best;
        Candidate::masks(swarm.members.iter().zip(&mut self.velocities).map(|(bat, velocity)| {
            // Frequencies are negative, as in the authors' code. The sign matters only to an S-shaped transfer
            // function.
            random.update(velocity, [&bat.position, &best.position], move |v, [x, g], [u]| {
                v - (x - g) * q_max * u
            });
            let flown = transfer.next_bits(velocity, &bat.mask, random);
            select_bits(&random.mask(swarm.features, pulse_rate), &flown, &best.mask)
        }))
    }

    fn bounds(&self, swarm: &Swarm) -> Bounds {
        Bounds::All(swarm.best.fitness().next_up())
    }

    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, _: &mut Random) -> Next {
        if let Some(equal) = batch.iter().rfind(|bat| !swarm.best.beats(bat)) {
            swarm.best.clone_from(equal);
        }
        swarm.members = batch;
        Next::Iteration
    }
}
