//! Helper threads that join in a caller's work.
//!
//! A control cycle can be shorter than a thread takes to wake, and must not allocate. So, unlike
//! a scope in a general pool, the caller starts at once and never waits for a helper that has not
//! begun.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// How long an idle helper looks for more work before it sleeps.
const ALERT: Duration = Duration::from_micros(200);

struct Work<'a> {
    body: &'a (dyn Fn(usize) + Sync),
    helpers_inside: AtomicUsize,
    panicked: AtomicBool,
}

/// An invitation to run some work in a seat. It is withdrawn before the work goes out of scope.
struct Ticket(*const Work<'static>, usize);

// SAFETY: `Work` is `Sync`, and a ticket is only a shared reference to one.
unsafe impl Send for Ticket {}

struct Board {
    tickets: VecDeque<Ticket>,
    helpers: usize,
    asleep: usize,
}

static BOARD: Mutex<Board> = Mutex::new(Board { tickets: VecDeque::new(), helpers: 0, asleep: 0 });
static WAKE: Condvar = Condvar::new();
/// The number of tickets, for alert helpers to watch without the lock.
static POSTED: AtomicUsize = AtomicUsize::new(0);

/// A panic on another thread is raised again by the pool, so poison has nothing to add.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls `body` on each item, on all cores and in any order.
#[cfg(any(feature = "decision", feature = "world"))]
pub fn for_each<T>(items: impl ExactSizeIterator<Item = T> + Send, body: impl Fn(T) + Sync) {
    let (seats, items) = (cores().min(items.len()).max(1), Mutex::new(items));
    share(seats, &|_| std::iter::from_fn(|| lock(&items).next()).for_each(&body));
}

pub fn cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, Into::into));
    *CORES
}

/// Calls `body(0)` here, and `body(seat)` for the other seats on whichever helpers come in time.
pub fn share(seats: usize, body: &(dyn Fn(usize) + Sync)) {
    if seats == 1 {
        return body(0);
    }
    let work = Work { body, helpers_inside: 0.into(), panicked: false.into() };
    let posting = Posting::new(&work, seats - 1);
    body(0);
    drop(posting);
    assert!(!work.panicked.load(Ordering::Relaxed), "a pathsum helper thread panicked");
}

/// Keeps tickets on the board. Dropping it, also in a panic, leaves no helper with the work.
struct Posting<'a>(&'a Work<'a>);

impl<'a> Posting<'a> {
    fn new(work: &'a Work<'a>, helpers: usize) -> Self {
        let posting = Self(work);
        let mut board = lock(&BOARD);
        // If the system refuses a thread, the caller simply does more of the work.
        let spawn = || thread::Builder::new().name("pathsum".into()).spawn(help).is_ok();
        while board.helpers < helpers && spawn() {
            board.helpers += 1;
        }
        board.tickets.extend((1..=helpers).map(|seat| Ticket(posting.address(), seat)));
        POSTED.store(board.tickets.len(), Ordering::Relaxed);
        let any_asleep = board.asleep > 0;
        drop(board);
        if any_asleep {
            WAKE.notify_all();
        }
        posting
    }

    fn address(&self) -> *const Work<'static> {
        std::ptr::from_ref(self.0).cast()
    }
}

impl Drop for Posting<'_> {
    fn drop(&mut self) {
        let mut board = lock(&BOARD);
        board.tickets.retain(|ticket| ticket.0 != self.address());
        POSTED.store(board.tickets.len(), Ordering::Relaxed);
        drop(board);
        let finished = || self.0.helpers_inside.load(Ordering::Acquire) == 0;
        if !spin_until(finished) {
            while !finished() {
                thread::yield_now();
            }
        }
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

fn help() {
    loop {
        let saw_ticket = spin_until(|| POSTED.load(Ordering::Relaxed) > 0);
        let mut board = lock(&BOARD);
        if !saw_ticket && board.tickets.is_empty() {
            board.asleep += 1;
            board = WAKE.wait(board).unwrap_or_else(PoisonError::into_inner);
            board.asleep -= 1;
        }
        let Some(Ticket(work, seat)) = board.tickets.pop_front() else { continue };
        POSTED.store(board.tickets.len(), Ordering::Relaxed);
        // SAFETY: the ticket was on the board, so its `Posting` has not yet taken the lock to
        // withdraw it. That `Posting` will see the count raised here, under the same lock, and
        // keep the work alive until it is lowered, which is this thread's last use of it.
        let work = unsafe { &*work };
        work.helpers_inside.fetch_add(1, Ordering::Relaxed);
        drop(board);
        if catch_unwind(AssertUnwindSafe(|| (work.body)(seat))).is_err() {
            work.panicked.store(true, Ordering::Relaxed);
        }
        work.helpers_inside.fetch_sub(1, Ordering::Release);
    }
}
