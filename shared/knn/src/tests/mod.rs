//! Tests of the whole kernel against the reference.

mod cases;
mod early_stop;
mod properties;
mod rule;
