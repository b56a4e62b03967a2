//! Running a job: plan it, and submit its commands in batches of bounded length.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::context::{self, Context};
use super::device::forked;
use super::plan::{Capacity, Command, Plan};
use super::resident::Resident;
use super::shader::Shader;
use super::submission::Submitter;
use crate::backend::{Job, Partial, Runner};
use crate::common::fork::ProcessBound;
use crate::common::{interrupt, spans};
use crate::error::{Result, require_within};
use crate::limits;
use crate::program::{Kernel, Program, Tables};

/// A submission grows while it takes less than this, which leaves a wide margin to any watchdog.
const BRISK: Duration = Duration::from_millis(10);
/// It shrinks again when it takes longer than this, as on a card that has slowed down.
const SLOW: Duration = Duration::from_millis(100);
/// What one submission reads back, unless a single tile's summaries are larger.
const READ_BACK_BYTES: usize = 8 << 20;
const MOST_COMMANDS: usize = 256;
/// Some drivers' compilers recurse as deep as a chain of operations is long. Only what they touch
/// of this takes memory.
const COMPILER_STACK: usize = 4096 * limits::GPU_NODES;

pub struct Gpu {
    compiled: ProcessBound<Compiled>,
    description: String,
}

/// A Program on a device.
struct Compiled {
    context: Arc<Context>,
    capacity: Capacity,
    kernel: Kernel,
    shader: Shader,
    resident: Resident,
    submitter: Submitter,
    tables: Tables,
    commands: Vec<Command>,
    /// The operations that this device is trusted with in one submission.
    work_per_submission: u64,
}

impl Gpu {
    pub fn new(context: Arc<Context>, program: &Program) -> Result<Self> {
        let kernel = Kernel::new(program)?;
        require_within(
            "the number of operations in a step on a GPU",
            limits::GPU_NODES,
            kernel.operations(),
        )?;
        let shader = Shader::new(&kernel, &context.limits);
        let weights = 16 * shader.weight_vectors;
        require_within(
            "the size of all networks on this GPU, in bytes",
            context.largest_binding(),
            weights,
        )?;
        let (resident, roll_out) = context.guarded(|| {
            let resident = Resident::new(&context, &shader);
            let layouts = [Some(&context.layout), Some(&resident.layout)];
            let compile = || context::pipeline(&context.device, &shader.source, &layouts);
            let roll_out = stacker::grow(COMPILER_STACK, compile);
            (resident, roll_out)
        })?;
        let info = context.device.adapter_info();
        let is_software = info.device_type == wgpu::DeviceType::Cpu;
        let capacity = Capacity::new(context.largest_binding(), is_software);
        let compiled = Compiled {
            submitter: Submitter::new(context.clone(), roll_out, 16 * shader.uniform_vectors),
            tables: Tables::default(),
            commands: vec![],
            work_per_submission: capacity.work,
            context,
            capacity,
            kernel,
            shader,
            resident,
        };
        let kind = if is_software { ", software" } else { "" };
        let description = format!("gpu ({}, {}{kind})", info.name, info.backend);
        Ok(Self { compiled: ProcessBound::new(compiled), description })
    }
}

impl Runner for Gpu {
    fn run(&mut self, job: &Job, partials: &mut [Partial]) -> Result<()> {
        self.compiled.get_mut().ok_or_else(forked)?.run(job, partials)
    }

    fn description(&self) -> &str {
        &self.description
    }
}

impl Compiled {
    fn run(&mut self, job: &Job, partials: &mut [Partial]) -> Result<()> {
        let Self { context, kernel, shader, resident, submitter, tables, commands, .. } = self;
        let mut plan = Plan::new(&kernel.program, shader.load, job, self.capacity)?;
        resident.update(context, shader, job.symbols)?;
        kernel.tabulate(|problem| job.scope(problem), job.starts, tables);
        submitter.load(&resident.headers, tables, job, &mut plan.shared);

        let mut submit = |commands: &mut Vec<Command>| {
            let outcome = submitter.submit(commands, &plan, &resident.bindings, job, partials);
            commands.clear();
            outcome
        };
        let (mut work, mut bytes) = (0, 0);
        let mut emit = |command: Command| {
            match &command {
                Command::Collect(pieces) => bytes += plan.summary_bytes(pieces.len()),
                Command::Dispatch { work: more, .. } => {
                    let is_heavy = work > 0 && work + more > self.work_per_submission;
                    if is_heavy || bytes >= READ_BACK_BYTES || commands.len() >= MOST_COMMANDS {
                        let start = Instant::now();
                        submit(commands)?;
                        let took = start.elapsed();
                        let trusted = &mut self.work_per_submission;
                        if is_heavy && took < BRISK {
                            *trusted *= 2;
                        } else if took > SLOW {
                            *trusted = (*trusted / 2).max(self.capacity.work);
                        }
                        interrupt::check()?;
                        (work, bytes) = (0, 0);
                    }
                    work += more;
                }
            }
            commands.push(command);
            Ok(())
        };
        for pieces in spans(0..job.pieces(plan.width), plan.pieces_per_tile) {
            plan.tile(pieces, &mut emit)?;
        }
        submit(commands)
    }
}
