//! Bald eagle search (BES). In every iteration the eagles select an area, search it along a spiral, and swoop. Only
//! improvements are kept.

use std::f64::consts::PI;

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "bes",
    title: "Bald eagle search",
    source: "Alsattar, Zaidan and Zaidan (2020), Artificial Intelligence Review 53, 2237-2264",
    basis: Basis::CopyOfAuthorsCode,
    departures: &[
        "Each of the three phases is one batch, so an iteration costs three evaluations an eagle, less one. The \
         authors' code updates the best position after every candidate.",
        "In the search and the swoop, that code reshuffles the eagles and redraws the spiral before every candidate, \
         so an eagle may be tried twice or never. We draw once for each phase.",
        "mealpy draws one number for each eagle where that code draws one for each coordinate, leaves the exponential \
         out of the swoop's angle, and scales the spiral by its signed maximum.",
    ],
    family: Family::Continuous,
    parameters: &[
        population(10),
        TRANSFER,
        Parameter::number("alpha", 2.0, [0.0, 10.0], "reach when selecting an area"),
        Parameter::number("a", 10.0, [0.0, 50.0], "half turns of the spiral"),
        Parameter::number("r", 1.5, [0.0, 10.0], "random part of the spiral's radius"),
        Parameter::number("c1", 2.0, [0.0, 10.0], "weight of the mean position in a swoop"),
        Parameter::number("c2", 2.0, [0.0, 10.0], "weight of the best position in a swoop"),
    ],
    code: Code::of::<Bes>(),
};

#[derive(Serialize, Deserialize)]
struct Bes {
    alpha: f64,
    a: f64,
    r: f64,
    c1: f64,
    c2: f64,
    phase: Phase,
}

/// The three batches of an iteration.
#[derive(Serialize, Deserialize)]
enum Phase {
    Select,
    /// Each eagle in this order is steered by the next, so the last one does not move.
    Search(Vec<usize>),
    Swoop,
}

/// Scales each of the two coordinates so that its largest magnitude is 1, unless it is always 0.
fn normalised(points: impl Iterator<Item = [f64; 2]>) -> Vec<[f64; 2]> {
    let points: Vec<[f64; 2]> = points.collect();
    let largest = [0, 1].map(|axis| {
        points
            .iter()
            .map(|point| point[axis].abs())
            .fold(f64::MIN_POSITIVE, math::max)
    });
    points.iter().map(|[p, q]| [p / largest[0], q / largest[1]]).collect()
}

impl Optimizer for Bes {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        let [alpha, a, r, c1, c2] = ["alpha", "a", "r", "c1", "c2"].map(|name| setup.number(name));
        Self {
            alpha,
            a,
            r,
            c1,
            c2,
            phase: Phase::Select,
        }
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let Self {
            alpha, a, r, c1, c2, ..
        } = *self;
        let (x, best, centre) = (swarm.positions(), &swarm.best.position, &swarm.centre());
        match &self.phase {
            Phase::Select => Candidate::each(
                x.iter()
                    .map(|x| random.combine([x, best, centre], move |[x, g, m], [u]| g + alpha * u * (m - x))),
            ),
            Phase::Search(order) => {
                let spiral = normalised(x.iter().map(|_| {
                    let angle = a * PI * random.uniform();
                    let radius = angle + r * random.uniform();
                    [radius * libm::sin(angle), radius * libm::cos(angle)]
                }));
                let search = |(&[i, next], [p, q]): (&[usize; 2], [f64; 2])| {
                    Candidate::at(
                        i,
                        combine([x[i], x[next], centre], move |[x, n, m]| x + q * (x - n) + p * (x - m)),
                    )
                };
                order.array_windows().zip(spiral).map(search).collect()
            }
            Phase::Swoop => {
                let spiral = normalised(x.iter().map(|_| {
                    let angle = a * PI * libm::exp(random.uniform());
                    [angle * libm::sinh(angle), angle * libm::cosh(angle)]
                }));
                Candidate::each(x.iter().zip(spiral).map(|(x, [p, q])| {
                    random.combine([x, best, centre], move |[x, g, m], [u]| {
                        u * g + p * (x - c1 * m) + q * (x - c2 * g)
                    })
                }))
            }
        }
    }

    fn bounds(&self, swarm: &Swarm) -> Bounds {
        match &self.phase {
            Phase::Search(order) => Bounds::to_beat(order.iter().map(|&i| &swarm.members[i])),
            Phase::Select | Phase::Swoop => Bounds::to_beat(&swarm.members),
        }
    }

    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, random: &mut Random) -> Next {
        match &self.phase {
            Phase::Select => {
                swarm.keep_fitter(batch);
                let mut order: Vec<usize> = (0..swarm.members.len()).collect();
                random.shuffle(&mut order);
                self.phase = Phase::Search(order);
                Next::Batch
            }
            Phase::Search(order) => {
                for (&i, candidate) in order.iter().zip(batch) {
                    swarm.members[i].replace_if_fitter(candidate);
                }
                self.phase = Phase::Swoop;
                Next::Batch
            }
            Phase::Swoop => {
                swarm.keep_fitter(batch);
                self.phase = Phase::Select;
                Next::Iteration
            }
        }
    }

    fn iteration_cost(parameters: &Parameters) -> IterationCost {
        IterationCost::Fixed(3 * parameters.population() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spiral_is_scaled_by_its_largest_size_and_zeros_stay() {
        assert_eq!(
            normalised([[2.0, 0.0], [-8.0, 0.0]].into_iter()),
            [[0.25, 0.0], [-1.0, 0.0]]
        );
    }
}
