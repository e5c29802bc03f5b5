//! What the text of a single cell looks like: a missing value, a date, an amount with its unit, and so on.

use crate::notation::Notation;
use crate::options::Decimal;

/// Whether `text` is a usual spelling of a missing value.
pub(crate) fn means_missing(text: &str) -> bool {
    const SPELLINGS: [&str; 17] = [
        "", "?", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "-nan", "null", "Null", "NULL",
        "<null>", "\\N",
    ];
    SPELLINGS.contains(&text)
}

/// Whether a text is a number in a notation that was not understood, such as `1,5`, `12%` or `$ 3`.
pub(crate) fn resembles_number(text: &str) -> bool {
    let body = text.trim_matches(|letter: char| "+-−$€£¥%()".contains(letter) || letter.is_whitespace());
    body.contains(char::is_numeric)
        && body
            .chars()
            .all(|letter| letter.is_numeric() || letter.is_whitespace() || ".,'’．".contains(letter))
}

/// The unit of a text such as `60 kg` or `5mg`. Without a space only usual units count, as `2b` and `4th` are names.
pub(crate) fn unit_of(text: &str) -> Option<&str> {
    const COMMON_UNITS: &str = "kg g mg µg μg ug ng lb lbs oz km m cm mm µm μm um nm ft l L dl dL ml mL µl µL \
                         ms s sec min h hr hrs yr yrs mM µM uM nM mmHg bpm Hz kHz kcal";
    let (number, unit) = text.split_at(text.find(|letter: char| letter.is_alphabetic() || letter == '°')?);
    let is_usual = || {
        unit.starts_with('°')
            || COMMON_UNITS
                .split(' ')
                .any(|usual| unit.split('/').next() == Some(usual))
    };
    let is_amount = resembles_number(number.trim_start_matches(['<', '>', '~']));
    (is_amount && !unit.contains(' ') && (number.ends_with(char::is_whitespace) || is_usual())).then_some(unit)
}

/// Whether `text` is what a spreadsheet shows for a formula that failed.
pub(crate) fn is_spreadsheet_error(text: &str) -> bool {
    const ERRORS: [&str; 9] = [
        "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!",
    ];
    ERRORS.contains(&text)
}

/// Whether `text` says that an amount was too low to be measured: `<LOD`, `n.d.`, `<0.5` and their like.
pub(crate) fn is_non_detect(text: &str) -> bool {
    const LIMITS: [&str; 14] = [
        "lod",
        "loq",
        "llod",
        "lloq",
        "lor",
        "dl",
        "mdl",
        "ql",
        "rl",
        "limit",
        "detection",
        "detectionlimit",
        "limitofdetection",
        "limitofquantification",
    ];
    const PHRASES: [&str; 12] = [
        "nd",
        "notdetected",
        "nondetect",
        "nondetected",
        "notdetectable",
        "undetected",
        "undetectable",
        "bdl",
        "bld",
        "blq",
        "bql",
        "bloq",
    ];
    const MAX_LENGTH: usize = 40;
    if text.len() > MAX_LENGTH {
        return false;
    }
    let mut letters = text.to_lowercase();
    letters.retain(|letter| !" ._-=".contains(letter));
    let limit = ["<", "≤", "below", "b"]
        .iter()
        .find_map(|below| letters.strip_prefix(below));
    stated_limit(text).is_some()
        || PHRASES.contains(&letters.as_str())
        || limit.is_some_and(|limit| LIMITS.contains(&limit))
}

/// The detection limit in a text such as `<0.5`.
pub(crate) fn stated_limit(text: &str) -> Option<f64> {
    let number = text.strip_prefix(['<', '≤'])?.trim_start_matches(['=', ' ']);
    [Decimal::Point, Decimal::Comma]
        .into_iter()
        .find_map(|mark| Notation::with_mark(mark).written_number(number))
}

/// Whether `text` is a calendar date with its parts in any usual order, perhaps followed by a time of day.
pub(crate) fn is_date(text: &str) -> bool {
    let date = match text.find(':') {
        Some(colon) => text[..colon].trim_end_matches(|letter: char| letter.is_ascii_digit()),
        None => text,
    };
    let parts: Vec<&str> = date
        .trim_end_matches(['T', ' '])
        .split(['-', '/', '.', ',', ' '])
        .filter(|part| !part.is_empty())
        .take(4)
        .collect();
    let [first, second, third] = parts[..] else {
        return false;
    };
    let is_within =
        |part: &str, last: u32| part.len() <= 2 && part.parse().is_ok_and(|number| (1..=last).contains(&number));
    let is_month = |part: &str| is_within(part, 12) || is_month_name(part);
    let is_day_and_month = |day: &str, month: &str| is_within(day, 31) && is_month(month);
    let is_full_year = |part: &str| part.parse().is_ok_and(|year: u32| (1800..2200).contains(&year));
    // `1.2.10` and `1-2-10` may as well be codes.
    let allows_short_year = date.contains('/') || is_month_name(second);
    let ends_in_year = is_full_year(third) || (allows_short_year && third.len() == 2 && third.parse::<u8>().is_ok());
    (is_full_year(first) && is_day_and_month(third, second))
        || (ends_in_year && (is_day_and_month(first, second) || is_day_and_month(second, first)))
}

fn is_month_name(text: &str) -> bool {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    text.len() >= 3
        && MONTHS.iter().any(|month| {
            month
                .get(..text.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(text))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn non_detects_are_told_from_other_text() {
        for text in [
            "<LOD",
            "< LOQ",
            "<lloq",
            "n.d.",
            "ND",
            "Not detected",
            "BLOD",
            "below LOD",
            "<0.5",
            "≤ 0,5",
            "<=1e-3",
        ] {
            assert!(is_non_detect(text), "{text}");
        }
        // A PCR's `Undetermined` stands for a high cycle number, not a low one.
        for text in [">0.5", "<b>", "LOD", "detected", "Undetermined", "and", "0.5", "<5 kg"] {
            assert!(!is_non_detect(text), "{text}");
        }
    }

    #[test]
    fn dates_are_told_from_codes() {
        for text in [
            "2020-01-31",
            "2020-01-31T08:30:00Z",
            "31.01.2020",
            "1/31/20 8:30 AM",
            "2-Sep-24",
            "March 3, 2021",
        ] {
            assert!(is_date(text), "{text}");
        }
        for text in ["1.2.10", "0/1/1", "2020-13-01", "10-20", "12:30", "1.1.1.1", "2020"] {
            assert!(!is_date(text), "{text}");
        }
    }
}
