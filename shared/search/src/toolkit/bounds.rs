//! What an optimizer needs to know of its candidates' scores.

use super::Individual;

/// What each candidate of a batch must beat to matter to its optimizer.
///
/// A candidate that does not has *lost*. The model may stop scoring it early, and the optimizer is told an infinite
/// fitness and error for it. A candidate that becomes `swarm.best` never loses.
#[derive(Clone, Debug, PartialEq)]
pub enum Bounds {
    /// Every score matters.
    None,
    /// Only a candidate that becomes `swarm.best` matters.
    Best,
    /// A candidate matters if its fitness is below this.
    All(f64),
    /// The same with a value for each candidate, in order. An infinite one is no bound.
    Each(Vec<f64>),
    /// A candidate matters if its error is below this, and below that of every candidate before it.
    LeastError(f64),
}

impl Bounds {
    /// Each candidate must be strictly fitter than the rival in its place, as in greedy selection.
    pub fn to_beat<'a>(rivals: impl IntoIterator<Item = &'a Individual>) -> Self {
        Self::Each(rivals.into_iter().map(Individual::fitness).collect())
    }

    /// Each candidate must be at least as fit as the rival in its place.
    pub fn to_match<'a>(rivals: impl IntoIterator<Item = &'a Individual>) -> Self {
        Self::Each(rivals.into_iter().map(|rival| rival.fitness().next_up()).collect())
    }
}
