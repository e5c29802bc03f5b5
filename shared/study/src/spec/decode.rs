//! A serde deserializer over [`SpecValue`]s whose errors name the key and suggest a spelling.
//!
//! It also takes a lone value for a list of one.

use std::fmt::Display;

use serde::de::value::MapAccessDeserializer;
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Expected, IntoDeserializer, MapAccess, SeqAccess, Unexpected, Visitor,
};
use swarmsift_text::did_you_mean;

use super::{KeyError, SpecValue, Table};

/// Decodes `table`. `other_keys` were taken out of it before, and may be what an unknown key was meant for.
pub fn from_table<T: DeserializeOwned>(table: &Table, other_keys: &[&str]) -> Result<T, KeyError> {
    T::deserialize(MapAccessDeserializer::new(Entries::new(table))).map_err(|DecodeError { mut path, kind }| {
        let key = path
            .iter()
            .rfind(|key| key.parse::<usize>().is_err())
            .cloned()
            .unwrap_or_default();
        let message = match kind {
            Kind::Expected(wanted) => format!("`{key}` must be {wanted}"),
            Kind::UnknownVariant(hint) => format!("{key} {hint}"),
            Kind::UnknownKey(typed, known) => {
                let message = unknown_key(&typed, other_keys.iter().chain(known).copied());
                path.push(typed);
                message
            }
            Kind::Missing(missing) => format!("`{missing}` is missing here"),
            Kind::Other(message) if key.is_empty() => message,
            Kind::Other(message) => format!("`{key}`: {message}"),
        };
        KeyError {
            path,
            ..KeyError::new("", message)
        }
    })
}

/// Refuses the first key of `table` that is neither among `known` nor among `other_keys`.
pub fn allow_only(table: &Table, known: &[&str], other_keys: &[&str]) -> Result<(), KeyError> {
    match table.keys().find(|key| !known.contains(&key.as_str())) {
        Some(key) => {
            let message = unknown_key(key, known.iter().chain(other_keys).copied());
            Err(KeyError::new("", message).within(key))
        }
        None => Ok(()),
    }
}

fn unknown_key<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> String {
    format!("unknown key `{typed}`; {}", did_you_mean(typed, known))
}

#[derive(Debug, thiserror::Error)]
#[error("{kind:?}")]
struct DecodeError {
    path: Vec<String>,
    kind: Kind,
}

/// A message is worded at the end, when the key is known.
#[derive(Debug)]
enum Kind {
    Expected(String),
    UnknownKey(String, &'static [&'static str]),
    UnknownVariant(String),
    Missing(&'static str),
    Other(String),
}

impl From<Kind> for DecodeError {
    fn from(kind: Kind) -> Self {
        Self { path: Vec::new(), kind }
    }
}

impl de::Error for DecodeError {
    fn custom<T: Display>(message: T) -> Self {
        Kind::Other(message.to_string()).into()
    }

    fn invalid_type(_: Unexpected, wanted: &dyn Expected) -> Self {
        Kind::Expected(wanted.to_string()).into()
    }

    fn invalid_value(found: Unexpected, wanted: &dyn Expected) -> Self {
        Self::invalid_type(found, wanted)
    }

    fn unknown_variant(typed: &str, known: &'static [&'static str]) -> Self {
        Kind::UnknownVariant(format!(
            "`{typed}` is not known; {}",
            did_you_mean(typed, known.iter().copied())
        ))
        .into()
    }

    fn unknown_field(typed: &str, known: &'static [&'static str]) -> Self {
        Kind::UnknownKey(typed.to_owned(), known).into()
    }

    fn missing_field(key: &'static str) -> Self {
        Kind::Missing(key).into()
    }
}

/// Decodes the value that its parent holds at `key`, and adds that key to the path of any error.
fn decode_at<'a, S: DeserializeSeed<'a>>(
    key: impl Display,
    value: &'a SpecValue,
    seed: S,
) -> Result<S::Value, DecodeError> {
    seed.deserialize(Decoder { value }).map_err(|mut error| {
        error.path.insert(0, key.to_string());
        error
    })
}

struct Entries<'a> {
    rest: toml::map::Iter<'a, String, SpecValue>,
    current: Option<(&'a String, &'a SpecValue)>,
}

impl<'a> Entries<'a> {
    fn new(table: &'a Table) -> Self {
        Self {
            rest: table.iter(),
            current: None,
        }
    }
}

impl<'a> MapAccess<'a> for Entries<'a> {
    type Error = DecodeError;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, DecodeError> {
        self.current = self.rest.next();
        self.current
            .map(|(key, _)| seed.deserialize(key.as_str().into_deserializer()))
            .transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, DecodeError> {
        let (key, value) = self.current.expect("serde asks for a key before its value");
        decode_at(key, value, seed)
    }
}

struct Items<'a>(std::iter::Enumerate<std::slice::Iter<'a, SpecValue>>);

impl<'a> SeqAccess<'a> for Items<'a> {
    type Error = DecodeError;

    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, DecodeError> {
        self.0
            .next()
            .map(|(position, item)| decode_at(position, item, seed))
            .transpose()
    }
}

struct Decoder<'a> {
    value: &'a SpecValue,
}

impl<'a> Decoder<'a> {
    /// Visits the value if `is_right`, and otherwise says what it must be.
    fn expect<V: Visitor<'a>>(self, is_right: bool, wanted: &str, visitor: V) -> Result<V::Value, DecodeError> {
        if is_right {
            de::Deserializer::deserialize_any(self, visitor)
        } else {
            Err(Kind::Expected(wanted.to_owned()).into())
        }
    }
}

impl<'a> de::Deserializer<'a> for Decoder<'a> {
    type Error = DecodeError;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        match self.value {
            SpecValue::String(text) => visitor.visit_str(text),
            SpecValue::Integer(number) => visitor.visit_i64(*number),
            SpecValue::Float(number) => visitor.visit_f64(*number),
            SpecValue::Boolean(switch) => visitor.visit_bool(*switch),
            SpecValue::Datetime(_) => {
                Err(Kind::Expected("a number, a switch or text in quotes, not a date".to_owned()).into())
            }
            SpecValue::Array(list) => visitor.visit_seq(Items(list.iter().enumerate())),
            SpecValue::Table(table) => visitor.visit_map(Entries::new(table)),
        }
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        let is_right = self.value.is_bool();
        self.expect(is_right, "true or false", visitor)
    }

    fn deserialize_u64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        let is_right = self.value.as_integer().is_some_and(|number| number >= 0);
        self.expect(is_right, "a whole number, not negative", visitor)
    }

    fn deserialize_f64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        let is_right = self.value.is_float() || self.value.is_integer();
        self.expect(is_right, "a number", visitor)
    }

    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        let is_right = self.value.is_str();
        self.expect(is_right, "text in quotes", visitor)
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        let is_right = self.value.is_table();
        self.expect(is_right, "a table of settings", visitor)
    }

    fn deserialize_struct<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, DecodeError> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, DecodeError> {
        match self.value {
            SpecValue::String(name) => visitor.visit_enum(name.as_str().into_deserializer()),
            _ => self.deserialize_string(visitor),
        }
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        let list = self
            .value
            .as_array()
            .map_or(std::slice::from_ref(self.value), Vec::as_slice);
        visitor.visit_seq(Items(list.iter().enumerate()))
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value, DecodeError> {
        visitor.visit_newtype_struct(self)
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>>
        i8 i16 i32 i64 i128 u8 u16 u32 u128 f32 char str bytes byte_buf unit unit_struct tuple tuple_struct identifier
        ignored_any
    }
}
