//! The bytes by which samples travel and are identified: a header's length, the header, then the values.

use std::io::{self, Read, Write};

use ndarray::Array2;

use crate::{Digest, Samples, Targets};

const _: () = assert!(
    cfg!(target_endian = "little"),
    "values are written as they lie in memory"
);

/// Which features are categorical, then the labels, the number of classes and the groups.
///
/// A dataset's digest is part of each run's identity, so this is spelt out and does not follow [`Targets`]. Anything new
/// goes after it, and only for datasets that have it, as a continuous target and given splits do.
type Header = (Vec<bool>, Vec<u32>, usize, Option<Vec<u32>>);

impl Samples {
    /// Writes the samples' canonical encoding.
    pub fn write_to(&self, mut out: impl Write) -> io::Result<()> {
        let Targets {
            labels,
            classes,
            groups,
            response,
            given_splits,
        } = self.targets();
        let mut header =
            postcard::to_stdvec(&(self.categorical(), labels, classes, groups)).map_err(io::Error::other)?;
        if response.is_some() || given_splits.is_some() {
            header = postcard::to_extend(&(response, given_splits), header).map_err(io::Error::other)?;
        }
        out.write_all(&(header.len() as u64).to_le_bytes())?;
        out.write_all(&header)?;
        out.write_all(bytemuck::cast_slice(self.cells()))
    }

    /// Reads what [`Samples::write_to`] wrote. `length` is its size, which bounds what is allocated.
    pub fn read_from(mut input: impl Read, length: u64) -> io::Result<Self> {
        let (categorical, targets) = Self::read_header(&mut input, length)?;
        let shape = (targets.rows(), categorical.len());
        let mut cells = vec![0.0; shape.0 * shape.1];
        input.read_exact(bytemuck::cast_slice_mut(&mut cells))?;
        Self::new(
            Array2::from_shape_vec(shape, cells).map_err(invalid)?,
            categorical,
            targets,
        )
        .map_err(invalid)
    }

    /// Reads no further than which features are categorical, and the targets.
    pub fn read_header(mut input: impl Read, length: u64) -> io::Result<(Vec<bool>, Targets)> {
        let mut prefix = [0; 8];
        input.read_exact(&mut prefix)?;
        let header_length = u64::from_le_bytes(prefix);
        let value_bytes = length
            .checked_sub(header_length.saturating_add(8))
            .ok_or_else(|| invalid("the header is cut short"))?;
        let mut header = vec![0; header_length as usize];
        input.read_exact(&mut header)?;
        let ((categorical, labels, classes, groups), rest): (Header, _) =
            postcard::take_from_bytes(&header).map_err(invalid)?;
        let (response, given_splits) = match rest {
            [] => (None, None),
            rest => postcard::from_bytes(rest).map_err(invalid)?,
        };
        let targets = Targets {
            labels,
            classes,
            groups,
            response,
            given_splits,
        };
        if targets.rows() as u128 * categorical.len() as u128 * 8 != u128::from(value_bytes) {
            return Err(invalid("the values do not fill the table"));
        }
        targets.check().map_err(invalid)?;
        Ok((categorical, targets))
    }

    /// The hash of the encoded bytes, and their number.
    pub fn digest(&self) -> (Digest, u64) {
        let mut hasher = blake3::Hasher::new();
        self.write_to(&mut hasher).expect("hashing cannot fail");
        (hasher.finalize().into(), hasher.count())
    }
}

fn invalid(cause: impl ToString) -> io::Error {
    io::Error::new(
        io::ErrorKind::InvalidData,
        format!("not an encoded dataset: {}", cause.to_string()),
    )
}
