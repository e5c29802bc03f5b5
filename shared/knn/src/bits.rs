//! The positions of set bits.

/// For each byte, the positions of its set bits in ascending order.
static SET_BITS_OF_BYTE: [[u32; 8]; 256] = {
    let (mut positions, mut byte) = ([[0; 8]; 256], 0);
    while byte < positions.len() {
        let (mut rest, mut rank) = (byte, 0);
        while rest != 0 {
            positions[byte][rank] = rest.trailing_zeros();
            (rest, rank) = (rest & (rest - 1), rank + 1);
        }
        byte += 1;
    }
    positions
};

/// The positions of the set bits, in ascending order.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(position)
    })
}

/// The positions of the set bits of `words`, in ascending order, written into `buffer`. There are `at_most` so many.
///
/// A branch for each bit would be mispredicted. So each step writes a fixed number of positions, and the next step
/// overwrites the unused ones.
#[inline(always)]
pub fn list_set_bits(words: impl ExactSizeIterator<Item = u64>, at_most: usize, buffer: &mut Vec<u32>) -> &[u32] {
    const SPARSE_STEP: usize = 4;
    buffer.resize(at_most + 8, 0);
    let (slots, mut count) = (&mut buffer[..], 0);
    let is_sparse = 2 * at_most <= SPARSE_STEP * words.len();
    for (first, mut word) in (0..).step_by(64).zip(words) {
        if is_sparse {
            loop {
                let written = SPARSE_STEP.min(word.count_ones() as usize);
                for slot in &mut slots[count..][..SPARSE_STEP] {
                    *slot = first + word.trailing_zeros();
                    word &= word.wrapping_sub(1);
                }
                count += written;
                if word == 0 {
                    break;
                }
            }
        } else {
            let slots = &mut slots[count..];
            let mut written = 0;
            for (index, byte) in (0..8).zip(word.to_le_bytes()) {
                for (slot, position) in slots[written..][..8]
                    .iter_mut()
                    .zip(SET_BITS_OF_BYTE[usize::from(byte)])
                {
                    *slot = first + 8 * index + position;
                }
                written += byte.count_ones() as usize;
            }
            count += written;
        }
    }
    &slots[..count]
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};
    use swarmsift_data::Mask;

    use super::*;

    #[test]
    fn set_bits_are_listed_at_any_density() {
        let (mut random, mut buffer) = (Xoshiro256PlusPlus::seed_from_u64(0), Vec::new());
        for density in [0.0, 0.002, 0.02, 0.04, 0.5, 1.0] {
            for length in [1, 64, 65, 5000] {
                let mask = Mask::from_fn(length, |bit| bit / 64 == 7 || random.random_bool(density));
                let listed = list_set_bits(mask.words().iter().copied(), mask.size(), &mut buffer);
                assert!(listed.iter().map(|&bit| bit as usize).eq(mask.selected()));
            }
        }
    }
}
