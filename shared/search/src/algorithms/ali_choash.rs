//! ALI-CHoASH: ChOA with a social hierarchy and lens imaging, a form of opposition-based learning. With both off it is
//! ChOA, draw for draw.
//!
//! Equation numbers are those of the paper named in `source`. ChOA's (Eq. 2-15) are in `choa.rs`, and the engine
//! applies the threshold of Eq. 29.

use super::choa::{CHAOTIC_JUMP, CHAOTIC_M, COEFFICIENTS, Choa, F0, LEADERS, M, mean_pull};
use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "ali-choash",
    title: "Chimp hierarchy optimization with adaptive lens imaging",
    source: "Zhang and Chen (2024), Scientific Reports, doi:10.1038/s41598-024-57518-9",
    basis: Basis::Paper,
    departures: &[
        "The choices made for `choa` hold here too.",
        "Class sizes are not given: each of the four upper classes holds one chimp.",
        "The attacker's step uses the difference of two other chimps; as printed it subtracts one from itself, so \
         that nothing moves, which `still_attacker` gives. Its other coordinates keep their own values.",
        "The paper does not define x1 to x4 in Eq. 19-22; we take the pulls of `choa`. Whether a leader attacks or \
         searches is drawn for each dimension. `chaotic_jump` applies to the chimps below the four upper classes.",
        "Whole candidates are compared, where the paper compares the fitness of single coordinates. In the same way \
         Eq. 29 puts its threshold on the fitness; we put it on each coordinate, and 0.5 is not selected. Neither \
         printed form can run, since only a whole mask has a fitness.",
        "The text images the best chimp and the equation every chimp; `lens` offers both. The best is imaged within \
         the next batch rather than straight after its move, and leaders are refreshed once an iteration.",
        "With `hierarchy` off, the best chimp's image can become a leader but takes no chimp's place.",
        "The paper's diversity (Eq. 31) has no absolute value, without which deviations cancel; ours has one. The \
         paper does not say which rows give the fitness. By default the test rows never do; \
         `protocol = \"test-as-fitness\"` lets them.",
    ],
    family: Family::Continuous,
    parameters: &[
        population(10),
        TRANSFER,
        Parameter::flag(
            "hierarchy",
            true,
            "move by social class, and keep a move only if it is fitter",
        ),
        Parameter::choice(
            "lens",
            "best",
            &["best", "all", "off"],
            "whose image is tried in each iteration",
        ),
        F0,
        M,
        COEFFICIENTS,
        CHAOTIC_M,
        CHAOTIC_JUMP,
        Parameter::flag(
            "still_attacker",
            false,
            "leave the attacker where it is, as Eq. 18 is printed",
        ),
    ],
    code: Code::of::<AliChoash>(),
};

/// Whose lens image is tried in each iteration: the best chimp's as the paper's text says, or every chimp's as in Eq.
/// 28.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Lens {
    Best,
    All,
    Off,
}

