//! The traits that an algorithm implements, and the types that they use.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::*;

/// A search algorithm with an ask/tell interface: it proposes candidates, and is told their scores.
///
/// The engine owns the budget, the population, the best individual and the generator. An optimizer holds only what is
/// particular to it, and all of that is saved in a checkpoint.
///
/// With generations, the calls are `new`, `first_batch`, `begin`, then `ask` and `tell` in turn.
/// Without, they are `new`, then `ask` and `tell`. A batch that the budget cuts short is never told.
///
/// # Example
///
/// ```
/// use swarmsift_search::toolkit::*; // In `src/algorithms/`, this is `crate::toolkit::*`.
///
/// pub const ALGORITHM: Algorithm = Algorithm {
///     name: "local-search",
///     title: "Random steps around the best position",
///     source: "",
///     basis: Basis::Textbook,
///     departures: &[],
///     family: Family::Continuous,
///     parameters: &[population(10), TRANSFER, Parameter::number("radius", 0.5, [0.0, 1.0], "first step size")],
///     code: Code::of::<LocalSearch>(),
/// };
///
/// #[derive(Serialize, Deserialize)]
/// struct LocalSearch {
///     radius: f64,
/// }
///
/// impl Optimizer for LocalSearch {
///     fn new(setup: &Setup, _: &mut Random) -> Self {
///         Self { radius: setup.number("radius") }
///     }
///
///     fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate> {
///         let radius = self.radius * (1.0 - swarm.progress);
///         Candidate::each(swarm.members.iter().map(|_| {
///             // One formula for every coordinate, with one uniform draw `u` each.
///             random.combine([&swarm.best.position], move |[best], [u]| best + radius * (2.0 * u - 1.0))
///         }))
///     }
///
///     fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, _: &mut Random) -> Next {
///         swarm.keep_fitter(batch);
///         Next::Iteration
///     }
/// }
/// ```
pub trait Optimizer: Serialize + DeserializeOwned + Send + 'static {
    /// Whether `max_features` applies.
    const CAPPED: bool = true;
    /// Whether it must score masks above the cap on its way down to it. They are then not trimmed, and are no answer.
    const STARTS_ABOVE_CAP: bool = false;
    /// Whether the outcome includes the Pareto front of error against size.
    const KEEPS_FRONT: bool = false;

    /// Makes the optimizer for one search.
    fn new(setup: &Setup, random: &mut Random) -> Self;

    /// The starting population, of `population` candidates. `None` leaves it to the engine, which draws uniform
    /// positions or uniform masks.
    fn first_batch(&mut self, _swarm: &Swarm, _random: &mut Random) -> Option<Vec<Candidate>> {
        None
    }

    /// Called once the starting population has been scored, and is in `swarm.members`.
    fn begin(&mut self, _swarm: &mut Swarm, _random: &mut Random) {}

    /// Proposes the next candidates. An empty batch means that the algorithm has finished.
    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Vec<Candidate>;

    /// Called after `ask`: what its candidates must beat to matter. Bounds make a run faster, and must not change it.
    ///
    /// A candidate that has lost may join `swarm.members` only if each iteration is one batch that replaces them all.
    fn bounds(&self, _swarm: &Swarm) -> Bounds {
        Bounds::None
    }

    /// Takes the candidates back, clipped, capped and scored, in the order asked. `swarm.best` is already updated. By
    /// default they become the population.
    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, _random: &mut Random) -> Next {
        swarm.members = batch;
        Next::Iteration
    }

    /// Called between two iterations, when a migrant has replaced `swarm.members[slot]`. Update any other state here.
    fn on_migrant(&mut self, _swarm: &mut Swarm, _slot: usize) {}

    /// The evaluations in one iteration of an algorithm with generations.
    fn iteration_cost(parameters: &Parameters) -> IterationCost {
        IterationCost::Fixed(parameters.population())
    }

    /// For an algorithm that finishes by itself, about how many evaluations it takes.
    fn expected_evaluations(_features: usize, _cap: Option<usize>) -> Option<u64> {
        None
    }

    /// Checks constraints between parameters. Each one is already within its own range.
    fn check(_parameters: &Parameters) -> Result<(), SettingError> {
        Ok(())
    }
}

