//! Supervises a child process that exchanges lines with us, and reports its failures.
//!
//! Each pipe has a thread of its own, so a program that writes much or reads nothing can never block us.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{self, Path};
use std::process::{self, Child, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use swarmsift_types::Command;
use wait4::{ResUse, Wait4};

use crate::SearchError;

const MAX_LINE_BYTES: u64 = 256 << 20;
/// How much of the end of a program's standard error is shown.
const STDERR_TAIL_BYTES: usize = 4000;
/// How long a program has to exit once its input is closed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a program may be silent before a warning is logged. There is no time limit.
const SILENCE_WARNING_DELAY: Duration = Duration::from_secs(30);
/// The lines that may wait for the program to read them, beyond what the pipe holds.
const MAX_UNREAD_LINES: usize = 1024;

thread_local! {
    static CPU_TIME: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// The CPU time of all optimizer programs whose end this thread has waited for, with that of their own children.
pub fn command_cpu_time() -> Duration {
    CPU_TIME.get()
}

/// A child process whose CPU time is counted when it ends.
enum Metered {
    Running(Child),
    /// Its id may now be another process's, so it must get no signal.
    Ended(Option<ExitStatus>),
}

impl Metered {
    /// The exit status, if it has ended.
    fn try_wait(&mut self) -> Option<ExitStatus> {
        match self {
            Self::Running(child) => {
                let status = Self::count(child.try_wait4().ok()??);
                *self = Self::Ended(Some(status));
                Some(status)
            }
            Self::Ended(status) => *status,
        }
    }

    fn kill(&mut self) {
        *self = Self::Ended(match std::mem::replace(self, Self::Ended(None)) {
            Self::Running(mut child) => {
                // Either call fails only if the program is already gone.
                let _ = child.kill();
                child.wait4().ok().map(Self::count)
            }
            Self::Ended(status) => status,
        });
    }

    fn count(ResUse { status, rusage }: ResUse) -> ExitStatus {
        CPU_TIME.set(CPU_TIME.get() + rusage.utime + rusage.stime);
        status
    }
}

/// A running program. Dropping this ends it.
pub struct ChildProcess {
    name: String,
    child: Metered,
    input: Option<SyncSender<String>>,
    output: Receiver<io::Result<Vec<u8>>>,
    stderr_tail: Arc<Mutex<Vec<u8>>>,
    stderr_reader: JoinHandle<()>,
}

impl ChildProcess {
    pub fn start(command: &Command) -> Result<Self, SearchError> {
        let name = command.argv.join(" ");
        let mut child =
            spawn(command).map_err(|error| SearchError::Command(format!("cannot start `{name}`: {error}")))?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else {
            unreachable!("all three are piped")
        };

        let (input, lines) = mpsc::sync_channel::<String>(MAX_UNREAD_LINES);
        thread::spawn(move || {
            lines
                .iter()
                .try_for_each(|line| stdin.write_all((line + "\n").as_bytes()))
        });
        let (lines, output) = mpsc::sync_channel(0);
        thread::spawn(move || read_lines(stdout, &lines));
        let stderr_tail = Arc::new(Mutex::new(Vec::new()));
        let tail = Arc::clone(&stderr_tail);
        let stderr_reader = thread::spawn(move || keep_tail(stderr, &tail));
        Ok(Self {
            name,
            child: Metered::Running(child),
            input: Some(input),
            output,
            stderr_tail,
            stderr_reader,
        })
    }

    /// Sends a line and waits for one. `None` if the program has exited successfully.
    pub fn exchange(&mut self, line: String) -> Result<Option<Vec<u8>>, String> {
        // A closed pipe is no error: the program may have finished, which its exit status will show.
        let sent = self.input.as_ref().map(|input| input.try_send(line));
        if let Some(Err(mpsc::TrySendError::Full(_))) = sent {
            return Err("does not read its scores".to_owned());
        }
        let (mut has_exited, mut silent_since) = (false, Some(Instant::now()));
        loop {
            match self.output.recv_timeout(EXIT_TIMEOUT / 4) {
                Ok(line) => {
                    return line
                        .map(Some)
                        .map_err(|error| format!("wrote what cannot be read: {error}"));
                }
                // Something that the program started may hold its output open after it is gone.
                Err(mpsc::RecvTimeoutError::Timeout) if !has_exited => {
                    has_exited = self.child.try_wait().is_some();
                    if silent_since
                        .take_if(|since| since.elapsed() > SILENCE_WARNING_DELAY)
                        .is_some()
                    {
                        tracing::warn!(
                            "still waiting for `{}`; does it flush its output after each line?",
                            self.name
                        );
                    }
                }
                Err(_) => break,
            }
        }
        match self.shut_down() {
            Some(status) if status.success() => Ok(None),
            Some(status) => Err(format!("failed ({status})")),
            None => Err("closed its standard output but did not exit".to_owned()),
        }
    }

    /// Closes the program's input, and kills it if it does not then exit. Returns its status if it exited by itself.
    fn shut_down(&mut self) -> Option<ExitStatus> {
        self.input = None;
        let status = wait_for(|| self.child.try_wait());
        self.child.kill();
        status
    }

    /// Kills the program, and makes an error of `reason` and the end of its standard error.
    pub fn failure(&mut self, reason: &str) -> SearchError {
        // Closing its input first could make it print an error that would be mistaken for the cause.
        self.child.kill();
        wait_for(|| self.stderr_reader.is_finished().then_some(()));
        let text = self.stderr_tail.lock().unwrap_or_else(PoisonError::into_inner);
        SearchError::Command(match String::from_utf8_lossy(&text).trim() {
            "" => format!("`{}` {reason}", self.name),
            text => format!("`{}` {reason}. Its standard error ends:\n{text}", self.name),
        })
    }
}

impl Drop for ChildProcess {
    fn drop(&mut self) {
        if self.input.is_some() {
            self.shut_down();
        }
    }
}

fn spawn(command: &Command) -> io::Result<Child> {
    let folder = path::absolute(Path::new(".").join(&command.folder))?;
    // Systems differ on whether a relative program is found from the old working folder or the new.
    let program = Path::new(&command.argv[0]);
    let program = if program.components().count() > 1 {
        folder.join(program)
    } else {
        program.to_owned()
    };
    let mut process = process::Command::new(program);
    process.args(&command.argv[1..]).current_dir(folder);
    // If Python buffered its output, both sides would wait for ever.
    process.env("PYTHONUNBUFFERED", "1");
    process
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
}

/// Polls until there is a value, or for [`EXIT_TIMEOUT`].
fn wait_for<T>(mut poll: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match poll() {
            None if start.elapsed() < EXIT_TIMEOUT => thread::sleep(Duration::from_millis(1)),
            result => return result,
        }
    }
}

/// Passes on each line that is not blank, until the pipe or the channel closes.
fn read_lines(pipe: impl Read, lines: &SyncSender<io::Result<Vec<u8>>>) {
    let mut pipe = BufReader::new(pipe);
    loop {
        let mut line = Vec::new();
        let read = match pipe.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line) {
            Ok(0) => return,
            Ok(length) if length as u64 == MAX_LINE_BYTES => Err(io::Error::other("a line is longer than 256 MiB")),
            Ok(_) if line.trim_ascii().is_empty() => continue,
            read => read.map(|_| line),
        };
        if lines.send(read).is_err() {
            return;
        }
    }
}

/// Reads the pipe to its end, keeping the last [`STDERR_TAIL_BYTES`] in `tail`.
fn keep_tail(mut pipe: impl Read, tail: &Mutex<Vec<u8>>) {
    let mut block = [0; 8192];
    while let Ok(length @ 1..) = pipe.read(&mut block) {
        let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
        tail.extend(&block[..length]);
        let excess = tail.len().saturating_sub(STDERR_TAIL_BYTES);
        tail.drain(..excess);
    }
}
