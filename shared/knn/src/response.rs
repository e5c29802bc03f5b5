//! A continuous target, with a fixed-point copy whose sums do not depend on their order.

/// The binary places of the largest training value in the fixed-point copy.
const PLACES: i32 = 61;
/// The unit is never so small that it would underflow.
const MIN_EXPONENT: i32 = -900;

/// The target's value for each row of a table.
pub struct Response {
    pub values: Vec<f64>,
    /// The values as whole numbers of `unit`s. It holds the training rows' values only.
    pub fixed: Vec<i64>,
    unit: f64,
}

impl Response {
    /// The rows from `first_training_row` on can be neighbours. The others have no say in the unit.
    pub fn new(values: Vec<f64>, first_training_row: usize) -> Self {
        let training = &values[first_training_row..];
        let largest = training
            .iter()
            .fold(0.0, |largest: f64, value| largest.max(value.abs()));
        let exponent = ((largest.to_bits() >> 52) as i32 - 1023).max(MIN_EXPONENT);
        let unit = power_of_two(exponent - PLACES);
        let mut fixed = vec![0; first_training_row];
        fixed.extend(training.iter().map(|value| (value / unit).round() as i64));
        Self { values, fixed, unit }
    }

    /// The mean of `count` values, from the sum of their fixed-point copies.
    #[inline(always)]
    pub fn mean(&self, sum: i128, count: i32) -> f64 {
        // Converting two halves is several times as fast as converting 128 bits.
        let (high, low) = ((sum >> 52) as i64, (sum & ((1 << 52) - 1)) as i64);
        (high as f64 * power_of_two(52) + low as f64) / f64::from(count) * self.unit
    }
}

#[inline(always)]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
