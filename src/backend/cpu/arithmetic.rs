//! An accumulator machine for a block of paths.
//!
//! The last result stays in vector registers from one instruction to the next, and only a value
//! that is needed later is stored. So most instructions cost one machine instruction a vector, as
//! compiled code would.

use fearless_simd::prelude::*;

use super::math::{greater, hypot, lesser, splat};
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
    /// Where b is a scalar, or is known not to be NaN.
    Min,
    Max,
    /// Where either operand may be NaN.
    MinOfAny,
    MaxOfAny,
    /// min(max(a, b), c), where b and c are scalars.
    Clamp,
    Hypot,
    CopySign,
    Less,
    LessOrEqual,
    Equal,
    /// a·b + c
    MulAdd,
    /// a·b − c
    MulSub,
    /// c − a·b
    SubMul,
    /// a², which loads its operand once.
    Square,
    /// a² + b
    SquareAdd,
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

// The kinds of operand, as digits of an opcode: the last result, memory, a scalar, and none.
const L: u16 = 0;
const M: u16 = 1;
const K: u16 = 2;
const X: u16 = 0;

const fn opcode(operation: u16, [a, b, c]: [u16; 3]) -> u16 {
    27 * operation + 9 * a + 3 * b + c
}

/// Lets an opcode be written as a pattern.
struct Form<const OPERATION: u16, const A: u16, const B: u16, const C: u16>;

impl<const OPERATION: u16, const A: u16, const B: u16, const C: u16> Form<OPERATION, A, B, C> {
    const OPCODE: u16 = opcode(OPERATION, [A, B, C]);
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    opcode: u16,
    operands: [u32; 3],
    /// The slot that the result is also written to, if there is such a slot.
    store: u32,
}

impl Instruction {
    pub fn new(mut operation: Operation, mut operands: Vec<Operand>, store: Option<u32>) -> Self {
        use Operation::*;
        let commutes = matches!(operation, Add | Mul | MinOfAny | MaxOfAny | Hypot | Equal);
        if commutes || matches!(operation, MulAdd | MulSub | SubMul) {
            operands[..2].sort();
        }
        if matches!(operation, Mul | MulAdd) && operands[0] == operands[1] {
            operands.remove(0);
            operation = if operation == Mul { Square } else { SquareAdd };
        }
        let (mut kinds, mut indices) = ([X; 3], [0; 3]);
        for (place, operand) in operands.into_iter().enumerate() {
            (kinds[place], indices[place]) = match operand {
                Operand::Last => (L, 0),
                Operand::Slot(slot) => (M, slot),
                Operand::Scalar(index) => (K, index),
            };
        }
        Self {
            opcode: opcode(operation as u16, kinds),
            operands: indices,
            store: store.unwrap_or(u32::MAX),
        }
    }
}

#[inline(always)]
pub fn run<S: Simd>(simd: S, code: &[Instruction], slots: &mut [Block<S>], scalars: &[f32]) {
    let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
    let mut last: Block<S> = [zero; VECTORS];

    /// Finds an operand once, and then reads it for each vector.
    macro_rules! operand {
        (find M $index:expr) => {
            &slots[$index as usize]
        };
        (find K $index:expr) => {
            splat(simd, scalars[$index as usize])
        };
        (find $other:ident $index:expr) => {
            zero
        };
        (read M $found:ident $vector:ident) => {
            $found[$vector]
        };
        (read L $found:ident $vector:ident) => {{
            let _ = $found;
            last[$vector]
        }};
        (read $other:ident $found:ident $vector:ident) => {
            $found
        };
    }

    /// One arm for each operation with each list of kinds that it can have.
    macro_rules! forms {
        ($instruction:ident, $a:ident $b:ident $c:ident:
         $($operation:ident [$($A:ident $B:ident $C:ident),*] => $value:expr,)*) => {
            match $instruction.opcode {
                $($(Form::<{ Operation::$operation as u16 }, $A, $B, $C>::OPCODE => {
                    let a = operand!(find $A $instruction.operands[0]);
                    let b = operand!(find $B $instruction.operands[1]);
                    let c = operand!(find $C $instruction.operands[2]);
                    for vector in 0..VECTORS {
                        #[allow(unused_variables, reason = "not every operation has three operands")]
                        let ($a, $b, $c) = (
                            operand!(read $A a vector),
                            operand!(read $B b vector),
                            operand!(read $C c vector),
                        );
                        last[vector] = $value;
                    }
                })*)*
                _ => unreachable!("the host computes whatever has only scalar operands"),
            }
        };
    }

    macro_rules! operations {
        ($instruction:ident, $unary:tt $commuting:tt $ordered:tt $fused:tt $choosing:tt) => {
            forms!($instruction, a b c:
                Copy [L X X, M X X, K X X] => a,
                Neg $unary => -a,
                Abs $unary => a.abs(),
                Floor $unary => a.floor(),
                Round $unary => a.round_ties_even(),
                Sqrt $unary => a.sqrt(),
                Square $unary => a * a,
                IsFinite $unary => a.is_finite().select(one, zero),
                Add $commuting => a + b,
                Mul $commuting => a * b,
                Min [L L X, L M X, M L X, M M X] => lesser(simd, a, b),
                Max [L L X, L M X, M L X, M M X] => greater(simd, a, b),
                // A scalar is the same in every vector, so the compiler tests it once.
                Min [L K X, M K X] => if b[0].is_nan() { b } else { lesser(simd, a, b) },
                Max [L K X, M K X] => if b[0].is_nan() { b } else { greater(simd, a, b) },
                Clamp [L K K, M K K] => match b[0].is_nan() || c[0].is_nan() {
                    true => b + c,
                    false => lesser(simd, greater(simd, a, b), c),
                },
                MinOfAny [L L X, L M X, M M X] => b.is_nan().select(b, lesser(simd, a, b)),
                MaxOfAny [L L X, L M X, M M X] => b.is_nan().select(b, greater(simd, a, b)),
                Hypot $commuting => hypot(simd, a, b),
                CopySign $ordered => a.copysign(b),
                Equal $commuting => a.simd_eq(b).select(one, zero),
                Sub $ordered => a - b,
                Div $ordered => a / b,
                Less $ordered => a.simd_lt(b).select(one, zero),
                LessOrEqual $ordered => a.simd_le(b).select(one, zero),
                SquareAdd $ordered => a.mul_add(a, b),
                MulAdd $fused => a.mul_add(b, c),
                MulSub $fused => a.mul_sub(b, c),
                SubMul $fused => (-a).mul_add(b, c),
                Select $choosing => a.simd_eq(zero).select(c, b),
            )
        };
    }

    for instruction in code {
        operations!(instruction,
            [L X X, M X X]
            [L L X, L M X, L K X, M M X, M K X]
            [L L X, L M X, L K X, M L X, M M X, M K X, K L X, K M X]
            [L L L, L L M, L L K, L M L, L M M, L M K, L K L, L K M, L K K,
             M M L, M M M, M M K, M K L, M K M, M K K]
            [L L L, L L M, L L K, L M L, L M M, L M K, L K L, L K M, L K K,
             M L L, M L M, M L K, M M L, M M M, M M K, M K L, M K M, M K K,
             K L L, K L M, K L K, K M L, K M M, K M K, K K L, K K M]
        );
        if let Some(slot) = slots.get_mut(instruction.store as usize) {
            *slot = last;
        }
    }
}
