//! The additive model's effects, as odds ratios or changes of the target, in a table and in figures.

use swarmsift_study::selection::{EffectLevel, Effects, FeatureEffect, FeatureValue};
use swarmsift_text::shortened;

use crate::figure::{self, Axis, DotPlot, Figure, LegendEntry, LineChart, Point, Series, SeriesStyle};
use crate::table::{Cell, Table};
use crate::text::{fixed, significant};
use crate::values;

/// The forest plot has up to this many rows, and this many features get a curve.
const MAX_PLOT_ROWS: usize = 48;
const MAX_CURVES: usize = 6;
/// Longer names of features, and of classes above a column, are shortened.
const MAX_NAME: usize = 40;
const MAX_HEADING: usize = 18;

/// A row for each level of the first `limit` features.
pub fn table(effects: &Effects, limit: usize) -> Table {
    let (listed, unlisted) = effects.features.split_at(effects.features.len().min(limit));
    let rows = levels(listed);
    // The CSV has a feature's name on each of its rows, and a reader sees it once.
    let name = |&(feature, level): &(&FeatureEffect, &EffectLevel)| {
        let is_first = std::ptr::eq(level, &feature.levels[0]);
        let shown = if is_first {
            shortened(&feature.name, MAX_NAME)
        } else {
            String::new()
        };
        Cell::new(feature.name.clone(), &shown)
    };
    let mut table = Table::of(format!("Effect of each feature on {}", affected(effects)), &rows)
        .key("feature", "Feature", name)
        .text("value", "At", |(_, level)| Cell::text(value_text(&level.value)))
        .text("percentile", "Percentile", |(_, level)| {
            Cell::text(percentile_text(level))
        })
        .text("reference", "Against", |(feature, _)| {
            Cell::text(value_text(&feature.reference))
        });
    for (position, class) in effects.classes.iter().enumerate() {
        let heading = if effects.classes.len() == 1 {
            "Odds ratio"
        } else {
            &shortened(class, MAX_HEADING)
        };
        table = table.number(&format!("odds_ratio_{class}"), heading, |(_, level)| {
            Cell::number(level.odds_ratios[position], ratio_text)
        });
    }
    let mut note = "An odds ratio of 2 means twice the odds, with the other features unchanged. A measurement is set \
                    against its median. The ratios describe the model, and not causes.";
    if effects.target.is_some() {
        table = table.number("change", "Change", |(_, level)| Cell::number(level.change, change_text));
        note = "The change in the prediction, with the other features unchanged. A measurement is set against its \
                median. The changes describe the model, and not causes.";
    }
    table
        .note(note)
        .when(!unlisted.is_empty(), |table| {
            table.note(format!(
                "{} more, with smaller effects, are in the JSON and CSV outputs.",
                unlisted.len()
            ))
        })
        .finish()
}

/// A forest plot of the table.
pub fn forest_plot(effects: &Effects) -> Figure {
    let (rows, [outcome, size]) = (levels(&effects.features), column_names(effects));
    let mut room = MAX_PLOT_ROWS;
    let fits = |feature: &&FeatureEffect| {
        let has_room = room > 0;
        room = room.saturating_sub(feature.levels.len() + 1);
        has_room
    };
    let section = |feature: &FeatureEffect| {
        let row = |level: &EffectLevel| {
            let percentile = level
                .percentile
                .map(|_| format!(" ({} percentile)", percentile_text(level)));
            (
                value_text(&level.value) + &percentile.unwrap_or_default(),
                level.sizes().to_vec(),
            )
        };
        let heading = format!(
            "{}, against {}",
            shortened(&feature.name, MAX_NAME),
            value_text(&feature.reference)
        );
        (heading, feature.levels.iter().map(row).collect())
    };
    let plot = DotPlot {
        axis: axis(effects),
        reference: if effects.target.is_some() { 0.0 } else { 1.0 },
        keys: (0..outcomes(effects).len())
            .map(|position| key(effects, position))
            .collect(),
        sections: effects.features.iter().take_while(fits).map(section).collect(),
    };
    let data = rows.iter().flat_map(|(feature, level)| {
        let ratios = outcomes(effects).iter().zip(level.sizes());
        ratios.map(|(class, &ratio)| {
            values![
                &feature.name,
                value_text(&level.value),
                value_text(&feature.reference),
                class,
                ratio
            ]
        })
    });
    Figure {
        title: "Effects".to_owned(),
        caption: format!(
            "How each feature changes {}. Right of the line is a rise, and left of it a fall.",
            affected(effects)
        ),
        drawing: plot.draw(),
        data: figure::data(["feature", "value", "reference", outcome, size], data),
    }
}

