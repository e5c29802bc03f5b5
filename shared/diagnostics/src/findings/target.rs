//! Findings about a continuous target: its outlying values, and features that give it away.

use swarmsift_data::{Dataset, Samples};
use swarmsift_formats::Loaded;
use swarmsift_text::{count, quote};

use super::cells::some_of;
use super::{IGNORE, MISSING, inlier_range, names};
use crate::dependence::ranks;

/// A feature gives the target away from this rank correlation. It is tested on all rows if a few reach the second.
const MIN_CORRELATION: f64 = 0.99;
const MIN_SCREENED_CORRELATION: f64 = 0.9;
const SCREENED_ROWS: usize = 32;
/// In fewer rows than this, one of many features may follow the target by chance.
const MIN_ROWS: usize = 20;
/// Bands of the target hold this many rows on average.
const MIN_ROWS_PER_BAND: usize = 10;

pub fn outliers(loaded: &Loaded) -> Option<String> {
    let response = loaded.dataset.samples().targets().response.as_ref()?;
    let [low, high] = inlier_range(response.iter().copied())?;
    let rows: Vec<usize> = (0..response.len())
        .filter(|&row| !(low..=high).contains(&response[row]))
        .collect();
    let describe = |&row: &usize| format!("{:?} in {}", response[row], loaded.reading.place_of(row));
    (!rows.is_empty()).then(|| {
        format!(
            "The target {} is far from its other values in {}: {}. Check for a slip in typing or in units, and give a \
             code that stands for no value to {MISSING}.",
            quote(&loaded.reading.label),
            count(rows.len(), "row"),
            some_of(rows.iter().map(describe), "; ")
        )
    })
}

/// The features that rise or fall with the target all but exactly, or whose levels are bands of it.
pub fn leaks(loaded: &Loaded, id_features: &[usize]) -> Option<String> {
    let samples = loaded.dataset.samples();
    let response = (samples.targets().response.as_ref()).filter(|response| response.len() >= MIN_ROWS)?;
    let mut ascending: Vec<usize> = (0..response.len()).collect();
    ascending.sort_by(|&a, &b| response[a].total_cmp(&response[b]));
    let few: Vec<usize> = ascending
        .iter()
        .copied()
        .step_by(response.len().div_ceil(SCREENED_ROWS))
        .collect();
    let [ranks_of_few, ranks_of_all] =
        [&few, &ascending].map(|rows| ranks::of_values(rows.iter().map(|&row| response[row])));
    let gives_it_away = |&feature: &usize| {
        let correlation = |rows: &[usize], of_target: &[f64]| {
            let own = ranks::standardised(samples, feature, rows);
            (own.iter().zip(of_target).map(|(a, b)| a * b).sum::<f64>() / rows.len() as f64).abs()
        };
        let follows = !samples.categorical()[feature]
            && correlation(&few, &ranks_of_few) >= MIN_SCREENED_CORRELATION
            && correlation(&ascending, &ranks_of_all) >= MIN_CORRELATION;
        !id_features.contains(&feature) && (follows || is_bands(samples, feature, &ascending))
    };
    let found: Vec<usize> = (0..samples.features()).filter(gives_it_away).collect();
    let (verb, subject) = match found.len() {
        0 => return None,
        1 => ("alone all but gives", "It"),
        _ => ("each all but give", "Each"),
    };
    Some(format!(
        "{} {verb} the target. {subject} may be a true marker or a leak. Leave out with {IGNORE} what is not known \
         before the target is.",
        names(loaded, &found)
    ))
}

/// Whether a feature has three or more levels, and each is one stretch of the rows in this order.
fn is_bands(samples: &Samples, feature: usize, rows: &[usize]) -> bool {
    let mut seen = Vec::new();
    for level in rows.iter().map(|&row| samples.row(row)[feature].to_bits()) {
        if seen.last() != Some(&level) {
            if seen.contains(&level) || seen.len() == (rows.len() / MIN_ROWS_PER_BAND).min(SCREENED_ROWS) {
                return false;
            }
            seen.push(level);
        }
    }
    // A flag for a single row would be one stretch by chance.
    let rows_of = |level: &u64| {
        rows.iter()
            .filter(|&&row| samples.row(row)[feature].to_bits() == *level)
            .count()
    };
    seen.len() > 2 && seen.iter().all(|level| 10 * rows_of(level) < 9 * rows.len())
}

/// A class, or the rows in one bin of a continuous target.
pub fn stratum_name(dataset: &Dataset, stratum: usize) -> String {
    let targets = dataset.samples().targets();
    let Some(response) = &targets.response else {
        return quote(&dataset.classes()[stratum]);
    };
    let values = response
        .iter()
        .zip(&targets.labels)
        .filter(|(_, label)| **label as usize == stratum);
    let [low, high] = [f64::min, f64::max].map(|pick| values.clone().map(|(value, _)| *value).fold(f64::NAN, pick));
    format!("the rows with a target from {} to {}", low as f32, high as f32)
}
