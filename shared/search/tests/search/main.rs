//! Drives searches through the public interface, on problems with a known answer.

mod baselines;
mod bounds;
mod commands;
mod conformance;
mod engine;
mod fingerprints;
mod golden;
mod islands;
mod manual;
mod papers;
mod python;
mod revisions;
mod selectors;
mod settings;
mod sift;
mod support;
