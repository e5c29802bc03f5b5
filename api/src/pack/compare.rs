//! Compares a pack's tables with those of a rerun.

use std::collections::HashSet;
use std::path::Path;

use serde::Serialize;

/// A table of a pack that the rerun does not reproduce.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// Its path in the results folder.
    pub file: String,
    /// How many of its lines differ.
    pub lines: usize,
    /// The first of them in the pack, or `None` if only the rerun has more.
    pub packed: Option<String>,
    /// The first of them in the rerun, or `None` if only the pack has more.
    pub rerun: Option<String>,
}

/// Whether a file of a results folder is a table that every rerun must reproduce.
pub(super) fn is_compared(name: &str) -> bool {
    let is_table = matches!(Path::new(name).extension(), Some(ending) if ending == "csv" || ending == "tex");
    is_table && !swarmsift_report::holds_times(name)
}

/// How two versions of the table `file` differ, if they do.
pub(super) fn difference(file: &str, packed: &str, rerun: &str) -> Option<Difference> {
    let lines = packed.lines().count().max(rerun.lines().count());
    let (mut packed, mut rerun) = (packed.lines(), rerun.lines());
    let mut unequal = (0..lines)
        .map(|_| (packed.next(), rerun.next()))
        .filter(|(packed, rerun)| packed != rerun);
    let (packed, rerun) = unequal.next()?;
    Some(Difference {
        file: file.to_owned(),
        lines: 1 + unequal.count(),
        packed: packed.map(str::to_owned),
        rerun: rerun.map(str::to_owned),
    })
}

/// The same for a rerun of some of the runs: each of its lines must be in the pack.
pub(super) fn difference_of_part(file: &str, packed: &str, rerun: &str) -> Option<Difference> {
    let known: HashSet<&str> = packed.lines().collect();
    let mut unknown = rerun.lines().filter(|line| !known.contains(line));
    let first = unknown.next()?;
    // A row starts with its dataset, algorithm and seed, so the same run has the longest common start.
    let common_start = |line: &&str| line.bytes().zip(first.bytes()).take_while(|(a, b)| a == b).count();
    Some(Difference {
        file: file.to_owned(),
        lines: 1 + unknown.count(),
        packed: packed.lines().max_by_key(common_start).map(str::to_owned),
        rerun: Some(first.to_owned()),
    })
}
