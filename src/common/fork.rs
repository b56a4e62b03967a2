//! State that must not be used across a `fork`.
//!
//! A forked child has its parent's memory but only one of its threads. A lock that another thread
//! held stays locked for good, and a GPU driver waits for threads that do not exist.

use std::process;
use std::sync::atomic::{AtomicPtr, Ordering};

/// A static of which each process has its own. A forked child starts from the default value, and
/// neither uses nor drops the one that it inherited.
pub struct PerProcess<T>(AtomicPtr<(u32, T)>);

impl<T: Default + Send + Sync> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    pub fn get(&'static self) -> &'static T {
        loop {
            let current = self.0.load(Ordering::Acquire);
            // SAFETY: the pointer is null, or comes from a box that is never freed.
            if let Some((owner, value)) = unsafe { current.as_ref() }
                && *owner == process::id()
            {
                return value;
            }
            // A thread that loses this race leaks one default value, and takes the winner's.
            let fresh = Box::into_raw(Box::new((process::id(), T::default())));
            _ = self.0.compare_exchange(current, fresh, Ordering::Release, Ordering::Relaxed);
        }
    }
}

/// A value that only the process that made it may use. A forked child leaks its copy, since even
/// dropping it could hang.
#[cfg(feature = "gpu")]
#[derive(Clone, Debug)]
pub struct ProcessBound<T> {
    /// It is `None` only while it is dropped.
    value: Option<T>,
    owner: u32,
}

#[cfg(feature = "gpu")]
impl<T> ProcessBound<T> {
    pub fn new(value: T) -> Self {
        Self { value: Some(value), owner: process::id() }
    }

    /// The value, or `None` in a forked child.
    pub fn get(&self) -> Option<&T> {
        self.value.as_ref().filter(|_| self.owner == process::id())
    }

    /// The value, or `None` in a forked child.
    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.value.as_mut().filter(|_| self.owner == process::id())
    }
}

#[cfg(feature = "gpu")]
impl<T> Drop for ProcessBound<T> {
    fn drop(&mut self) {
        if self.owner != process::id() {
            std::mem::forget(self.value.take());
        }
    }
}
