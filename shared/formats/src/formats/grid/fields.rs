//! The cells of one row, as text.

use std::ops::{Index, Range};

/// Each cell is a span of one buffer, so that a line can be split where it lies.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fields {
    pub text: String,
    pub spans: Vec<Range<usize>>,
}

impl Fields {
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn get(&self, column: usize) -> Option<&str> {
        self.spans.get(column).map(|span| &self.text[span.clone()])
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        let text = self.text.as_str();
        self.spans.iter().map(move |span| &text[span.clone()])
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.spans.clear();
    }

    pub fn push(&mut self, field: &str) {
        let start = self.text.len();
        self.text.push_str(field);
        self.spans.push(start..self.text.len());
    }
}

impl Index<usize> for Fields {
    type Output = str;

    fn index(&self, column: usize) -> &str {
        &self.text[self.spans[column].clone()]
    }
}

impl<'a> Extend<&'a str> for Fields {
    fn extend<I: IntoIterator<Item = &'a str>>(&mut self, fields: I) {
        fields.into_iter().for_each(|field| self.push(field));
    }
}

impl<'a> FromIterator<&'a str> for Fields {
    fn from_iter<I: IntoIterator<Item = &'a str>>(fields: I) -> Self {
        let mut all = Self::default();
        all.extend(fields);
        all
    }
}
