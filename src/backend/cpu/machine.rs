//! Running a tape on one block of paths.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::draw::{self, Place};
use super::schedule::Call;
use super::tape::{Stage, Tapes};
use super::{Block, VECTORS, arithmetic, dense, lookup, math};
use crate::backend::Job;
use crate::backend::noise::{Stream, steps_per_batch};
use crate::common::interrupt::Signal;
use crate::graph::{Activation, Symbols, Unary};
use crate::program::{Kernel, Tables};

/// What all threads read during a run.
pub struct Shared<'a> {
    pub job: &'a Job<'a>,
    pub kernel: &'a Kernel,
    pub tapes: &'a Tapes,
    pub tables: &'a Tables,
    /// Once it is set, roll-outs leave off, and their results are thrown away.
    pub signal: Signal,
}

/// The state that a tape runs on.
pub struct Machine<S: Simd> {
    pub simd: S,
    slots: Vec<Block<S>>,
    /// The per-run table, then this step's row of the per-step table.
    scalars: Vec<f32>,
    /// Where the present problem's table starts.
    table: usize,
    fetched: Box<lookup::Fetched>,
}

impl<S: Simd> Machine<S> {
    pub fn new(simd: S) -> Self {
        Self { simd, slots: vec![], scalars: vec![], table: 0, fetched: Box::default() }
    }

    pub fn allocate(&mut self, Shared { kernel, tapes, .. }: &Shared) {
        self.slots.resize(tapes.slots, [math::splat(self.simd, 0.0); VECTORS]);
        self.scalars.resize(kernel.per_run.len() + kernel.per_step.len(), 0.0);
    }

    pub fn start(&mut self, run: &Shared, problem: usize, place: Place) {
        let (simd, program) = (self.simd, &run.kernel.program);
        let per_run = run.kernel.per_run.len();
        let index_slot = program.draws.index_argument();
        self.table = problem * run.kernel.table_stride();
        self.scalars[..per_run].copy_from_slice(&run.tables.values[self.table..][..per_run]);
        let starts = &run.tables.starts[problem * program.carried()..][..program.carried()];
        kernel!(simd, {
            for (slot, &start) in self.slots[run.tapes.first_carried..].iter_mut().zip(starts) {
                *slot = [math::splat(simd, start); VECTORS];
            }
            let lanes = S::f32s::from_fn(simd, |lane| lane as f32) + place.first_path as f32;
            for (vector, indices) in self.slots[index_slot].iter_mut().enumerate() {
                *indices = lanes + (vector * S::f32s::LEN) as f32;
            }
        });
        self.draw(Place { stream: place.stream.per_path(), ..place }, 0, index_slot);
        self.execute(run, &run.tapes.start, 0, &mut []);
    }

    fn draw(&mut self, place: Place, group: usize, count: usize) {
        let (simd, slots) = (self.simd, &mut self.slots[..count]);
        // Each kind gets code of its own, with no branch in its loop.
        let kind = |lattice| Place { stream: Stream { lattice, ..place.stream }, ..place };
        match place.stream.lattice {
            _ if count == 0 => {}
            true => kernel!(simd, draw::normals(simd, kind(true), group, slots)),
            false => kernel!(simd, draw::normals(simd, kind(false), group, slots)),
        }
    }

    pub fn advance(
        &mut self,
        run: &Shared,
        place: Place,
        steps: Range<usize>,
        outputs: &mut [Block<S>],
    ) {
        let (simd, program) = (self.simd, &run.kernel.program);
        let normals = program.draws.per_step;
        let width = program.roots.outputs.len();
        let batch = steps_per_batch(normals);
        for (row, step) in steps.enumerate() {
            if run.signal.is_set() {
                return;
            }
            // The tape reads the first slots of the batch, so later steps move their normals there.
            match step & (batch - 1) {
                0 => self.draw(place, step * normals / 4, normals * batch),
                turn => kernel!(simd, {
                    for normal in 0..normals {
                        self.slots[normal] = self.slots[turn * normals + normal];
                    }
                }),
            }
            for ring in &run.tapes.rings {
                kernel!(simd, ring.turn(&mut self.slots[run.tapes.first_carried..], step));
            }
            self.execute(run, &run.tapes.step, step, &mut outputs[row * width..]);
        }
    }

    pub fn execute(&mut self, run: &Shared, tape: &[Stage], step: usize, emitted: &mut [Block<S>]) {
        let simd = self.simd;
        let slots = &mut self.slots[..];
        let scalars = &mut self.scalars[..];
        let (first, width) = (run.kernel.per_run.len(), run.kernel.per_step.len());
        let row = &run.tables.values[self.table + run.kernel.row_at(step)..];
        scalars[first..].copy_from_slice(&row[..width]);
        for stage in tape {
            match stage {
                Stage::Arithmetic(code) => {
                    kernel!(simd, arithmetic::run(simd, code, slots, scalars))
                }
                Stage::Call { call, args, results } => {
                    perform(simd, run.job.symbols, *call, args, results, slots, &mut self.fetched);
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
    fetched: &mut lookup::Fetched,
) {
    macro_rules! each {
        (|$x:ident| $values:expr) => {
            kernel!(simd, {
                let input = args[0];
                let outputs = [results[0], results[results.len() - 1]];
                // One check of the slots here lets the compiler drop those in the loop.
                assert!(input < slots.len() && outputs.iter().all(|&slot| slot < slots.len()));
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
        Call::Function(Unary::Log1p) => each!(|x| [math::log_1p(simd, x)]),
        Call::Function(Unary::Tanh) => each!(|x| [math::tanh(simd, x)]),
        Call::Function(Unary::Atan) => each!(|x| [math::atan(simd, x)]),
        Call::Function(other) => unreachable!("{other:?} is arithmetic, or has been expanded"),
        Call::Lookup(symbol, format) => {
            let cells = symbols.cells(symbol);
            let linear = format.linear;
            let result = results[0];
            macro_rules! lookup {
                ($axes:literal, $lines:literal) => {
                    kernel!(
                        simd,
                        lookup::lookup::<S, $axes, $lines>(
                            simd, cells, linear, args, result, slots, fetched
                        )
                    )
                };
            }
            match (args.len(), linear) {
                (1, _) => lookup!(1, 1),
                (2, false) => lookup!(2, 1),
                (2, true) => lookup!(2, 2),
                (_, false) => lookup!(3, 1),
                (_, true) => lookup!(3, 4),
            }
        }
        Call::Dense(symbol, shape) => {
            let layer = symbols.layer(symbol);
            macro_rules! dense {
                (|$x:ident| $activation:expr) => {
                    kernel!(
                        simd,
                        dense::apply(
                            simd,
                            layer,
                            shape.bias,
                            args,
                            results,
                            slots,
                            #[inline(always)]
                            |$x| $activation
                        )
                    )
                };
            }
            match shape.activation {
                Activation::Identity => dense!(|x| x),
                Activation::Tanh => dense!(|x| math::tanh(simd, x)),
                Activation::Relu => dense!(|x| math::greater(simd, x, math::splat(simd, 0.0))),
                Activation::Sigmoid => dense!(|x| (math::exp(simd, -x) + 1.0).recip()),
                Activation::Silu => dense!(|x| x / (math::exp(simd, -x) + 1.0)),
            }
        }
    }
}
