//! The back end that picks for the user.
//!
//! The first run that could gain from a GPU times both back ends on its own model, and fits a
//! fixed cost and a cost per path to each. From then on the choice depends on a run's size alone,
//! so a controller, whose runs are all one size, changes back end only if its GPU fails.

use std::time::Instant;

use super::{CpuOptions, Job, Partial, Runner, cpu};
use crate::error::{Error, Result};
use crate::program::{Kernel, Program};

/// Less work than this takes a core about as long as a GPU's round trip, so no driver is loaded.
const TOO_SMALL_FOR_A_GPU: usize = 1 << 22;
/// A driver may take many seconds to compile more operations than this, which nobody asked for.
const TOO_LARGE_FOR_A_DRIVER: usize = 10_000;
/// A timing grows until it is this long, in seconds, or has this many paths.
const LONG_ENOUGH: (f64, usize) = (0.005, 1 << 20);

/// A run's time in seconds, as a line through two timings.
#[derive(Clone, Copy, Debug)]
struct TimeModel {
    fixed: f64,
    per_path: f64,
}

impl TimeModel {
    fn fit(mut time: impl FnMut(usize) -> Result<f64>) -> Result<Self> {
        let few = 256;
        let short = time(few)?;
        let (mut many, mut long) = (few, short);
        // A GPU's time is flat until it is full, so the slope needs a clearly longer run.
        while many < LONG_ENOUGH.1 && long < LONG_ENOUGH.0.max(2.0 * short) {
            many *= 4;
            long = time(many)?;
        }
        let per_path = (long - short).max(0.0) / (many - few) as f64;
        Ok(Self { fixed: short - per_path * few as f64, per_path })
    }

    fn seconds(self, paths: usize) -> f64 {
        self.fixed + self.per_path * paths as f64
    }
}

struct GpuOption {
    runner: Box<dyn Runner>,
    /// Its own and the CPU's. Without them, it always leads.
    time_models: Option<[TimeModel; 2]>,
}

/// Gives nothing if there is no hardware.
type OpenGpu = Box<dyn Fn() -> Option<Result<Box<dyn Runner>>> + Send>;

pub(super) struct Auto {
    cpu: Box<dyn Runner>,
    work_per_path: usize,
    columns: usize,
    /// Kept until a run is large enough, and has timed both back ends.
    open_gpu: Option<OpenGpu>,
    gpu: Option<GpuOption>,
    gpu_leads: bool,
    /// Once the GPU has failed, the description that says why.
    failure: Option<String>,
}

impl Auto {
    pub fn new(program: &Program, options: CpuOptions) -> Result<Self> {
        let kernel = Kernel::new(program)?;
        Ok(Self {
            work_per_path: kernel.work_per_step().saturating_mul(program.steps),
            columns: program.columns(),
            open_gpu: hardware_gpu(program)
                .filter(|_| kernel.operations() <= TOO_LARGE_FOR_A_DRIVER),
            cpu: cpu::compile(kernel, options)?,
            gpu: None,
            gpu_leads: false,
            failure: None,
        })
    }

    /// Takes this GPU without timing it.
    #[cfg(feature = "gpu")]
    pub fn preferring(mut self, gpu: Result<Box<dyn Runner>>) -> Self {
        self.open_gpu = None;
        self.gpu_leads = true;
        self.admit(gpu.map(|runner| GpuOption { runner, time_models: None }));
        self
    }

    fn admit(&mut self, option: Result<GpuOption>) {
        self.gpu = option.inspect_err(|error| self.note(error)).ok();
    }

    fn note(&mut self, error: &Error) {
        self.failure = Some(format!("{}, in place of the GPU: {error}", self.cpu.description()));
    }

    fn time(runner: &mut dyn Runner, run: &Job, columns: usize) -> Result<TimeModel> {
        let starts = &run.starts[..run.starts.len() / run.noise_ids.len()];
        let mut partial = [Partial::default()];
        TimeModel::fit(|paths| {
            let job = Job { paths: 0..paths, starts, noise_ids: &[0], kept: 0, ..run.clone() };
            let reweighting = run.reweighting.map(|own| own.tempering.into());
            let job = Job { members: &[], reweighting, ..job };
            // The best of three leaves out first allocations and a sleeping device.
            (0..3).try_fold(f64::INFINITY, |best, _| {
                partial[0].reset(columns);
                let start = Instant::now();
                runner.run(&job, &mut partial)?;
                Ok(best.min(start.elapsed().as_secs_f64()))
            })
        })
    }
}

#[cfg(feature = "gpu")]
fn hardware_gpu(program: &Program) -> Option<OpenGpu> {
    let program = program.clone();
    Some(Box::new(move || {
        Some(super::gpu::Device::hardware()?.and_then(|device| device.compile(&program)))
    }))
}

#[cfg(not(feature = "gpu"))]
fn hardware_gpu(_: &Program) -> Option<OpenGpu> {
    None
}

