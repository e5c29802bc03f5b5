//! Scores, and the record of a search's progress.

use serde::{Deserialize, Serialize};

/// The fitness of one mask, with the error and size that it is made of. Lower is better.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub fitness: f64,
    pub error: f64,
    pub size: u32,
}

impl Score {
    /// The score of the empty mask, which is never handed out.
    pub const EMPTY: Self = Self {
        fitness: 1.0,
        error: 1.0,
        size: 0,
    };
    /// The score of a mask that has not been scored, or that has lost against its [`Bound`](crate::Bound). It is worse
    /// than any other.
    pub const UNKNOWN: Self = Self {
        fitness: f64::INFINITY,
        error: f64::INFINITY,
        size: 0,
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    /// The budget was spent.
    Budget,
    /// The method, or that of one island, ended before its budget did.
    Finished,
}

/// The best mask so far, after the first batch (iteration 0) and after each iteration. Columns have equal lengths.
///
/// A long search keeps every second, fourth, ... iteration and the last, so that about 256 entries remain at most.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub iteration: Vec<u32>,
    pub evaluations: Vec<u32>,
    pub fitness: Vec<f32>,
    pub error: Vec<f32>,
    pub size: Vec<u32>,
    /// The mean distance of a coordinate from the population's median, all islands pooled.
    /// Empty for a method without a population.
    pub diversity: Vec<f32>,
}

/// One individual sent from one island to another after `iteration`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Migration {
    pub iteration: u32,
    pub from: u32,
    pub to: u32,
    pub fitness: f64,
    pub size: u32,
    /// Whether it took a resident's place.
    pub accepted: bool,
}

/// A snapshot of a search that has not ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interim {
    /// Not empty.
    pub trace: Trace,
    /// Empty unless there are several.
    pub islands: Vec<IslandInterim>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IslandInterim {
    /// Of its own candidates and the migrants that it took.
    pub best: Score,
    pub sent: usize,
    pub received: usize,
    pub accepted: usize,
}