/// A filter method: it ranks features from the training rows, without a fitness. It runs as an algorithm of its own, or
/// as a prefilter for any other.
pub trait Filter: 'static {
    /// The `top` best features of `rows`, each once. `top` is from 1 to the number of features.
    fn rank(rows: &Prepared, top: usize, parameters: &Parameters, random: &mut Random) -> Vec<usize>;

    /// The features that it selects as an algorithm of its own: at least one, and no more than the cap.
    fn choose(setup: &Setup, random: &mut Random) -> Vec<usize> {
        const DEFAULT_SIZE: usize = 20;
        let top = setup.cap.unwrap_or((setup.features / 2).clamp(1, DEFAULT_SIZE));
        Self::rank(&setup.training(), top, setup.parameters, random)
    }
}

/// What an optimizer is made from: its parameters, and the problem as it sees it.
pub struct Setup<'a> {
    /// The values of the algorithm's parameters.
    pub parameters: &'a Parameters,
    pub(crate) training: &'a dyn Fn() -> Arc<Prepared>,
    pub(crate) kept: &'a dyn Fn() -> Prepared,
    /// The group of each training row, if rows are grouped.
    pub groups: Option<&'a [u32]>,
    /// The number of features to choose among, at least 1. Those always kept or dropped by a prefilter are hidden.
    pub features: usize,
    /// The most of them that a mask may hold, from 1 to `features`, if the user set a cap.
    pub cap: Option<usize>,
}

impl Setup<'_> {
    /// The value of a parameter declared with [`Parameter::flag`].
    pub fn flag(&self, name: &str) -> bool {
        self.parameters.flag(name)
    }

    /// The value of a parameter declared with [`Parameter::count`].
    pub fn count(&self, name: &str) -> usize {
        self.parameters.count(name)
    }

    /// The value of a parameter declared with [`Parameter::number`].
    pub fn number(&self, name: &str) -> f64 {
        self.parameters.number(name)
    }

    /// The value of a parameter declared with [`Parameter::choice`].
    pub fn choice(&self, name: &str) -> &str {
        self.parameters.choice(name)
    }

    /// The size of the population.
    pub fn population(&self) -> usize {
        self.parameters.population()
    }

    /// The search's training rows, with the same features. Preparing them takes time, so ask only if you need them.
    pub fn training(&self) -> Arc<Prepared> {
        (self.training)()
    }

    /// The same rows with the features that are always kept, of which there may be none.
    pub fn kept(&self) -> Prepared {
        (self.kept)()
    }
}

/// A solution that an optimizer proposes.
pub enum Candidate {
    /// A point, which the engine clips to the unit cube and turns into a mask. `parent` is the index of the member that
    /// it was built for, whose bits a V-shaped transfer function flips.
    Position { parent: usize, position: Vec<f64> },
    /// A subset of the features.
    Mask(Mask),
}

impl Candidate {
    /// A position built for member `parent`.
    pub fn at(parent: usize, position: Vec<f64>) -> Self {
        Self::Position { parent, position }
    }

    /// One position for each member in turn.
    pub fn each(positions: impl IntoIterator<Item = Vec<f64>>) -> Vec<Self> {
        positions
            .into_iter()
            .enumerate()
            .map(|(parent, position)| Self::at(parent, position))
            .collect()
    }

    /// A batch of masks.
    pub fn masks(masks: impl IntoIterator<Item = Mask>) -> Vec<Self> {
        masks.into_iter().map(Self::Mask).collect()
    }
}

/// What follows a `tell`. An algorithm without generations may return either.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// This iteration has another batch, which is not empty.
    Batch,
    /// The iteration is over.
    Iteration,
}

/// The number of evaluations in one iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IterationCost {
    /// Exactly this many.
    Fixed(usize),
    /// About this many. Under a budget of evaluations, `swarm.progress` is then the share of it that is spent.
    Varying(usize),
}
