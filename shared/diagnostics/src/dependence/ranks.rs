//! Rank scaling, which makes the checks resist outliers and units.

use swarmsift_data::Samples;

use super::sort_key;

/// A feature's mid-ranks over `rows`, with mean 0 and variance 1, or all 0 if it is constant. Gaps rank last.
pub fn standardised(samples: &Samples, feature: usize, rows: &[usize]) -> Vec<f64> {
    of_values(rows.iter().map(|&row| samples.row(row)[feature]))
}

/// The same of any values.
pub fn of_values(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut sorted: Vec<(i64, usize)> = values.map(sort_key).zip(0..).collect();
    sorted.sort_unstable_by_key(|&(key, _)| key);
    let (mut ranks, mut below) = (vec![0.0; sorted.len()], 0);
    for tied in sorted.chunk_by(|a, b| a.0 == b.0) {
        for &(_, position) in tied {
            ranks[position] = below as f64 + (tied.len() as f64 - sorted.len() as f64) / 2.0;
        }
        below += tied.len();
    }
    let deviation = (ranks.iter().map(|rank| rank * rank).sum::<f64>() / sorted.len() as f64).sqrt();
    if deviation > 0.0 {
        for rank in &mut ranks {
            *rank /= deviation;
        }
    }
    ranks
}

/// Each value less the mean of its set. Sets are numbered from 0, and `codes` has one for each value.
pub fn residuals(values: &[f64], codes: &[u32]) -> Vec<f64> {
    let sets = codes.iter().max().map_or(0, |&last| last as usize + 1);
    let (mut sums, mut counts) = (vec![0.0; sets], vec![0.0; sets]);
    for (value, &code) in values.iter().zip(codes) {
        sums[code as usize] += value;
        counts[code as usize] += 1.0;
    }
    let residual = |(value, &code): (&f64, &u32)| value - sums[code as usize] / counts[code as usize];
    values.iter().zip(codes).map(residual).collect()
}

pub fn sum_of_squares(values: &[f64]) -> f64 {
    values.iter().map(|value| value * value).sum()
}
