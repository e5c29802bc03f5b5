//! Carries messages of any size as streams of small frames.

use prost::Message;
use prost::bytes::Bytes;
use tonic::{Status, Streaming};

use crate::pb::Frame;

/// The size of a frame or chunk: half a second on a link of 1 Mbit/s.
pub const PART_BYTES: usize = 64 << 10;

/// Encodes a message as frames. An empty message still has one.
pub fn split<M: Message>(message: &M) -> impl Iterator<Item = Frame> + use<M> {
    frames(message.encode_to_vec().into(), false)
}

/// The frames of a saved state, which go just before the message that it belongs to.
pub fn split_state(state: Vec<u8>) -> impl Iterator<Item = Frame> {
    frames(state.into(), true)
}

fn frames(encoded: Bytes, is_state: bool) -> impl Iterator<Item = Frame> {
    let length = encoded.len();
    (0..length.max(1)).step_by(PART_BYTES).map(move |start| Frame {
        length: length as u64,
        part: encoded.slice(start..length.min(start + PART_BYTES)),
        is_state,
    })
}

/// Reassembles messages from a stream of frames.
pub struct MessageReader {
    frames: Streaming<Frame>,
    limit: u64,
    buffer: Vec<u8>,
    state: Option<Vec<u8>>,
}

impl MessageReader {
    /// A message over `limit` bytes is refused at its first frame.
    pub fn new(frames: Streaming<Frame>, limit: u64) -> Self {
        Self {
            frames,
            limit,
            buffer: Vec::new(),
            state: None,
        }
    }

    /// The next message, or `None` at the stream's end. It is cancel-safe: nothing is lost if the future is dropped.
    pub async fn next<M: Message + Default>(&mut self) -> Result<Option<M>, Status> {
        while let Some(Frame { length, part, is_state }) = self.frames.message().await? {
            if length > self.limit {
                return Err(over_limit("a message", length, self.limit));
            }
            self.buffer.extend_from_slice(&part);
            if (self.buffer.len() as u64) < length {
                continue;
            }
            let whole = std::mem::take(&mut self.buffer);
            if !is_state {
                return M::decode(Bytes::from(whole))
                    .map(Some)
                    .map_err(|error| Status::invalid_argument(error.to_string()));
            }
            self.state = Some(whole);
        }
        Ok(None)
    }

    /// Whether only part of a message or saved state has come.
    pub fn is_midway(&self) -> bool {
        !self.buffer.is_empty()
    }

    /// The saved state that came before the last message, if one did.
    pub fn take_state(&mut self) -> Option<Vec<u8>> {
        self.state.take()
    }

    /// The frames that have not been read.
    pub fn into_frames(self) -> Streaming<Frame> {
        self.frames
    }
}

/// The error for something larger than its limit.
pub fn over_limit(what: &str, bytes: u64, limit: u64) -> Status {
    Status::out_of_range(format!(
        "{what} of {} MiB is over the limit of {} MiB",
        bytes.div_ceil(1 << 20),
        limit >> 20
    ))
}
