//! Type erasure for optimizers, so that the registry can list them and the engine can save them.

use super::*;
use crate::SearchError;

type RankFn = fn(&Prepared, usize, &Parameters, &mut Random) -> Vec<usize>;

/// An algorithm's implementation: a factory for its optimizer, with the functions that need no instance of it.
pub struct Code {
    pub(crate) start: fn(&Setup, &mut Random) -> Box<dyn DynOptimizer>,
    pub(crate) load: fn(&[u8]) -> postcard::Result<Box<dyn DynOptimizer>>,
    pub(crate) iteration_cost: fn(&Parameters) -> IterationCost,
    pub(crate) expected_evaluations: fn(usize, Option<usize>) -> Option<u64>,
    pub(crate) check: fn(&Parameters) -> Result<(), SettingError>,
    pub(crate) rank: Option<RankFn>,
    pub(crate) capped: bool,
    pub(crate) starts_above_cap: bool,
    pub(crate) keeps_front: bool,
}

impl Code {
    /// The implementation of an [`Optimizer`].
    pub const fn of<O: Optimizer>() -> Self {
        Self {
            start: |setup, random| Box::new(O::new(setup, random)),
            load: |bytes| Ok(Box::new(postcard::from_bytes::<O>(bytes)?)),
            iteration_cost: O::iteration_cost,
            expected_evaluations: O::expected_evaluations,
            check: O::check,
            rank: None,
            capped: O::CAPPED,
            starts_above_cap: O::STARTS_ABOVE_CAP,
            keeps_front: O::KEEPS_FRONT,
        }
    }

    /// The implementation of a [`Filter`].
    pub const fn filter<F: Filter>() -> Self {
        Self {
            rank: Some(F::rank),
            ..Self::of::<FilterOptimizer<F>>()
        }
    }
}

/// [`Optimizer`] as a trait object. Commands and Python optimizers implement it too, and only they can fail.
pub(crate) trait DynOptimizer: Send {
    fn first_batch(&mut self, _swarm: &Swarm, _random: &mut Random) -> Result<Option<Vec<Candidate>>, SearchError> {
        Ok(None)
    }
    fn begin(&mut self, _swarm: &mut Swarm, _random: &mut Random) {}
    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Result<Vec<Candidate>, SearchError>;
    fn bounds(&self, _swarm: &Swarm) -> Bounds {
        Bounds::None
    }
    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, random: &mut Random) -> Next;
    fn on_migrant(&mut self, _swarm: &mut Swarm, _slot: usize) {}
    fn save(&self) -> Option<Vec<u8>>;
}

impl<O: Optimizer> DynOptimizer for O {
    fn first_batch(&mut self, swarm: &Swarm, random: &mut Random) -> Result<Option<Vec<Candidate>>, SearchError> {
        Ok(Optimizer::first_batch(self, swarm, random))
    }

    fn begin(&mut self, swarm: &mut Swarm, random: &mut Random) {
        Optimizer::begin(self, swarm, random);
    }

    fn ask(&mut self, swarm: &Swarm, random: &mut Random) -> Result<Vec<Candidate>, SearchError> {
        Ok(Optimizer::ask(self, swarm, random))
    }

    fn bounds(&self, swarm: &Swarm) -> Bounds {
        Optimizer::bounds(self, swarm)
    }

    fn tell(&mut self, swarm: &mut Swarm, batch: Vec<Individual>, random: &mut Random) -> Next {
        Optimizer::tell(self, swarm, batch, random)
    }

    fn on_migrant(&mut self, swarm: &mut Swarm, slot: usize) {
        Optimizer::on_migrant(self, swarm, slot);
    }

    fn save(&self) -> Option<Vec<u8>> {
        postcard::to_stdvec(self).ok()
    }
}

/// A filter as an optimizer, which proposes one mask.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct FilterOptimizer<F> {
    mask: Option<Mask>,
    filter: std::marker::PhantomData<fn() -> F>,
}

impl<F: Filter> Optimizer for FilterOptimizer<F> {
    fn new(setup: &Setup, random: &mut Random) -> Self {
        let chosen = F::choose(setup, random);
        Self {
            mask: Some(Mask::from_selected(setup.features, chosen)),
            filter: std::marker::PhantomData,
        }
    }

    fn ask(&mut self, _: &Swarm, _: &mut Random) -> Vec<Candidate> {
        Candidate::masks(self.mask.take())
    }

    fn expected_evaluations(_: usize, _: Option<usize>) -> Option<u64> {
        Some(1)
    }
}
