//! The loop inside a host.

use std::io::{self, BufReader, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use os_pipe::{PipeReader, PipeWriter};
use swarmsift_data::{Digest, Samples};
use swarmsift_run::{
    Estimators, MemoryCache, PythonContext, PythonModels, SplitCache, build_id, execute_python, judge,
};
use swarmsift_search::python::Interpreter;
use swarmsift_study::RunSpec;
use swarmsift_study::job::Judging;

use crate::process::{EXIT_TIMEOUT, kill_group};
use crate::protocol::{Bundle, GREETING, Reply, Request, read_message, write_message};

/// The memory for datasets, and again for splits, beyond those last used. It is small, as there is a host for each core.
const CACHED_BYTES: usize = 32 << 20;

/// An [`Interpreter`] that finds and imports the code that it is to run. An error is a message for the user.
pub trait CodeLoader: Interpreter + Estimators {
    /// Finds the code that `reference` names, without running any of it.
    fn identify(&self, reference: &str, folder: &Path) -> Result<Bundle, String>;

    /// Imports the code, which can then be run by its identity.
    fn load(&self, bundle: &Bundle) -> Result<(), String>;

    /// Writes out what the code has printed.
    fn flush_output(&self);
}

/// A host's pipes to the process that started it.
pub struct Channel {
    input: PipeReader,
    output: PipeWriter,
}

impl Channel {
    /// Copies standard input and output. The caller then points those elsewhere, out of the way of the user's code.
    pub fn from_stdio() -> io::Result<Self> {
        Ok(Self {
            input: os_pipe::dup_stdin()?,
            output: os_pipe::dup_stdout()?,
        })
    }
}

/// What the thread that reads the channel passes on.
enum Received {
    Request(Request, Arc<AtomicBool>),
    Dataset(Samples, usize),
}

struct Host {
    loader: Arc<dyn CodeLoader>,
    received: Receiver<Received>,
    output: PipeWriter,
    datasets: MemoryCache<Digest, Samples>,
    splits: SplitCache,
    models: Arc<PythonModels>,
}

/// Answers requests until the channel closes. If the user's code is still running a moment later, it ends the process.
pub fn serve(Channel { input, mut output }: Channel, loader: Arc<dyn CodeLoader>) -> io::Result<()> {
    swarmsift_run::self_test().map_err(io::Error::other)?;
    writeln!(output, "\n{GREETING}{}", build_id())?;
    let (sender, received) = mpsc::channel();
    thread::spawn(move || {
        // It fails when the other process is gone, or has no more use for this one.
        _ = read_requests(input, sender);
        thread::sleep(EXIT_TIMEOUT);
        kill_group(std::process::id());
        std::process::exit(1);
    });
    let models = Arc::new(PythonModels::new(loader.clone()));
    let host = Host {
        loader,
        received,
        output,
        datasets: MemoryCache::new(CACHED_BYTES, 1),
        splits: SplitCache::with_budget(CACHED_BYTES, 1).with_python(models.clone()),
        models,
    };
    while let Ok(Received::Request(request, interrupt)) = host.received.recv() {
        let reply = host.answer(request, interrupt).unwrap_or_else(Reply::Failed);
        host.loader.flush_output();
        write_message(&host.output, &reply)?;
    }
    Ok(())
}

/// Passes on each request with a flag of its own, which is set if an interrupt follows.
fn read_requests(input: PipeReader, sender: Sender<Received>) -> io::Result<()> {
    let mut input = BufReader::new(input);
    let mut interrupt = Arc::new(AtomicBool::new(false));
    loop {
        let received = match read_message(&mut input)? {
            Request::Interrupt => {
                interrupt.store(true, Ordering::Relaxed);
                continue;
            }
            Request::Dataset { length } => Received::Dataset(Samples::read_from(&mut input, length)?, length as usize),
            request => {
                interrupt = Arc::default();
                Received::Request(request, interrupt.clone())
            }
        };
        sender.send(received).map_err(|_| io::ErrorKind::BrokenPipe)?;
    }
}

impl Host {
    fn answer(&self, request: Request, interrupt: Arc<AtomicBool>) -> Result<Reply, String> {
        match request {
            Request::Identify { reference, folder } => self.loader.identify(&reference, &folder).map(Reply::Identified),
            Request::Load(bundle) => self.loader.load(&bundle).map(|()| Reply::Loaded),
            Request::Advance { spec, saved, slice } => self.advance(&spec, saved.as_deref(), slice, interrupt),
            Request::Judge(judging) => self.judge(&judging, &interrupt),
            Request::Dataset { .. } | Request::Interrupt => unreachable!("the reading thread takes these"),
        }
    }

    fn advance(
        &self,
        spec: &[u8],
        saved: Option<&[u8]>,
        slice: Duration,
        interrupt: Arc<AtomicBool>,
    ) -> Result<Reply, String> {
        let spec: RunSpec = serde_json::from_slice(spec).map_err(|error| error.to_string())?;
        let samples = self.datasets.get(&spec.dataset, || self.fetch_dataset())?;
        let python = PythonContext::new(self.loader.clone(), interrupt);
        let advanced = self
            .models
            .check(|| execute_python(spec, saved, slice, samples, &self.splits, &python));
        advanced.map(Reply::Advanced).map_err(|error| error.0)
    }

    fn judge(&self, judging: &[u8], interrupt: &AtomicBool) -> Result<Reply, String> {
        let judging: Judging = serde_json::from_slice(judging).map_err(|error| error.to_string())?;
        let samples = self.datasets.get(&judging.split.dataset, || self.fetch_dataset())?;
        let judged = self.models.check(|| judge(&judging, &samples, &self.splits, interrupt));
        judged.map(Reply::Judged).map_err(|error| error.0)
    }

    fn fetch_dataset(&self) -> Result<(Samples, usize), String> {
        write_message(&self.output, &Reply::NeedsDataset).map_err(|error| error.to_string())?;
        match self.received.recv() {
            Ok(Received::Dataset(samples, bytes)) => Ok((samples, bytes)),
            _ => Err("its dataset did not arrive".to_owned()),
        }
    }
}
