//! The satin bowerbird optimizer (SBO). Each coordinate moves towards the midpoint of the best bower and one drawn by
//! roulette-wheel selection. The fittest of old and new survive.

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "sbo",
    title: "Satin bowerbird optimizer",
    source: "Samareh Moosavi and Khatibi Bardsiri (2017), Engineering Applications of Artificial Intelligence 60, 1-15",
    basis: Basis::ThirdPartyCode,
    departures: &[
        "Checked against Too's toolbox, a Julia port and opytimizer. A mutation is added to the moved coordinate, as \
         in the last two; Too and mealpy add it to the old one.",
        "Old and new bowers compete together for the next population, a step that mealpy's `OriginalSBO` lacks.",
    ],
    family: Family::Continuous,
    parameters: &[
        population(20),
        TRANSFER,
        Parameter::number(
            "alpha",
            0.94,
            [0.0, 10.0],
            "largest step, as a share of the way to the target",
        ),
        Parameter::number("p_mut", 0.05, [0.0, 1.0], "chance that a coordinate mutates"),
        Parameter::number("sigma", 0.02, [0.0, 1.0], "standard deviation of a mutation"),
    ],
    code: Code::of::<Sbo>(),
};

#[derive(Serialize, Deserialize)]
struct Sbo {
    alpha: f64,
    mutation: f64,
    sigma: f64,
}

/// Roulette-wheel selection in constant time, by Walker's alias method. Each of its equal slots is shared between its
/// owner and at most one alias.
struct AliasTable(Vec<AliasSlot>);

struct AliasSlot {
    /// The owner's part runs from the slot's index to this.
    boundary: f64,
    alias: usize,
}

impl AliasTable {
    fn new(probabilities: &[f64]) -> Self {
        let count = probabilities.len();
        let mut remaining: Vec<f64> = probabilities
            .iter()
            .map(|probability| probability * count as f64)
            .collect();
        let mut slots: Vec<AliasSlot> = (0..count)
            .map(|owner| AliasSlot {
                boundary: 0.0,
                alias: owner,
            })
            .collect();
        let (mut small, mut large): (Vec<usize>, Vec<usize>) = (0..count).partition(|&i| remaining[i] < 1.0);
        while let (Some(owner), Some(alias)) = (small.pop(), large.pop()) {
            slots[owner] = AliasSlot {
                boundary: owner as f64 + remaining[owner],
                alias,
            };
            remaining[alias] -= 1.0 - remaining[owner];
            if remaining[alias] < 1.0 {
                small.push(alias);
            } else {
                large.push(alias);
            }
        }
        Self(slots)
    }

    #[inline]
    fn sample(&self, u: f64) -> usize {
        let place = u * self.0.len() as f64;
        let owner = place as u32 as usize;
        std::hint::select_unpredictable(place < self.0[owner].boundary, owner, self.0[owner].alias)
    }
}

impl Optimizer for Sbo {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        Self {
            alpha: setup.number("alpha"),
            mutation: setup.number("p_mut"),
            sigma: setup.number("sigma"),
        }
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let weights: Vec<f64> = swarm
            .members
            .iter()
            .map(|bower| 1.0 / (1.0 + bower.fitness()))
            .collect();
        let total = sum(&weights);
        let probabilities: Vec<f64> = weights.iter().map(|weight| weight / total).collect();
        let steps: Vec<f64> = probabilities
            .iter()
            .map(|probability| self.alpha / (1.0 + probability))
            .collect();
        let (bowers, table) = (swarm.positions(), AliasTable::new(&probabilities));
        Candidate::each(bowers.iter().map(|bower| {
            // The look-ups have passes of their own, so that the move vectorises.
            let picks: Vec<usize> = random
                .uniforms(swarm.features)
                .into_iter()
                .map(|u| table.sample(u))
                .collect();
            let step: Vec<f64> = picks.iter().map(|&k| steps[k]).collect();
            let mut moved: Vec<f64> = picks.into_iter().enumerate().map(|(j, k)| bowers[k][j]).collect();
            update(
                &mut moved,
                [bower, &swarm.best.position, &step],
                |other, [x, g, step]| x + step * ((other + g) / 2.0 - x),
            );
            for j in random.mask(swarm.features, self.mutation).selected() {
                moved[j] += self.sigma * random.normal();
            }
            moved
        }))
    }

    fn bounds(&self, swarm: &Swarm) -> Bounds {
        Bounds::All(swarm.members.iter().map(Individual::fitness).fold(f64::MIN, math::max))
    }

    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, _: &mut Random) -> Next {
        let population = batch.len();
        swarm.members.extend(batch);
        swarm.sort();
        swarm.members.truncate(population);
        Next::Iteration
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wheel_gives_each_its_chance() {
        for expected in [[200; 5], [50, 400, 0, 250, 300], [960, 10, 10, 10, 10]] {
            let (table, mut counts) = (
                AliasTable::new(&expected.map(|count| f64::from(count) / 1000.0)),
                [0; 5],
            );
            for step in 0..1000 {
                counts[table.sample((f64::from(step) + 0.5) / 1000.0)] += 1;
            }
            assert_eq!(counts, expected);
        }
    }
}
