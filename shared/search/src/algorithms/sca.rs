//! The sine cosine algorithm (SCA). Every coordinate moves by a random sine or cosine times its distance from the best
//! position.

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "sca",
    title: "Sine cosine algorithm",
    source: "Mirjalili (2016), Knowledge-Based Systems 96, 120-133",
    basis: Basis::CopyOfAuthorsCode,
    departures: &[
        "Every move is clipped and kept, as in the author's code. mealpy redraws coordinates that leave the bounds \
         and keeps only moves that improve.",
    ],
    family: Family::Continuous,
    parameters: &[
        population(20),
        TRANSFER,
        Parameter::number("a", 2.0, [0.0, 10.0], "amplitude at the start, which falls to 0"),
    ],
    code: Code::of::<Sca>(),
};

#[derive(Serialize, Deserialize)]
struct Sca {
    a: f64,
}

impl Optimizer for Sca {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        Self { a: setup.number("a") }
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let amplitude = self.a * (1.0 - swarm.progress);
        Candidate::each(swarm.members.iter().map(|member| {
            random.combine(
                [&member.position, &swarm.best.position],
                #[inline(always)]
                move |[x, g], [angle, weight, coin]| {
                    // A cosine is a sine a quarter of a turn on.
                    let wave = math::sin_turns(if coin < 0.5 { angle } else { angle + 0.25 });
                    x + amplitude * wave * (2.0 * weight * g - x).abs()
                },
            )
        }))
    }

    fn bounds(&self, _: &Swarm) -> Bounds {
        Bounds::Best
    }
}
