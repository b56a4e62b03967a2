//! Gives each scheduled value a slot, which makes a schedule a tape that can run.
//!
//! The slots are a batch of normals, then the carried values, then temporaries, which are reused
//! as soon as they can be so that a block stays in the first-level cache.

use rustc_hash::FxHashMap;

use super::arithmetic::{Instruction, Operand, Operation};
use super::ring::Ring;
use super::schedule::{Action, Call, Schedule, Value, schedule};
use crate::backend::noise::steps_per_batch;
use crate::program::{Kernel, Source};

#[derive(Debug)]
pub enum Stage {
    Arithmetic(Vec<Instruction>),
    Call { call: Call, args: Vec<usize>, results: Vec<usize> },
    Emit(Vec<usize>),
}

#[derive(Debug)]
pub struct Tapes {
    pub start: Vec<Stage>,
    pub step: Vec<Stage>,
    pub ending: Vec<Stage>,
    pub rings: Vec<Ring>,
    pub first_carried: usize,
    pub slots: usize,
}

impl Tapes {
    pub fn new(kernel: &Kernel) -> Self {
        let program = &kernel.program;
        let normals = program.draws.per_step;
        let first_carried = program.draws.arguments().max(normals * steps_per_batch(normals));
        let mut slots = first_carried + program.carried();
        let (rings, next) = Ring::find(kernel);
        let mut assemble = |outputs, next| {
            let (stages, used) = assemble(kernel, &schedule(kernel, outputs, next), first_carried);
            slots = slots.max(used);
            stages
        };
        let start = assemble(&[], &program.roots.start);
        let step = assemble(&program.roots.outputs, &next);
        let ending = assemble(&program.roots.ending, &[]);
        Self { start, step, ending, rings, first_carried, slots }
    }
}

/// The slots of temporaries.
struct Temporaries {
    first: usize,
    end: usize,
    free: Vec<usize>,
}

impl Temporaries {
    fn take(&mut self) -> usize {
        self.free.pop().unwrap_or_else(|| {
            self.end += 1;
            self.end - 1
        })
    }

    fn release(&mut self, slot: usize) {
        if slot >= self.first {
            self.free.push(slot);
        }
    }
}

fn push(stages: &mut Vec<Stage>, instruction: Instruction) {
    match stages.last_mut() {
        Some(Stage::Arithmetic(code)) => code.push(instruction),
        _ => stages.push(Stage::Arithmetic(vec![instruction])),
    }
}

fn assemble(kernel: &Kernel, schedule: &Schedule, first_carried: usize) -> (Vec<Stage>, usize) {
    let Schedule { tasks, next } = schedule;
    let source = |value: Value| match value {
        Value::Node(id) => kernel.source(id),
        Value::Copy(_) => Source::Computed,
    };
    let (mut last_use, mut last_read) = (FxHashMap::default(), vec![None; next.len()]);
    for (time, task) in tasks.iter().enumerate() {
        for &arg in &task.args {
            last_use.insert(arg, time);
            if let Source::Carried(index) = source(arg)
                && index < next.len()
            {
                last_read[index] = Some(time);
            }
        }
    }
    let updates: FxHashMap<_, _> = (0..).zip(next).filter_map(|(i, v)| Some(((*v)?, i))).collect();
    last_use.extend(updates.keys().map(|&value| (value, usize::MAX)));

    let first = first_carried + kernel.program.carried();
    let mut temporaries = Temporaries { first, end: first, free: vec![] };
    let (mut stages, mut slots) = (vec![], FxHashMap::<Value, usize>::default());
    let is_arithmetic = |time: usize| matches!(tasks[time].action, Action::Arithmetic(_));
    for (time, task) in tasks.iter().enumerate() {
        let in_registers = (time > 0 && is_arithmetic(time - 1) && is_arithmetic(time))
            .then(|| tasks[time - 1].results[0]);
        let operand = |&value: &Value| match source(value) {
            _ if Some(value) == in_registers => Operand::Last,
            Source::PerRun(index) => Operand::Scalar(index as u32),
            Source::PerStep(index) => Operand::Scalar((kernel.per_run.len() + index) as u32),
            Source::Draw(index) => Operand::Slot(index as u32),
            Source::Carried(index) => Operand::Slot((first_carried + index) as u32),
            Source::Computed => Operand::Slot(slots[&value] as u32),
        };
        let operands: Vec<_> = task.args.iter().map(operand).collect();
        let has_ended = |value: &&Value| last_use.get(value).is_none_or(|&last| last <= time);

        // An instruction may overwrite its own operands, and a call may not.
        let mut ended: Vec<_> =
            task.args.iter().filter(has_ended).filter_map(|value| slots.remove(value)).collect();
        if is_arithmetic(time) {
            ended.drain(..).for_each(|slot| temporaries.release(slot));
        }
        let is_unread =
            |index: usize| last_read[index] < Some(time + usize::from(is_arithmetic(time)));
        let mut results = vec![];
        for &value in &task.results {
            let only_next_reads = last_use.get(&value) == Some(&(time + 1));
            if !(only_next_reads && is_arithmetic(time) && is_arithmetic(time + 1)) {
                let in_place = updates.get(&value).filter(|&&index| is_unread(index));
                let slot = in_place.map_or_else(|| temporaries.take(), |i| first_carried + i);
                slots.insert(value, slot);
                results.push(slot);
            }
        }
        ended.extend(task.results.iter().filter(has_ended).filter_map(|value| slots.remove(value)));
        ended.into_iter().for_each(|slot| temporaries.release(slot));

        let in_slots = operands.iter().map(|operand| match operand {
            Operand::Slot(slot) => *slot as usize,
            _ => unreachable!("the schedule puts the operands of calls in slots"),
        });
        match task.action {
            Action::Emit => stages.push(Stage::Emit(in_slots.collect())),
            Action::Call(call) => {
                stages.push(Stage::Call { call, args: in_slots.collect(), results })
            }
            Action::Arithmetic(operation) => {
                let store = results.first().map(|&slot| slot as u32);
                push(&mut stages, Instruction::new(operation, operands, store));
            }
        }
    }

    for (home, value) in (first_carried..).zip(next) {
        if let Some(slot) = value.map(|value| slots[&value]).filter(|&slot| slot != home) {
            let from = vec![Operand::Slot(slot as u32)];
            push(&mut stages, Instruction::new(Operation::Copy, from, Some(home as u32)));
        }
    }
    (stages, temporaries.end)
}
