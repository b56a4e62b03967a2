//! Working without the interpreter's lock, and still hearing Ctrl-C.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use parking_lot::ReentrantMutex;
use pyo3::prelude::*;

use crate::failure::{Failure, Result, invalid};

/// Lets other Python threads run during `work`, which a signal handler's exception stops.
pub fn detached<T: Send, E: Into<Failure>>(
    py: Python,
    work: impl FnOnce() -> std::result::Result<T, E> + Send,
) -> Result<T> {
    py.detach(|| {
        let raised = Rc::new(Cell::new(None));
        let slot = raised.clone();
        let should_stop = move || {
            let signal = Python::try_attach(|py| py.check_signals().err()).flatten();
            signal.map(|error| slot.set(Some(error))).is_some()
        };
        let outcome = pathsum::interruptible(should_stop, work);
        raised.take().map_or(outcome.map_err(Into::into), |error| Err(Failure(error)))
    })
}

/// A value that Python's threads take turns at, such as a controller that one thread steps while
/// another sets its goal.
pub struct Shared<T> {
    value: ReentrantMutex<RefCell<T>>,
    /// The process in which the latest turn was taken.
    process: AtomicU32,
}

impl<T: Send> Shared<T> {
    pub fn new(value: T) -> Self {
        Self { value: ReentrantMutex::new(RefCell::new(value)), process: std::process::id().into() }
    }

    /// Waits for its turn, and works, without the interpreter's lock.
    pub fn with<R: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut T) -> pathsum::Result<R> + Send,
    ) -> Result<R> {
        detached(py, || self.locked(|value| Ok(work(value)?)))
    }

    /// As [`Self::with`], for a setter and a value that was read under the interpreter's lock.
    pub fn set<V: Send>(
        &self,
        py: Python,
        setter: impl FnOnce(&mut T, V) -> pathsum::Result<()> + Send,
        value: V,
    ) -> Result<()> {
        self.with(py, |own| setter(own, value))
    }

    /// As [`Self::with`], for a change that cannot fail.
    pub fn change(&self, py: Python, change: impl FnOnce(&mut T) + Send) -> Result<()> {
        self.with(py, |value| {
            change(value);
            Ok(())
        })
    }

    /// As [`Self::with`], for a thread that has let go of the interpreter's lock already.
    pub fn locked<R>(&self, work: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let process = std::process::id();
        let turn = loop {
            match self.value.try_lock_for(Duration::from_millis(50)) {
                Some(turn) => break turn,
                // The thread whose turn it is was left behind, with its work half done.
                None if self.process.load(Ordering::Relaxed) != process => {
                    return Err(invalid(
                        "another thread was using this object when the process forked, so the \
                         child cannot use it; build a new one"
                            .into(),
                    ));
                }
                None => Python::attach(|py| py.check_signals())?,
            }
        };
        self.process.store(process, Ordering::Relaxed);
        let busy = |_| {
            invalid("a callback or a signal handler used an object that is still at work".into())
        };
        work(&mut *turn.try_borrow_mut().map_err(busy)?)
    }
}

/// Keeps the first exception from Python functions that the library calls, on any thread.
#[derive(Default)]
pub struct Callbacks(OnceLock<PyErr>);

impl Callbacks {
    /// `None` if this call or an earlier one raised.
    pub fn call<T>(&self, call: impl FnOnce(Python) -> PyResult<T>) -> Option<T> {
        if self.0.get().is_some() {
            return None;
        }
        Python::attach(call).map_err(|error| self.0.set(error)).ok()
    }

    /// The exception, in place of whatever the library made of the value that stood in.
    pub fn or<T>(self, outcome: Result<T>) -> Result<T> {
        self.0.into_inner().map_or(outcome, |error| Err(Failure(error)))
    }
}
