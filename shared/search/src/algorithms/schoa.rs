//! Sine-cosine chimp optimization (SChoA): ChOA with each leader's position, inside the pull, scaled by the cosine or
//! sine of a random angle.

use super::choa::{self, Choa, LEADERS};
use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "schoa",
    title: "Sine-cosine chimp optimization",
    source: "Kaur et al., Engineering with Computers, doi:10.1007/s00366-020-01233-2",
    basis: Basis::Reconstructed,
    departures: &[
        "Its equations were not available; the abstract says only that sine and cosine enter ChOA's update. We draw \
         one angle for each chimp and dimension, and scale C by its cosine for the attacker and chaser, and by its \
         sine for the barrier and driver.",
        "We tried three places for the sine and cosine, and took one of the two whose exploration on `colon` was near \
         the figure in the ALI-CHoASH paper. Two of the choices made for `choa`, all of which hold here too, were made \
         in the same way. So agreement with that paper's exploration figures is no independent confirmation.",
    ],
    family: Family::Continuous,
    parameters: choa::PARAMETERS,
    code: Code::of::<Schoa>(),
};

#[derive(Serialize, Deserialize)]
struct Schoa(Choa);

impl Optimizer for Schoa {
    fn new(setup: &Setup, random: &mut Random) -> Self {
        Self(Choa::new(setup, random))
    }

    fn begin(&mut self, swarm: &mut Swarm, random: &mut Random) {
        self.0.begin(swarm, random);
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let (pulls, leaders) = (self.0.next_pulls(swarm.progress, random), self.0.leaders());
        let (mut cosines, mut sines) = (vec![0.0; swarm.features], vec![0.0; swarm.features]);
        let mut moves = Vec::from_iter(swarm.members.iter().map(|chimp| {
            // `sines` holds the angles until their cosines are taken.
            random.update(&mut sines, [], |_, [], [turns]| turns);
            update(&mut cosines, [&sines], |_, [turns]| math::cos_turns(turns));
            update(&mut sines, [], |turns, []| math::sin_turns(turns));
            let mut mean = vec![0.0; swarm.features];
            for ((pull, leader), waves) in pulls
                .into_iter()
                .zip(leaders)
                .zip([&cosines, &sines].into_iter().cycle())
            {
                random.update(
                    &mut mean,
                    [&chimp.position, leader, waves],
                    move |mean, [x, leader, wave], draws| mean + pull.target(x, leader, wave, draws) / LEADERS as f64,
                );
            }
            mean
        }));
        self.0.jump(&mut moves, random);
        Candidate::each(moves)
    }

    fn bounds(&self, swarm: &Swarm) -> Bounds {
        self.0.bounds(swarm)
    }

    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, random: &mut Random) -> Next {
        self.0.tell(swarm, batch, random)
    }

    fn on_migrant(&mut self, swarm: &mut Swarm, slot: usize) {
        self.0.on_migrant(swarm, slot);
    }
}
