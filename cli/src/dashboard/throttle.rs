use std::time::Instant;

/// Spaces out a piece of work, so that it takes at most a fifth of the time however large the study is.
#[derive(Clone, Copy)]
pub struct Throttle {
    next: Instant,
}

impl Throttle {
    pub fn new() -> Self {
        Self { next: Instant::now() }
    }

    pub fn is_open(&self) -> bool {
        Instant::now() >= self.next
    }

    pub fn pay_for<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let outcome = work();
        self.next = self.next.max(started) + 5 * started.elapsed();
        outcome
    }
}