impl Lens {
    fn chosen(parameters: &Parameters) -> Self {
        match parameters.choice("lens") {
            "best" => Self::Best,
            "all" => Self::All,
            _ => Self::Off,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct AliChoash {
    /// ChOA's coefficients and leaders. The leaders are used only without the hierarchy.
    choa: Choa,
    hierarchy: bool,
    lens: Lens,
    still_attacker: bool,
    /// Whether the next batch is everyone's image.
    imaging: bool,
}

/// The adaptive scale factor of the lens, which grows from 1 to 1,024.
fn magnification(progress: f64) -> f64 {
    libm::pow(1.0 + progress.sqrt(), 10.0)
}

/// The lens image of a position (Eq. 26): its reflection in the centre of the unit cube, shrunk by the magnification.
fn lens_image(position: &[f64], progress: f64) -> Vec<f64> {
    let shrink = 1.0 / magnification(progress);
    combine([position], move |[x]| 0.5 + (0.5 - x) * shrink)
}

impl AliChoash {
    /// Moves each chimp as its social class does (Eq. 18-22). The four fittest are a class each, and the rest are the
    /// fifth.
    fn move_by_class(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let (positions, order, pulls) = (
            swarm.positions(),
            ranking(&swarm.members),
            self.choa.next_pulls(swarm.progress, random),
        );
        let leaders: [&[f64]; LEADERS] = std::array::from_fn(|k| positions[order[k]]);
        let class_of = |i: usize| order[..LEADERS].iter().position(|&leader| leader == i);
        let mut moves = Vec::from_iter(positions.iter().enumerate().map(|(i, &x)| match class_of(i) {
            Some(0) if self.still_attacker => x.to_vec(),
            // Eq. 18: the attacker changes one coordinate, by the difference of two other chimps.
            Some(0) => {
                let (j, [p, q]) = (random.index(x.len()), random.others(positions.len(), i));
                let mut moved = x.to_vec();
                moved[j] += 2.0 * self.choa.f(swarm.progress) * random.uniform() * (positions[p][j] - positions[q][j]);
                moved
            }
            // Eq. 19-22: in each dimension, the other leaders either join the attack or search independently.
            Some(superiors) => {
                let attack = mean(&leaders[..=superiors]);
                let hierarchy_factor = (LEADERS - superiors) as f64 / LEADERS as f64;
                let mut moved = mean_pull(x, &pulls, &leaders[..superiors], random);
                random.update(&mut moved, [&attack], move |independent, [attack], [u]| {
                    if u < hierarchy_factor { attack } else { independent }
                });
                moved
            }
            // The lowest class follows all four leaders, as in Eq. 14.
            None => mean_pull(x, &pulls, &leaders, random),
        }));
        let commoners = moves.iter_mut().enumerate().filter(|(i, _)| class_of(*i).is_none());
        self.choa.jump(commoners.map(|(_, position)| position), random);
        Candidate::each(moves)
    }

    fn observe(&mut self, scored: &[Individual]) {
        if !self.hierarchy {
            self.choa.observe(scored);
        }
    }
}

impl Optimizer for AliChoash {
    fn new(setup: &Setup, random: &mut Random) -> Self {
        let (hierarchy, lens) = (setup.flag("hierarchy"), Lens::chosen(setup.parameters));
        Self {
            choa: Choa::new(setup, random),
            hierarchy,
            lens,
            still_attacker: setup.flag("still_attacker"),
            imaging: false,
        }
    }

    fn begin(&mut self, swarm: &mut Swarm, _: &mut Random) {
        self.observe(&swarm.members);
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        if self.imaging {
            return Candidate::each(
                swarm
                    .members
                    .iter()
                    .map(|chimp| lens_image(&chimp.position, swarm.progress)),
            );
        }
        let mut batch = if self.hierarchy {
            self.move_by_class(swarm, random)
        } else {
            self.choa.ask(swarm, random)
        };
        if self.lens == Lens::Best {
            let first = fittest(&swarm.members);
            let attacker = if self.hierarchy {
                &swarm.members[first].position
            } else {
                self.choa.leaders()[0]
            };
            batch.push(Candidate::at(first, lens_image(attacker, swarm.progress)));
        }
        batch
    }

    fn bounds(&self, swarm: &Swarm) -> Bounds {
        match (self.hierarchy, self.lens) {
            (true, _) => {
                let attacker = &swarm.members[fittest(&swarm.members)];
                Bounds::to_beat(swarm.members.iter().chain([attacker]))
            }
            (false, Lens::Off) => self.choa.bounds(swarm),
            // Every move is kept, and the lens then reads its fitness.
            (false, Lens::Best | Lens::All) => Bounds::None,
        }
    }

    fn tell(&mut self, swarm: &mut Swarm, mut batch: Vec<Individual>, _: &mut Random) -> Next {
        self.observe(&batch);
        let (attacker, image) = (fittest(&swarm.members), batch.split_off(swarm.members.len()).pop());
        // Greedy selection: Eq. 23 for a move, and Eq. 28 for an image.
        if self.hierarchy || self.imaging {
            swarm.keep_fitter(batch);
        } else {
            swarm.members = batch;
        }
        if let Some(image) = image.filter(|_| self.hierarchy) {
            swarm.members[attacker].replace_if_fitter(image);
        }
        self.imaging = self.lens == Lens::All && !self.imaging;
        if self.imaging { Next::Batch } else { Next::Iteration }
    }

    fn on_migrant(&mut self, swarm: &mut Swarm, slot: usize) {
        self.observe(&swarm.members[slot..=slot]);
    }

    fn iteration_cost(parameters: &Parameters) -> IterationCost {
        let population = parameters.population();
        IterationCost::Fixed(match Lens::chosen(parameters) {
            Lens::Best => population + 1,
            Lens::All => 2 * population,
            Lens::Off => population,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolkit::testing::assert_close;

    #[test]
    fn the_lens_has_its_worked_values() {
        assert_close(
            [0.0, 0.25, 0.5, 1.0].map(magnification),
            [1.0, 57.665039, 210.187495, 1024.0],
        );
        let imaged = lens_image(&[0.9, 0.2, 0.5], 0.25);
        assert_eq!(threshold(&imaged), Mask::from_selected(3, [1]));
        assert_close(imaged.try_into().unwrap(), [0.493063, 0.505202, 0.5]);
    }
}
