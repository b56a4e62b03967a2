//! The delay between a command and the plant, for the controller's model and for the simulator.

use std::ops::{Add, Mul, Sub};

/// How late a control is, in steps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Delay(pub f64);

impl Delay {
    pub fn from_seconds(seconds: f64, dt: f64) -> Self {
        // Rounding must not make a whole number of steps a little more.
        Self((seconds / dt * 1e9).round() / 1e9)
    }

    /// How many past commands are still on their way.
    pub fn steps_back(self) -> usize {
        self.0.ceil() as usize
    }

    /// The mean of what reaches the plant during a step. `sent(k)` is the command of `k` steps ago.
    pub fn arriving<T>(self, sent: impl Fn(usize) -> T) -> T
    where
        T: Copy + Add<Output = T> + Sub<Output = T>,
        f64: Mul<T, Output = T>,
    {
        let back = self.steps_back();
        if back == 0 {
            return sent(0);
        }
        let (older, newer) = (sent(back), sent(back - 1));
        let share_of_newer = back as f64 - self.0;
        older + share_of_newer * (newer - older)
    }
}
