//! The commands that were sent, some of which have yet to reach the plant.

use std::collections::VecDeque;

#[derive(Clone, Debug, Default)]
pub(in crate::control) struct History {
    /// When each command was sent, oldest first. The oldest also holds for all time before it.
    times: VecDeque<f64>,
    commands: VecDeque<f64>,
    pub origin: Origin,
}

/// Where the last command comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::control) enum Origin {
    /// Nothing is known, so the plant is taken to be at rest.
    #[default]
    Assumed,
    /// The user has said what the plant is getting.
    Given,
    Sent,
}

impl History {
    /// A plant that has had this command all along, with room for some more.
    pub fn new(command: &[f64], room: usize, origin: Origin) -> Self {
        let mut times = VecDeque::with_capacity(room);
        let mut commands = VecDeque::with_capacity(room * command.len());
        times.push_back(f64::NEG_INFINITY);
        commands.extend(command);
        Self { times, commands, origin }
    }

    fn command(&self, index: usize) -> impl Iterator<Item = f64> {
        let controls = self.commands.len() / self.times.len();
        self.commands.range(index * controls..(index + 1) * controls).copied()
    }

    pub fn last(&self) -> impl Iterator<Item = f64> {
        self.command(self.times.len() - 1)
    }

    /// Adds a command, and forgets those that were replaced more than `memory` seconds before it.
    pub fn push(&mut self, time: f64, command: &[f64], memory: f64) {
        self.origin = Origin::Sent;
        self.times.push_back(time);
        self.commands.extend(command);
        while self.times.get(1).is_some_and(|&replaced| replaced <= time - memory) {
            self.times.pop_front();
            self.commands.drain(..command.len());
        }
    }

    /// Fills each row of `means` with the mean command of one step, going back from `now`.
    pub fn resample(&self, now: f64, dt: f64, means: &mut [f64]) {
        let controls = self.commands.len() / self.times.len();
        let (steps, mut newer) = (means.len() / controls, 0.0);
        means.fill(0.0);
        // Each command held between two ages, in steps.
        for (index, time) in self.times.iter().enumerate().rev() {
            let older = if index == 0 { f64::INFINITY } else { (now - time) / dt };
            for step in newer as usize..steps.min(older.ceil() as usize) {
                let share = older.min(step as f64 + 1.0) - f64::max(newer, step as f64);
                let row = means[step * controls..].iter_mut();
                row.zip(self.command(index)).for_each(|(mean, control)| *mean += share * control);
            }
            newer = older;
        }
    }
}
