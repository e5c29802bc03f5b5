//! Numbers and names as people read them.

use swarmsift_text::grouped;
pub use swarmsift_text::{count, printable};

/// Formats with `decimals` decimals and a typographic minus sign. A value that rounds to zero has no sign.
pub fn fixed(value: f64, decimals: usize) -> String {
    let digits = format!("{:.decimals$}", value.abs());
    if value < 0.0 && !is_zero(&digits) {
        format!("−{digits}")
    } else {
        digits
    }
}

/// Formats as [`fixed`], with a plus sign on a positive value.
pub fn signed(value: f64, decimals: usize) -> String {
    let digits = fixed(value, decimals);
    if value > 0.0 && !is_zero(&digits) {
        format!("+{digits}")
    } else {
        digits
    }
}

fn is_zero(digits: &str) -> bool {
    digits.chars().all(|c| matches!(c, '0' | '.'))
}

/// Rounds to an integer, with commas between thousands.
pub fn whole(value: f64) -> String {
    let magnitude = value.abs().round_ties_even();
    match magnitude {
        ..1e18 if value < 0.0 && magnitude > 0.0 => format!("−{}", grouped(magnitude as u64)),
        ..1e18 => grouped(magnitude as u64),
        _ => format!("{value:.2e}"),
    }
}

/// Formats with at least `digits` significant digits, for values whose scale is not known beforehand.
pub fn significant(value: f64, digits: i32) -> String {
    let magnitude = if value == 0.0 {
        0
    } else {
        libm::log10(value.abs()).floor() as i32
    };
    match digits - 1 - magnitude {
        ..=0 if magnitude < 12 => whole(value),
        decimals @ 1..=9 => fixed(value, decimals as usize),
        _ => format!("{value:.*e}", digits as usize - 1).replace('-', "−"),
    }
}

/// Formats a p-value with three decimals, or more where three would put it on the wrong side of the significance level.
pub fn p_value(p: f64) -> String {
    let alpha = swarmsift_stats::ALPHA;
    match p {
        0.0 => "<1e-300".to_owned(),
        ..0.001 => format!("{p:.1e}"),
        _ if p > alpha && p < alpha + 0.0005 => format!("{:.4}", p.max(alpha + 0.0001)),
        _ => format!("{p:.3}"),
    }
}

/// Wraps text to `width` columns, with `prefix` before the first line and a hanging indent. Names are not broken at
/// hyphens.
pub fn wrap(prefix: &str, text: &str, width: usize) -> String {
    let indent = " ".repeat(prefix.len());
    let layout = textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(text, layout.initial_indent(prefix).subsequent_indent(&indent))
}

/// Joins items as `a, b and c`. A long list ends with how many more there are.
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    const MAX_ITEMS: usize = 8;
    let mut items: Vec<String> = items.into_iter().map(|item| printable(item.as_ref())).collect();
    if items.len() > MAX_ITEMS {
        let more = format!("{} more", items.len() - (MAX_ITEMS - 1));
        items.splice(MAX_ITEMS - 1.., [more]);
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_well() {
        assert_eq!(
            [fixed(-0.001, 2), signed(0.001, 2), signed(-1.5, 1), signed(2.0, 0)],
            ["0.00", "0.00", "−1.5", "+2"]
        );
        assert_eq!([-1234567.0, 999.0, 1000.0].map(whole), ["−1,234,567", "999", "1,000"]);
        assert_eq!(
            [0.012345, 12.345, 12345.0, -2.418e15].map(|value| significant(value, 3)),
            ["0.0123", "12.3", "12,345", "−2.42e15"]
        );
        assert_eq!(
            [1.86e-9, 0.05, 0.05002, 1.0].map(p_value),
            ["1.9e-9", "0.050", "0.0501", "1.000"]
        );
    }

    #[test]
    fn long_lists_are_cut() {
        assert_eq!([list(["a"]), list(["a", "b", "c"])], ["a", "a, b and c"]);
        assert_eq!(list((0..20).map(|n| n.to_string())), "0, 1, 2, 3, 4, 5, 6 and 13 more");
    }
}
