//! What a search is asked about each query, and its answers.

use crate::table::SortedTable;

/// The class of a query that has no answer yet.
pub const UNDECIDED: i32 = -1;

/// What to work out from a query's neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    /// The class that wins the vote. It is often clear before all neighbours are.
    Class,
    /// That class, and each class's share of the vote.
    Shares,
    /// The mean of their targets.
    Mean,
}

impl Question {
    /// The number of values in an answer.
    fn width(self, table: &SortedTable) -> usize {
        match self {
            Self::Class => 0,
            Self::Shares => table.classes,
            Self::Mean => 1,
        }
    }
}

/// The answers for a list of queries.
#[derive(Clone, Debug, PartialEq)]
pub struct Answers {
    /// Each query's class, or [`UNDECIDED`]. It is 0 beside a mean.
    pub classes: Vec<i32>,
    /// Each query's shares, or its mean.
    pub values: Vec<f64>,
    width: usize,
}

impl Answers {
    /// Room for `count` answers, of which none is decided.
    pub fn undecided(table: &SortedTable, question: Question, count: usize) -> Self {
        let width = question.width(table);
        Self {
            classes: vec![UNDECIDED; count],
            values: vec![0.0; count * width],
            width,
        }
    }

    /// The positions of the queries that have no answer yet.
    pub fn undecided_positions(&self) -> Vec<usize> {
        let count = self.classes.iter().filter(|&&class| class == UNDECIDED).count();
        let mut positions = Vec::with_capacity(count);
        positions.extend(
            (0..self.classes.len())
                .filter(|&position| self.classes[position] == UNDECIDED)
                .take(count),
        );
        positions
    }

    #[inline(always)]
    pub fn values_mut(&mut self, position: usize) -> &mut [f64] {
        &mut self.values[position * self.width..][..self.width]
    }

    /// The loss of the answer at `position`, which is for row `query`: its squared error, or 1 if its class is wrong.
    #[inline]
    pub fn loss(&self, position: usize, table: &SortedTable, query: usize) -> f64 {
        match &table.response {
            Some(response) => {
                let error = self.values[position] - response.values[query];
                error * error
            }
            None => f64::from(self.classes[position] != table.labels[query]),
        }
    }

    pub fn followed_by(mut self, others: Self) -> Self {
        self.classes.extend(others.classes);
        self.values.extend(others.values);
        self
    }

    /// The answers at these positions.
    pub fn pick(&self, positions: &[u32]) -> Self {
        let mut values = Vec::with_capacity(positions.len() * self.width);
        if self.width > 0 {
            for &position in positions {
                values.extend_from_slice(&self.values[position as usize * self.width..][..self.width]);
            }
        }
        Self {
            classes: positions
                .iter()
                .map(|&position| self.classes[position as usize])
                .collect(),
            values,
            width: self.width,
        }
    }

    /// Writes each of `others` at its position.
    pub fn put(&mut self, positions: &[usize], others: &Self) {
        for (&position, &class) in positions.iter().zip(&others.classes) {
            self.classes[position] = class;
        }
        for (&position, values) in positions.iter().zip(others.values.chunks_exact(self.width.max(1))) {
            self.values_mut(position).copy_from_slice(values);
        }
    }
}
