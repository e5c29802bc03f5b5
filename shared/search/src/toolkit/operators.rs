//! Variation operators that several optimizers share.

use super::*;

/// Moves the members one after another. `step` is given a member's index and all positions. For members that have
/// already moved, that is the new position, not yet clipped.
pub fn move_sequentially(swarm: &Swarm, mut step: impl FnMut(usize, &[&[f64]]) -> Vec<f64>) -> Vec<Candidate> {
    let old = swarm.positions();
    let mut moved: Vec<Vec<f64>> = Vec::with_capacity(old.len());
    for i in 0..old.len() {
        let positions: Vec<&[f64]> = moved
            .iter()
            .map(Vec::as_slice)
            .chain(old[i..].iter().copied())
            .collect();
        moved.push(step(i, &positions));
    }
    Candidate::each(moved)
}

/// The minimum and the maximum of one or more rows, feature by feature.
pub fn bounding_box(rows: &[&[f64]]) -> [Vec<f64>; 2] {
    let (mut low, mut high) = (rows[0].to_vec(), rows[0].to_vec());
    for row in &rows[1..] {
        update(&mut low, [row], |low, [x]| math::min(low, x));
        update(&mut high, [row], |high, [x]| math::max(high, x));
    }
    [low, high]
}

/// The bits of `inside` for the features in `choice`, and those of `outside` for the rest.
pub fn select_bits(choice: &Mask, inside: &Mask, outside: &Mask) -> Mask {
    merge([choice, inside, outside], |[choice, inside, outside]| {
        (choice & inside) | (!choice & outside)
    })
}

/// The logistic map, a source of chaotic values between 0 and 1. It starts from 0.7.
#[derive(Serialize, Deserialize)]
pub struct LogisticMap(pub f64);

impl Default for LogisticMap {
    fn default() -> Self {
        Self(0.7)
    }
}

impl LogisticMap {
    /// Its next value. One from which it would reach a fixed point is replaced by a uniform draw.
    pub fn next(&mut self, random: &mut Random) -> f64 {
        self.0 = 4.0 * self.0 * (1.0 - self.0);
        if [0.0, 0.75, 1.0].iter().any(|trap| (self.0 - trap).abs() < 1e-9) {
            self.0 = random.uniform();
        }
        self.0
    }
}

/// Mafarja's mutation rate, which falls linearly from 0.9 in the first iteration to 0 in the last.
pub fn decaying_mutation_rate(iteration: u64, iterations: u64) -> f64 {
    0.9 * (iterations - iteration) as f64 / (iterations - 1).max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_falls_evenly_to_nothing() {
        assert_eq!(
            [1, 3, 5].map(|iteration| decaying_mutation_rate(iteration, 5)),
            [0.9, 0.45, 0.0]
        );
        assert_eq!(decaying_mutation_rate(1, 1), 0.0);
    }

    #[test]
    fn a_box_is_as_tight_as_its_rows_allow() {
        assert_eq!(
            bounding_box(&[&[0.2, 0.9], &[0.7, 0.1], &[0.4, 0.5]]),
            [[0.2, 0.1], [0.7, 0.9]]
        );
    }
}
