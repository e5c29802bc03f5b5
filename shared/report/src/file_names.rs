//! Safe file names for users' text.

use std::collections::HashSet;

use swarmsift_data::Digest;

/// Where a file's name must be valid.
#[derive(Clone, Copy)]
pub enum Naming {
    /// Any common file system.
    Portable,
    /// Also a URL, a shell and LaTeX's `\includegraphics`, without quoting.
    Plain,
}

/// Returns a distinct file stem for each name. It is the name itself where that is safe and, even ignoring case, not
/// taken. Otherwise it is the sanitised name and a hash.
pub fn file_stems<'a>(names: impl IntoIterator<Item = &'a str>, naming: Naming) -> Vec<String> {
    const MAX_CHARS: usize = 48;
    let is_allowed = |c: char| match naming {
        Naming::Portable => !c.is_control() && !r#"/\:*?"<>|"#.contains(c),
        Naming::Plain => c.is_ascii_alphanumeric() || c == '-' || c == '_',
    };
    let mut taken = HashSet::new();
    let stem = |name: &str| {
        let sanitised: String = name
            .chars()
            .take(MAX_CHARS)
            .map(|c| if is_allowed(c) { c } else { '_' })
            .collect();
        let is_safe = sanitised == name && !name.is_empty() && !name.starts_with('.') && !is_windows_device(name);
        let mut stem = name.to_owned();
        if !is_safe || taken.contains(&stem.to_lowercase()) {
            stem = format!(
                "{}-{}",
                sanitised.replace('.', "_"),
                &Digest::of(name.as_bytes()).short()[..6]
            );
        }
        while !taken.insert(stem.to_lowercase()) {
            stem.push('_');
        }
        stem
    };
    names.into_iter().map(stem).collect()
}

fn is_windows_device(name: &str) -> bool {
    let base = name.split('.').next().unwrap_or(name).to_ascii_lowercase();
    matches!(
        base.as_bytes(),
        b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'1'..=b'9'] | [b'l', b'p', b't', b'1'..=b'9']
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stems_are_safe_and_distinct() {
        let long = "é".repeat(300);
        let names = ["Wine", "a b.c", "wine", "../x", "..", "", "NUL", "a/b", "a\\b", &long];
        let stems = file_stems(names, Naming::Portable);
        assert_eq!(stems[..2], names[..2]);
        assert!(
            stems[2..]
                .iter()
                .zip(&names[2..])
                .all(|(stem, name)| stem != name && stem.len() < 200)
        );
        assert!(
            stems
                .iter()
                .all(|stem| !stem.contains(['/', '\\']) && !stem.starts_with('.'))
        );
        assert_eq!(
            stems
                .iter()
                .map(|stem| stem.to_lowercase())
                .collect::<HashSet<_>>()
                .len(),
            names.len()
        );
    }
}
