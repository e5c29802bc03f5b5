//! What is known of each algorithm.

use serde::Serialize;

use crate::Parameter;
use crate::algorithms::ALGORITHMS;
use crate::toolkit::Code;

pub fn algorithms() -> &'static [Algorithm] {
    ALGORITHMS
}

pub fn algorithm(name: &str) -> Option<&'static Algorithm> {
    ALGORITHMS.iter().find(|algorithm| algorithm.name == name)
}

pub struct Algorithm {
    pub name: &'static str,
    pub title: &'static str,
    /// The publication, or an empty string where there is none.
    pub source: &'static str,
    pub basis: Basis,
    /// Where we differ from the source or fill a gap in it, a sentence or two each.
    pub departures: &'static [&'static str],
    pub family: Family,
    pub parameters: &'static [Parameter],
    pub code: Code,
}

impl Algorithm {
    pub fn reconstructed(&self) -> bool {
        self.basis == Basis::Reconstructed
    }
}

/// What our description of an algorithm was checked against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    AuthorsCode,
    CopyOfAuthorsCode,
    ThirdPartyCode,
    /// The paper's text; no code was found.
    Paper,
    /// A textbook method or a control, with no single original.
    Textbook,
    /// Devised for swarmsift.
    Original,
    /// Its results are not those of the published algorithm.
    Reconstructed,
}

impl Basis {
    pub fn describe(self) -> &'static str {
        match self {
            Self::AuthorsCode => "follows the authors' code",
            Self::CopyOfAuthorsCode => "follows a copy of the authors' code",
            Self::ThirdPartyCode => "follows third-party code",
            Self::Paper => "follows the paper's text",
            Self::Textbook => "textbook method",
            Self::Original => "swarmsift's own",
            Self::Reconstructed => "reconstructed, unverified",
        }
    }
}

impl std::fmt::Display for Basis {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.describe())
    }
}

/// How an algorithm holds its candidates, which decides what the engine does for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Family {
    /// A population of positions in the unit cube, turned into masks by a transfer function.
    Continuous,
    /// A population of masks, each also given as a position of zeros and ones to calculate with.
    Binary,
    /// A population of masks alone.
    Genetic,
    /// No generations: batches of any size until the evaluations are spent.
    Stepwise,
    /// Ranks the features on the training rows, and scores only the top of the ranking.
    Filter,
}

impl Family {
    pub fn has_generations(self) -> bool {
        matches!(self, Self::Continuous | Self::Binary | Self::Genetic)
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Continuous => "continuous",
            Self::Binary => "binary",
            Self::Genetic => "genetic",
            Self::Stepwise => "stepwise",
            Self::Filter => "filter",
        }
    }
}
