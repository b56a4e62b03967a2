//! A set of helper threads, and the board on which callers post work for them.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::lock;
use super::scheduling::Reading;
use crate::common::interrupt::{self, BETWEEN_QUESTIONS, Signal};

/// How long a thread spins, for more work or for a helper to finish, before it sleeps.
const ALERT: Duration = Duration::from_micros(200);

struct Work<'a> {
    body: &'a (dyn Fn(usize) + Sync),
    caller: Thread,
    signal: Signal,
    helpers_inside: AtomicUsize,
    panicked: AtomicBool,
}

/// An invitation to run some work in a seat. It is withdrawn before the work goes out of scope.
struct Ticket(*const Work<'static>, usize);

// SAFETY: `Work` is `Sync`, and a ticket is only a shared reference to one.
unsafe impl Send for Ticket {}

#[derive(Default)]
struct Board {
    tickets: VecDeque<Ticket>,
    helpers: usize,
    asleep: usize,
    is_disbanded: bool,
}

#[derive(Default)]
pub struct Team {
    board: Mutex<Board>,
    wake: Condvar,
    /// The number of tickets, for alert helpers to watch without the lock.
    posted: AtomicUsize,
}

impl Team {
    pub fn share(self: &Arc<Self>, seats: usize, body: &(dyn Fn(usize) + Sync)) {
        let (caller, signal) = (thread::current(), Signal::current());
        let work = Work { body, caller, signal, helpers_inside: 0.into(), panicked: false.into() };
        let posting = Posting::new(self, &work, seats - 1);
        body(0);
        // Only the caller can hear an interruption, so it listens for as long as it waits.
        posting.withdraw(|| _ = interrupt::is_requested());
        std::mem::forget(posting);
        assert!(!work.panicked.load(Ordering::Relaxed), "a pathsum helper thread panicked");
    }

    /// Lets the helpers' threads end.
    pub fn disband(&self) {
        lock(&self.board).is_disbanded = true;
        self.wake.notify_all();
    }

    /// Starts a helper, which inherits this thread's priority and affinity.
    fn recruit(self: &Arc<Self>) -> bool {
        let team = self.clone();
        thread::Builder::new().name("pathsum".into()).spawn(move || team.help()).is_ok()
    }

    fn help(&self) {
        let mut inherited = Reading::new();
        // A helper that is given another priority leaves, and the next caller replaces it.
        while self.await_ticket() && inherited.holds() {
            self.take_ticket();
        }
        lock(&self.board).helpers -= 1;
    }

    /// Returns when there may be a ticket, or with `false` once the team is disbanded.
    fn await_ticket(&self) -> bool {
        if spin_until(|| self.posted.load(Ordering::Relaxed) > 0) {
            return true;
        }
        let mut board = lock(&self.board);
        if board.tickets.is_empty() && !board.is_disbanded {
            board.asleep += 1;
            board = self.wake.wait(board).unwrap_or_else(PoisonError::into_inner);
            board.asleep -= 1;
        }
        !board.is_disbanded
    }

    fn take_ticket(&self) {
        let mut board = lock(&self.board);
        let Some(Ticket(work, seat)) = board.tickets.pop_front() else { return };
        self.posted.store(board.tickets.len(), Ordering::Relaxed);
        // SAFETY: the ticket was on the board, so its `Posting` has not yet taken the lock to
        // withdraw it. That `Posting` will see the count raised here, under the same lock, and
        // keep the work alive until it is lowered, which is this thread's last use of it.
        let work = unsafe { &*work };
        work.helpers_inside.fetch_add(1, Ordering::Relaxed);
        drop(board);
        let caller = work.caller.clone();
        let body = || work.signal.follow(|| (work.body)(seat));
        if catch_unwind(AssertUnwindSafe(body)).is_err() {
            work.panicked.store(true, Ordering::Relaxed);
        }
        if work.helpers_inside.fetch_sub(1, Ordering::Release) == 1 {
            caller.unpark();
        }
    }
}

/// Keeps tickets on the board. Dropping it, as in a panic, leaves no helper with the work.
struct Posting<'a> {
    team: &'a Team,
    work: &'a Work<'a>,
}

impl<'a> Posting<'a> {
    fn new(team: &'a Arc<Team>, work: &'a Work<'a>, helpers: usize) -> Self {
        let posting = Self { team, work };
        let mut board = lock(&team.board);
        // If the system refuses a thread, the caller simply does more of the work.
        while board.helpers < helpers && team.recruit() {
            board.helpers += 1;
        }
        board.tickets.extend((1..=helpers).map(|seat| Ticket(posting.address(), seat)));
        team.posted.store(board.tickets.len(), Ordering::Relaxed);
        let any_asleep = board.asleep > 0;
        drop(board);
        if any_asleep {
            team.wake.notify_all();
        }
        posting
    }

    fn address(&self) -> *const Work<'static> {
        std::ptr::from_ref(self.work).cast()
    }

    /// Takes the tickets back, and waits for the helpers that have begun.
    fn withdraw(&self, while_waiting: impl Fn()) {
        let mut board = lock(&self.team.board);
        board.tickets.retain(|ticket| ticket.0 != self.address());
        self.team.posted.store(board.tickets.len(), Ordering::Relaxed);
        drop(board);
        let finished = || self.work.helpers_inside.load(Ordering::Acquire) == 0;
        if !spin_until(finished) {
            // The helper may have lost its core. Sleeping frees this one for it, where yielding
            // would keep it busy, or give the caller's turn to another program.
            while !finished() {
                thread::park_timeout(BETWEEN_QUESTIONS);
                while_waiting();
            }
        }
    }
}

impl Drop for Posting<'_> {
    fn drop(&mut self) {
        self.withdraw(|| {});
    }
}

/// Spins for a short while, and tells whether `done` came true.
fn spin_until(done: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !done() {
        if start.elapsed() > ALERT {
            return false;
        }
        std::hint::spin_loop();
    }
    true
}
