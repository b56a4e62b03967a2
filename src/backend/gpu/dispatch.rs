//! What the host tells each dispatch.

use bytemuck::{Pod, Zeroable};

use crate::backend::reweighting::TEMPERATURES;
use crate::backend::{Reweighting, Risk, TemperatureTarget, WeightFunction};

/// The values of [`Dispatch::weight_function`] besides 0, the exponential.
pub const TSALLIS: u32 = 1;
pub const STEP: u32 = 2;

/// Defines the struct for Rust and for WGSL from one list, so that the two cannot differ.
macro_rules! dispatch {
    ($($(#[$doc:meta])* $field:ident,)*) => {
        /// What one dispatch is to do. Places are in words.
        #[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
        #[repr(C)]
        pub struct Dispatch {
            pub key: [u32; 4],
            $($(#[$doc])* pub $field: u32,)*
        }

        pub const DISPATCH_WGSL: &str = concat!(
            "struct Dispatch {\n    key: vec4u,\n",
            $("    ", stringify!($field), ": u32,\n",)*
            "}\n@group(0) @binding(0) var<uniform> dispatch: Dispatch;\n",
        );
    };
}

dispatch! {
    /// Echoed by the device, so that stale memory is never taken for a result.
    ticket,
    first_path,
    /// Paths of each problem.
    paths,
    pieces_per_problem,
    first_piece,
    /// Lanes in a piece.
    width,
    /// Lanes in a column.
    stride,
    steps,
    first_step,
    end_step,
    starts_at,
    noise_ids_at,
    weights_at,
    carried_at,
    ending_at,
    /// The first column that this dispatch writes or averages.
    outputs_at,
    /// That column's number in the Program.
    first_column,
    /// Vectors in a piece's summary.
    summary_size,
    /// The length of a last loop, which shows whether the driver still runs loops in full.
    probe_passes,

    /// Problems in a group. This and the rest are a [`Reweighting`], with floats as their bits.
    members,
    probabilities_at,
    /// It is 0 if there are no offsets.
    offsets_at,
    beta,
    /// CVaR's share, or 0.
    tail,
    weight_function,
    bend,
    count,
    by_entropy,
    /// The range of temperatures, and the passes that narrow it.
    lowest,
    highest,
    searches,
    /// A 0 that a compiler cannot see through.
    zero,
}

impl Dispatch {
    pub fn with(self, reweighting: &Reweighting) -> Self {
        let bits = |value: f64| (value as f32).to_bits();
        let [lowest, highest] = TEMPERATURES;
        // Eleven passes find a temperature to a few parts in a million.
        let (range, searches, count) = match reweighting.tempering.target {
            TemperatureTarget::Fixed(temperature) => {
                ([temperature.clamp(lowest, highest); 2], 0, 0.0)
            }
            TemperatureTarget::Ess(count) | TemperatureTarget::Perplexity(count) => {
                (TEMPERATURES, 11, count)
            }
        };
        let (weight_function, bend) = match reweighting.tempering.function {
            WeightFunction::Exponential => (0, 0.0),
            WeightFunction::Tsallis(bend) => (TSALLIS, bend),
            WeightFunction::Step => (STEP, 0.0),
        };
        Self {
            beta: bits(reweighting.risk.beta()),
            tail: if let Risk::Cvar(tail) = reweighting.risk { bits(tail.max(1e-30)) } else { 0 },
            weight_function,
            bend: bits(bend),
            count: bits(count),
            by_entropy: matches!(reweighting.tempering.target, TemperatureTarget::Perplexity(_))
                .into(),
            lowest: bits(range[0]),
            highest: bits(range[1]),
            searches,
            ..self
        }
    }
}
