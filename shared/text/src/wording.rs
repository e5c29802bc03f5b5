//! Counts and users' names, as every message words them.

/// A name with spaces in place of control characters and noncharacters, which could drive a terminal or break XML.
pub fn printable(name: &str) -> String {
    name.replace(
        |c: char| c.is_control() || matches!(c, '\u{fdd0}'..='\u{fdef}' | '\u{fffe}' | '\u{ffff}'),
        " ",
    )
}

/// With commas between thousands.
pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// A number of bytes, such as `1.5 GiB`.
pub fn memory_size(bytes: u64) -> String {
    bytesize::ByteSize(bytes).to_string()
}

/// `1 seed`, `30 seeds`, `2 classes`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", grouped(number as u64))
}

/// A piece of the user's file, in backticks and fit for a terminal.
pub fn quote(text: &str) -> String {
    format!("`{}`", shortened(text, 60))
}

/// Printable text of at most about `max_length` characters. It is cut in the middle, as long names often differ at their end.
pub fn shortened(text: &str, max_length: usize) -> String {
    let length = text.chars().count();
    if length <= max_length {
        return printable(text);
    }
    let start: String = text.chars().take(max_length / 2).collect();
    let end: String = text.chars().skip(length - max_length / 2).collect();
    printable(&format!("{start}…{end}"))
}

/// A list in a message is cut after this many names.
pub const MAX_NAMES_SHOWN: usize = 8;

/// The first few of `names`, quoted, and how many more there are.
pub fn quote_some(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    quote_first(names, MAX_NAMES_SHOWN)
}

/// The first `limit` of `names`, quoted, and how many more there are.
pub fn quote_first(names: impl IntoIterator<Item = impl AsRef<str>>, limit: usize) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(limit).map(|name| quote(name.as_ref())).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::count;

    #[test]
    fn counts_are_grouped_and_their_nouns_agree() {
        assert_eq!(
            [count(1, "row"), count(1_000_020, "row"), count(0, "class")],
            ["1 row", "1,000,020 rows", "0 classes"]
        );
    }
}
