//! Biogeography-based optimization (BBO). Habitats copy coordinates from one another: the fitter one is, the more it
//! gives and the less it takes.

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "bbo",
    title: "Biogeography-based optimization",
    source: "Simon (2008), IEEE Transactions on Evolutionary Computation 12, 702-713",
    basis: Basis::ThirdPartyCode,
    departures: &[
        "The ECapSA paper does not say what BBO stands for; this is the usual meaning. Checked against a MATLAB \
         adaptation of Simon's code, and mealpy.",
        "There is one constant mutation rate, as in mealpy. The MATLAB version scales a rate of 0.005 by the \
         probability of each species count, and also perturbs duplicates.",
        "Immigration and emigration are linear in the rank, and a habitat may copy from itself. Coordinates are \
         copied, not blended.",
        "Apart from the elites, every habitat is replaced; mealpy keeps only changes that improve.",
    ],
    family: Family::Continuous,
    parameters: &[
        population(20),
        TRANSFER,
        Parameter::number("p_mut", 0.01, [0.0, 1.0], "chance that a coordinate is redrawn"),
        Parameter::count(
            "elites",
            2,
            [0, 1999],
            "best habitats that survive unchanged; fewer than the population",
        ),
    ],
    code: Code::of::<Bbo>(),
};

#[derive(Serialize, Deserialize)]
struct Bbo {
    mutation: f64,
    elites: usize,
}

/// Draws the rank of an emigrating habitat from two uniform numbers. Rounded down, it is rank `k` (from 0) with weight
/// `habitats - 1 - k`: the better of two different ranks.
#[inline(always)]
fn donor(habitats: f64, u: f64, v: f64) -> f64 {
    math::min(u * habitats, v * (habitats - 1.0))
}

impl Optimizer for Bbo {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        Self {
            mutation: setup.number("p_mut"),
            elites: setup.count("elites"),
        }
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let order = ranking(&swarm.members);
        let ranked: Vec<&[f64]> = order.iter().map(|&i| swarm.members[i].position.as_slice()).collect();
        let habitats = ranked.len() as f64;
        let candidate = |(rank, &i): (usize, &usize)| {
            let (own, immigration) = (rank as f64, rank as f64 / (habitats - 1.0));
            let sources = random.combine([ranked[rank]], move |_, [u, v, w]| {
                if w < immigration { donor(habitats, u, v) } else { own }
            });
            let mut habitat = gather(&ranked, sources);
            for j in random.mask(swarm.features, self.mutation).selected() {
                habitat[j] = random.uniform();
            }
            Candidate::at(i, habitat)
        };
        order.iter().enumerate().map(candidate).collect()
    }

    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, _: &mut Random) -> Next {
        swarm.sort();
        let old = std::mem::replace(&mut swarm.members, batch);
        swarm.sort();
        swarm.members.truncate(old.len() - self.elites);
        swarm.members.extend(old.into_iter().take(self.elites));
        Next::Iteration
    }

    fn check(parameters: &Parameters) -> Result<(), SettingError> {
        let (elites, population) = (parameters.count("elites"), parameters.population());
        if elites < population {
            return Ok(());
        }
        Err(SettingError::new(
            "elites",
            format!("`elites` must be below the population of {population}, not {elites}"),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn donors_are_drawn_in_proportion_to_their_emigration() {
        let mut counts = [0; 5];
        for (u, v) in (0..20).flat_map(|u| (0..20).map(move |v| (f64::from(u), f64::from(v)))) {
            counts[donor(5.0, (u + 0.5) / 20.0, (v + 0.5) / 20.0) as usize] += 1;
        }
        assert_eq!(counts, [160, 120, 80, 40, 0]);
    }
}
