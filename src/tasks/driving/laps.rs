//! Counting laps, and watching the edges of the track.

use crate::Result;
use crate::world::{RaceCar, Track};

/// The speed below which the car has stopped.
const AT_REST: f64 = 0.05;

#[derive(Debug)]
pub(super) struct Laps {
    pub track: Track,
    pub times: Vec<f64>,
    wanted: usize,
    has_widths: bool,
    progress: f64,
    /// The progress since the start.
    covered: f64,
}

impl Laps {
    pub fn new(track: Track, wanted: usize) -> Self {
        Self {
            has_widths: track.has_widths(),
            track,
            times: vec![],
            wanted,
            progress: 0.0,
            covered: 0.0,
        }
    }

    pub fn progress(&self) -> f64 {
        self.progress
    }

    /// Follows the car to a point, and tells whether the race is finished.
    pub fn follow(&mut self, point: [f64; 2], speed: f64, time: f64) -> Result<bool> {
        let progress = self.track.locate(point, Some(self.progress))?.progress;
        self.covered += self.track.advance(self.progress, progress);
        self.progress = progress;
        // An open line ends at rest, and is done within a car's length of its end.
        let short = if self.track.is_closed() { 0.0 } else { RaceCar::SIZE[0] };
        let is_there = self.covered >= (self.times.len() + 1) as f64 * self.track.length() - short;
        if is_there && (self.track.is_closed() || speed < AT_REST) {
            self.times.push(time - self.times.iter().sum::<f64>());
        }
        Ok(self.times.len() == self.wanted)
    }

    /// Whether any corner of the car is over an edge.
    pub fn is_left_by(&self, outline: &[[f64; 2]]) -> Result<bool> {
        outline.iter().filter(|_| self.has_widths).try_fold(false, |is_out, &corner| {
            Ok(is_out || !self.track.locate(corner, Some(self.progress))?.is_on_track())
        })
    }
}
