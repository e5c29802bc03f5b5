//! One column of a table: its summary statistics, and its codes if it is ternary.

use crate::lanes::MAX_LANES;

const LARGE_PRIME: usize = 1_000_003;

/// Summary statistics of one column.
#[derive(Clone, Copy)]
pub struct ColumnStats {
    pub minimum: f32,
    /// The midpoint of its range.
    pub centre: f32,
    /// No value is further than this from the centre. It is 0 only for a constant column.
    pub radius: f32,
    /// An estimate of the chance that two rows hold the same value.
    pub collision_probability: f32,
    /// Whether differences must be capped at 1: it is categorical, with codes more than 1 apart.
    pub capped: bool,
    /// Where the column starts in the table's codes, if it is ternary.
    pub codes: Option<u32>,
}

/// One column's padded values and statistics.
#[derive(Clone, Copy)]
pub struct ColumnView<'a> {
    pub values: &'a [f32],
    pub stats: &'a ColumnStats,
}

impl ColumnStats {
    /// `padded` holds the values of `rows` rows, and then repeats the last.
    pub fn of(padded: &[f32], rows: usize, categorical: bool, codes: Option<u32>) -> Self {
        // Eight running minima and maxima, so that the loop vectorises.
        let (mut lows, mut highs) = ([f32::MAX; 8], [f32::MIN; 8]);
        for values in padded.as_chunks::<8>().0 {
            for ((low, high), &value) in lows.iter_mut().zip(&mut highs).zip(values) {
                *low = if value < *low { value } else { *low };
                *high = if value > *high { value } else { *high };
            }
        }
        let (low, high) = min_max(&lows, &highs);
        let centre = if low == high { low } else { low / 2.0 + high / 2.0 };

        // Rows are sorted by class, so each few of the first half are paired with an arbitrary place in the second.
        let (front, back) = padded[..rows].split_at(rows / 2);
        let mut same = 0;
        for (index, some) in front.chunks(8).enumerate() {
            let others = &back[index * LARGE_PRIME % (back.len() + 1 - some.len())..];
            same += some.iter().zip(others).map(|(a, b)| u32::from(a == b)).sum::<u32>();
        }
        // Two values of a ternary column are equal at least so often, whatever the sample says.
        let least_probability = if codes.is_some() { 1.0 / 3.0 } else { 0.0 };
        Self {
            minimum: low,
            centre,
            radius: (high - centre).max(centre - low),
            collision_probability: (same as f32 / front.len().max(1) as f32).max(least_probability),
            capped: categorical && high - low > 1.0,
            codes,
        }
    }
}

/// Whether a column holds only 0, ½ and 1. Most other columns are recognised from their first values.
pub fn is_ternary(values: &[f32]) -> bool {
    let is_level = |value: f32| (value == 0.0) | (value == 0.5) | (value == 1.0);
    values
        .chunks(MAX_LANES)
        .all(|values| values.iter().fold(true, |all, &value| all & is_level(value)))
}

/// The two-bit code of a ternary value: 00, 01 or 11.
pub fn ternary_code(value: f32) -> u8 {
    u8::from(value > 0.0) | u8::from(value > 0.5) << 1
}

/// The minimum of `lows` and the maximum of `highs`. `f32::min` would spend time on NaN, which never occurs here.
#[inline]
pub fn min_max(lows: &[f32; 8], highs: &[f32; 8]) -> (f32, f32) {
    let low = lows
        .iter()
        .fold(f32::MAX, |low, &value| if value < low { value } else { low });
    let high = highs
        .iter()
        .fold(f32::MIN, |high, &value| if value > high { value } else { high });
    (low, high)
}
