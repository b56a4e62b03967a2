//! A Program with its back end, and the cutting of a long run into slices.

use super::partial::Moments;
use super::{Backend, Job, Partial, Reweighting, Risk, Runner};
use crate::common::{interrupt, spans};
use crate::error::{Granted, Result, reserve};
use crate::limits;
use crate::program::{Anchors, Program};

/// A slice is about this many path steps: a fraction of a second on a CPU.
const SLICE_STEPS: usize = 1 << 28;
/// The fewest and the most paths in a slice. The most also bounds its start values and tables.
const SLICE_PATHS: (usize, usize) = (1 << 14, 1 << 22);

pub(crate) type Progress = Box<dyn FnMut(f64) + Send>;

/// An engine, with the handles to its Program's columns.
pub(crate) struct Compiled<C> {
    pub engine: Engine,
    pub columns: C,
}

impl<C> Compiled<C> {
    /// From what lowering returns.
    pub fn new(lowered: (Program, C), backend: &Backend) -> Result<Self> {
        let (program, columns) = lowered;
        Ok(Self { engine: Engine::new(program, backend)?, columns })
    }

    /// What is in `slot`, which is lowered and compiled first if it is empty.
    pub fn once<'a>(
        slot: &'a mut Option<Self>,
        backend: &Backend,
        lower: impl FnOnce() -> Result<(Program, C)>,
    ) -> Result<&'a mut Self> {
        Ok(match slot {
            Some(compiled) => compiled,
            empty => empty.insert(Self::new(lower()?, backend)?),
        })
    }
}

pub(crate) struct Engine {
    pub program: Program,
    anchors: Anchors,
    runner: Box<dyn Runner>,
    starts: Vec<f64>,
    noise_ids: Vec<u32>,
    /// The outcome of the last run for each start. There may be more, from earlier runs.
    partials: Vec<Partial>,
    memory: Granted,
}

impl Engine {
    pub fn new(program: Program, backend: &Backend) -> Result<Self> {
        let runner = backend.compile(&program)?;
        Ok(Self {
            anchors: Anchors::of(&program),
            program,
            runner,
            starts: vec![],
            noise_ids: vec![],
            partials: vec![],
            memory: Granted::default(),
        })
    }

    pub fn description(&self) -> &str {
        self.runner.description()
    }

    /// Whether a GPU has failed, and the CPU has taken over.
    pub fn gpu_failed(&self) -> bool {
        self.runner.gpu_failed()
    }

    pub fn partials(&self) -> &[Partial] {
        &self.partials[..self.noise_ids.len()]
    }

    /// Sets each problem's noise and its first carried values. The other values start at 0.
    pub fn set_starts(
        &mut self,
        starts: impl IntoIterator<Item = (u32, impl IntoIterator<Item = f64>)>,
    ) {
        self.starts.clear();
        self.noise_ids.clear();
        for (noise_id, start) in starts {
            self.noise_ids.push(noise_id);
            self.starts.extend(start);
            self.starts.resize(self.noise_ids.len() * self.program.carried(), 0.0);
        }
    }

    /// Runs a job on the starts that were set. If the back end can leave a GPU that fails, the job
    /// starts again without it, so that nothing from that GPU is in the result.
    pub fn run(&mut self, job: Job, mut progress: Option<&mut Progress>) -> Result<()> {
        let each = size_of::<Partial>() + self.program.columns() * size_of::<Moments>();
        self.memory.require("the sums of the paths", each.saturating_mul(self.noise_ids.len()))?;
        self.partials.resize_with(self.partials.len().max(self.noise_ids.len()), Partial::default);
        self.set_baselines(&job);
        match self.attempt(job.clone(), progress.as_deref_mut()) {
            Err(error) if self.runner.gives_up_gpu(&error) => self.attempt(job, progress),
            outcome => outcome,
        }
    }

    /// The problems of a group get one baseline, and each carries what its own exceeds that by.
    fn set_baselines(&mut self, job: &Job) {
        let (carried, varied) = (self.program.carried(), self.program.varied);
        let Some(baseline) = &mut self.program.baseline else { return };
        let job = Job { noise_ids: &self.noise_ids, ..job.clone() };
        let (partials, mut own) = (&mut self.partials[..job.noise_ids.len()], 0.0);
        for (problem, partial) in partials.iter_mut().enumerate() {
            if varied || problem == 0 {
                own = baseline.total(job.scope(problem));
            }
            partial.baseline = own;
        }
        let Some(excess) = baseline.excess.filter(|_| job.group() > 1) else { return };
        let mean = job.reweighting.filter(|reweighting| reweighting.risk == Risk::Mean);
        for (group, starts) in
            partials.chunks_mut(job.group()).zip(self.starts.chunks_mut(job.group() * carried))
        {
            let each = group.iter().map(|member| member.baseline);
            // A mean needs no excess, and a cautious risk needs the digits of the costliest member.
            let common = match mean {
                Some(Reweighting { probabilities, .. }) => {
                    each.zip(probabilities).map(|(own, probability)| own * probability).sum()
                }
                None => each.fold(f64::MIN, f64::max),
            };
            for (member, start) in group.iter_mut().zip(starts.chunks_mut(carried)) {
                start[excess] = if mean.is_some() { 0.0 } else { member.baseline - common };
                member.baseline = common;
            }
        }
    }

    fn attempt(&mut self, job: Job, mut progress: Option<&mut Progress>) -> Result<()> {
        let Self { program, anchors, runner, starts, noise_ids, partials, .. } = self;
        let partials = &mut partials[..noise_ids.len()];
        partials.iter_mut().for_each(|partial| partial.reset(program.columns()));
        let kept = job.paths.len().saturating_mul(job.kept);
        for partial in partials.iter_mut().filter(|_| kept > 0) {
            reserve("the values of each path", &mut partial.kept, kept)?;
        }
        let whole = Job { starts, noise_ids, ..job };
        runner.prepare(&whole)?;

        // A power of two keeps the slices' edges on those of the back ends' own pieces.
        let mut length =
            (SLICE_STEPS / program.steps).next_power_of_two().clamp(SLICE_PATHS.0, SLICE_PATHS.1);
        if whole.reweighting.is_some() {
            length = limits::CONTROLLER_SAMPLES;
        }
        let values = program.carried() + if program.varied { 4 * program.steps } else { 0 };
        // A few paths still take the memory of a whole block.
        let fitting = (length / whole.paths.len().max(64)).min(SLICE_PATHS.1 / values);
        let together = (fitting / whole.group()).max(1) * whole.group();
        let (carried, mut first, mut done) = (program.carried(), 0, 0.0);
        while first < noise_ids.len() {
            // Problems that share a table share their anchors too.
            let starts = &starts[first * carried..];
            let joins = |start: &&[f64]| program.varied || anchors.are_near(starts, start);
            let count = 1 + starts.chunks(carried).take(together).skip(1).take_while(joins).count();
            let starts = &starts[..count * carried];
            let noise_ids = &noise_ids[first..][..count];
            let partials = &mut partials[first..][..count];
            first += count;
            for paths in spans(whole.paths.clone(), length) {
                let slice = Job { paths, starts, noise_ids, ..whole.clone() };
                runner.run(&slice, partials)?;

                interrupt::check()?;
                done += slice.total_paths() as f64;
                if let Some(report) = &mut progress {
                    report(done / (whole.paths.len() as f64 * whole.noise_ids.len() as f64));
                }
            }
        }
        Ok(())
    }
}
