//! Cuts text into blocks of whole lines, which threads can split into rows at the same time.
//!
//! A quoted cell may span lines, and so blocks. Each block is split as if it began with a row. If the block before it
//! turns out to end within a row, that work is dropped, and the block is split again behind the start of that row.

use std::io::{self, BufRead, Read};

use crate::error::Result;
use crate::parallel::map_in_order;

/// Large enough for a thread to pay, and small enough for a block and its cells to stay in the cache.
const BLOCK_BYTES: usize = 512 << 10;

/// Whole lines of text.
pub(super) struct Block {
    pub text: Vec<u8>,
    /// The number of lines before these.
    pub lines_before: usize,
    pub lines: usize,
    /// Whether the text ends with these lines.
    pub is_last: bool,
}

/// What a block's whole rows gave, and how many of its lines they take. The other lines start a row that goes on.
pub(super) type Split<T> = Result<(T, usize)>;

/// Gives `take` what `split` makes of each block of `text`, in order.
pub(super) fn for_each<T: Send>(
    text: impl BufRead,
    lines_before: usize,
    split: impl Fn(&Block) -> Split<T> + Sync,
    mut take: impl FnMut(T),
) -> Result<()> {
    // The start of a row that has not ended, and its size when it was last tried.
    let mut unfinished: Option<(Block, usize)> = None;
    map_in_order(
        blocks(text, lines_before),
        |block| block.map(|block| (split(&block), block)),
        |done| {
            let (mut outcome, mut block) = done?;
            if let Some((start, tried)) = unfinished.take() {
                block = start.followed_by(block);
                // Waiting until it has doubled keeps the time linear if a quote is never closed.
                if block.text.len() < 2 * tried && !block.is_last {
                    unfinished = Some((block, tried));
                    return Ok(());
                }
                outcome = split(&block);
            }
            let (rows, lines) = outcome?;
            take(rows);
            unfinished = block.after(lines).map(|rest| {
                let tried = rest.text.len();
                (rest, tried)
            });
            Ok(())
        },
    )
}

fn blocks(mut text: impl BufRead, mut lines_before: usize) -> impl Iterator<Item = io::Result<Block>> {
    let mut has_ended = false;
    let mut next = move || {
        if std::mem::replace(&mut has_ended, true) {
            return Ok(None);
        }
        let mut block = Vec::with_capacity(BLOCK_BYTES + BLOCK_BYTES / 16);
        text.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut block)?;
        text.read_until(b'\n', &mut block)?;
        has_ended = text.fill_buf()?.is_empty();
        let lines = memchr::memchr_iter(b'\n', &block).count();
        lines_before += lines;
        Ok(Some(Block {
            text: block,
            lines_before: lines_before - lines,
            lines,
            is_last: has_ended,
        }))
    };
    std::iter::from_fn(move || next().transpose())
}

impl Block {
    fn followed_by(mut self, next: Self) -> Self {
        self.text.extend(next.text);
        self.lines += next.lines;
        self.is_last = next.is_last;
        self
    }

    /// What is left after the first so many lines, if anything.
    fn after(mut self, lines: usize) -> Option<Self> {
        let left = self.lines.checked_sub(lines).filter(|&left| left > 0)?;
        let start = memchr::memrchr_iter(b'\n', &self.text)
            .nth(left)
            .map_or(0, |end| end + 1);
        self.text.drain(..start);
        (self.lines_before, self.lines) = (self.lines_before + lines, left);
        Some(self)
    }
}
