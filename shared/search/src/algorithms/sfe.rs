//! Simple, fast and efficient selection (SFE). One mask loses many features at a time, and gains one only when that
//! would leave it empty.

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "sfe",
    title: "Simple, fast and efficient selection",
    source: SOURCE,
    basis: Basis::ThirdPartyCode,
    departures: &[
        "It rests on six third-party ports and the authors' code for its successor, UniBFS. Like that code and two \
         of the ports, it accepts a candidate of equal fitness.",
        "An empty starting mask gets one random feature. Removals are drawn with replacement, and their number is a \
         share of all features, not of those selected.",
        "A mask that is at the cap swaps a feature where it would add one. A full mask restarts from one feature.",
    ],
    family: Family::Stepwise,
    parameters: &[STEPWISE_POPULATION, UR_MAX, UR_MIN],
    code: Code::of::<Sfe>(),
};

pub const SOURCE: &str = "Ahadzadeh et al. (2023), IEEE Transactions on Evolutionary Computation 27(6)";
pub const UR_MAX: Parameter = Parameter::number(
    "ur_max",
    0.3,
    [0.0, 1.0],
    "removals drawn at the start, as a share of all features",
);
pub const UR_MIN: Parameter = Parameter::number(
    "ur_min",
    0.001,
    [0.0, 1.0],
    "removals drawn at the end, as a share of all features",
);

/// SFE's removal rates. Its current mask is the swarm's only member, where a migrant can replace it.
#[derive(Serialize, Deserialize)]
pub struct Sfe {
    ur_max: f64,
    ur_min: f64,
}

impl Sfe {
    /// Removes selected features, drawn with replacement, at a rate that falls over the search.
    fn remove_features(&self, current: &Mask, swarm: &Swarm, random: &mut Random) -> Mask {
        let progress = if swarm.spent == 1 { 0.0 } else { swarm.progress };
        let rate = (self.ur_max - self.ur_min) * (1.0 - progress) + self.ur_min;
        let (selected, mut next) = (current.selected().collect::<Vec<_>>(), current.clone());
        let mut remaining = selected.len();
        for _ in 0..(rate * swarm.features as f64).ceil().max(1.0) as usize {
            if remaining == 0 {
                break;
            }
            let feature = selected[random.index(selected.len())];
            remaining -= usize::from(next.contains(feature));
            next.set(feature, false);
        }
        next
    }
}

/// Adds one random feature, in place of another if the mask is at the cap.
fn add_feature(current: &Mask, cap: usize, random: &mut Random) -> Mask {
    let absent = merge([current], |[word]| !word);
    let Some(added) = absent.selected().nth(random.index(absent.size())) else {
        return random.subset(current.features(), 1);
    };
    let mut next = random.trim(current.clone(), cap - 1);
    next.set(added, true);
    next
}

impl Optimizer for Sfe {
    fn new(setup: &Setup, _: &mut Random) -> Self {
        Self {
            ur_max: setup.number("ur_max"),
            ur_min: setup.number("ur_min"),
        }
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
        let Some(current) = swarm.members.first() else {
            return Candidate::masks([random.fair_mask(swarm.features)]);
        };
        let mut next = self.remove_features(&current.mask, swarm, random);
        if next.is_empty() {
            next = add_feature(&current.mask, swarm.cap, random);
        }
        Candidate::masks([next])
    }

    fn bounds(&self, swarm: &Swarm) -> Bounds {
        Bounds::to_match(&swarm.members)
    }

    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, _: &mut Random) -> Next {
        if swarm.members.first().is_none_or(|current| !current.beats(&batch[0])) {
            swarm.members = batch;
        }
        Next::Iteration
    }
}
