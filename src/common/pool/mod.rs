//! Helper threads that join in a caller's work.
//!
//! A control cycle can be shorter than a thread takes to wake, and must not allocate. So, unlike
//! a scope in a general pool, the caller starts at once and never waits for a helper that has not
//! begun.
//!
//! It does wait for those that have, so a helper must get a core as readily as its caller does.
//! Callers with the same priority and affinity therefore share a [`Team`] of their own, whose
//! helpers they start themselves and so pass those settings on to.

mod scheduling;
mod team;

use std::cell::Cell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use self::scheduling::{Reading, Scheduling};
use self::team::Team;
use super::fork::PerProcess;

/// A panic on another thread is raised again by the pool, so poison has nothing to add.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls `body` on each item, on all cores and in any order.
#[cfg(any(feature = "decision", feature = "world"))]
pub fn for_each<T>(items: impl ExactSizeIterator<Item = T> + Send, body: impl Fn(T) + Sync) {
    let seats = if items.len() > 1 { cores().min(items.len()) } else { 1 };
    let items = Mutex::new(items);
    share(seats, &|_| std::iter::from_fn(|| lock(&items).next()).for_each(&body));
}

/// The number of cores that this thread may use.
pub fn cores() -> usize {
    own_group().cores
}

/// Calls `body(0)` here, and `body(seat)` for the other seats on whichever helpers come in time.
pub fn share(seats: usize, body: &(dyn Fn(usize) + Sync)) {
    if seats == 1 {
        return body(0);
    }
    own_group().team.share(seats, body);
}

/// The callers that are scheduled alike.
struct Group {
    process: u32,
    scheduling: Scheduling,
    cores: usize,
    team: Arc<Team>,
}

impl Drop for Group {
    fn drop(&mut self) {
        self.team.disband();
    }
}

fn own_group() -> Arc<Group> {
    thread_local! {
        static OWN: Cell<Option<(Reading, Arc<Group>)>> = const { Cell::new(None) };
    }
    let mut own = OWN.take();
    own.take_if(|(reading, group)| group.process != std::process::id() || !reading.holds());
    let (reading, group) = own.unwrap_or_else(|| {
        let reading = Reading::new();
        let group = group_for(reading.scheduling);
        (reading, group)
    });
    OWN.set(Some((reading, group.clone())));
    group
}

fn group_for(scheduling: Scheduling) -> Arc<Group> {
    // A forked child never drops its parent's list, and so none of the groups in it.
    static GROUPS: PerProcess<Mutex<Vec<Arc<Group>>>> = PerProcess::new();
    let mut groups = lock(GROUPS.get());
    if let Some(group) = groups.iter().find(|group| group.scheduling == scheduling) {
        return group.clone();
    }
    // A group outlives its callers until now, so that short-lived threads find helpers ready.
    groups.retain(|group| Arc::strong_count(group) > 1);
    let cores = std::thread::available_parallelism().map_or(1, Into::into);
    let group = Group { process: std::process::id(), scheduling, cores, team: Arc::default() };
    groups.push_mut(Arc::new(group)).clone()
}
