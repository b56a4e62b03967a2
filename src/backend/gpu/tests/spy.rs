//! Counts what a thread asks of its device, and makes a chosen request go wrong.

use std::cell::Cell;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A broken one asks for more memory than exists.
    Allocation,
    /// A broken one gets a source that does not compile.
    ShaderBuild,
    /// A broken one runs nothing and looks finished, as a failed one can on Metal.
    Submission,
    GridByte,
}

thread_local! {
    static COUNTS: [Cell<usize>; 4] = Default::default();
    /// An event, and the count at which it breaks.
    static DOOMED: Cell<Option<(Event, usize)>> = const { Cell::new(None) };
}

/// Adds to an event's count, and gives the count before.
pub fn count(event: Event, more: usize) -> usize {
    COUNTS.with(|counts| counts[event as usize].replace(counts[event as usize].get() + more))
}

/// Counts an event, and tells whether it is to go wrong.
pub fn breaks(event: Event) -> bool {
    Some((event, count(event, 1))) == DOOMED.get()
}

/// How often an event happens during `work`.
pub fn during(event: Event, work: impl FnOnce()) -> usize {
    let before = count(event, 0);
    work();
    count(event, 0) - before
}

/// Lets an event happen `spared` more times, and breaks the next.
pub fn doom(event: Event, spared: usize) {
    DOOMED.set(Some((event, count(event, 0) + spared)));
}
