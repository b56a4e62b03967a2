//! How often a result that is called reliable is wrong, and how often a sound one is doubted.

use std::ops::{AddAssign, Range};

use pathsum::{Backend, Error, Sampler};

use super::problems::{self, Exact, Problem};

#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    runs: u32,
    reliable: u32,
    /// Reliable, with some number over four errors off.
    wrong: u32,
    /// Runs with light tails and an ESS over 1,000.
    sound: u32,
    sound_and_reliable: u32,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.runs += other.runs;
        self.reliable += other.reliable;
        self.wrong += other.wrong;
        self.sound += other.sound;
        self.sound_and_reliable += other.sound_and_reliable;
    }
}

impl Tally {
    /// Each check is a value, its error and the truth.
    fn of(problem: Problem, is_reliable: bool, ess: f64, checks: &[[f64; 3]]) -> Self {
        let is_right =
            checks.iter().all(|[value, error, exact]| (value - exact).abs() <= 4.0 * error);
        let is_sound = problem.is_light && ess > 1000.0;
        Self {
            runs: 1,
            reliable: is_reliable.into(),
            wrong: (is_reliable && !is_right).into(),
            sound: is_sound.into(),
            sound_and_reliable: (is_sound && is_reliable).into(),
        }
    }

    fn print(self, name: &str) {
        let Self { runs, reliable, wrong, sound, sound_and_reliable } = self;
        println!("| {name} | {runs} | {reliable} | {wrong} | {sound_and_reliable} of {sound} |");
    }
}

type Method = fn(Problem, Exact, &mut Sampler, usize) -> pathsum::Result<Tally>;

const ESTIMATE: Method = |problem, exact, sampler, paths| {
    let e = sampler.estimate(&problem.start(), paths)?;
    let observed = e.mean("observed")?;
    let checks = [
        [e.log_z, e.log_z_error, exact.log_z],
        [e.control[0], e.control_error[0], exact.end],
        [observed.value, observed.error, exact.observed],
    ];
    Ok(Tally::of(problem, e.is_reliable(), e.ess, &checks))
};

const GRADIENT: Method = |problem, exact, sampler, paths| {
    let g = sampler.gradient(&problem.start(), paths)?;
    Ok(Tally::of(problem, g.is_reliable(), g.ess, &[[g.log_z[0], g.log_z_error[0], exact.end]]))
};

/// Prints a Markdown table, and checks its totals.
fn calibrate(problems: &[Problem], method: Method, budgets: &[usize], seeds: Range<u64>) {
    println!("| Problem | Runs | Reliable | Reliable and wrong | Light tails called reliable |");
    println!("|---|--:|--:|--:|--:|");
    let mut total = Tally::default();
    for (number, &problem) in (0..).zip(problems) {
        let (mut sampler, exact) = (problem.sampler(Backend::Cpu), problem.exact());
        let mut tally = Tally::default();
        for seed in seeds.clone() {
            // Problems that shared their noise would fail together.
            problem.prepare(&mut sampler, seed + (number << 32));
            for &paths in budgets {
                tally += match method(problem, exact, &mut sampler, paths) {
                    Err(Error::NoLivePath { .. }) => Tally { runs: 1, ..Tally::default() },
                    outcome => outcome.unwrap(),
                };
            }
        }
        tally.print(problem.name);
        total += tally;
    }
    total.print("All");
    assert!(200 * total.wrong <= total.reliable, "{total:?}");
    assert!(total.sound > 0 && 10 * total.sound_and_reliable >= 9 * total.sound, "{total:?}");
}

fn calibrate_both(budgets: &[usize], seeds: Range<u64>) {
    let mut problems = problems::all();
    calibrate(&problems, ESTIMATE, budgets, seeds.clone());
    // A gradient's work grows as the square of the state.
    problems.retain(|problem| !problem.is_wide);
    calibrate(&problems, GRADIENT, budgets, seeds);
}

#[test]
fn a_sample_of_the_calibration_holds() {
    calibrate_both(&[1000, 10_000], 100..115);
}

#[test]
#[ignore = "it takes half a minute, and gives the figures of docs/sampler.md"]
fn the_whole_calibration_holds() {
    calibrate_both(&[1000, 10_000, 100_000], 0..100);
}
