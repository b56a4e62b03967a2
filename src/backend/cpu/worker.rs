//! One thread's work: rolling out blocks of paths, and adding them to a Partial.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::draw::Place;
use super::machine::{Machine, Shared};
use super::{Block, VECTORS, lanes, math, reduce};
use crate::backend::Partial;
use crate::backend::partial::Moments;
use crate::common::spans;

/// The memory for a block's outputs. A longer horizon is rolled out twice: once for the weights,
/// and once more to average it a window at a time.
const WINDOW_BYTES: usize = 4 << 20;

/// A block of paths of one problem.
#[derive(Clone)]
pub struct Paths(pub usize, pub Range<usize>);

pub struct Worker<S: Simd> {
    machine: Machine<S>,
    /// The steps whose outputs `outputs` holds.
    window: usize,
    outputs: Vec<Block<S>>,
    /// The ending of the block in hand, then its outputs if they fit.
    own: Vec<Block<S>>,
    sums: Vec<[f32; 4]>,
}

fn place(run: &Shared, Paths(problem, paths): &Paths) -> Place {
    Place {
        stream: run.job.stream(*problem, run.kernel.program.draws),
        first_path: paths.start as u32,
    }
}

impl<S: Simd> Worker<S> {
    pub fn new(simd: S) -> Self {
        Self { machine: Machine::new(simd), window: 0, outputs: vec![], own: vec![], sums: vec![] }
    }

    /// The steps in a window, and the length of `own`.
    fn sizes(run: &Shared) -> (usize, usize) {
        let program = &run.kernel.program;
        let fitting = WINDOW_BYTES.checked_div(program.roots.outputs.len() * size_of::<Block<S>>());
        let window = fitting.unwrap_or(usize::MAX).clamp(1, program.steps);
        let is_whole = window == program.steps || run.job.kept > program.roots.ending.len();
        (window, 1 + if is_whole { program.columns() } else { program.results() })
    }

    /// The memory that [`Self::allocate`] takes.
    pub fn bytes(run: &Shared) -> usize {
        let (program, (window, own)) = (&run.kernel.program, Self::sizes(run));
        let blocks = window * program.roots.outputs.len() + own + run.tapes.slots;
        let sums = program.columns() * size_of::<[f32; 4]>();
        blocks.saturating_mul(size_of::<Block<S>>()).saturating_add(sums)
    }

    pub fn allocate(&mut self, run: &Shared) {
        let (program, zeros) =
            (&run.kernel.program, [math::splat(self.machine.simd, 0.0); VECTORS]);
        let (window, own) = Self::sizes(run);
        self.window = window;
        self.outputs.resize(window * program.roots.outputs.len(), zeros);
        self.own.resize(own, zeros);
        self.sums.resize(program.columns(), [0.0; 4]);
        self.machine.allocate(run);
    }

    pub fn run(&mut self, run: &Shared, block: Paths, into: &mut Partial) {
        let mut own = std::mem::take(&mut self.own);
        self.roll_out(run, &block, &mut own);
        if run.job.kept > 0 {
            let first = into.kept.len();
            into.kept.resize(first + block.1.len() * run.job.kept, 0.0);
            for (path, row) in into.kept[first..].chunks_exact_mut(run.job.kept).enumerate() {
                let pairs = row.iter_mut().zip(&own);
                pairs.for_each(|(value, column)| *value = reduce::lane::<S>(column, path).into());
            }
        }
        self.average(run, &block, &own, into);
        self.own = own;
    }

    /// Fills `columns` with the ending, and then with all outputs if there is room for them.
    pub fn roll_out(&mut self, run: &Shared, block: &Paths, columns: &mut [Block<S>]) {
        let program = &run.kernel.program;
        let place = place(run, block);
        let machine = &mut self.machine;
        let (ending, outputs) = columns.split_at_mut(program.roots.ending.len());
        machine.start(run, block.0, place);
        if outputs.is_empty() {
            for steps in spans(0..program.steps, self.window) {
                machine.advance(run, place, steps, &mut self.outputs);
            }
        } else {
            machine.advance(run, place, 0..program.steps, outputs);
        }
        machine.execute(run, &run.tapes.ending, program.steps, ending);
    }

    /// Adds a block that was rolled out into `columns`, and replays the outputs that they lack.
    pub fn average(
        &mut self,
        run: &Shared,
        block: &Paths,
        columns: &[Block<S>],
        into: &mut Partial,
    ) {
        let Self { machine, window, outputs, sums, .. } = self;
        let (program, simd) = (&run.kernel.program, machine.simd);
        let weighed = kernel!(simd, reduce::weigh(simd, &columns[0], block.1.len()));
        let sum = |columns: &[Block<S>], errors: bool, sums: &mut [[f32; 4]]| {
            kernel!(simd, weighed.sum(simd, columns, errors, sums));
        };
        sum(&columns[1..], run.job.errors, sums);
        if run.job.reweighting.is_none() {
            kernel!(simd, weighed.add_to(&mut into.tail, block.1.start));
            if !run.job.errors {
                sum(&columns[1..], true, &mut sums[..program.results().min(1)]);
            }
        }
        if columns.len() <= program.columns() {
            let (place, width) = (place(run, block), program.roots.outputs.len());
            machine.start(run, block.0, place);
            for steps in spans(0..program.steps, *window) {
                machine.advance(run, place, steps.clone(), outputs);
                sum(
                    outputs,
                    run.job.errors,
                    &mut sums[program.results()..][steps.start * width..steps.end * width],
                );
            }
        }
        let moments = sums.iter().map(|&sums| Moments::from_centred(sums, &weighed.totals));
        into.add(&weighed.totals, moments);
    }
}

/// The blocks of a task.
pub fn blocks<S: Simd>((problem, paths): (usize, Range<usize>)) -> impl Iterator<Item = Paths> {
    spans(paths, lanes::<S>()).map(move |paths| Paths(problem, paths))
}