impl Runner for Auto {
    fn prepare(&mut self, run: &Job) -> Result<()> {
        let paths = run.paths.len().saturating_mul(run.noise_ids.len());
        let is_large = paths.saturating_mul(self.work_per_path) >= TOO_SMALL_FOR_A_GPU;
        if let Some(open) = self.open_gpu.as_ref().filter(|_| is_large) {
            let timed = open().map(|opened| {
                let mut runner = opened?;
                let own = Self::time(&mut *runner, run, self.columns)?;
                let cpu = Self::time(&mut *self.cpu, run, self.columns)?;
                Ok(GpuOption { runner, time_models: Some([own, cpu]) })
            });
            match timed {
                // That is no fault of the GPU's, so the next run times it again.
                Some(Err(Error::Interrupted)) => return Err(Error::Interrupted),
                Some(option) => self.admit(option),
                None => {}
            }
            self.open_gpu = None;
        }
        let is_faster =
            |[gpu, cpu]: [TimeModel; 2]| is_large && gpu.seconds(paths) < cpu.seconds(paths);
        self.gpu_leads = self.gpu.as_ref().is_some_and(|gpu| gpu.time_models.is_none_or(is_faster));
        Ok(())
    }

    fn run(&mut self, job: &Job, partials: &mut [Partial]) -> Result<()> {
        let gpu = self.gpu.as_mut().filter(|_| self.gpu_leads);
        gpu.map_or(&mut self.cpu, |gpu| &mut gpu.runner).run(job, partials)
    }

    fn gives_up_gpu(&mut self, error: &Error) -> bool {
        let given_up = self.gpu.take_if(|_| self.gpu_leads && *error != Error::Interrupted);
        given_up.inspect(|_| self.note(error)).is_some()
    }

    fn gpu_failed(&self) -> bool {
        self.failure.is_some()
    }

    fn description(&self) -> &str {
        let gpu = self.gpu.as_ref().filter(|_| self.gpu_leads);
        self.failure.as_deref().unwrap_or(gpu.map_or(&self.cpu, |gpu| &gpu.runner).description())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::backend::Key;
    use crate::graph::Symbols;

    /// A name, and whether its runs work.
    struct Mock(&'static str, bool);

    impl Runner for Mock {
        fn run(&mut self, _: &Job, _: &mut [Partial]) -> Result<()> {
            if self.1 { Ok(()) } else { Err(Error::DeviceLost("unplugged".into())) }
        }

        fn description(&self) -> &str {
            self.0
        }
    }

    fn auto(gpu: Option<GpuOption>, open_gpu: Option<OpenGpu>) -> Auto {
        let cpu = Box::new(Mock("cpu", true));
        Auto {
            cpu,
            work_per_path: 10_000,
            columns: 0,
            open_gpu,
            gpu,
            gpu_leads: false,
            failure: None,
        }
    }

    /// A GPU with a 200 µs round trip that is full at 32,768 paths, against 0.1 µs a path.
    fn option(works: bool) -> GpuOption {
        let gpu_time = TimeModel::fit(|paths| Ok(2e-4 + 2e-9 * paths.max(32_768) as f64)).unwrap();
        let cpu_time = TimeModel::fit(|paths| Ok(5e-6 + 1e-7 * paths as f64)).unwrap();
        GpuOption { runner: Box::new(Mock("gpu", works)), time_models: Some([gpu_time, cpu_time]) }
    }

    fn run(auto: &mut Auto, paths: usize) -> Result<&str> {
        let (symbols, key) = (&Symbols::default(), Key { seed: 0, round: 0 });
        let job = Job { noise_ids: &[0], ..Job::new(symbols, key, 0..paths) };
        auto.prepare(&job)?;
        auto.run(&job, &mut [])?;
        Ok(auto.description())
    }

    #[test]
    fn each_size_goes_to_the_back_end_that_is_faster_for_it() {
        let mut auto = auto(Some(option(true)), None);
        for (paths, faster) in [(64, "cpu"), (2400, "cpu"), (2900, "gpu"), (1 << 24, "gpu")] {
            assert_eq!(run(&mut auto, paths), Ok(faster), "{paths} paths");
        }
    }

    #[test]
    fn a_small_run_opens_no_gpu() {
        let mut auto = auto(None, Some(Box::new(|| panic!("the GPU was opened"))));
        assert_eq!(run(&mut auto, 256), Ok("cpu"));
    }

    #[test]
    fn an_interrupted_timing_does_not_count_against_the_gpu() {
        let is_first = std::cell::Cell::new(true);
        let open = move || -> Option<Result<Box<dyn Runner>>> {
            let interrupted = is_first.replace(false);
            Some(if interrupted {
                Err(Error::Interrupted)
            } else {
                Ok(Box::new(Mock("gpu", true)))
            })
        };
        let mut auto = auto(None, Some(Box::new(open)));
        assert_eq!(run(&mut auto, 1 << 20), Err(Error::Interrupted));
        assert!(run(&mut auto, 1 << 20).is_ok() && auto.gpu.is_some() && !auto.gpu_failed());
    }

    #[test]
    fn a_gpu_that_fails_is_not_used_again() {
        let after = "cpu, in place of the GPU: the GPU device was lost: unplugged";
        let mut never_worked =
            auto(None, Some(Box::new(|| Some(Ok(Box::new(Mock("gpu", false)))))));
        assert_eq!(run(&mut never_worked, 1 << 20), Ok(after));

        let mut lost_later = auto(Some(option(false)), None);
        let error = run(&mut lost_later, 1 << 20).unwrap_err();
        assert!(!lost_later.gives_up_gpu(&Error::Interrupted) && !lost_later.gpu_failed());
        assert!(lost_later.gives_up_gpu(&error) && lost_later.gpu_failed());
        assert_eq!(run(&mut lost_later, 1 << 20), Ok(after));
        assert!(!lost_later.gives_up_gpu(&error));
    }
}
