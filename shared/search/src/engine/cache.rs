//! The fitness cache, which avoids scoring a mask twice. A hit or a miss never changes a result.

use std::borrow::Cow;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use swarmsift_data::Mask;
use swarmsift_types::{BatchBounds, Bound, Score};

/// The size at which the cache is cleared.
pub const MAX_BYTES: usize = 32 << 20;
/// About how much memory an entry takes, apart from its mask's bits.
const ENTRY_OVERHEAD_BYTES: usize = 96;

/// What is known of the masks seen so far.
#[derive(Default)]
pub struct ScoreCache {
    /// Each mask's index in `entries`.
    indices: HashMap<Mask, usize>,
    entries: Vec<Entry>,
    bytes: usize,
}

#[derive(Clone, Copy)]
enum Entry {
    Exact(Score),
    /// It lost, so its fitness and error are at least these.
    AtLeast(Bound),
    /// Its position among the masks that await their scores.
    Pending(usize),
}

/// A batch that awaits scores.
#[derive(Default, Serialize, Deserialize)]
pub struct PendingBatch {
    /// Its distinct masks that the cache cannot answer for.
    pub masks: Vec<Mask>,
    /// The bounds of those masks.
    pub bounds: BatchBounds,
    /// Their entries in the cache. A search that was saved and loaded has a new cache.
    #[serde(skip)]
    entries: Vec<usize>,
    /// Where each candidate's score comes from.
    sources: Vec<ScoreSource>,
    candidate_bounds: BatchBounds,
}

/// A known score, or an index into the masks that await theirs.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum ScoreSource {
    Cached(Score),
    Pending(usize),
}

impl ScoreCache {
    /// Splits a batch of candidates, which have these `bounds`, into cached scores and masks that need scoring.
    pub fn look_up<'a>(&mut self, masks: impl Iterator<Item = Cow<'a, Mask>>, bounds: BatchBounds) -> PendingBatch {
        if self.bytes > MAX_BYTES {
            *self = Self::default();
        }
        let mut batch = PendingBatch::default();
        batch.bounds.tighten = bounds.tighten;
        batch.sources.reserve(bounds.each.len());
        let mut lowest = Bound::NONE;
        for (position, mask) in masks.enumerate() {
            let source = self.source_of(mask, bounds.at(position, lowest), &mut batch);
            if let ScoreSource::Cached(score) = source {
                lowest = lower(lowest, score);
            }
            batch.sources.push(source);
        }
        batch.candidate_bounds = bounds;
        batch
    }

    /// Looks a mask up. One that needs scoring joins `batch`.
    fn source_of(&mut self, mask: Cow<Mask>, mut bound: Bound, batch: &mut PendingBatch) -> ScoreSource {
        if mask.is_empty() {
            return ScoreSource::Cached(Score::EMPTY);
        }
        let position = batch.masks.len();
        let index = match self.indices.get(&mask).map(|&index| (index, self.entries[index])) {
            Some((_, Entry::Exact(score))) => return ScoreSource::Cached(score),
            Some((_, Entry::AtLeast(known))) if known.max(bound) == known => {
                return ScoreSource::Cached(Score::UNKNOWN);
            }
            Some((_, Entry::Pending(earlier))) => {
                batch.bounds.each[earlier] = batch.bounds.each[earlier].max(bound);
                return ScoreSource::Pending(earlier);
            }
            Some((index, Entry::AtLeast(_))) => {
                // A mask that comes back is likely to come again, so it is now scored in full.
                bound = Bound::NONE;
                self.entries[index] = Entry::Pending(position);
                index
            }
            None => {
                self.bytes += size_of_val(mask.words()) + ENTRY_OVERHEAD_BYTES;
                self.indices.insert(Mask::clone(&mask), self.entries.len());
                self.entries.push(Entry::Pending(position));
                self.entries.len() - 1
            }
        };
        batch.masks.push(mask.into_owned());
        batch.bounds.each.push(bound);
        batch.entries.push(index);
        ScoreSource::Pending(position)
    }

    /// Stores the scores of the batch's masks, and returns those of all its candidates.
    ///
    /// Every candidate that reached its bound gets [`Score::UNKNOWN`], even if its score is known. So the search is the
    /// same wherever the model stopped, and whatever the cache held.
    pub fn complete(&mut self, batch: PendingBatch, scores: &[Score]) -> Vec<Score> {
        let mut lowest = Bound::NONE;
        for (position, (&index, &score)) in batch.entries.iter().zip(scores).enumerate() {
            self.entries[index] = match score {
                Score::UNKNOWN => Entry::AtLeast(batch.bounds.at(position, lowest)),
                _ => Entry::Exact(score),
            };
            lowest = lower(lowest, score);
        }
        let mut lowest = Bound::NONE;
        let score_of = |(position, source)| {
            let score = match source {
                ScoreSource::Cached(score) => score,
                ScoreSource::Pending(index) => scores[index],
            };
            if batch.candidate_bounds.at(position, lowest).is_reached(&score) {
                return Score::UNKNOWN;
            }
            lowest = lower(lowest, score);
            score
        };
        batch.sources.into_iter().enumerate().map(score_of).collect()
    }
}

/// `bound`, lowered to the score of a mask. The empty mask is no answer, so it is no rival either.
fn lower(bound: Bound, score: Score) -> Bound {
    if score.size == 0 {
        bound
    } else {
        bound.min(score.into())
    }
}
