//! The memory of the whole process, the driver's included, along a run.

use std::sync::{Mutex, MutexGuard, PoisonError};

const READINGS: usize = 100;
/// What an allocator's arenas may drift by, in megabytes. A leak of 100 bytes in each of 100,000
/// cycles is more.
const DRIFT: f64 = 4.0;

pub struct Memory {
    cycles: usize,
    every: usize,
    megabytes: Vec<f64>,
    _alone: MutexGuard<'static, ()>,
}

impl Memory {
    /// Waits until no other test is running.
    pub fn watch(cycles: usize) -> Self {
        static ALONE: Mutex<()> = Mutex::new(());
        let _alone = ALONE.lock().unwrap_or_else(PoisonError::into_inner);
        Self { cycles: 0, every: cycles / READINGS, megabytes: vec![], _alone }
    }

    /// Counts a cycle.
    pub fn note(&mut self) {
        self.cycles += 1;
        if self.cycles.is_multiple_of(self.every) {
            let status = std::fs::read_to_string("/proc/self/status").unwrap();
            let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
            self.megabytes
                .push(line.trim_end_matches("kB").trim().parse::<f64>().unwrap() * 1024e-6);
        }
    }

    /// Compares the last quarter of the run with the second, by when every buffer has its size.
    pub fn assert_flat(&self, backend: &str) {
        let quarters = self.megabytes.chunks(READINGS / 4);
        let peaks: Vec<_> =
            quarters.map(|quarter| quarter.iter().copied().fold(0.0, f64::max)).collect();
        println!("{backend}: {} cycles, with peaks by quarter of {peaks:.1?} MB", self.cycles);
        assert!(peaks[3] < peaks[1] + DRIFT && peaks[3] < 256.0, "{:.1?}", self.megabytes);
    }
}
