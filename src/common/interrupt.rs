//! Stopping long work from outside, as for Ctrl-C.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

/// Asking may be slow, as when it takes an interpreter's lock.
const BETWEEN_QUESTIONS: Duration = Duration::from_millis(50);

struct Watch {
    should_stop: Box<dyn FnMut() -> bool>,
    asked_at: Instant,
    has_stopped: bool,
}

thread_local! {
    static WATCH: Cell<Option<Watch>> = const { Cell::new(None) };
}

/// Runs `work`. While a long call of this library runs inside it, `should_stop` is asked on this
/// thread about every 50 ms; once it says so, the call fails with [`Error::Interrupted`].
///
/// ```
/// # use pathsum::{Error, Sampler, interruptible, tasks};
/// let mut sampler = Sampler::builder(&tasks::cartpole()).noise(1.0).dt(0.02).steps(999).build()?;
/// let outcome = interruptible(|| true, || sampler.estimate(&[0.0; 4], 4_000_000_000));
/// assert_eq!(outcome, Err(Error::Interrupted));
/// # Ok::<(), Error>(())
/// ```
pub fn interruptible<T>(
    should_stop: impl FnMut() -> bool + 'static,
    work: impl FnOnce() -> T,
) -> T {
    /// Puts back the outer watch, also in a panic.
    struct Outer(Option<Watch>);
    impl Drop for Outer {
        fn drop(&mut self) {
            WATCH.set(self.0.take());
        }
    }
    let watch =
        Watch { should_stop: Box::new(should_stop), asked_at: Instant::now(), has_stopped: false };
    let _outer = Outer(WATCH.replace(Some(watch)));
    work()
}

/// Once true it stays so, which lets a loop just leave off, and its caller [`check`] afterwards.
pub fn is_requested() -> bool {
    let Some(mut watch) = WATCH.take() else { return false };
    if !watch.has_stopped && watch.asked_at.elapsed() >= BETWEEN_QUESTIONS {
        (watch.has_stopped, watch.asked_at) = ((watch.should_stop)(), Instant::now());
    }
    let has_stopped = watch.has_stopped;
    WATCH.set(Some(watch));
    has_stopped
}

/// Runs work that cannot ask for itself, but can look at `stop`. If anyone may interrupt it, the
/// work gets another thread, while this one asks and sets the flag.
pub fn supervise(stop: &AtomicBool, work: impl Fn() + Sync) {
    let watch = WATCH.take();
    let is_watched = watch.is_some();
    WATCH.set(watch);
    if !is_watched {
        return work();
    }
    let (running, finished) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let worker = || {
            let _until_finished = running;
            work();
        };
        if thread::Builder::new().name("pathsum".into()).spawn_scoped(scope, worker).is_err() {
            return work();
        }
        while finished.recv_timeout(BETWEEN_QUESTIONS) == Err(RecvTimeoutError::Timeout) {
            stop.store(is_requested(), Ordering::Relaxed);
        }
    });
}

pub fn check() -> Result<()> {
    if is_requested() { Err(Error::Interrupted) } else { Ok(()) }
}
