//! Dense layers as WGSL.
//!
//! A thread takes its own path through small layers, unrolled. If any layer is larger, a workgroup
//! has several threads for each path: they compute every layer together, as a tiled matrix product
//! in workgroup memory, and the first threads do the rest of the model.

use super::plan::WORKGROUP;
use crate::graph::{Activation, Dense, Layer};

/// A layer of up to this many weight vectors is unrolled, which keeps its outputs in registers.
const UNROLLED_VECTORS: usize = 300;
/// The most paths and threads of a workgroup that shares its layers.
const SHARING: Workgroup = Workgroup { paths: 32, threads: 256, vectors: 0 };
/// The most paths for which a thread keeps sums. Each weight that it reads serves them all.
const PATHS_PER_THREAD: usize = 4;
/// The vectors of inputs that one pass of a shared layer's loop takes.
const VECTORS_PER_PASS: usize = 4;

/// One use of a layer in a step.
#[derive(Clone, Copy)]
pub struct Product {
    pub dense: Dense,
    pub inputs: usize,
}

/// The shape of the roll-out's workgroup.
#[derive(Clone, Copy, Debug)]
pub struct Workgroup {
    pub paths: usize,
    pub threads: usize,
    /// The vectors of workgroup memory for each path: inputs at one end, and outputs at the other.
    pub vectors: usize,
}

impl Workgroup {
    pub fn new(products: &[Product], memory_bytes: usize) -> Self {
        if products.iter().all(|product| product.weight_vectors() <= UNROLLED_VECTORS) {
            return Self { paths: WORKGROUP, threads: WORKGROUP, vectors: 0 };
        }
        let sizes = products.iter().map(|product| product.inputs.div_ceil(4) + product.groups());
        let vectors = sizes.max().unwrap_or(1);
        let paths = SHARING.paths.min(1 << (memory_bytes / 16 / vectors).ilog2());
        let widest = products.iter().map(Product::groups).max().unwrap_or(1);
        let threads = (widest * paths).div_ceil(PATHS_PER_THREAD).next_multiple_of(WORKGROUP);
        Self { paths, threads: threads.min(SHARING.threads), vectors }
    }

    pub fn shares_layers(&self) -> bool {
        self.vectors > 0
    }

    /// Where vector `index` of a path's activations is.
    pub fn activation(&self, index: usize) -> String {
        format!("activations[{}u + thread]", index * self.paths)
    }
}

/// A layer's vectors as the shaders read them: the biases, and then the weights of each input.
/// Neighbouring threads thus read neighbouring vectors.
pub fn weight_vectors(layer: &Layer) -> Vec<[f32; 4]> {
    let stride = layer.inputs + 1;
    (0..stride).flat_map(|input| layer.packed[input..].iter().step_by(stride)).copied().collect()
}

impl Product {
    /// Outputs are computed four at a time.
    pub fn groups(&self) -> usize {
        self.dense.outputs.div_ceil(4)
    }

    pub fn weight_vectors(&self) -> usize {
        self.groups() * (self.inputs + 1)
    }

    fn bias(&self, index: &str) -> String {
        if self.dense.bias { format!("weights[{index}]") } else { "vec4f()".into() }
    }

    fn activated(&self, sum: &str) -> String {
        let function = match self.dense.activation {
            Activation::Identity => "f32",
            Activation::Tanh => "tanh_activation",
            Activation::Relu => "relu",
            Activation::Sigmoid => "sigmoid",
            Activation::Silu => "silu",
        };
        let parts = ["x", "y", "z", "w"].map(|part| format!("{function}({sum}.{part})"));
        format!("vec4f({})", parts.join(", "))
    }

    /// Statements that leave the outputs in the array `name`. The weights start at vector `first`.
    pub fn unrolled(&self, name: &str, first: usize, inputs: &[String]) -> Vec<String> {
        let group = |group: usize| {
            let terms: String = ((1..).zip(inputs))
                .map(|(row, input)| {
                    let index = first + row * self.groups() + group;
                    format!("sum = fma(weights[{index}u], vec4f({input}), sum); ")
                })
                .collect();
            let bias = self.bias(&format!("{}u", first + group));
            let outputs = self.activated("sum");
            format!("{{ var sum = {bias}; {terms}{name}[{group}] = {outputs}; }}")
        };
        let declaration = format!("var {name}: array<vec4f, {}>;", self.groups());
        [declaration].into_iter().chain((0..self.groups()).map(group)).collect()
    }

    /// Statements for all threads, which read the activations from vector `from` on and write them
    /// from vector `to` on. Also gives the most loop passes that a thread makes.
    pub fn shared(
        &self,
        workgroup: Workgroup,
        first: usize,
        [from, to]: [usize; 2],
    ) -> (Vec<String>, usize) {
        let (Workgroup { paths, threads, .. }, groups) = (workgroup, self.groups());
        let own = (groups * paths).div_ceil(threads).next_power_of_two();
        let own = own.min(PATHS_PER_THREAD).min(paths);
        // A thread's paths are this far apart.
        let apart = paths / own;
        let (tasks, per_pass) = (groups * apart, 4 * VECTORS_PER_PASS);
        let (passes, rest) = (self.inputs / per_pass, self.inputs % per_pass);
        let add = |count: usize| {
            let mut lines = vec![];
            for input in 0..count {
                let (vector, part) = (input / 4, input % 4);
                if part == 0 {
                    lines.extend((0..own).map(|path| {
                        let offset = vector * paths + path * apart;
                        format!("let x{vector}_{path} = activations[at + {offset}u];")
                    }));
                }
                lines.push(format!("let w{input} = weights[weight + {}u];", (input + 1) * groups));
                lines.extend((0..own).map(|path| {
                    format!(
                        "sum{path} = fma(w{input}, vec4f(x{vector}_{path}[{part}]), sum{path});"
                    )
                }));
            }
            lines
        };

        let mut lines = vec![
            format!("for (var task = thread; task < {tasks}u; task += {threads}u) {{"),
            format!("var weight = {first}u + task / {apart}u;"),
            format!("var at = {}u + task % {apart}u;", from * paths),
        ];
        lines.extend((0..own).map(|path| format!("var sum{path} = {};", self.bias("weight"))));
        if passes > 0 {
            // A driver that knew the bound might unroll the whole layer, and compile it for minutes.
            lines.push(format!("for (var i = dispatch.zero; i < {passes}u; i++) {{"));
            lines.extend(add(per_pass));
            lines.push(format!("weight += {}u;", per_pass * groups));
            lines.push(format!("at += {}u;\n}}", per_pass / 4 * paths));
        }
        lines.extend(add(rest));
        lines.push(format!("at = ({to}u + task / {apart}u) * {paths}u + task % {apart}u;"));
        lines.extend((0..own).map(|path| {
            let outputs = self.activated(&format!("sum{path}"));
            format!("activations[at + {}u] = {outputs};", path * apart)
        }));
        lines.push("}\nworkgroupBarrier();".into());
        (lines, tasks.div_ceil(threads) * (passes + 2) + 1)
    }
}
