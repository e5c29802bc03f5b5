//! The binary grasshopper optimization algorithm (BGOA). Grasshoppers attract one another by their distance, and the
//! net force on each bit decides it.

use std::array;

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "bgoa",
    title: "Binary grasshopper optimization",
    source: "Mafarja, Aljarah, Faris, Hammouri, Al-Zoubi and Mirjalili (2019), Expert Systems with Applications 117, \
             267-286",
    basis: Basis::Reconstructed,
    departures: &[
        "The forces match a derivative of the code of Saremi, Mirjalili and Lewis (2017). The step from force to bit \
         is reconstructed, and variant `m` is the least certain. The ECapSA paper does not say which variant it quotes.",
        "Variant `s` draws each bit by S2 and `v` flips it by V2. Variant `m` does as `s` at a rate that falls from \
         0.9 to 0, and otherwise copies the best mask. That rate was not checked against the paper.",
        "The forces are tiny, and `s` and `v` never look at the best mask: `s` is close to random search, and `v` to a \
         slow random walk.",
    ],
    family: Family::Binary,
    parameters: &[
        population(20),
        Parameter::choice("variant", "m", &["m", "s", "v"], "how a force becomes a bit"),
        Parameter::number("c_max", 1.0, [0.0, 10.0], "scale of the forces at the start"),
        Parameter::number("c_min", 0.00004, [0.0, 10.0], "scale of the forces at the end"),
    ],
    code: Code::of::<Bgoa>(),
};

#[derive(Serialize, Deserialize)]
struct Bgoa {
    transfer: Transfer,
    copies_best: bool,
    c_max: f64,
    c_min: f64,
}

/// The pull between two masks on each bit in which they differ.
fn attraction(a: &Mask, b: &Mask) -> f64 {
    let distance = (merge([a, b], |[a, b]| a ^ b).size() as f64).sqrt();
    let folded = 2.0 + distance % 2.0;
    if distance == 0.0 {
        0.0
    } else {
        (0.5 * libm::exp(-folded / 1.5) - libm::exp(-folded)) / distance
    }
}

/// The net pull of `all` on each bit of `own`, times `scale`.
fn forces(own: &Individual, all: &[Individual], scale: f64) -> Vec<f64> {
    let pulls: Vec<(f64, &[u64])> = all
        .iter()
        .map(|other| (attraction(&own.mask, &other.mask), other.mask.words()))
        .collect();
    let mut forces = vec![[0.0; 64]; own.mask.words().len()];
    // Reading bits instead of positions keeps the whole population in the L1 cache.
    vectorised(
        #[inline(always)]
        || {
            for (word, (forces, own)) in forces.iter_mut().zip(own.mask.words()).enumerate() {
                let mut totals = [0.0; 64];
                for &(pull, other) in &pulls {
                    let differing = own ^ other[word];
                    totals = array::from_fn(|bit| totals[bit] + if differing & (1 << bit) == 0 { 0.0 } else { pull });
                }
                *forces = totals;
            }
        },
    );
    // A bit that is set can only be pulled down.
    combine([&own.position, forces.as_flattened()], move |[x, force]| {
        scale * (1.0 - 2.0 * x) * force
    })
}

impl Optimizer for Bgoa {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        let variant = setup.choice("variant");
        Self {
            transfer: if variant == "v" { Transfer::V2 } else { Transfer::S2 },
            copies_best: variant == "m",
            c_max: setup.number("c_max"),
            c_min: setup.number("c_min"),
        }
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let c = self.c_max - swarm.progress * (self.c_max - self.c_min);
        let rate = decaying_mutation_rate(swarm.iteration, swarm.iterations);
        Candidate::masks(swarm.members.iter().map(|hopper| {
            let moved = self
                .transfer
                .next_bits(&forces(hopper, &swarm.members, c * c / 2.0), &hopper.mask, random);
            if self.copies_best {
                select_bits(&random.mask(swarm.features, rate), &moved, &swarm.best.mask)
            } else {
                moved
            }
        }))
    }

    fn bounds(&self, _: &Swarm) -> Bounds {
        Bounds::Best
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolkit::testing::individual;

    #[test]
    fn forces_agree_with_their_definition_on_positions() {
        let mut random = Random::new("test", &[]);
        let mut all: Vec<_> = (0..6)
            .map(|_| individual(bits_of(&random.fair_mask(70)), 0.0))
            .collect();
        all.push(all[0].clone());
        let x = &all[0].position;
        for (j, force) in forces(&all[0], &all, 0.5).into_iter().enumerate() {
            let pull = |other: &Individual| {
                let distance = other
                    .position
                    .iter()
                    .zip(x)
                    .map(|(a, b)| (a - b) * (a - b))
                    .sum::<f64>()
                    .sqrt();
                let r = 2.0 + distance % 2.0;
                (0.5 * libm::exp(-r / 1.5) - libm::exp(-r)) * (other.position[j] - x[j]) / distance
            };
            assert!(
                (force - 0.5 * all[1..6].iter().map(pull).sum::<f64>()).abs() < 1e-15,
                "feature {j}"
            );
        }
    }
}
