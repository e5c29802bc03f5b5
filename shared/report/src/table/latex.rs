//! A table as LaTeX floats that need only `booktabs`, and compile under pdfLaTeX whatever the names hold.

use std::ops::Range;

use super::{Cell, ColumnRole, Table, TableColumn};

/// The width of a journal's page, about 17 cm. All widths here are in digits of `\footnotesize`.
const PAGE_WIDTH: usize = 110;
const JOURNAL_COLUMN_WIDTH: usize = 56;
const POINTS_PER_DIGIT: f64 = 4.25;
const COLUMN_GAP: usize = 2;
/// A column that would be wider wraps. Columns of wrapped text may take more, if the page has it free.
const MAX_COLUMN_WIDTH: usize = 28;
const LINES_PER_PAGE: usize = 40;

/// A column and the width that it is given.
struct SizedColumn<'a> {
    column: &'a TableColumn,
    width: usize,
    wraps: bool,
}

impl Table {
    /// The table as one float, or several if it is too wide or long for a page. The first is labelled `tab:{label}`.
    pub fn latex(&self, label: &str) -> String {
        let sized = size_columns(&self.visible_columns());
        let key_count = sized
            .iter()
            .take_while(|sized| sized.column.role == ColumnRole::Key)
            .count();
        let (keys, values) = sized.split_at(key_count);
        let is_grouped = self.is_grouped();
        let mut parts = Vec::new();
        for block in split_columns(values, PAGE_WIDTH.saturating_sub(total_width(keys))) {
            let columns: Vec<&SizedColumn> = keys.iter().chain(block).collect();
            for rows in paginate(&columns, self.row_groups()) {
                parts.push((
                    total_width(keys) + total_width(block),
                    tabular(&columns, &rows, is_grouped),
                ));
            }
        }

        let mut source = String::from(
            "% Needs \\usepackage{booktabs}. With graphicx, a table wider than the text shrinks to fit.\n",
        );
        for (index, (width, tabular)) in parts.iter().enumerate() {
            let float = if *width > JOURNAL_COLUMN_WIDTH {
                "table*"
            } else {
                "table"
            };
            let part = if parts.len() > 1 {
                format!(" (part {} of {})", index + 1, parts.len())
            } else {
                String::new()
            };
            let suffix = if index > 0 {
                format!("-{}", index + 1)
            } else {
                String::new()
            };
            let (title, notes) = (escape(&self.title), escape(&self.notes.join(" ")));
            source += &format!(
                "\\begin{{{float}}}[tp]\n\
                 \\caption{{{title}{part}.}}\\label{{tab:{label}{suffix}}}\n\
                 \\smallskip\\footnotesize\\setlength{{\\tabcolsep}}{{5pt}}\n\
                 \\sbox0{{{tabular}}}\n\
                 \\ifdim\\wd0>\\linewidth\\ifdefined\\resizebox\\sbox0{{\\resizebox{{\\linewidth}}{{!}}{{\\usebox0}}}}\\fi\\fi\n\
                 \\makebox[\\linewidth]{{\\usebox0}}\n\
                 \\par\\smallskip\\dimen0=\\ifdim\\wd0<.7\\linewidth .7\\linewidth\\else\\wd0\\fi\n\
                 \\makebox[\\linewidth]{{\\parbox{{\\dimen0}}{{\\scriptsize {notes}}}}}\n\
                 \\end{{{float}}}\n"
            );
        }
        source
    }
}

/// Gives each column its natural width, up to a limit. Columns of wrapped text share what is left of the page.
fn size_columns<'a>(columns: &[&'a TableColumn]) -> Vec<SizedColumn<'a>> {
    let natural_width = |column: &TableColumn| {
        column
            .cells
            .iter()
            .map(|cell| width(&cell.text))
            .fold(width(&column.heading), usize::max)
    };
    let (wrapped_text, others): (Vec<&TableColumn>, Vec<&TableColumn>) = columns
        .iter()
        .partition(|column| column.role == ColumnRole::WrappedText);
    let taken: usize = others
        .iter()
        .map(|column| natural_width(column).min(MAX_COLUMN_WIDTH) + COLUMN_GAP)
        .sum();
    let prose_width = (PAGE_WIDTH.saturating_sub(taken) / wrapped_text.len().max(1))
        .saturating_sub(COLUMN_GAP)
        .max(MAX_COLUMN_WIDTH);
    let size_column = |&column: &&'a TableColumn| {
        let limit = if column.role == ColumnRole::WrappedText {
            prose_width
        } else {
            MAX_COLUMN_WIDTH
        };
        SizedColumn {
            column,
            width: natural_width(column).min(limit),
            wraps: natural_width(column) > limit,
        }
    };
    columns.iter().map(size_column).collect()
}

