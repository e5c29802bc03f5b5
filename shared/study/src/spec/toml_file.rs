//! A study file's text, and where each key stands in it.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{KeyError, SpecError, Table};

/// What word processors and web pages put in place of quotes, spaces and minus signs.
const LOOKALIKES: [(&[char], &str); 3] = [
    (&['“', '”', '„', '‘', '’'], "curly quotes; type straight ones"),
    (
        &['\u{a0}', '\u{202f}', '\u{200b}'],
        "a non-breaking or zero-width space; type a plain one",
    ),
    (&['−', '–'], "a dash in place of a minus sign; type a hyphen"),
];

#[derive(Debug)]
pub struct TomlFile {
    path: PathBuf,
    text: String,
    root: Node,
}

/// A value in the file, with those inside it by key or by position.
#[derive(Debug, Default)]
struct Node {
    /// Its first byte. The root has none.
    start: Option<usize>,
    /// A number's digits as they were typed.
    spelling: Option<String>,
    children: HashMap<String, Node>,
}

impl TomlFile {
    pub fn parse(text: &str, path: &Path) -> Result<(Table, Self), SpecError> {
        let mut source = Self {
            path: path.to_owned(),
            text: text.to_owned(),
            root: Node::default(),
        };
        let document = DeTable::parse(text).map_err(|error| source.syntax_error(&error))?;
        source.root.children = Node::of_table(document.get_ref());
        let table = Table::deserialize(toml::de::Deserializer::from(document)).map_err(|error| SpecError {
            // The syntax was right, so only a number's size can be wrong.
            message: "this number is too large".to_owned(),
            ..source.syntax_error(&error)
        })?;
        Ok((table, source))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Adds the line of the error's key, or of the nearest table around it that the file has.
    pub fn locate(&self, error: KeyError) -> SpecError {
        let line = self.nearest(&error.path).start.and_then(|start| self.line_at(start));
        SpecError {
            file: Some(self.path.clone()),
            line,
            ..error.into()
        }
    }

    /// How the file spells the number at `path`.
    pub fn spelling(&self, path: &[String]) -> Option<&str> {
        self.nearest(path).spelling.as_deref()
    }

    fn nearest(&self, path: &[String]) -> &Node {
        let mut node = &self.root;
        for key in path {
            match node.children.get(key) {
                Some(child) => node = child,
                // A lone value stands for a list of one.
                None if key == "0" => {}
                None => break,
            }
        }
        node
    }

    fn line_at(&self, byte: usize) -> Option<(usize, String)> {
        let index = self.text.bytes().take(byte).filter(|&byte| byte == b'\n').count();
        Some((index + 1, swarmsift_text::printable(self.text.lines().nth(index)?)))
    }

    fn syntax_error(&self, error: &toml::de::Error) -> SpecError {
        let line = error.span().and_then(|Range { start, .. }| self.line_at(start));
        let code = line
            .as_ref()
            .and_then(|(_, text)| text.split('#').next())
            .unwrap_or_default();
        let message = match LOOKALIKES.iter().find(|(characters, _)| code.contains(*characters)) {
            Some((_, advice)) => format!("{}. The line has {advice}", error.message()),
            None => error.message().to_owned(),
        };
        SpecError {
            file: Some(self.path.clone()),
            line,
            ..KeyError::new("", message).into()
        }
    }
}

impl Node {
    fn of(value: &Spanned<DeValue>) -> Self {
        let mut node = Self {
            start: Some(value.span().start),
            ..Self::default()
        };
        match value.get_ref() {
            DeValue::Integer(number) => node.spelling = Some(number.to_string()),
            DeValue::Float(number) => node.spelling = Some(number.to_string()),
            DeValue::Table(table) => node.children = Self::of_table(table),
            DeValue::Array(list) => {
                node.children = list
                    .iter()
                    .enumerate()
                    .map(|(position, item)| (position.to_string(), Self::of(item)))
                    .collect();
            }
            _ => {}
        }
        node
    }

    fn of_table(table: &DeTable) -> HashMap<String, Self> {
        table
            .iter()
            .map(|(key, value)| (key.get_ref().to_string(), Self::of(value)))
            .collect()
    }
}
