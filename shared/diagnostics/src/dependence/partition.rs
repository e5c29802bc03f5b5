//! A division of rows into sets.

use std::hash::Hash;

use foldhash::{HashMap, HashMapExt};

/// Each row's set. Sets are numbered from 0 in the order of their first rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition {
    codes: Vec<u32>,
    len: usize,
}

impl Partition {
    /// Every row in a set of its own.
    pub fn singletons(rows: usize) -> Self {
        Self {
            codes: (0..rows as u32).collect(),
            len: rows,
        }
    }

    /// Rows with equal keys share a set. A row without a key is alone.
    pub fn by_key<K: Hash + Eq>(keys: impl IntoIterator<Item = Option<K>>) -> Self {
        let (mut known, mut codes, mut len) = (HashMap::new(), Vec::new(), 0);
        for key in keys {
            let code = key.map_or(len, |key| *known.entry(key).or_insert(len));
            len = len.max(code + 1);
            codes.push(code);
        }
        Self {
            codes,
            len: len as usize,
        }
    }

    /// The number of sets.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The rows of each set, in ascending order.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.len];
        for (row, &code) in self.codes.iter().enumerate() {
            members[code as usize].push(row);
        }
        members
    }

    /// The first row of each set, in ascending order.
    pub fn first_rows(&self) -> Vec<usize> {
        let mut first = Vec::with_capacity(self.len);
        for (row, &code) in self.codes.iter().enumerate() {
            if code as usize == first.len() {
                first.push(row);
            }
        }
        first
    }

    /// The finest partition that splits no set of either.
    pub fn merged_with(&self, other: &Self) -> Self {
        let first_rows = other.first_rows();
        self.linked(
            other
                .codes
                .iter()
                .enumerate()
                .map(|(row, &set)| [row, first_rows[set as usize]]),
        )
    }

    /// The same with the sets of each pair of rows joined, by union-find.
    pub fn linked(&self, pairs: impl IntoIterator<Item = [usize; 2]>) -> Self {
        fn root(parents: &mut [u32], mut set: u32) -> u32 {
            while parents[set as usize] != set {
                parents[set as usize] = parents[parents[set as usize] as usize];
                set = parents[set as usize];
            }
            set
        }
        let mut parents: Vec<u32> = (0..self.len as u32).collect();
        for pair in pairs {
            let [one, other] = pair.map(|row| root(&mut parents, self.codes[row]));
            parents[one as usize] = other;
        }
        Self::by_key(self.codes.iter().map(|&code| Some(root(&mut parents, code))))
    }
}

#[cfg(test)]
mod tests {
    use super::Partition;

    #[test]
    fn merging_follows_chains() {
        let pairs = Partition::by_key([7, 7, 3, 3, 5, 5].map(Some));
        let links = Partition::by_key([None, Some(1), Some(1), None, None, None]);
        assert_eq!(pairs.merged_with(&links).codes(), [0, 0, 0, 0, 1, 1]);
    }
}