/// The width of `text` once it is escaped and typeset.
fn width(text: &str) -> usize {
    text.chars()
        .map(|c| {
            if latex_command(c).is_some() || is_in_standard_fonts(c) {
                1
            } else {
                "[U+0000]".len()
            }
        })
        .sum()
}

fn total_width(columns: &[SizedColumn]) -> usize {
    columns.iter().map(|sized| sized.width + COLUMN_GAP).sum()
}

/// Splits the columns into the fewest equal blocks that each fit in `max_width`. Attached columns stay together.
fn split_columns<'a, 'b>(columns: &'a [SizedColumn<'b>], max_width: usize) -> Vec<&'a [SizedColumn<'b>]> {
    if columns.is_empty() {
        return vec![columns];
    }
    let units = Vec::from_iter(columns.chunk_by(|_, next| next.column.is_attached).map(<[_]>::len));
    let blocks_of = |size: usize| {
        let (mut blocks, mut start) = (Vec::new(), 0);
        for lengths in units.chunks(size) {
            let end = start + lengths.iter().sum::<usize>();
            blocks.push(&columns[start..end]);
            start = end;
        }
        blocks
    };
    (1..=units.len())
        .map(|count| blocks_of(units.len().div_ceil(count)))
        .find(|blocks| blocks.iter().all(|block| total_width(block) <= max_width))
        .unwrap_or_else(|| blocks_of(1))
}

/// Distributes the groups of rows over pages. A group is split only if it is longer than a page.
fn paginate(columns: &[&SizedColumn], groups: Vec<Range<usize>>) -> Vec<Vec<Range<usize>>> {
    let lines_of = |row: usize| {
        let lines = |sized: &&SizedColumn| width(&sized.column.cells[row].text).div_ceil(sized.width.max(1));
        columns.iter().map(lines).fold(1, usize::max)
    };
    let mut pages = Vec::new();
    let (mut page, mut used) = (Vec::<Range<usize>>::new(), 0);
    for group in groups {
        let group_lines: usize = group.clone().map(lines_of).sum();
        for row in group.clone() {
            let needed = if row == group.start && group_lines <= LINES_PER_PAGE {
                group_lines
            } else {
                lines_of(row)
            };
            if used > 0 && used + needed > LINES_PER_PAGE {
                pages.push(std::mem::take(&mut page));
                used = 0;
            }
            match page.last_mut() {
                Some(rows) if row > group.start => rows.end += 1,
                _ => page.push(row..row + 1),
            }
            used += lines_of(row);
        }
    }
    pages.push(page);
    pages
}

fn tabular(columns: &[&SizedColumn], groups: &[Range<usize>], is_grouped: bool) -> String {
    let alignment: String = columns
        .iter()
        .map(|sized| {
            if sized.column.role == ColumnRole::Number {
                'r'
            } else {
                'l'
            }
        })
        .collect();
    let line = |cells: Vec<String>| {
        let boxed = |(text, sized): (String, &&SizedColumn)| {
            if !sized.wraps || text.is_empty() {
                return text;
            }
            let side = if sized.column.role == ColumnRole::Number {
                "left"
            } else {
                "right"
            };
            let points = sized.width as f64 * POINTS_PER_DIGIT;
            format!("\\parbox[t]{{{points:.0}pt}}{{\\ragged{side} {text}\\strut}}")
        };
        cells
            .into_iter()
            .zip(columns)
            .map(boxed)
            .collect::<Vec<_>>()
            .join(" & ")
            + " \\\\\n"
    };
    let row = |row: usize, is_first: bool| {
        let text = |(position, sized): (usize, &&SizedColumn)| {
            let is_repeat = position == 0 && is_grouped && !is_first;
            if is_repeat {
                String::new()
            } else {
                content(&sized.column.cells[row])
            }
        };
        line(columns.iter().enumerate().map(text).collect())
    };
    let mut body = String::new();
    for rows in groups {
        match columns.first().map(|sized| sized.column.cells.get(rows.start)) {
            _ if body.is_empty() => {}
            Some(Some(cell)) if cell.is_footer => body += "\\midrule\n",
            _ => body += "\\addlinespace[3pt]\n",
        }
        body.extend(rows.clone().map(|r| row(r, r == rows.start)));
    }
    let header = line(columns.iter().map(|sized| escape(&sized.column.heading)).collect());
    format!("\\begin{{tabular}}{{{alignment}}}\n\\toprule\n{header}\\midrule\n{body}\\bottomrule\n\\end{{tabular}}")
}

