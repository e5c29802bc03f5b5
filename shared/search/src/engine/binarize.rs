//! Binarization: the one step by which every candidate becomes a mask.

use swarmsift_types::Score;

use crate::toolkit::*;

/// Clips a candidate to the unit cube, applies the transfer function and trims the mask to the cap. The individual has
/// no score yet.
pub fn binarize(
    candidate: Candidate,
    family: Family,
    transfer: Transfer,
    cap: usize,
    swarm: &Swarm,
    random: &mut Random,
) -> Individual {
    let (position, mut mask) = match candidate {
        Candidate::Position { parent, mut position } => {
            update(&mut position, [], |x, []| math::clamp(x, 0.0, 1.0));
            // The starting population has no earlier bits to flip.
            let mask = match swarm.members.get(parent) {
                Some(parent) => transfer.mask_at(&position, &parent.mask, random),
                None => threshold(&position),
            };
            (position, mask)
        }
        Candidate::Mask(mask) => (Vec::new(), mask),
    };
    if cap < swarm.features && mask.size() > cap {
        mask = trim(&mask, &position, cap, &swarm.best.mask, random);
    }
    convert_position(
        Individual {
            position,
            mask,
            score: Score::UNKNOWN,
        },
        family,
    )
}

/// Gives an individual the kind of position that `family` works with.
pub fn convert_position(mut individual: Individual, family: Family) -> Individual {
    match family {
        Family::Continuous if !individual.position.is_empty() => {}
        Family::Continuous | Family::Binary => individual.position = bits_of(&individual.mask),
        Family::Genetic | Family::Stepwise | Family::Filter => individual.position = Vec::new(),
    }
    individual
}

/// Keeps the `cap` selected features of highest coordinate. Without a position, all of them tie.
fn trim(mask: &Mask, position: &[f64], cap: usize, best: &Mask, random: &mut Random) -> Mask {
    let mut tied: Vec<usize> = mask.selected().collect();
    let mut winners = Vec::with_capacity(cap);
    if !position.is_empty() {
        let mut coordinates: Vec<f64> = tied.iter().map(|&j| position[j]).collect();
        let cutoff = *coordinates.select_nth_unstable_by(cap - 1, |a, b| b.total_cmp(a)).1;
        winners.extend(tied.iter().filter(|&&j| position[j] > cutoff));
        tied.retain(|&j| position[j] == cutoff);
    }
    // A uniform draw of 10 among 1,000 tied features would forget all that the search has learnt. So those of the best
    // mask go first, but one slot is left to another, or the search could only ever repeat that mask.
    let free_slots = cap - winners.len();
    let mut incumbents: Vec<usize> = tied.extract_if(.., |&mut j| best.contains(j)).collect();
    let newcomers = free_slots.saturating_sub(incumbents.len()).max(1).min(tied.len());
    winners.extend(random.choose(&mut tied, newcomers));
    winners.extend(random.choose(&mut incumbents, free_slots - newcomers));
    Mask::from_selected(mask.features(), winners)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_coordinates_win_and_ties_are_drawn() {
        let position = [0.6, 1.0, 0.8, 0.2, 0.8, 0.9];
        let mut random = Random::new("test", &[]);
        let mut seen: Vec<Vec<usize>> = (0..50)
            .map(|_| {
                trim(&threshold(&position), &position, 3, &Mask::empty(6), &mut random)
                    .selected()
                    .collect()
            })
            .collect();
        seen.sort();
        seen.dedup();
        assert_eq!(seen, [[1, 2, 5], [1, 4, 5]]);
    }

    #[test]
    fn bits_of_the_best_mask_go_first_but_leave_one_place() {
        let best = Mask::from_selected(100, [3, 30, 60, 90]);
        let trimmed = trim(&Mask::full(100), &[], 4, &best, &mut Random::new("test", &[]));
        assert_eq!(
            (trimmed.size(), merge([&trimmed, &best], |[a, b]| a & b).size()),
            (4, 3)
        );
    }

    #[test]
    fn one_half_is_not_selected() {
        assert_eq!(threshold(&[0.5, 0.500001, 0.0]), Mask::from_selected(3, [1]));
    }
}
