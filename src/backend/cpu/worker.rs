//! One thread's work: rolling out blocks of paths, and adding them to a Partial.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::draw::{self, Place};
use super::schedule::Call;
use super::tape::{Stage, Tapes};
use super::{Block, VECTORS, arithmetic, dense, lanes, lookup, math, reduce};
use crate::backend::noise::steps_per_batch;
use crate::backend::partial::Moments;
use crate::backend::{Job, Partial};
use crate::graph::{Symbols, Unary};
use crate::program::{Kernel, Tables};

/// The memory for a block's outputs. A longer horizon is rolled out twice: once for the weights,
/// and once more to average it a window at a time.
const WINDOW_BYTES: usize = 4 << 20;

/// Compiles `$body` as a function of its own for the instruction set. One large function would
/// spill registers and take minutes to build.
macro_rules! kernel {
    ($simd:expr, $body:expr) => {
        out_of_line(
            $simd,
            #[inline(always)]
            || $body,
        )
    };
}

#[inline(never)]
fn out_of_line<S: Simd, T>(simd: S, body: impl FnOnce() -> T) -> T {
    simd.vectorize(body)
}

/// What all threads read during a run.
pub struct Shared<'a> {
    pub job: &'a Job<'a>,
    pub kernel: &'a Kernel,
    pub tapes: &'a Tapes,
    pub tables: &'a Tables,
}

pub struct Worker<S: Simd> {
    machine: Machine<S>,
    window: usize,
    outputs: Vec<Block<S>>,
    ending: Vec<Block<S>>,
    sums: Vec<[f32; 4]>,
}

impl<S: Simd> Worker<S> {
    pub fn new(simd: S) -> Self {
        let machine = Machine { simd, slots: vec![], scalars: vec![] };
        Self { machine, window: 0, outputs: vec![], ending: vec![], sums: vec![] }
    }

    pub fn allocate(&mut self, Shared { kernel, tapes, .. }: &Shared) {
        let (program, zeros) = (&kernel.program, [math::splat(self.machine.simd, 0.0); VECTORS]);
        let outputs = program.roots.outputs.len();
        let fitting = WINDOW_BYTES.checked_div(outputs * size_of::<Block<S>>());
        self.window = fitting.unwrap_or(usize::MAX).clamp(1, program.steps);
        self.outputs.resize(self.window * outputs, zeros);
        self.ending.resize(program.roots.ending.len(), zeros);
        self.sums.resize(program.columns(), [0.0; 4]);
        self.machine.slots.resize(tapes.slots, zeros);
        self.machine.scalars.resize(kernel.per_run.len() + kernel.per_step.len(), 0.0);
    }

    pub fn run(&mut self, run: &Shared, problem: usize, paths: Range<usize>, into: &mut Partial) {
        self.machine.scalars[..run.tables.per_run.len()].copy_from_slice(&run.tables.per_run);
        for first in paths.clone().step_by(lanes::<S>()) {
            self.block(run, problem, first..paths.end.min(first + lanes::<S>()), into);
        }
    }

    fn block(&mut self, run: &Shared, problem: usize, paths: Range<usize>, into: &mut Partial) {
        let Self { machine, window, outputs, ending, sums } = self;
        let (job, program, simd) = (run.job, &run.kernel.program, machine.simd);
        let (steps, width) = (program.steps, program.roots.outputs.len());
        let windows = (0..steps).step_by(*window).map(|first| first..steps.min(first + *window));
        let first_path = paths.start as u32;
        let place = Place { key: job.key, problem: job.noise_ids[problem], first_path };

        machine.start(run, problem);
        windows.clone().for_each(|steps| machine.advance(run, place, steps, outputs));
        machine.execute(run, &run.tapes.ending, steps, ending);
        if job.scores {
            let score = |path| [0, 1].map(|column| reduce::lane::<S>(&ending[column], path).into());
            into.scores.extend((0..paths.len()).map(score));
        }

        let weighed = kernel!(simd, reduce::weigh(simd, &ending[0], paths.len()));
        let sum = |columns: &[Block<S>], sums: &mut [[f32; 4]]| {
            kernel!(simd, weighed.sum(simd, columns, job.errors, sums));
        };
        let (result_sums, step_sums) = sums.split_at_mut(program.results());
        sum(&ending[1..], result_sums);
        let replays = *window < steps;
        if replays {
            machine.start(run, problem);
        }
        for steps in windows {
            if replays {
                machine.advance(run, place, steps.clone(), outputs);
            }
            sum(outputs, &mut step_sums[steps.start * width..steps.end * width]);
        }
        let moments = sums.iter().map(|&sums| Moments::from_centred(sums, &weighed.totals));
        into.add(&weighed.totals, moments);
    }
}

