//! The options, as messages name them. Format one into a message's text: `format!("name it with {LABEL}")`.

use swarmsift_text::{OptionRef, option};

pub(crate) const LABEL: OptionRef = option("label");
pub(crate) const TASK: OptionRef = option("task");
pub(crate) const IGNORE: OptionRef = option("ignore");
pub(crate) const GROUP: OptionRef = option("group");
pub(crate) const INCLUDE: OptionRef = option("include");
pub(crate) const CATEGORICAL: OptionRef = option("categorical");
pub(crate) const CLASSES: OptionRef = option("classes");
pub(crate) const IGNORE_CLASSES: OptionRef = option("ignore_classes");
pub(crate) const MISSING: OptionRef = option("missing");
pub(crate) const LETTER_CASE: OptionRef = option("letter_case");
pub(crate) const TRANSPOSE: OptionRef = option("transpose").with("true");
pub(crate) const SAMPLE_SHEET: OptionRef = option("sample_sheet");
pub(crate) const LABEL_FILE: OptionRef = option("label_file");
pub(crate) const TRANSFORM: OptionRef = option("transform");
pub(crate) const SHEET: OptionRef = option("sheet");
pub(crate) const VARIABLE: OptionRef = option("variable");
pub(crate) const ENCODING: OptionRef = option("encoding");
pub(crate) const DELIMITER: OptionRef = option("delimiter");
pub(crate) const DECIMAL: OptionRef = option("decimal");
pub(crate) const HEADER: OptionRef = option("header");
pub(crate) const SKIP: OptionRef = option("skip");
