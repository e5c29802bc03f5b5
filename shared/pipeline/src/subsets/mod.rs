//! The ways to choose features on some rows.

mod elimination;
mod linear;
mod pool;
mod sift;
mod stepwise;
mod terms;

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering};

use swarmsift_data::Samples;

use self::pool::Pool;
pub(crate) use self::sift::plain_sift;
pub(crate) use self::stepwise::max_additive_rows;
use self::terms::Terms;
use crate::canonical::class_count;

/// A way to choose features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    /// Every feature.
    All,
    /// `sift` as a study runs it, on min-max scaled features.
    PlainSift,
    /// `sift` on the pool, at the size that it chooses. For a continuous target, the kernel model leads its elimination.
    Sift,
    /// `sift` on the pool, with as many features as are allowed.
    SiftToCap,
    /// Forward selection by the additive model's score test, which seldom lets in a feature that tells nothing.
    StrictStepwise,
    /// The same with a rule that lets in about one such feature, and more of the weak ones.
    LenientStepwise,
    /// Forward selection for a linear model.
    Forward,
    /// Forward selection for a linear model of a continuous target, with a charge for each feature.
    Sparse,
    /// Forward selection for a linear model that may take near-copies, for the sake of their differences.
    Contrasts,
}

/// The rows, and what is asked of a subset.
pub(crate) struct Task<'a> {
    pub samples: &'a Samples,
    pub keep: Vec<usize>,
    pub max_features: Option<usize>,
    pub exact_size: bool,
    /// Whether the classes count equally.
    pub balanced: bool,
    pub seed: u64,
    pub interrupt: &'a AtomicBool,
}

impl Task<'_> {
    pub fn is_wide(&self) -> bool {
        self.samples.features() > self.samples.rows()
    }

    /// `None` once the work is to stop.
    pub fn check_interrupt(&self) -> Option<()> {
        (!self.interrupt.load(Ordering::Relaxed)).then_some(())
    }

    /// The most features of a subset, kept ones included.
    fn cap(&self) -> usize {
        let usual = self.keep.len() + (5 * class_count(self.samples.targets())).clamp(20, 50);
        let cap = self.max_features.unwrap_or(usual);
        cap.max(self.keep.len()).clamp(1, self.samples.features())
    }

    /// The most features that may join the kept ones.
    fn free_slots(&self) -> usize {
        self.cap() - self.keep.len()
    }
}

/// Holds what all folds share.
pub(crate) struct Chooser<'a> {
    pub task: &'a Task<'a>,
    terms: OnceCell<Terms>,
}

impl<'a> Chooser<'a> {
    pub fn new(task: &'a Task<'a>) -> Self {
        Self {
            task,
            terms: OnceCell::new(),
        }
    }

    /// The subsets that these rows choose.
    pub fn on(&'a self, rows: &'a [usize]) -> Subsets<'a> {
        Subsets {
            chooser: self,
            rows,
            pool: OnceCell::new(),
            sifted: OnceCell::new(),
            plain: OnceCell::new(),
            forward: OnceCell::new(),
            own_size: OnceCell::new(),
            eliminated: OnceCell::new(),
            path: OnceCell::new(),
        }
    }
}

/// Holds what the methods share on one set of rows.
pub(crate) struct Subsets<'a> {
    chooser: &'a Chooser<'a>,
    rows: &'a [usize],
    pool: OnceCell<Pool>,
    /// The pool's terms that `sift` leaves at the cap.
    sifted: OnceCell<Vec<usize>>,
    own_size: OnceCell<Vec<usize>>,
    eliminated: OnceCell<Option<elimination::Survivors>>,
    plain: OnceCell<Vec<usize>>,
    forward: OnceCell<Vec<usize>>,
    path: OnceCell<Option<stepwise::Path>>,
}

impl Subsets<'_> {
    pub fn task(&self) -> &Task<'_> {
        self.chooser.task
    }

    /// Whether as many features as are allowed differ between the classes beyond chance.
    pub fn could_fill_the_cap(&self) -> bool {
        self.pool().plausible >= self.task().free_slots()
    }

    pub fn has_near_copies(&self) -> bool {
        !self.pool().originals.is_empty()
    }

    /// At least one feature, ascending. `None` if the work is to stop.
    pub fn subset(&self, method: Method) -> Option<Vec<usize>> {
        let task = self.task();
        task.check_interrupt()?;
        let features_of = |terms: &[usize]| self.pool().features_of(terms);
        let sifted = || self.sifted.get_or_init(|| sift::to_cap(task, self.pool()));
        let own_size = || {
            self.own_size
                .get_or_init(|| sift::to_own_size(task, self.pool(), sifted()))
        };
        let path = || {
            self.path
                .get_or_init(|| stepwise::path(task, self.pool(), self.rows))
                .as_ref()
        };
        let chosen = match method {
            Method::All => return Some((0..task.samples.features()).collect()),
            Method::PlainSift => return Some(self.plain.get_or_init(|| plain_sift(task, self.rows)).clone()),
            _ if task.free_slots() == 0 || self.pool().free().is_empty() => Vec::new(),
            Method::Sift | Method::SiftToCap if task.samples.targets().response.is_some() => {
                let left = self
                    .eliminated
                    .get_or_init(|| elimination::run(task, self.pool()))
                    .as_ref()?;
                features_of(if method == Method::Sift && !task.exact_size {
                    &left.best
                } else {
                    &left.at_cap
                })
            }
            Method::Sift if !task.exact_size => features_of(own_size()),
            Method::Sift | Method::SiftToCap => features_of(sifted()),
            Method::StrictStepwise => path().map(|path| path.features[..path.strict].to_vec())?,
            Method::LenientStepwise => path()?.features.clone(),
            Method::Forward => features_of(self.forward.get_or_init(|| linear::forward(task, self.pool()))),
            Method::Sparse => features_of(&linear::sparse(task, self.pool())),
            Method::Contrasts => features_of(&linear::contrasts(task, self.pool())),
        };
        task.check_interrupt()?;
        Some(self.completed(chosen))
    }

    fn pool(&self) -> &Pool {
        self.pool.get_or_init(|| {
            let task = self.chooser.task;
            Pool::new(
                task,
                self.chooser.terms.get_or_init(|| Terms::new(task.samples)),
                self.rows,
            )
        })
    }

    /// Adds the kept features, and then the most relevant others if the subset is too small.
    fn completed(&self, chosen: Vec<usize>) -> Vec<usize> {
        let task = self.chooser.task;
        let mut features = task.keep.clone();
        features.extend(chosen.into_iter().filter(|feature| !task.keep.contains(feature)));
        let least = if task.exact_size { task.cap() } else { 1 };
        if features.len() < least {
            for feature in self.pool().reserves().chain(0..task.samples.features()) {
                if features.len() < least && !features.contains(&feature) {
                    features.push(feature);
                }
            }
        }
        features.sort_unstable();
        features
    }
}
