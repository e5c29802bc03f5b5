//! The random number generator. It draws in bulk with SIMD, since on wide data draws are most of an optimizer's cost.

use std::array;

use super::vectors::map_features;
use super::{Deserialize, Mask, Serialize, math, threshold, vectorised};

const LANES: usize = 16;
/// The draws from one step of all lanes: each 64-bit output makes two.
const DRAWS_PER_STEP: usize = 2 * LANES;
/// The fewest draws made at a time.
const MIN_REFILL: usize = 256;
/// The features updated at a time, so that their draws stay in the L1 cache.
const BLOCK_FEATURES: usize = 512;

/// One stream of 32-bit draws from 16 Xoshiro256++ generators that step together.
#[derive(Clone, Serialize, Deserialize)]
pub struct Random {
    state: [[u64; LANES]; 4],
    draws: Vec<u32>,
    /// `draws[next..end]` are still unused.
    next: usize,
    end: usize,
}

impl Random {
    /// A stream that depends on `purpose` and `key`, and on nothing else.
    pub fn new(purpose: &str, key: &[u64]) -> Self {
        let mut hasher = blake3::Hasher::new_derive_key(purpose);
        for part in key {
            hasher.update(&part.to_le_bytes());
        }
        let mut bytes = [0; 4 * LANES * 8];
        hasher.finalize_xof().fill(&mut bytes);
        let (words, _) = bytes.as_chunks();
        let state = array::from_fn(|part| array::from_fn(|lane| u64::from_le_bytes(words[4 * lane + part])));
        Self {
            state,
            draws: Vec::new(),
            next: 0,
            end: 0,
        }
    }

    /// The next `count` draws.
    #[inline]
    fn take(&mut self, count: usize) -> &[u32] {
        if self.end - self.next < count {
            self.refill(count);
        }
        self.next += count;
        &self.draws[self.next - count..self.next]
    }

    fn refill(&mut self, count: usize) {
        let unused = self.end - self.next;
        self.draws.copy_within(self.next..self.end, 0);
        (self.next, self.end) = (
            0,
            unused + (count - unused).max(MIN_REFILL).next_multiple_of(DRAWS_PER_STEP),
        );
        self.draws.resize(self.draws.len().max(self.end), 0);
        let (blocks, _) = self.draws[unused..self.end].as_chunks_mut();
        generate(&mut self.state, blocks);
    }

    /// A uniform draw from [0, 1).
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        to_unit_interval(self.take(1)[0])
    }

    /// A standard normal draw, never exactly 0.
    pub fn normal(&mut self) -> f64 {
        math::normal(self.uniform(), self.uniform())
    }

    /// True with the given probability.
    #[inline]
    pub fn chance(&mut self, probability: f64) -> bool {
        self.uniform() < probability
    }

    /// A uniform draw from `0..count`.
    #[inline]
    pub fn index(&mut self, count: usize) -> usize {
        to_index(self.take(1)[0], count)
    }

    /// `K` distinct indices in `0..count`, none of them `except`. `count` must exceed `K`.
    pub fn others<const K: usize>(&mut self, count: usize, except: usize) -> [usize; K] {
        assert!(count > K, "{count} is too few for {K} others");
        let mut chosen = [except; K];
        for index in 0..K {
            while chosen[index] == except || chosen[..index].contains(&chosen[index]) {
                chosen[index] = self.index(count);
            }
        }
        chosen
    }

    /// Moves `count` of the items, chosen uniformly, to the front in a random order, and returns those.
    pub fn choose<'a, T>(&mut self, items: &'a mut [T], count: usize) -> &'a [T] {
        for index in 0..count {
            items.swap(index, index + self.index(items.len() - index));
        }
        &items[..count]
    }

    /// Puts the items in a uniformly random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        self.choose(items, items.len());
    }

    /// `count` uniform draws from [0, 1).
    pub fn uniforms(&mut self, count: usize) -> Vec<f64> {
        let mut out = vec![0.0; count];
        self.update(&mut out, [], |_, [], [u]| u);
        out
    }

    /// A mask that holds each feature with probability one half.
    pub fn fair_mask(&mut self, features: usize) -> Mask {
        let mut word = || {
            self.take(2)
                .iter()
                .fold(0, |word, &half| (word << 32) | u64::from(half))
        };
        Mask::from_words(features, (0..features.div_ceil(64)).map(|_| word()).collect())
    }

    /// A mask that holds each feature with the given probability.
    pub fn mask(&mut self, features: usize, probability: f64) -> Mask {
        const SPARSE_PROBABILITY: f64 = 0.02;
        if probability > SPARSE_PROBABILITY {
            let mut hits = vec![0.0; features];
            self.update(&mut hits, [], move |_, [], [u]| f64::from(u < probability));
            return threshold(&hits);
        }
        // When few bits are set, it is cheaper to draw the geometrically distributed gaps between them.
        let (mut mask, mut next, rate) = (Mask::empty(features), 0.0, -libm::log1p(-probability));
        loop {
            next += (-libm::log1p(-self.uniform()) / rate).floor();
            if next.is_nan() || next >= features as f64 {
                return mask;
            }
            mask.set(next as usize, true);
            next += 1.0;
        }
    }

    /// A mask of `size` features, chosen uniformly by Floyd's algorithm.
    pub fn subset(&mut self, features: usize, size: usize) -> Mask {
        let mut words = vec![0u64; features.div_ceil(64)];
        for first in (features - size..features).step_by(BLOCK_FEATURES) {
            for (last, &draw) in (first..).zip(self.take(BLOCK_FEATURES.min(features - first))) {
                // Without a branch, which would be a coin toss: `last` is chosen if the pick already is.
                let pick = to_index(draw, last + 1);
                let is_taken = words[pick / 64] >> (pick % 64) & 1;
                words[pick / 64] |= 1 << (pick % 64);
                words[last / 64] |= is_taken << (last % 64);
            }
        }
        Mask::from_words(features, words)
    }

    /// `mask` if it holds at most `cap` features, or else that many of them, chosen uniformly.
    pub fn trim(&mut self, mask: Mask, cap: usize) -> Mask {
        if mask.size() <= cap {
            return mask;
        }
        let mut selected: Vec<usize> = mask.selected().collect();
        Mask::from_selected(mask.features(), self.choose(&mut selected, cap).iter().copied())
    }

    /// `out[j] = step(out[j], inputs[..][j], U fresh uniform draws)` for every feature.
    pub fn update<const I: usize, const U: usize>(
        &mut self,
        out: &mut [f64],
        inputs: [&[f64]; I],
        step: impl Fn(f64, [f64; I], [f64; U]) -> f64 + Copy,
    ) {
        for (block, out) in out.chunks_mut(BLOCK_FEATURES).enumerate() {
            let draws = self.take(U * out.len());
            vectorised(
                #[inline(always)]
                move || map_features(out, inputs, block * BLOCK_FEATURES, draws, step),
            );
        }
    }

    /// A new vector of `step(inputs[..][j], U fresh uniform draws)`.
    pub fn combine<const I: usize, const U: usize>(
        &mut self,
        inputs: [&[f64]; I],
        step: impl Fn([f64; I], [f64; U]) -> f64 + Copy,
    ) -> Vec<f64> {
        let mut out = vec![0.0; inputs[0].len()];
        self.update(
            &mut out,
            inputs,
            #[inline(always)]
            move |_, values, draws| step(values, draws),
        );
        out
    }
}

