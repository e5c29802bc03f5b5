//! Ctrl-C and SIGTERM as a request to stop.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGABRT, SIGINT, SIGTERM};
use signal_hook::flag;
use swarmsift::Observer;

struct Flags {
    /// While this is set, the signals end the process, as they do by default.
    uncaught: Arc<AtomicBool>,
    received: Arc<AtomicBool>,
}

static FLAGS: LazyLock<Flags> = LazyLock::new(|| {
    let flags = Flags {
        uncaught: Arc::default(),
        received: Arc::default(),
    };
    for signal in [SIGINT, SIGTERM] {
        let registered = flag::register_conditional_default(signal, flags.uncaught.clone());
        registered
            .and_then(|_| flag::register(signal, flags.received.clone()))
            .expect("these signals can be caught");
    }
    flags
});

/// While this lives, Ctrl-C and SIGTERM do not end the process. As an observer, it cancels the work once one has come.
pub struct StopSignal(());

impl StopSignal {
    pub fn catch() -> Self {
        FLAGS.uncaught.store(false, Ordering::SeqCst);
        Self(())
    }
}

impl Observer for StopSignal {
    fn is_cancelled(&mut self) -> bool {
        FLAGS.received.load(Ordering::SeqCst)
    }
}

impl Drop for StopSignal {
    fn drop(&mut self) {
        FLAGS.uncaught.store(true, Ordering::SeqCst);
    }
}

/// Makes a worker that aborts, as on a failed allocation or a stack overflow, first tell its coordinator.
#[allow(unsafe_code)]
pub fn report_aborts() {
    let handler = || {
        swarmsift::node::report_crash();
        _ = signal_hook::low_level::emulate_default_handler(SIGABRT);
    };
    // SAFETY: the handler only sets an atomic flag, sleeps and raises the signal again, which are all async-signal-safe.
    unsafe { signal_hook::low_level::register(SIGABRT, handler) }.expect("this signal can be caught");
}
