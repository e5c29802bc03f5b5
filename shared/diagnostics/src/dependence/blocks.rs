//! Cuts a file into contiguous blocks, for blocked cross-validation.

use swarmsift_data::Targets;

use super::Partition;

/// Each row's block, of up to `count`, in the file's order. A unit goes whole into the block of its first row.
///
/// Blocks are stretches of the file. Where that would leave a class too unevenly spread, as in a file that is sorted by
/// class, block j is the j-th stretch of each class. The same goes for a file that is sorted by a continuous target.
pub fn contiguous(targets: &Targets, units: &Partition, count: usize) -> Vec<u32> {
    let first_rows = units.first_rows();
    let classes: Vec<u32> = first_rows.iter().map(|&row| targets.labels[row]).collect();
    let takes_stretches = match targets.response {
        None => is_spread_out(&classes, targets.classes),
        Some(_) => !is_sorted_by_response(targets),
    };
    let of_units = if takes_stretches {
        cut(&vec![0; classes.len()], 1, count)
    } else {
        cut(&classes, targets.classes, count)
    };
    units.codes().iter().map(|&unit| of_units[unit as usize]).collect()
}

/// Whether the rows are in the order of a continuous target, but for a few.
pub fn is_sorted_by_response(targets: &Targets) -> bool {
    targets.response.as_ref().is_some_and(|response| {
        let [rises, falls] =
            [f64::lt, f64::gt].map(|step| response.windows(2).filter(|pair| step(&pair[0], &pair[1])).count());
        is_nearly_sorted(rises, falls)
    })
}

/// Whether nearly all steps between neighbouring values go one way.
pub fn is_nearly_sorted(rises: usize, falls: usize) -> bool {
    20 * rises.min(falls) < rises.max(falls)
}

/// Cuts each stratum into `count` stretches of nearly equal length.
fn cut(strata: &[u32], stratum_count: usize, count: usize) -> Vec<u32> {
    let (mut sizes, mut seen) = (vec![0; stratum_count], vec![0; stratum_count]);
    for &stratum in strata {
        sizes[stratum as usize] += 1;
    }
    let mut blocks = Vec::with_capacity(strata.len());
    for &stratum in strata {
        let stratum = stratum as usize;
        blocks.push((seen[stratum] * count / sizes[stratum]) as u32);
        seen[stratum] += 1;
    }
    blocks
}

/// Whether every class is in every fifth of the file, and none has half its rows in one.
fn is_spread_out(labels: &[u32], classes: usize) -> bool {
    let mut counts = vec![[0_usize; super::FOLDS]; classes];
    for (position, &label) in labels.iter().enumerate() {
        counts[label as usize][position * super::FOLDS / labels.len()] += 1;
    }
    counts.iter().all(|in_parts| {
        let size: usize = in_parts.iter().sum();
        size < super::FOLDS || in_parts.iter().all(|&count| count > 0 && 2 * count <= size)
    })
}
