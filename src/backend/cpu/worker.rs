//! One thread's work: rolling out blocks of paths, and adding them to a Partial.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::draw::Place;
use super::machine::{Machine, Shared};
use super::{Block, VECTORS, lanes, math, reduce};
use crate::backend::Partial;
use crate::backend::partial::Moments;

/// The memory for a block's outputs. A longer horizon is rolled out twice: once for the weights,
/// and once more to average it a window at a time.
const WINDOW_BYTES: usize = 4 << 20;

pub struct Worker<S: Simd> {
    machine: Machine<S>,
    window: usize,
    outputs: Vec<Block<S>>,
    ending: Vec<Block<S>>,
    sums: Vec<[f32; 4]>,
}

impl<S: Simd> Worker<S> {
    pub fn new(simd: S) -> Self {
        let machine = Machine::new(simd);
        Self { machine, window: 0, outputs: vec![], ending: vec![], sums: vec![] }
    }

    pub fn allocate(&mut self, run: &Shared) {
        let (program, zeros) =
            (&run.kernel.program, [math::splat(self.machine.simd, 0.0); VECTORS]);
        let outputs = program.roots.outputs.len();
        let fitting = WINDOW_BYTES.checked_div(outputs * size_of::<Block<S>>());
        self.window = fitting.unwrap_or(usize::MAX).clamp(1, program.steps);
        self.outputs.resize(self.window * outputs, zeros);
        self.ending.resize(program.roots.ending.len(), zeros);
        self.sums.resize(program.columns(), [0.0; 4]);
        self.machine.allocate(run);
    }

    pub fn run(&mut self, run: &Shared, problem: usize, paths: Range<usize>, into: &mut Partial) {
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
