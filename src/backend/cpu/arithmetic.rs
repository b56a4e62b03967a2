//! An accumulator machine for a block of paths.
//!
//! The last result stays in vector registers from one instruction to the next, and only a value
//! that is needed later is stored. So most instructions cost one machine instruction a vector, as
//! compiled code would.

use fearless_simd::prelude::*;

use super::math::splat;
use super::{Block, VECTORS};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Copy,
    Neg,
    Abs,
    Floor,
    Round,
    Sqrt,
    IsFinite,
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
    Less,
    LessOrEqual,
    Equal,
    /// a·b + c
    MulAdd,
    /// a·b − c
    MulSub,
    /// c − a·b
    SubMul,
    Select,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operand {
    /// The result of the instruction before.
    Last,
    Slot(u32),
    /// The same number for every path.
    Scalar(u32),
}

// The kinds of operand, as digits of an opcode.
const L: u16 = 0;
const M: u16 = 1;
const K: u16 = 2;

const fn opcode(operation: Operation, kinds: &[u16]) -> u16 {
    let (mut code, mut index) = (operation as u16, 0);
    while index < 3 {
        code = 3 * code + if index < kinds.len() { kinds[index] } else { 0 };
        index += 1;
    }
    code
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    opcode: u16,
    operands: [u32; 3],
    /// The slot that the result is also written to, if there is such a slot.
    store: u32,
}

impl Instruction {
    pub fn new(operation: Operation, mut operands: Vec<Operand>, store: Option<u32>) -> Self {
        use Operation::{Add, Equal, Max, Min, Mul, MulAdd, MulSub, SubMul};
        if matches!(operation, Add | Mul | Min | Max | Equal | MulAdd | MulSub | SubMul) {
            operands[..2].sort();
        }
        let (kinds, mut indices): (Vec<_>, Vec<_>) = (operands.into_iter())
            .map(|operand| match operand {
                Operand::Last => (L, 0),
                Operand::Slot(slot) => (M, slot),
                Operand::Scalar(index) => (K, index),
            })
            .unzip();
        indices.resize(3, 0);
        let operands = [indices[0], indices[1], indices[2]];
        Self { opcode: opcode(operation, &kinds), operands, store: store.unwrap_or(u32::MAX) }
    }
}

#[inline(always)]
pub fn run<S: Simd>(simd: S, code: &[Instruction], slots: &mut [Block<S>], scalars: &[f32]) {
    let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
    let mut last: Block<S> = [zero; VECTORS];
    for instruction in code {
        'done: {
            // Each form is written out as `if opcode == constant`, and all compile to one jump table.
            macro_rules! forms {
                ($operation:ident |$($name:ident)*| $value:expr, [$($kinds:tt)*]) => {
                    forms!(@each $operation ($($name)*) $value, $($kinds)*)
                };
                (@each $operation:ident $names:tt $value:expr, $($kinds:tt)*) => {{
                    $(forms!(@one $operation $names $kinds $value);)*
                }};
                (@one $operation:ident ($($name:ident)*) ($($kind:ident)*) $value:expr) => {
                    if instruction.opcode == const { opcode(Operation::$operation, &[$($kind),*]) } {
                        let [$($name,)* ..] = instruction.operands;
                        $(let $name = forms!(@find $kind $name);)*
                        for vector in 0..VECTORS {
                            $(let $name = forms!(@read $kind $name vector);)*
                            last[vector] = $value;
                        }
                        break 'done;
                    }
                };
                (@find L $index:ident) => { $index };
                (@find M $index:ident) => { &slots[$index as usize] };
                (@find K $index:ident) => { splat(simd, scalars[$index as usize]) };
                (@read L $found:ident $vector:ident) => {{ let _ = $found; last[$vector] }};
                (@read M $found:ident $vector:ident) => { $found[$vector] };
                (@read K $found:ident $vector:ident) => { $found };
            }
            macro_rules! unary {
                ($($form:tt)*) => { forms!($($form)*, [(L) (M)]) };
            }
            macro_rules! commuting {
                ($($form:tt)*) => { forms!($($form)*, [(L L) (L M) (L K) (M M) (M K)]) };
            }
            macro_rules! ordered {
                ($($form:tt)*) => {
                    forms!($($form)*, [(L L) (L M) (L K) (M L) (M M) (M K) (K L) (K M)])
                };
            }
            macro_rules! fused {
                ($($form:tt)*) => {
                    forms!($($form)*, [
                        (L L L) (L L M) (L L K) (L M L) (L M M) (L M K) (L K L) (L K M) (L K K)
                        (M M L) (M M M) (M M K) (M K L) (M K M) (M K K)
                    ])
                };
            }

            forms!(Copy | a | a, [(L)(M)(K)]);
            unary!(Neg | a | -a);
            unary!(Abs | a | a.abs());
            unary!(Floor | a | a.floor());
            unary!(Round | a | a.round_ties_even());
            unary!(Sqrt | a | a.sqrt());
            unary!(IsFinite | a | a.is_finite().select(one, zero));
            commuting!(Add |a b| a + b);
            commuting!(Mul |a b| a * b);
            // In this order, x86 passes on a NaN that is clamped to a constant.
            commuting!(Min |a b| b.min(a));
            commuting!(Max |a b| b.max(a));
            commuting!(Equal |a b| a.simd_eq(b).select(one, zero));
            ordered!(Sub |a b| a - b);
            ordered!(Div |a b| a / b);
            ordered!(Less |a b| a.simd_lt(b).select(one, zero));
            ordered!(LessOrEqual |a b| a.simd_le(b).select(one, zero));
            fused!(MulAdd |a b c| a.mul_add(b, c));
            fused!(MulSub |a b c| a.mul_sub(b, c));
            fused!(SubMul |a b c| (-a).mul_add(b, c));
            forms!(Select |a b c| a.simd_eq(zero).select(c, b), [
                (L L L) (L L M) (L L K) (L M L) (L M M) (L M K) (L K L) (L K M) (L K K)
                (M L L) (M L M) (M L K) (M M L) (M M M) (M M K) (M K L) (M K M) (M K K)
                (K L L) (K L M) (K L K) (K M L) (K M M) (K M K) (K K L) (K K M)
            ]);
            unreachable!("the host computes whatever has only scalar operands");
        }
        if let Some(slot) = slots.get_mut(instruction.store as usize) {
            *slot = last;
        }
    }
}