fn content(cell: &Cell) -> String {
    // An exponent stays as in 1.9e-8, since a raised one would run into the raised mark.
    let mut text = escape(&cell.text);
    if cell.is_bold {
        text = format!("\\textbf{{{text}}}");
    }
    match cell.mark {
        // The mark has zero width, so that the digits of a column stay aligned.
        Some(mark) => format!("{text}\\rlap{{\\textsuperscript{{{}}}}}", escape(mark.symbol())),
        None => text,
    }
}

/// Escapes text for LaTeX. A character that pdfLaTeX's standard fonts lack is given by its code point.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    let mut characters = text.chars().peekable();
    while let Some(c) = characters.next() {
        match (c, latex_command(c)) {
            (_, Some(latex_command)) => escaped += latex_command,
            ('#' | '$' | '%' | '&' | '_', _) => escaped.extend(['\\', c]),
            // Bare, these would be read as an argument of the `\\` that ends the row before.
            ('[' | '*', _) => escaped.extend(['{', c, '}']),
            ('-', _) if characters.peek() == Some(&'-') => escaped += "-{}",
            _ if is_in_standard_fonts(c) => escaped.push(c),
            _ => escaped += &format!("{{[}}U+{:04X}]\\allowbreak{{}}", u32::from(c)),
        }
    }
    escaped
}

fn is_in_standard_fonts(c: char) -> bool {
    matches!(c, ' '..='~' | 'À'..='ž' | '‘' | '’' | '“' | '”') && !"ÐðÞþ÷ĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų".contains(c)
}

/// The LaTeX that typesets `c`, if it needs a command.
fn latex_command(c: char) -> Option<&'static str> {
    #[rustfmt::skip]
    const GREEK: [&str; 25] = [
        r"$\alpha$", r"$\beta$", r"$\gamma$", r"$\delta$", r"$\varepsilon$", r"$\zeta$", r"$\eta$", r"$\theta$",
        r"$\iota$", r"$\kappa$", r"$\lambda$", r"$\mu$", r"$\nu$", r"$\xi$", "$o$", r"$\pi$", r"$\rho$",
        r"$\varsigma$", r"$\sigma$", r"$\tau$", r"$\upsilon$", r"$\varphi$", r"$\chi$", r"$\psi$", r"$\omega$",
    ];
    Some(match c {
        '\\' => r"$\backslash$",
        '{' => r"$\{$",
        '}' => r"$\}$",
        '<' => "$<$",
        '>' => "$>$",
        '|' => "$|$",
        '~' => r"\textasciitilde{}",
        '^' => r"\textasciicircum{}",
        '"' => r"\texttt{\char34}",
        '`' => r"\`{}",
        '−' => "$-$",
        '–' => "--",
        '—' => "---",
        '±' => r"$\pm$",
        '×' => r"$\times$",
        '≤' => r"$\le$",
        '≥' => r"$\ge$",
        '°' => r"$^\circ$",
        '²' => "$^2$",
        'µ' => r"$\mu$",
        '…' => r"\dots{}",
        '‡' => r"$^\ddagger$",
        '†' => r"$^\dagger$",
        'α'..='ω' => GREEK[c as usize - 'α' as usize],
        _ => return None,
    })
}
