//! The time that the model sees, and how far the plan moves between cycles.

use crate::error::{Result, require};

/// The time of one cycle, in seconds.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::control) struct Tick {
    /// What the model sees.
    pub now: f64,
    /// Since the last cycle.
    pub elapsed: f64,
    /// Since the first cycle. Setting the time does not change this.
    pub uptime: f64,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::control) struct Clock {
    pub dt: f64,
    pub period: f64,
    /// The time that the model saw in the last cycle, unless it has been set since.
    last: Option<f64>,
    /// The time of the next cycle, if the caller gives none.
    next: f64,
    uptime: f64,
}

impl Clock {
    pub fn new(dt: f64, period: f64) -> Self {
        Self { dt, period, last: None, next: 0.0, uptime: 0.0 }
    }

    /// The next cycle's tick, at the caller's `time` or else one period after the last.
    pub fn next_tick(&self, time: Option<f64>) -> Result<Tick> {
        let (now, elapsed) = match (time, self.last) {
            (Some(now), Some(last)) => (now, now - last),
            _ => (time.unwrap_or(self.next), self.period),
        };
        require(now.is_finite() && elapsed.is_finite(), "the time", "finite", now)?;
        require(elapsed >= 0.0, "the time", "no earlier than the last cycle's", now)?;
        Ok(Tick { now, elapsed, uptime: self.uptime + elapsed })
    }

    /// Notes that a cycle has finished.
    pub(super) fn advance(&mut self, tick: Tick) {
        self.last = Some(tick.now);
        self.next = tick.now + self.period;
        self.uptime = tick.uptime;
    }

    pub fn set(&mut self, time: f64) {
        self.last = None;
        self.next = time;
    }

    /// The time that was set for the next cycle, unless a cycle has run since.
    pub fn given_time(&self) -> Option<f64> {
        self.last.is_none().then_some(self.next)
    }

    /// The steps from the last cycle to this one. Rounding must not blur a whole step.
    pub(super) fn steps_elapsed(&self, tick: Tick) -> f64 {
        let steps = (tick.elapsed / self.dt).min(1e15);
        if (steps - steps.round()).abs() < 1e-6 { steps.round() } else { steps }
    }
}
