//! The source of the shaders: the files in `shaders/`, joined to the code of a Kernel.

use std::collections::btree_map::{BTreeMap, Entry};

use super::dense::{Product, Workgroup};
use super::dispatch::{DISPATCH_WGSL, STEP, TSALLIS};
use super::plan::{HEADER, Load, Stage, TAIL_AT, WORKGROUP};
use super::writer::{UNIFORM_VECTORS, Writer};
use crate::backend::partial::{NEGLIGIBLE, ORDINARY, RESCALING, WEIGHTLESS};

use crate::graph::{Op, Symbol};
use crate::program::Kernel;

/// The source of any stage but the roll-out.
pub fn fixed(stage: Stage) -> String {
    let reduce = include_str!("../../../shaders/reduce.wgsl");
    let peak = include_str!("../../../shaders/peak.wgsl");
    let files = match stage {
        Stage::Combine => vec![include_str!("../../../shaders/combine.wgsl")],
        Stage::Temper => vec![reduce, peak, include_str!("../../../shaders/temper.wgsl")],
        Stage::Weigh => vec![reduce, peak, include_str!("../../../shaders/weigh.wgsl")],
        Stage::Average => vec![reduce, include_str!("../../../shaders/average.wgsl")],
        Stage::RollOut => unreachable!("each Program has its own roll-out"),
    };
    // Tempering has one workgroup for all of a problem's paths, so it takes the largest.
    let threads = if stage == Stage::Temper { 256 } else { WORKGROUP };
    let constants = format!(
        "const WORKGROUP = {threads}u;\nconst TSALLIS = {TSALLIS}u;\nconst STEP = {STEP}u;\n\
         const TAIL_AT = {TAIL_AT}u;\nconst HEADER = {HEADER}u;\n\
         const NEGLIGIBLE = {NEGLIGIBLE:?}f;\nconst WEIGHTLESS = {WEIGHTLESS:?}f;\n\
         const ORDINARY = vec2f({:e}, {:e});\nconst RESCALING = {RESCALING:e}f;\n",
        ORDINARY[0], ORDINARY[1]
    );
    [DISPATCH_WGSL, &constants, &files.concat()].concat()
}

/// The roll-out shader of one Kernel, and where it expects its data.
pub struct Shader {
    pub source: String,
    /// The per-run data starts with one header for each of these.
    pub grids: Vec<Symbol>,
    /// Each layer, and the index of its first vector of weights.
    pub layers: Vec<(Symbol, usize)>,
    pub weight_vectors: usize,
    pub uniform_weights: bool,
    pub uniform_vectors: usize,
    pub load: Load,
}

impl Shader {
    pub fn new(kernel: &Kernel, limits: &wgpu::Limits) -> Self {
        let largest_uniform = limits.max_uniform_buffer_binding_size as usize;
        let (program, graph) = (&kernel.program, &kernel.program.graph);
        let mut grids = vec![];
        let mut layers = BTreeMap::new();
        let mut weight_vectors = 0;
        let mut products = vec![];
        for id in kernel.computed(program.roots.all()) {
            match graph[id].op {
                Op::Lookup(grid, _) if !grids.contains(&grid) => grids.push(grid),
                Op::Dense(layer, dense) => {
                    let product = Product { dense, inputs: graph[id].args.len() };
                    products.push(product);
                    if let Entry::Vacant(place) = layers.entry(layer) {
                        place.insert(weight_vectors);
                        weight_vectors += product.weight_vectors();
                    }
                }
                _ => {}
            }
        }
        let workgroup =
            Workgroup::new(&products, limits.max_compute_workgroup_storage_size as usize);
        // Uniforms are fast only if all threads read the same one.
        let uniform_weights = !workgroup.shares_layers() && 16 * weight_vectors <= largest_uniform;
        let [per_run, with_rows] =
            [0, program.steps + 1].map(|step| grids.len() + kernel.row_at(step) / 4);
        let uniform_rows = !program.varied && 16 * with_rows <= largest_uniform;
        let uniform_vectors =
            if uniform_rows { with_rows } else { per_run.min(UNIFORM_VECTORS) }.max(1);
        let mut writer = Writer {
            kernel,
            grids: &grids,
            layers: &layers,
            workgroup,
            text: String::new(),
            loop_passes: 3,
        };
        writer.constants(uniform_vectors);
        let space = if uniform_weights { "uniform" } else { "storage, read" };
        let count = weight_vectors.max(1);
        writer.line(format!("@group(1) @binding(1) var<{space}> weights: array<vec4f, {count}>;"));
        writer.moves();
        let rows = if uniform_rows { "uniforms" } else { "tables" };
        writer.function(
            "row_vector(index: u32) -> vec4f",
            [format!("return bitcast<vec4f>({rows}[index]);")],
        );
        writer.model();

        let load = Load {
            operations: kernel.work_per_step(),
            loop_passes: writer.loop_passes,
            paths_per_workgroup: workgroup.paths,
        };
        let source = [
            DISPATCH_WGSL,
            include_str!("../../../shaders/elementary.wgsl"),
            include_str!("../../../shaders/noise.wgsl"),
            include_str!("../../../shaders/lookup.wgsl"),
            include_str!("../../../shaders/roll_out.wgsl"),
            &writer.text,
        ];
        let (source, layers) = (source.concat(), layers.into_iter().collect());
        Self { source, grids, layers, weight_vectors, uniform_weights, uniform_vectors, load }
    }
}
