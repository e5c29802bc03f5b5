mod analysis;
mod files;
mod imported;
mod names;
mod scores;
mod support;
mod verdicts;
