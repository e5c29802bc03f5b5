//! The sending half of a session. It sends the results of short runs in [bundles](bundle).

use std::sync::{Arc, Mutex, MutexGuard};

use swarmsift_proto::{HEARTBEAT_INTERVAL, frames, pb};
use swarmsift_study::bundle;
use swarmsift_study::job::{Advanced, CoordinatorMessage, JobOutcome, WorkerMessage};
use tokio::sync::mpsc;

/// A bundle of this size is sent at once.
const MAX_HELD_BYTES: usize = 1 << 20;

const _: () = assert!(HEARTBEAT_INTERVAL.as_millis() <= bundle::MAX_HOLD.as_millis());

/// Shared by the threads that finish jobs.
#[derive(Clone)]
pub struct Outbox(Arc<Mutex<Pending>>);

struct Pending {
    /// Absent once the outbox is closed.
    sender: Option<mpsc::UnboundedSender<pb::Frame>>,
    threads: usize,
    /// The jobs that have no outcome yet.
    unfinished: usize,
    frames: Vec<pb::Frame>,
    results: usize,
    bytes: usize,
}

impl Pending {
    fn flush(&mut self) {
        (self.results, self.bytes) = (0, 0);
        for frame in self.frames.drain(..) {
            if let Some(sender) = &self.sender {
                _ = sender.send(frame);
            }
        }
    }
}

impl Outbox {
    /// An outbox whose first message is `hello`, and the frames that it sends.
    pub fn new(hello: &pb::Hello) -> (Self, mpsc::UnboundedReceiver<pb::Frame>) {
        let (sender, outgoing) = mpsc::unbounded_channel();
        let mut pending = Pending {
            sender: Some(sender),
            threads: hello.threads as usize,
            unfinished: 0,
            frames: frames::split(hello).collect(),
            results: 0,
            bytes: 0,
        };
        pending.flush();
        (Self(Arc::new(pending.into())), outgoing)
    }

    /// Notes a message from the coordinator, before it is acted on.
    pub fn on_received(&self, message: &CoordinatorMessage) {
        match message {
            CoordinatorMessage::Assign(..) => self.pending().unfinished += 1,
            // Other workers are taking its jobs, and should not take those that are done.
            CoordinatorMessage::Cancel(_) => self.pending().flush(),
        }
    }

    /// Sends a message after any results that are held, or holds it if it is one more.
    pub fn send(&self, mut message: WorkerMessage) {
        let is_outcome = matches!(message, WorkerMessage::Outcome(..));
        let (may_wait, state) = match &mut message {
            WorkerMessage::Outcome(_, JobOutcome::Advanced(Advanced::Finished(_), _) | JobOutcome::Judged(..)) => {
                (true, None)
            }
            WorkerMessage::Outcome(_, JobOutcome::Advanced(Advanced::Paused(saved), _)) => {
                (false, Some(std::mem::take(saved)))
            }
            _ => (false, None),
        };
        let state = state.into_iter().flat_map(frames::split_state);
        let frames = state.chain(frames::split(&pb::WorkerMessage::from(message)));
        let pending = &mut *self.pending();
        pending
            .frames
            .extend(frames.inspect(|frame| pending.bytes += frame.part.len()));
        pending.unfinished -= usize::from(is_outcome);
        pending.results += 1;
        let is_due = bundle::is_due(pending.results, pending.unfinished, pending.threads);
        if !may_wait || is_due || pending.bytes >= MAX_HELD_BYTES {
            pending.flush();
        }
    }

    /// Sends what is held, and ends the stream. Later messages are dropped.
    pub fn close(&self) {
        let mut pending = self.pending();
        pending.flush();
        pending.sender = None;
    }

    fn pending(&self) -> MutexGuard<'_, Pending> {
        self.0.lock().expect("nothing panics under this lock")
    }
}

#[cfg(test)]
mod tests {
    use swarmsift_study::EncodedRun;
    use swarmsift_study::job::{AttemptId, JobStats};

    use super::*;

    const ID: AttemptId = AttemptId { job: 1, attempt: 1 };

    #[test]
    fn results_wait_for_half_of_the_queue_or_for_any_other_message() {
        let (outbox, mut outgoing) = Outbox::new(&pb::Hello {
            threads: 1,
            ..Default::default()
        });
        let mut sent = || std::iter::from_fn(|| outgoing.try_recv().ok()).count();
        let finish = |bytes| {
            let (result, detail) = (vec![0; bytes], Vec::new());
            let finished = Advanced::Finished(EncodedRun { result, detail });
            outbox.send(WorkerMessage::Outcome(
                ID,
                JobOutcome::Advanced(finished, JobStats::default()),
            ));
        };
        assert_eq!(sent(), 1);
        outbox.pending().unfinished = 8;
        let after_each = [(); 8].map(|()| {
            finish(10);
            sent()
        });
        assert_eq!(after_each, [0, 0, 0, 4, 0, 2, 1, 1]);

        outbox.pending().unfinished = 100;
        finish(10);
        outbox.send(WorkerMessage::Heartbeat);
        assert_eq!(sent(), 2);
        finish(10);
        outbox.on_received(&CoordinatorMessage::Cancel(ID));
        assert_eq!(sent(), 1);
        finish(MAX_HELD_BYTES);
        assert!(sent() > 1);
        finish(10);
        outbox.close();
        assert_eq!(sent(), 1);
    }
}