/// Maps a draw to `0..count`.
#[inline(always)]
fn to_index(draw: u32, count: usize) -> usize {
    ((u64::from(draw) * count as u64) >> 32) as usize
}

/// Maps a draw to [0, 1). It goes through a signed integer, which every instruction set converts in one step.
#[inline(always)]
pub(super) fn to_unit_interval(draw: u32) -> f64 {
    f64::from(draw.cast_signed()) * (1.0 / 4_294_967_296.0) + 0.5
}

/// Fills each block with one Xoshiro256++ step of every lane.
fn generate(state: &mut [[u64; LANES]; 4], blocks: &mut [[u32; DRAWS_PER_STEP]]) {
    vectorised(
        #[inline(always)]
        move || {
            let [mut a, mut b, mut c, mut d] = *state;
            for block in blocks {
                let mut outputs = [0; LANES];
                for lane in 0..LANES {
                    outputs[lane] = a[lane].wrapping_add(d[lane]).rotate_left(23).wrapping_add(a[lane]);
                    let shifted = b[lane] << 17;
                    c[lane] ^= a[lane];
                    d[lane] ^= b[lane];
                    b[lane] ^= c[lane];
                    a[lane] ^= d[lane];
                    c[lane] ^= shifted;
                    d[lane] = d[lane].rotate_left(45);
                }
                *block = bytemuck::cast(outputs);
            }
            *state = [a, b, c, d];
        },
    );
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn each_lane_is_xoshiro256_plus_plus_however_the_draws_are_taken() {
        let mut random = Random::new("test", &[0]);
        let mut lanes: [Xoshiro256PlusPlus; LANES] =
            array::from_fn(|lane| SeedableRng::from_seed(bytemuck::cast(random.state.map(|part| part[lane]))));
        let ours: Vec<u32> = [1, 700, 3, 31, 2000, 1]
            .iter()
            .flat_map(|&count| random.take(count).to_vec())
            .collect();
        let outputs = (0..).map(|step| lanes[step % LANES].next_u64());
        let theirs: Vec<u32> = outputs
            .flat_map(|x| [x as u32, (x >> 32) as u32])
            .take(ours.len())
            .collect();
        assert_eq!(ours, theirs);
    }

    #[test]
    fn draws_cover_the_half_open_unit_interval() {
        assert_eq!(
            (to_unit_interval(1 << 31), to_unit_interval((1 << 31) - 1)),
            (0.0, 1.0 - 1.0 / 4_294_967_296.0)
        );
    }

    #[test]
    fn masks_hold_each_feature_as_often_as_asked() {
        let mut random = Random::new("test", &[1]);
        let mut check = |probability: f64, draw: &dyn Fn(&mut Random) -> Mask| {
            let mut counts = [0.0; 70];
            for _ in 0..20_000 {
                for feature in draw(&mut random).selected() {
                    counts[feature] += 1.0;
                }
            }
            let spread = (20_000.0 * probability * (1.0 - probability)).sqrt();
            assert!(
                counts
                    .iter()
                    .all(|count| (count - 20_000.0 * probability).abs() <= 4.5 * spread),
                "{probability}"
            );
        };
        for probability in [0.0, 0.01, 0.3, 1.0] {
            check(probability, &|random| random.mask(70, probability));
        }
        check(0.5, &|random| random.fair_mask(70));
        check(0.1, &|random| random.subset(70, 7));
        check(0.2, &|random| random.trim(Mask::full(70), 14));
    }

    #[test]
    fn normal_draws_have_the_moments_of_a_standard_normal() {
        let mut random = Random::new("test", &[2]);
        let draws: Vec<f64> = (0..200_000).map(|_| random.normal()).collect();
        let moment = |power| draws.iter().map(|z| z.powi(power)).sum::<f64>() / draws.len() as f64;
        assert!(moment(1).abs() < 0.01 && (moment(2) - 1.0).abs() < 0.015 && (moment(4) - 3.0).abs() < 0.1);
    }
}
