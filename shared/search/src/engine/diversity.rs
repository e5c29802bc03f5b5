//! Population diversity: the mean absolute deviation of a coordinate from the population's median, as in Eq. 31 of the
//! ALI-CHoASH paper with the absolute value that it omits.
//!
//! Summed over one feature, the deviations are the upper half of its values minus the lower half. The halves are found
//! by a sorting network, which handles many features at once.

use std::borrow::Cow;
use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use crate::toolkit::{Individual, bits_of, simd_level};

const LANES: usize = 16;
/// The features sorted at a time.
const TILE: usize = 8 * LANES;

/// One individual's coordinates in a tile. Aligned, so that no vector straddles two cache lines.
#[derive(Clone)]
#[repr(align(64))]
struct TileRow([f32; TILE]);

/// Sorting networks for the usual sizes of population. On narrow data, making one would take longer than using it.
static NETWORKS: LazyLock<Vec<Vec<(usize, usize)>>> = LazyLock::new(|| (0..=32).map(sorting_network).collect());

/// The diversity of one or more individuals, from 0 to 0.5. A mask counts as a position of zeros and ones.
pub fn diversity(members: &[&Individual]) -> f64 {
    let features = members[0].mask.features();
    let total = if members.iter().all(|member| member.position.is_empty()) {
        deviation_of_masks(members, features)
    } else {
        let positions: Vec<Cow<[f64]>> = members
            .iter()
            .map(|member| {
                if member.position.is_empty() {
                    bits_of(&member.mask).into()
                } else {
                    (&member.position).into()
                }
            })
            .collect();
        dispatch!(simd_level(), simd => deviation_of_positions(simd, &positions, features))
    };
    total / (members.len() * features) as f64
}

/// The total absolute deviation of bits from their medians.
fn deviation_of_masks(members: &[&Individual], features: usize) -> f64 {
    let mut ones = vec![0; features];
    for member in members {
        // Unlike `for`, `for_each` compiles to one tight loop over the bits of each word.
        member.mask.selected().for_each(|feature| ones[feature] += 1);
    }
    ones.iter()
        .map(|&ones: &usize| ones.min(members.len() - ones))
        .sum::<usize>() as f64
}

/// The total absolute deviation of coordinates from their medians.
#[inline(always)]
fn deviation_of_positions<S: Simd>(simd: S, positions: &[Cow<[f64]>], features: usize) -> f64 {
    let count = positions.len();
    let network = NETWORKS
        .get(count)
        .map_or_else(|| Cow::Owned(sorting_network(count)), Cow::Borrowed);
    let mut tile = vec![TileRow([0.0; TILE]); count];
    let mut total = 0.0;
    for start in (0..features).step_by(TILE) {
        let width = TILE.min(features - start);
        let padded = width.next_multiple_of(LANES);
        for (TileRow(row), position) in tile.iter_mut().zip(positions) {
            for (cell, &x) in row.iter_mut().zip(&position[start..]) {
                *cell = x as f32;
            }
            if width < padded {
                row[width..padded].fill(0.0);
            }
        }
        for &(low, high) in network.iter() {
            let (below, above) = tile.split_at_mut(high);
            for (low, high) in below[low].0[..padded]
                .chunks_exact_mut(LANES)
                .zip(above[0].0.chunks_exact_mut(LANES))
            {
                let (a, b) = (f32x16::from_slice(simd, low), f32x16::from_slice(simd, high));
                a.min(b).store_slice(low);
                a.max(b).store_slice(high);
            }
        }
        let mut spread = f32x16::splat(simd, 0.0);
        for (TileRow(low), TileRow(high)) in tile[..count / 2].iter().zip(tile.iter().rev()) {
            for (low, high) in low[..padded].chunks_exact(LANES).zip(high.chunks_exact(LANES)) {
                spread += f32x16::from_slice(simd, high) - f32x16::from_slice(simd, low);
            }
        }
        total += spread.as_slice().iter().map(|&lane| f64::from(lane)).sum::<f64>();
    }
    total
}

/// The comparisons of Batcher's merge exchange sort.
fn sorting_network(count: usize) -> Vec<(usize, usize)> {
    let mut network = Vec::new();
    let top = count.next_power_of_two() / 2;
    let halving = |from: usize| std::iter::successors(Some(from), |bit| Some(bit / 2)).take_while(|&bit| bit > 0);
    for bit in halving(top) {
        let merges = halving(top)
            .take_while(|&span| span > bit)
            .map(|span| (span - bit, bit));
        for (gap, side) in std::iter::once((bit, 0)).chain(merges) {
            network.extend(
                (0..count.saturating_sub(gap))
                    .filter(|i| i & bit == side)
                    .map(|i| (i, i + gap)),
            );
        }
    }
    network
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolkit::{Random, threshold};
    use swarmsift_types::Score;

    fn diversity_of(positions: &[Vec<f64>], keep_positions: bool) -> f64 {
        let member = |x: &Vec<f64>| Individual {
            position: if keep_positions { x.clone() } else { Vec::new() },
            mask: threshold(x),
            score: Score::EMPTY,
        };
        diversity(
            &positions
                .iter()
                .map(member)
                .collect::<Vec<_>>()
                .iter()
                .collect::<Vec<_>>(),
        )
    }

    fn by_definition(positions: &[Vec<f64>]) -> f64 {
        let (count, features) = (positions.len(), positions[0].len());
        let spread = |j: usize| {
            let mut values: Vec<f64> = positions.iter().map(|x| x[j]).collect();
            values.sort_by(f64::total_cmp);
            let median = (values[(count - 1) / 2] + values[count / 2]) / 2.0;
            values.iter().map(|value| (value - median).abs()).sum::<f64>()
        };
        (0..features).map(spread).sum::<f64>() / (count * features) as f64
    }

    #[test]
    fn a_worked_example() {
        assert!((diversity_of(&[vec![0.0, 0.2], vec![0.5, 0.2], vec![1.0, 0.8]], true) - 0.266667).abs() < 1e-6);
    }

    #[test]
    fn every_population_size_agrees_with_the_definition() {
        let mut random = Random::new("test", &[]);
        for count in 1..70 {
            let positions: Vec<_> = (0..count).map(|_| random.uniforms(TILE + 21)).collect();
            assert!(
                (diversity_of(&positions, true) - by_definition(&positions)).abs() < 1e-6,
                "{count} positions"
            );
            let bits: Vec<_> = positions.iter().map(|x| bits_of(&threshold(x))).collect();
            assert_eq!(diversity_of(&bits, false), by_definition(&bits), "{count} masks");
        }
    }
}
