//! The wording of messages: counts, users' names, spelling suggestions, and references to options.

mod list;
mod message;
mod suggest;
mod wording;

pub use list::split_names;
pub use message::{Message, OptionRef, option};
pub use suggest::{closest, did_you_mean};
pub use wording::{MAX_NAMES_SHOWN, count, grouped, memory_size, printable, quote, quote_first, quote_some, shortened};
