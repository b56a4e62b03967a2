//! What the system's scheduler knows of a thread, and passes on to the threads that it starts.

use std::time::{Duration, Instant};

/// Reading the settings takes four system calls, which a short cycle would notice.
const BETWEEN_READINGS: Duration = Duration::from_millis(2);

/// A thread's priority and the cores that it may use. It is read on Linux; elsewhere all threads
/// count as alike.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Scheduling {
    policy: i32,
    real_time_priority: i32,
    niceness: i32,
    affinity: [u64; 16],
}

impl Scheduling {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    fn of_this_thread() -> Self {
        let mut affinity = [0; 16];
        // SAFETY: each call only reads this thread's settings, into memory of the size that it
        // expects or is told. `sched_param` is plain integers. A call that fails leaves zeros.
        unsafe {
            let mut parameters: libc::sched_param = std::mem::zeroed();
            libc::sched_getparam(0, &raw mut parameters);
            libc::sched_getaffinity(0, size_of_val(&affinity), affinity.as_mut_ptr().cast());
            Self {
                policy: libc::sched_getscheduler(0),
                real_time_priority: parameters.sched_priority,
                niceness: libc::getpriority(libc::PRIO_PROCESS, 0),
                affinity,
            }
        }
    }

    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    fn of_this_thread() -> Self {
        Self::default()
    }
}

/// The settings of the thread that holds this, as they were when it was made.
pub struct Reading {
    pub scheduling: Scheduling,
    confirmed_at: Instant,
}

impl Reading {
    pub fn new() -> Self {
        Self { scheduling: Scheduling::of_this_thread(), confirmed_at: Instant::now() }
    }

    /// Whether the thread's settings are still these.
    pub fn holds(&mut self) -> bool {
        if self.confirmed_at.elapsed() < BETWEEN_READINGS {
            return true;
        }
        let holds = Scheduling::of_this_thread() == self.scheduling;
        if holds {
            self.confirmed_at = Instant::now();
        }
        holds
    }
}
