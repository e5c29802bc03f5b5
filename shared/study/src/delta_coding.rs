//! Stores lists of 32-bit numbers as the differences between neighbours, each in as few bytes as it needs.
//!
//! Subsets and traces are most of a stored run, and their neighbours are close. Use it as `#[serde(with)]`. It also reads
//! a plain list, as the store has them before format 3.

use std::fmt;
use std::marker::PhantomData;

use bytemuck::{Pod, cast};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub fn serialize<T: Pod + Serialize, S: Serializer>(numbers: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    if serializer.is_human_readable() {
        return numbers.serialize(serializer);
    }
    let mut last = 0;
    let difference = |&number: &T| cast::<T, i32>(number).wrapping_sub(std::mem::replace(&mut last, cast(number)));
    let differences = Vec::from_iter(numbers.iter().map(difference));
    serializer.serialize_bytes(&postcard::to_stdvec(&differences).expect("numbers serialise"))
}

pub fn deserialize<'de, T: Pod + Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    deserializer.deserialize_any(Numbers(PhantomData))
}

struct Numbers<T>(PhantomData<T>);

impl<'de, T: Pod + Deserialize<'de>> Visitor<'de> for Numbers<T> {
    type Value = Vec<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of numbers")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Vec<T>, E> {
        let differences: Vec<i32> = postcard::from_bytes(bytes).map_err(E::custom)?;
        let mut last = 0_i32;
        let number = |difference| {
            last = last.wrapping_add(difference);
            cast(last)
        };
        Ok(differences.into_iter().map(number).collect())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Vec<T>, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(list))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Lists(#[serde(with = "super")] Vec<u32>, #[serde(with = "super")] Vec<f32>);

    #[test]
    fn any_numbers_come_back_as_they_were_and_so_do_plain_lists() {
        let lists = Lists(vec![7, 0, u32::MAX, 1 << 31, 3], vec![0.1, -0.1, f32::INFINITY, 1e-45]);
        let coded = rmp_serde::to_vec(&lists).unwrap();
        let plain = rmp_serde::to_vec(&(&lists.0, &lists.1)).unwrap();
        for bytes in [coded, plain] {
            assert_eq!(rmp_serde::from_slice::<Lists>(&bytes).unwrap(), lists);
        }
    }

    #[test]
    fn close_or_equal_neighbours_take_a_byte_each() {
        let lists = Lists((0..1000).map(|feature| 9 * feature).collect(), vec![0.3; 1000]);
        assert!(rmp_serde::to_vec(&lists).unwrap().len() < 2020);
    }
}
