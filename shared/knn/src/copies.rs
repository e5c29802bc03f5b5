//! Copies of a short, wide table, from which the screen and its recheck fetch fewer bytes.
//!
//! On such a table, fetching the selected columns takes as long as measuring with them.

use crate::measure::grid::{CHUNK, Grid, ROUNDER};
use crate::table::{Cells, Feature, Table};

/// With more rows, measuring outweighs fetching, and the copies would only take memory.
const MOST_ROWS: usize = 256;
/// How much longer a row may be on the widest columns than on average ones. The grid is that much coarser than it
/// need be for most masks, and leaves more votes in doubt.
const MOST_UNEVENNESS: f32 = 2.0;

pub struct Copies {
    /// It fits the widest columns, and so any.
    scale: f32,
    /// The screen's integers, laid out as the table's cells are.
    rounded: Vec<u16>,
    padded_rows: usize,
    /// The table's cells, row after row.
    by_row: Vec<f32>,
    features: usize,
}

impl Copies {
    /// A narrower mask would get a finer grid of its own.
    pub fn suits(table: &Table, features: &[Feature]) -> bool {
        table.rows <= MOST_ROWS && features.len() >= CHUNK
    }

    /// `None` if no one grid serves all columns.
    pub fn of(table: &Table) -> Option<Self> {
        let (scale, features, padded_rows) = (common_scale(table)?, table.features(), table.labels.len());
        let columns = table.columns(&Vec::from_iter(0..features as Feature));
        let (mut rounded, mut by_row) = (Vec::with_capacity(features * padded_rows), vec![0.0; features * table.rows]);
        for (first, columns) in (0..).step_by(CHUNK).zip(columns.chunks(CHUNK)) {
            for column in columns {
                let centre = column.profile.centre;
                rounded.extend(column.values.iter().map(|value| ((value - centre) * scale + ROUNDER).to_bits() as u16));
            }
            for (row, cells) in by_row.chunks_exact_mut(features).enumerate() {
                cells[first..].iter_mut().zip(columns).for_each(|(cell, column)| *cell = column.values[row]);
            }
        }
        Some(Self { scale, rounded, padded_rows, by_row, features })
    }

    pub fn grid(&self, features: &[Feature]) -> Option<Grid> {
        Grid::with_scale(self.scale, features.len())
    }

    /// From the start of a feature's column on.
    #[inline(always)]
    pub fn rounded(&self, feature: Feature) -> &[u16] {
        &self.rounded[feature as usize * self.padded_rows..]
    }

    pub fn cells(&self) -> Cells<'_> {
        Cells { values: &self.by_row, row_stride: self.features, feature_stride: 1 }
    }
}

fn common_scale(table: &Table) -> Option<f32> {
    let mut features = table.varying();
    if table.profiles(&features).any(|column| column.capped) {
        return None;
    }
    let mean_square = |features: &[Feature]| {
        table.profiles(features).map(|column| column.radius * column.radius).sum::<f32>() / features.len() as f32
    };
    let average = mean_square(&features);
    if features.len() > CHUNK {
        let radius = |&feature: &Feature| table.column(feature).profile.radius;
        features.select_nth_unstable_by(CHUNK, |a, b| radius(b).total_cmp(&radius(a)));
        features.truncate(CHUNK);
    }
    let is_even = mean_square(&features) <= MOST_UNEVENNESS * MOST_UNEVENNESS * average;
    Grid::fit(table, &features).filter(|_| is_even).map(|grid| grid.scale)
}
