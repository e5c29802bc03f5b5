//! A text file, gzipped or not, as a stream of UTF-8 that can be read any number of times.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::error::{Result, bail, quote};
use crate::keys::ENCODING;
use crate::limits::{self, MAX_LINE_BYTES, MAX_ROWS};

const BUFFER_BYTES: usize = 1 << 16;
/// Text is UTF-8 if the lines that start within this many bytes are.
const SAMPLE_BYTES: u64 = 4 << 20;
/// Room for titles, comments and declarations beside a table of the greatest size.
const SPARE_LINES: usize = limits::MAX_COLUMNS + 1000;

pub(super) struct Source<'a> {
    pub path: &'a Path,
    pub encoding: &'static Encoding,
    /// The number of lines that are not empty: no table in the file has more rows.
    pub filled_lines: usize,
}

impl<'a> Source<'a> {
    /// Passes over the file once, keeping nothing, so that its size is known before memory is taken.
    pub fn open(path: &'a Path, stated_encoding: Option<&str>) -> Result<Self> {
        let mut sample = Vec::new();
        let mut bytes = decompressed(path)?;
        bytes.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
        bytes.take(SAMPLE_BYTES).read_until(b'\n', &mut sample)?;
        let encoding = match stated_encoding {
            Some(name) => encoding_called(name)?,
            None if str::from_utf8(&sample).is_ok() => encoding_rs::UTF_8,
            None => encoding_rs::WINDOWS_1252,
        };
        // The decoder obeys a byte-order mark, so this is the encoding that it will use.
        let encoding = Encoding::for_bom(&sample).map_or(encoding, |(marked, _)| marked);
        let mut source = Self {
            path,
            encoding,
            filled_lines: 0,
        };
        source.check_is_text()?;
        source.filled_lines = match encoding.is_ascii_compatible() {
            // Line ends are then the same bytes before decoding.
            true => count_filled_lines(with_unix_lines(decompressed(path)?))?,
            false => count_filled_lines(source.reader()?)?,
        };
        Ok(source)
    }

    fn check_is_text(&self) -> Result<()> {
        let mut start = Vec::new();
        self.reader()?.take(1024).read_to_end(&mut start)?;
        let controls = start
            .iter()
            .filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace())
            .count();
        if controls * 16 > start.len() {
            bail!("this is neither text nor a known binary format; export the table as CSV in UTF-8");
        }
        Ok(())
    }

    /// The text from its start, with every line, even the last, ending in `\n`.
    pub fn reader(&self) -> io::Result<impl BufRead + use<>> {
        let text = DecodeReaderBytesBuilder::new()
            .encoding(Some(self.encoding))
            .build_with_buffer(decompressed(self.path)?, vec![0; BUFFER_BYTES])?;
        Ok(with_unix_lines(text))
    }

    /// The lines that are not blank, each with its number.
    pub fn lines(&self) -> io::Result<impl Iterator<Item = io::Result<(usize, String)>> + use<>> {
        let numbered = self
            .reader()?
            .lines()
            .zip(1..)
            .map(|(line, number)| Ok((number, line?)));
        Ok(numbered.filter(|line| !matches!(line, Ok((_, text)) if text.trim().is_empty())))
    }
}

fn encoding_called(name: &str) -> Result<&'static Encoding> {
    match Encoding::for_label_no_replacement(name.as_bytes()) {
        Some(encoding) => Ok(encoding),
        None => bail!(
            "{ENCODING}: {} is not known; names are like utf-8, windows-1250 or shift_jis",
            quote(name)
        ),
    }
}

fn decompressed(path: &Path) -> io::Result<Box<dyn BufRead>> {
    let mut file = BufReader::with_capacity(BUFFER_BYTES, File::open(path)?);
    Ok(if file.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
        Box::new(BufReader::with_capacity(BUFFER_BYTES, MultiGzDecoder::new(file)))
    } else {
        Box::new(file)
    })
}

fn count_filled_lines(mut text: impl BufRead) -> Result<usize> {
    let (mut lines, mut filled, mut line_bytes, mut all_bytes) = (0, 0, 0, 0);
    loop {
        let chunk = text.fill_buf()?;
        if chunk.is_empty() {
            return Ok(filled);
        }
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', chunk) {
            lines += 1_u64;
            filled += usize::from(line_bytes + end > start);
            (start, line_bytes) = (end + 1, 0);
        }
        let length = chunk.len();
        text.consume(length);
        line_bytes += length - start;
        all_bytes += length as u64;
        if line_bytes > MAX_LINE_BYTES {
            bail!(
                "line {} is longer than the limit of {} MiB",
                lines + 1,
                MAX_LINE_BYTES >> 20
            );
        }
        if lines > 2 * (MAX_ROWS + SPARE_LINES) as u64 {
            bail!("the file has more than the limit of {MAX_ROWS} rows");
        }
        limits::check_bytes(all_bytes, limits::MAX_BYTES)?;
    }
}

fn with_unix_lines(text: impl Read) -> impl BufRead {
    let after_return = false;
    BufReader::with_capacity(BUFFER_BYTES, UnixLines { text, after_return }.chain(&b"\n"[..]))
}

/// Turns `\r\n` and `\r` into `\n`, so that lines are counted as an editor shows them.
struct UnixLines<R> {
    text: R,
    after_return: bool,
}

impl<R: Read> Read for UnixLines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.text.read(buffer)?;
            if length == 0 || (!self.after_return && memchr::memchr(b'\r', &buffer[..length]).is_none()) {
                return Ok(length);
            }
            let mut kept = 0;
            for index in 0..length {
                let byte = buffer[index];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(!(self.after_return && byte == b'\n'));
                self.after_return = byte == b'\r';
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}
