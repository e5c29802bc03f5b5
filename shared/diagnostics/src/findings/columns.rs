//! Findings about whole columns and classes.

use std::collections::HashSet;

use swarmsift_formats::{LeftOutReason, Loaded};
use swarmsift_text::{count, quote, quote_some};

use super::{GROUP, IGNORE, TRANSFORM, names};
use crate::dependence::Dependence;

pub fn raw_counts(loaded: &Loaded, largest: f64) -> Option<String> {
    const MIN_FEATURES: usize = 20;
    const MIN_LARGEST_COUNT: f64 = 1000.0;
    let samples = loaded.dataset.samples();
    let values = || samples.values().into_iter().copied().filter(|value| !value.is_nan());
    let plausible =
        loaded.reading.transform.is_none() && samples.features() >= MIN_FEATURES && largest >= MIN_LARGEST_COUNT;
    if !plausible || !values().all(|value| value >= 0.0 && value.fract() == 0.0) {
        return None;
    }
    // Counts have a long tail: most are far below the largest.
    let small = values().filter(|value| value * 10.0 < largest).count();
    (small * 2 > values().count()).then(|| {
        format!(
            "The values look like raw counts: whole numbers from 0 to {largest}, most of them small. \
             For expression data use {}, or log2 if it is normalised already.",
            TRANSFORM.with("log-cpm")
        )
    })
}

/// An unnamed first column of long, nearly unique whole numbers; or a left-out ID that repeats.
pub fn possible_id(loaded: &Loaded, dependence: &Dependence) -> Option<String> {
    let samples = loaded.dataset.samples();
    let values = samples.values();
    let is_long = |value: &f64| value.fract() == 0.0 && *value >= 10_000.0;
    let long_in = |feature| values.column(feature).iter().all(is_long);
    let distinct = || {
        values
            .column(0)
            .iter()
            .map(|value| value.to_bits())
            .collect::<HashSet<_>>()
            .len()
    };
    let stands_out = samples.features() > 1 && long_in(0) && !long_in(1) && distinct() * 2 > samples.rows();
    if stands_out && !dependence.id_features().contains(&0) {
        return Some(format!(
            "{} looks like an ID. If it is one, leave it out with {IGNORE}.",
            names(loaded, &[0])
        ));
    }
    let reading = &loaded.reading;
    let repeating = reading
        .ignored
        .iter()
        .zip(&reading.ignored_reasons)
        .find(|(_, reason)| **reason == LeftOutReason::RepeatedId);
    repeating
        .filter(|_| reading.group.is_none() && dependence.group_columns.is_empty())
        .map(|(name, _)| {
            format!(
                "Some rows share their {}. If they are of one subject, keep them together with {GROUP}.",
                quote(name)
            )
        })
}

pub fn names_as_dates(loaded: &Loaded) -> Option<String> {
    let is_date = |name: &str| {
        let parts: Vec<usize> = name.split('-').map(str::len).collect();
        parts == [4, 2, 2] && name.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit())
    };
    let columns = loaded.dataset.columns();
    let dates: Vec<usize> = (0..columns.len())
        .filter(|&feature| is_date(&columns[feature].name))
        .collect();
    (!dates.is_empty() && dates.len() * 10 < columns.len()).then(|| {
        format!(
            "A spreadsheet may have turned gene names such as SEPT2 into dates: {}.",
            names(loaded, &dates)
        )
    })
}

pub fn small_classes(loaded: &Loaded) -> Option<String> {
    const FOLDS: usize = 5;
    let targets = loaded.dataset.samples().targets();
    let sizes = loaded
        .dataset
        .classes()
        .iter()
        .zip(targets.class_counts(0..targets.rows()));
    let small: Vec<&String> = sizes
        .filter(|&(_, size)| size < FOLDS)
        .map(|(class, _)| class)
        .collect();
    (!small.is_empty()).then(|| {
        format!(
            "{} with fewer than {FOLDS} rows, too few to be in every fold: {}.",
            count(small.len(), "class"),
            quote_some(small)
        )
    })
}
