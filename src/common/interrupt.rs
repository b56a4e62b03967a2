//! Stopping long work from outside, as for Ctrl-C.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

/// Asking may be slow, as when it takes an interpreter's lock.
pub const BETWEEN_QUESTIONS: Duration = Duration::from_millis(50);

/// The check that a thread was given.
struct Watch {
    should_stop: Box<dyn FnMut() -> bool>,
    asked_at: Instant,
}

thread_local! {
    static WATCH: Cell<Option<Watch>> = const { Cell::new(None) };
    static SIGNAL: RefCell<Signal> = const { RefCell::new(Signal(None)) };
}

/// Tells all threads that share some work that it has been interrupted. It is empty where nobody
/// may interrupt.
#[derive(Clone)]
pub struct Signal(Option<Arc<AtomicBool>>);

impl Signal {
    /// That of the work which this thread is doing.
    pub fn current() -> Self {
        SIGNAL.with_borrow(Self::clone)
    }

    /// Unlike [`is_requested`], this runs nothing of the user's.
    #[inline]
    pub fn is_set(&self) -> bool {
        self.0.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    /// Does a part of the signal's work on another thread, where [`is_requested`] then follows it.
    pub fn follow<T>(&self, work: impl FnOnce() -> T) -> T {
        under(None, self.clone(), work)
    }
}

fn under<T>(watch: Option<Watch>, signal: Signal, work: impl FnOnce() -> T) -> T {
    /// Puts back what the thread had before, also in a panic.
    struct Outer(Option<Watch>, Signal);
    impl Drop for Outer {
        fn drop(&mut self) {
            WATCH.set(self.0.take());
            SIGNAL.set(Signal(self.1.0.take()));
        }
    }
    let _outer = Outer(WATCH.replace(watch), SIGNAL.replace(signal));
    work()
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
    let watch = Watch { should_stop: Box::new(should_stop), asked_at: Instant::now() };
    under(Some(watch), Signal(Some(Arc::default())), work)
}

/// Once true it stays so, which lets a loop just leave off, and its caller [`check`] afterwards.
pub fn is_requested() -> bool {
    if SIGNAL.with_borrow(Signal::is_set) {
        return true;
    }
    let Some(mut watch) = WATCH.take() else { return false };
    let mut stops = false;
    if watch.asked_at.elapsed() >= BETWEEN_QUESTIONS {
        stops = (watch.should_stop)();
        watch.asked_at = Instant::now();
    }
    WATCH.set(Some(watch));
    if stops && let Signal(Some(flag)) = Signal::current() {
        flag.store(true, Ordering::Relaxed);
    }
    stops
}

/// Runs work that cannot ask for itself, but can look at its [`Signal`]. If anyone may interrupt it,
/// the work gets another thread, while this one asks.
pub fn supervise(work: impl Fn() + Sync) {
    let signal = Signal::current();
    if signal.0.is_none() {
        return work();
    }
    let (running, finished) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let worker = || {
            let _until_finished = running;
            signal.follow(&work);
        };
        if thread::Builder::new().name("pathsum".into()).spawn_scoped(scope, worker).is_err() {
            return work();
        }
        while finished.recv_timeout(BETWEEN_QUESTIONS) == Err(RecvTimeoutError::Timeout) {
            is_requested();
        }
    });
}

pub fn check() -> Result<()> {
    if is_requested() { Err(Error::Interrupted) } else { Ok(()) }
}

/// [`check`], for each turn of a loop whose turns are too short to read a clock in.
#[cfg(feature = "decision")]
pub fn check_at(turn: usize) -> Result<()> {
    if turn.is_multiple_of(4096) { check() } else { Ok(()) }
}
