//! Fitting a cycle into a limit on wall-clock time.

use std::time::{Duration, Instant};

/// A deadline does not cut a round to fewer paths than this.
const FEWEST_PATHS: usize = 64;
/// Another round starts only if it would fit at this multiple of the last one's time.
const SAFETY_FACTOR: f64 = 1.25;
/// The paths are chosen so that one round takes this share of the limit.
const SHARE_FOR_ONE_ROUND: f64 = 0.8;
/// From one cycle to the next, they grow by at most this factor.
const MOST_GROWTH: f64 = 2.0;

pub(super) struct Deadline {
    limit: Duration,
    /// Tests put a clock of their own here.
    pub now: fn() -> Instant,
    cycle_began: Instant,
    /// When the last round or the last tracking ended.
    last_lap: Instant,
    /// From the start of this cycle to the end of its first round.
    first_round: Option<Duration>,
    /// What a tube last took after the search, which the rounds must leave room for.
    tracking: Duration,
    /// The paths that one round has time for.
    pub affordable_paths: usize,
}

impl Deadline {
    pub fn new(limit: Duration) -> Self {
        let now = Instant::now();
        Self {
            limit,
            now: Instant::now,
            cycle_began: now,
            last_lap: now,
            first_round: None,
            tracking: Duration::ZERO,
            affordable_paths: usize::MAX,
        }
    }

    pub fn begin_cycle(&mut self) {
        self.cycle_began = (self.now)();
        self.last_lap = self.cycle_began;
        self.first_round = None;
    }

    /// Notes the end of a round, and tells whether there is time for another.
    pub fn end_round(&mut self) -> bool {
        let round = self.lap();
        let used = self.last_lap - self.cycle_began;
        self.first_round.get_or_insert(used);
        used + (round + self.tracking).mul_f64(SAFETY_FACTOR) < self.limit
    }

    pub fn end_tracking(&mut self) {
        self.tracking = self.lap();
    }

    /// Chooses the paths of later cycles, from the time that this many took.
    pub fn end_cycle(&mut self, paths: usize) {
        let shortest_cycle = self.first_round.unwrap_or_default() + self.tracking;
        let room = SHARE_FOR_ONE_ROUND * self.limit.as_secs_f64();
        let growth = (room / shortest_cycle.as_secs_f64().max(1e-9)).min(MOST_GROWTH);
        self.affordable_paths = ((paths as f64 * growth) as usize).max(FEWEST_PATHS);
    }

    pub fn has_passed(&self) -> bool {
        (self.now)() - self.cycle_began >= self.limit
    }

    /// The time since the last lap.
    fn lap(&mut self) -> Duration {
        let before = std::mem::replace(&mut self.last_lap, (self.now)());
        self.last_lap - before
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::{Backend, Controller, ControllerBuilder, Model, Status};

    thread_local! {
        static NOW: Cell<Instant> = Cell::new(Instant::now());
        static LAP: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    }

    /// The clock is read once after each round and each tracking, so each of them takes a lap.
    fn test_clock() -> Instant {
        NOW.set(NOW.get() + LAP.get());
        NOW.get()
    }

    fn cart() -> Model<1, 1> {
        Model::new(|[x], [u], _| [x + 0.1 * u]).cost(|[x], _, _| x * x)
    }

    fn builder(model: &Model<1, 1>) -> ControllerBuilder<1, 1> {
        let builder = Controller::builder(model).dt(0.1).horizon(8).bounds([-1.0..=1.0]);
        builder.samples(1000).backend(Backend::Cpu)
    }

    fn with_10_ms(builder: ControllerBuilder<1, 1>) -> Controller {
        let mut controller = builder.deadline(Duration::from_millis(10)).build().unwrap();
        controller.supervisor.deadline.as_mut().unwrap().now = test_clock;
        controller
    }

    /// The rounds and the paths of a cycle in which each round takes this many milliseconds.
    fn cycle(controller: &mut Controller, state: f64, milliseconds: f64) -> (usize, u64) {
        LAP.set(Duration::from_secs_f64(milliseconds / 1e3));
        let search = controller.step(&[state]).unwrap().search;
        (search.rounds, search.samples)
    }

    #[test]
    fn rounds_stop_before_another_would_be_late() {
        let mut controller = with_10_ms(builder(&cart()));
        // After n rounds of length t, another starts only if (n + 1.25) t is under 10 ms.
        for (milliseconds, rounds) in [(1.0, 9), (2.0, 4), (2.4, 3), (4.4, 2), (4.5, 1)] {
            assert_eq!(cycle(&mut controller, 1.0, milliseconds), (rounds, 1000));
        }
        assert_eq!(cycle(&mut with_10_ms(builder(&cart()).rounds(3)), 1.0, 1.0), (3, 1000));
    }

    #[test]
    fn paths_shrink_after_an_overrun_and_come_back() {
        let mut controller = with_10_ms(builder(&cart()));
        let paths = [16.0, 32.0, 1000.0, 1.0, 1.0, 1.0, 1.0, 1.0]
            .map(|milliseconds| cycle(&mut controller, 1.0, milliseconds).1);
        assert_eq!(paths, [1000, 500, 125, 64, 128, 256, 512, 1000]);

        cycle(&mut controller, 1.0, 1000.0);
        controller.set_backend(Backend::Cpu).unwrap();
        assert_eq!(cycle(&mut controller, 1.0, 1.0).1, 1000);
    }

    #[test]
    fn an_overrun_leaves_paths_for_all_candidates() {
        let mut controller = with_10_ms(builder(&cart()).candidates(64));
        cycle(&mut controller, 1.0, 1000.0);
        assert_eq!(cycle(&mut controller, 1.0, 1000.0), (1, 67));
    }

    #[test]
    fn rounds_leave_room_for_a_tube() {
        let mut controller = with_10_ms(builder(&cart()).tube([1.0]));
        assert_eq!(cycle(&mut controller, 0.0, 1.0).0, 9);
        // The tracking is now known to take 1 ms too, so the rule is n + 2.5 < 10.
        assert_eq!(cycle(&mut controller, 0.0, 1.0).0, 8);
        // One round and the tracking take twice the 8 ms that they may.
        cycle(&mut controller, 0.0, 8.0);
        assert_eq!(cycle(&mut controller, 0.0, 8.0), (1, 500));
    }

    #[test]
    fn a_late_cycle_still_escapes_at_full_effort() {
        let mut controller = with_10_ms(builder(&cart().constraints(|[x], _| 1.0 - x)));
        LAP.set(Duration::from_secs(1));
        let command = controller.step(&[5.0]).unwrap();
        assert_eq!((command.status, command.control[0]), (Status::Infeasible, -1.0));
    }
}
