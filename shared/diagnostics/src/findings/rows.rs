//! Findings about rows that are not independent.

use swarmsift_formats::Loaded;
use swarmsift_text::count;

use super::{GROUP, names};
use crate::dependence::{Copies, Dependence, GroupColumn, Source};

pub fn duplicates(loaded: &Loaded, dependence: &Dependence) -> Option<String> {
    const HARM: &str = "Copies of one sample on both sides of a split flatter the score.";
    let same_features = |[row, original]: [usize; 2]| {
        let (row, original) = (loaded.reading.place_of(row), loaded.reading.place_of(original));
        format!("{row} has the same features as {original}")
    };
    if let Some(Copies {
        rows,
        example,
        except_feature: Some(feature),
    }) = dependence.copies
    {
        let (rows, feature) = (count(rows, "duplicated row"), names(loaded, &[feature]));
        return Some(format!(
            "{rows}, apart from {feature}: {}. {HARM}",
            same_features(example)
        ));
    }
    let samples = loaded.dataset.samples();
    let repeats = &dependence.repeats;
    let example = same_features(*repeats.first()?);
    let conflicts = match repeats
        .iter()
        .filter(|&&[row, first]| !samples.targets().are_equal(row, first))
        .count()
    {
        0 => String::new(),
        conflicts => format!(", {conflicts} with another label"),
    };
    let meaning = match dependence.copies {
        Some(_) => HARM,
        None if samples.targets().groups.is_some() => {
            "That matters only if they are copies of one sample in different groups."
        }
        None => "They are few, or chance explains them.",
    };
    Some(format!(
        "{}{conflicts}: {example}. {meaning}",
        count(repeats.len(), "duplicated row")
    ))
}

pub fn replicates(loaded: &Loaded, dependence: &Dependence) -> Option<String> {
    let replicates = dependence.replicates.as_ref()?;
    let [row, other] = replicates.example.map(|row| loaded.reading.place_of(row));
    Some(format!(
        "{} nearly repeat others, as replicates of one sample do: {row} is far closer to {other} than to the rest. \
         Replicates on both sides of a split flatter the score; name their sample with {GROUP}.",
        count(replicates.rows, "row")
    ))
}

pub fn group_columns(dependence: &Dependence) -> Option<String> {
    let describe = |column: &GroupColumn| {
        let groups = count(column.groups, "group");
        format!(
            "{} seems to name subjects or batches, in {groups}.",
            capitalised(&column.to_string())
        )
    };
    let last = dependence.group_columns.last()?;
    let advice = match last.source {
        Source::StartOfOther { .. } => format!("put that part in a column of its own, and name it with {GROUP}"),
        _ => format!("{} keeps them together", GROUP.with(&last.name)),
    };
    let sentences: Vec<String> = dependence.group_columns.iter().map(describe).collect();
    Some(format!(
        "{} Rows of one group on both sides of a split flatter the score; {advice}.",
        sentences.join(" ")
    ))
}

pub fn serial(dependence: &Dependence) -> Option<String> {
    let serial = dependence.serial?;
    Some(format!(
        "Neighbouring rows are not independent: {serial}. Random splits flatter the score; a column of periods, \
         named with {GROUP}, keeps neighbours together."
    ))
}

fn capitalised(text: &str) -> String {
    text.strip_prefix("the")
        .map_or(text.to_owned(), |rest| format!("The{rest}"))
}
