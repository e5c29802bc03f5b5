//! End-to-end tests, which drive the real binary as a user would.

#![cfg(unix)]

mod accounts;
mod algorithms;
mod capacity;
mod cluster;
mod dashboard;
mod datasets;
mod durability;
mod faults;
mod inspect;
mod judges;
mod local_run;
mod manual;
mod node_settings;
mod pack;
mod permissions;
mod predict;
mod protocol;
mod regression;
mod report;
mod score;
mod select;
mod soak;
mod splits;
mod stored;
mod study_file;
mod support;
