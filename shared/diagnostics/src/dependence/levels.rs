//! A column as levels: which rows share a value.

use std::borrow::Cow;

use swarmsift_data::Samples;

use super::Partition;

/// An ID such as `TCGA-02-0001-01C` is cut after each of its first so many parts.
const MAX_PREFIX_PARTS: usize = 6;
/// Columns are read side by side in stretches of this many rows, which stay in the cache.
const TILE_ROWS: usize = 64;

/// A column that is not a feature, as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OtherColumn {
    pub name: String,
    /// A value for each row of the dataset. An empty one is a gap.
    pub values: Vec<String>,
    /// Whether the reader took it for an ID.
    pub is_id: bool,
    /// Whether it holds dates, whose starts are periods and not subjects.
    pub is_date: bool,
}

/// Each row's level.
pub struct Levels<'a> {
    /// A number for each row's level, and NaN for a gap. They are `stride` apart, as a feature's are in its table.
    values: Cow<'a, [f64]>,
    stride: usize,
    /// Whether the levels are numbers. The keys then follow their order.
    pub is_numeric: bool,
}

impl<'a> Levels<'a> {
    /// Leaves out a feature with fractions, which is a measurement, and one whose values mostly repeat the first.
    pub fn of_features(samples: &'a Samples) -> impl Iterator<Item = (usize, Self)> {
        let cells = samples.values().to_slice().expect("samples are in row-major order");
        let stride = samples.features();
        let column = |feature: usize| cells[feature..].iter().step_by(stride);
        let with_first = |feature| Some((feature, *column(feature).find(|value| !value.is_nan())?, 0));
        let mut whole: Vec<(usize, f64, usize)> = (0..samples.features()).filter_map(with_first).collect();
        for tile in cells.chunks(TILE_ROWS * stride) {
            let mut fractions = vec![false; whole.len()];
            for row in tile.chunks_exact(stride) {
                for ((feature, first, repeats), fractions) in whole.iter_mut().zip(&mut fractions) {
                    *repeats += usize::from(row[*feature] == *first);
                    *fractions |= has_fraction(row[*feature]);
                }
            }
            let mut fractions = fractions.into_iter();
            whole.retain(|_| fractions.next() == Some(false));
        }
        whole.retain(|&(_, _, repeats)| 2 * repeats < samples.rows());
        whole.into_iter().map(move |(feature, ..)| {
            let (values, is_numeric) = (cells[feature..].into(), !samples.categorical()[feature]);
            (
                feature,
                Self {
                    values,
                    stride,
                    is_numeric,
                },
            )
        })
    }

    pub fn of_text(values: &[&str]) -> Self {
        // Longer numbers lose digits as floats.
        const MAX_DIGITS: usize = 15;
        let number = |value: &&str| match value.len() {
            0 => Some(f64::NAN),
            1..=MAX_DIGITS => value.parse().ok().map(|number: f64| number + 0.0),
            _ => None,
        };
        if let Some(numbers) = values.iter().map(number).collect::<Option<Vec<f64>>>() {
            return Self {
                values: numbers.into(),
                stride: 1,
                is_numeric: true,
            };
        }
        let sets = Partition::by_key(values.iter().map(Some));
        let code = |(value, &code): (&&str, &u32)| if value.is_empty() { f64::NAN } else { code.into() };
        Self {
            values: Vec::from_iter(values.iter().zip(sets.codes()).map(code)).into(),
            stride: 1,
            is_numeric: false,
        }
    }

    /// An integer for a row's level, or `None` for a gap.
    pub fn key(&self, row: usize) -> Option<i64> {
        let value = self.value(row);
        (!value.is_nan()).then(|| sort_key(value))
    }

    #[inline]
    pub fn value(&self, row: usize) -> f64 {
        self.values[row * self.stride]
    }

    pub fn partition(&self) -> Partition {
        Partition::by_key((0..self.values.len().div_ceil(self.stride)).map(|row| self.key(row)))
    }
}

/// An integer that sorts as the value does, with a missing one last.
#[inline]
pub(crate) fn sort_key(value: f64) -> i64 {
    let magnitude = value.abs().to_bits() as i64;
    if value < 0.0 { -magnitude } else { magnitude }
}

/// Unlike `fract`, this needs no library call on any CPU.
#[inline]
fn has_fraction(value: f64) -> bool {
    /// From here on, every `f64` is whole.
    const WHOLE: f64 = (1_u64 << 52) as f64;
    value.abs() < WHOLE && (value.abs() + WHOLE) - WHOLE != value.abs()
}

/// The starts of the values, cut after one part, then after two, and so on. `P07_v2` gives `P`, `P07` and `P07_v`.
pub fn prefixes(values: &[String]) -> impl Iterator<Item = Vec<&str>> {
    (1..=MAX_PREFIX_PARTS)
        .map(|parts| Vec::from_iter(values.iter().map(|value| prefix(value, parts))))
        .take_while(move |starts| starts.iter().zip(values).any(|(start, value)| start != value))
}

/// The first `parts` runs of letters or of digits.
pub fn prefix(text: &str, parts: usize) -> &str {
    let (mut ended, mut previous) = (0, None);
    for (position, character) in text.char_indices() {
        let kind = character.is_alphanumeric().then(|| character.is_numeric());
        ended += usize::from(previous.is_some() && kind != previous);
        if ended == parts {
            return &text[..position];
        }
        previous = kind;
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_id_is_cut_after_each_run_of_letters_or_digits() {
        let values = ["P07_v2".to_owned(), "é1a".to_owned()];
        let cuts: Vec<Vec<&str>> = super::prefixes(&values).collect();
        assert_eq!(cuts, [["P", "é"], ["P07", "é1"], ["P07_v", "é1a"]]);
    }
}