/// The state that a tape runs on.
struct Machine<S: Simd> {
    simd: S,
    slots: Vec<Block<S>>,
    /// The per-run table, then this step's row of the per-step table.
    scalars: Vec<f32>,
}

impl<S: Simd> Machine<S> {
    fn start(&mut self, run: &Shared, problem: usize) {
        let (simd, carried) = (self.simd, run.kernel.program.carried());
        let starts = &run.tables.starts[problem * carried..][..carried];
        kernel!(simd, {
            for (slot, &start) in self.slots[run.tapes.first_carried..].iter_mut().zip(starts) {
                *slot = [math::splat(simd, start); VECTORS];
            }
        });
    }

    fn advance(
        &mut self,
        run: &Shared,
        place: Place,
        steps: Range<usize>,
        outputs: &mut [Block<S>],
    ) {
        let (simd, program) = (self.simd, &run.kernel.program);
        let (normals, width) = (program.normals, program.roots.outputs.len());
        let last_of_batch = steps_per_batch(normals) - 1;
        for (row, step) in steps.enumerate() {
            // The tape reads the first slots of the batch, so later steps move their normals there.
            let batch = &mut self.slots[..run.tapes.first_carried];
            match step & last_of_batch {
                0 => kernel!(simd, draw::normals(simd, place, step * normals / 4, batch)),
                turn => kernel!(simd, {
                    for normal in 0..normals {
                        batch[normal] = batch[turn * normals + normal];
                    }
                }),
            }
            self.execute(run, &run.tapes.step, step, &mut outputs[row * width..]);
        }
    }

    fn execute(&mut self, run: &Shared, tape: &[Stage], step: usize, emitted: &mut [Block<S>]) {
        let (simd, slots, scalars) = (self.simd, &mut self.slots[..], &mut self.scalars[..]);
        let (first, width) = (run.tables.per_run.len(), run.kernel.per_step.len());
        scalars[first..].copy_from_slice(&run.tables.per_step[step * width..][..width]);
        for stage in tape {
            match stage {
                Stage::Arithmetic(code) => {
                    kernel!(simd, arithmetic::run(simd, code, slots, scalars))
                }
                Stage::Call { call, args, results } => {
                    perform(simd, run.job.symbols, *call, args, results, slots);
                }
                Stage::Emit(sources) => kernel!(simd, {
                    for (column, &slot) in emitted.iter_mut().zip(sources) {
                        *column = slots[slot];
                    }
                }),
            }
        }
    }
}

fn perform<S: Simd>(
    simd: S,
    symbols: &Symbols,
    call: Call,
    args: &[usize],
    results: &[usize],
    slots: &mut [Block<S>],
) {
    macro_rules! each {
        (|$x:ident| $values:expr) => {
            kernel!(simd, {
                let (input, outputs) = (args[0], [results[0], results[results.len() - 1]]);
                for vector in 0..VECTORS {
                    let $x = slots[input][vector];
                    for (output, value) in outputs.into_iter().zip($values) {
                        slots[output][vector] = value;
                    }
                }
            })
        };
    }
    match call {
        Call::SinCos => each!(|x| <[_; 2]>::from(math::sin_cos(simd, x))),
        Call::Function(Unary::Sin) => each!(|x| [math::sin_cos(simd, x).0]),
        Call::Function(Unary::Cos) => each!(|x| [math::sin_cos(simd, x).1]),
        Call::Function(Unary::Exp) => each!(|x| [math::exp(simd, x)]),
        Call::Function(Unary::Log) => each!(|x| [math::log(simd, x)]),
        Call::Function(Unary::Tanh) => each!(|x| [math::tanh(simd, x)]),
        Call::Function(Unary::Atan) => each!(|x| [math::atan(simd, x)]),
        Call::Function(other) => unreachable!("{other:?} is arithmetic"),
        Call::Lookup(symbol, format) => kernel!(simd, {
            slots[results[0]] =
                lookup::lookup(simd, symbols.cells(symbol), format.linear, args, slots);
        }),
        Call::Dense(symbol, shape) => {
            kernel!(simd, dense::apply(simd, (symbols.layer(symbol), shape), args, results, slots));
        }
    }
}