/// The curves of the measurements with the widest effects.
pub fn curves(effects: &Effects) -> impl Iterator<Item = Figure> {
    let measured = effects.features.iter().filter(|feature| !feature.curve.is_empty());
    measured.take(MAX_CURVES).map(|feature| curve(effects, feature))
}

fn curve(effects: &Effects, feature: &FeatureEffect) -> Figure {
    let of_class = |position: usize| {
        let point = |level: &EffectLevel| match level.value {
            FeatureValue::Number(x) => Some(Point::new(x, level.sizes()[position])),
            _ => None,
        };
        let key = key(effects, position);
        Series {
            key: LegendEntry::new(key.label, SeriesStyle::line(key.style.colour, key.style.dash)),
            points: feature.curve.iter().filter_map(point).collect(),
        }
    };
    let series: Vec<Series> = (0..outcomes(effects).len()).map(of_class).collect();
    let rows = series.iter().flat_map(|series| {
        let points = series.points.iter();
        points.map(|point| values![&series.key.label, point.x, point.y])
    });
    let [outcome, size] = column_names(effects);
    let data = figure::data([outcome, "value", size], rows);
    Figure {
        title: format!("Effect of {}", feature.name),
        caption: format!(
            "The change in {}, against the median of {}, over the middle 95% of the rows.",
            affected(effects),
            value_text(&feature.reference)
        ),
        drawing: LineChart::comparing("", Axis::signed(&feature.name), axis(effects), series, None).draw(),
        data,
    }
}

fn levels(features: &[FeatureEffect]) -> Vec<(&FeatureEffect, &EffectLevel)> {
    let mut rows = Vec::new();
    for feature in features {
        rows.extend(feature.levels.iter().map(|level| (feature, level)));
    }
    rows
}

fn key(effects: &Effects, position: usize) -> LegendEntry {
    LegendEntry::new(&outcomes(effects)[position], SeriesStyle::nth(position))
}

/// The classes whose odds are given, or the continuous target.
fn outcomes(effects: &Effects) -> &[String] {
    if effects.target.is_some() {
        effects.target.as_slice()
    } else {
        &effects.classes
    }
}

fn affected(effects: &Effects) -> String {
    match (outcomes(effects), &effects.reference_class) {
        (target, None) => format!("the predicted {}", target.concat()),
        ([class], Some(reference)) => format!("the odds of {class} rather than {reference}"),
        (_, Some(reference)) => format!("the odds of each class rather than {reference}"),
    }
}

fn axis(effects: &Effects) -> Axis {
    match &effects.target {
        Some(target) => Axis::signed(format!("Change in {target}")),
        None => Axis::ratio("Odds ratio"),
    }
}

/// The headings of an outcome and of an effect's size in a figure's CSV.
fn column_names(effects: &Effects) -> [&'static str; 2] {
    if effects.target.is_some() {
        ["target", "change"]
    } else {
        ["class", "odds_ratio"]
    }
}

fn change_text(change: f64) -> String {
    format!("{}{}", if change > 0.0 { "+" } else { "" }, significant(change, 3))
}

fn value_text(value: &FeatureValue) -> String {
    match value {
        FeatureValue::Number(number) => match significant(*number, 3) {
            digits if digits.contains('.') && !digits.contains('e') => {
                digits.trim_end_matches('0').trim_end_matches('.').to_owned()
            }
            digits => digits,
        },
        FeatureValue::Category(name) => name.clone(),
        FeatureValue::Missing => "missing".to_owned(),
    }
}

fn percentile_text(level: &EffectLevel) -> String {
    level
        .percentile
        .map(|percentile| format!("{percentile}th"))
        .unwrap_or_default()
}

fn ratio_text(ratio: f64) -> String {
    match ratio {
        ..0.001 => "<0.001".to_owned(),
        0.1..10.0 => fixed(ratio, 2),
        1000.0.. => ">1,000".to_owned(),
        _ => significant(ratio, 2),
    }
}
