//! A Kernel written out as WGSL.
//!
//! The code is scalar and straight, with constant indices, so that every driver keeps it in
//! registers. It holds no names or other text from the user.

use std::collections::BTreeMap;

use super::dense::{Product, Workgroup};
use crate::backend::{noise, polynomials as fit};
use crate::graph::{Binary, Id, Op, Symbol, Unary};
use crate::program::{Kernel, Source};

/// The vectors of per-run values that every device holds as uniforms. The rest are read as storage.
pub const UNIFORM_VECTORS: usize = 1024;

pub struct Writer<'a> {
    pub kernel: &'a Kernel,
    pub grids: &'a [Symbol],
    pub layers: &'a BTreeMap<Symbol, usize>,
    pub workgroup: Workgroup,
    pub text: String,
    pub loop_passes: usize,
}

impl Writer<'_> {
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([line.as_ref(), "\n"]);
    }

    pub fn function(&mut self, signature: &str, body: impl IntoIterator<Item = String>) {
        self.line(format!("fn {signature} {{"));
        body.into_iter().for_each(|statement| self.line(format!("    {statement}")));
        self.line("}");
    }

    fn normals_per_batch(&self) -> usize {
        let normals = self.kernel.program.draws.per_step;
        normals * noise::steps_per_batch(normals)
    }

    pub fn constants(&mut self, uniform_vectors: usize) {
        let program = &self.kernel.program;
        for (name, value) in [
            ("THREADS", self.workgroup.threads),
            ("PATHS", self.workgroup.paths),
            ("ACTIVATIONS", (self.workgroup.vectors * self.workgroup.paths).max(1)),
            ("LATTICE", noise::LATTICE as usize),
            ("ON_LATTICE", program.draws.lattice.into()),
            ("PAIRED", program.draws.paired.into()),
            ("NORMALS", program.draws.per_step),
            ("STEPS_PER_BATCH", noise::steps_per_batch(program.draws.per_step)),
            ("DRAWS", self.normals_per_batch().max(program.draws.arguments())),
            ("FIRST_TABLE", self.grids.len()),
            ("TABLE_STRIDE", self.kernel.table_stride() / 4),
            ("FIRST_ROW", self.kernel.row_at(0) / 4),
            ("CARRIED", program.carried()),
            ("OUTPUTS", program.roots.outputs.len()),
            ("ROW_VECTORS", self.kernel.per_step.len().div_ceil(4)),
            ("UNIFORM_VECTORS", uniform_vectors),
        ] {
            self.line(format!("const {name} = {value}u;"));
        }
        let [high, middle, low] = fit::PI_PARTS;
        self.line(format!("const PI_PARTS = vec3f({high:e}, {middle:e}, {low:e});"));
        for (name, reach) in [
            ("HALF_TURN", fit::HALF_TURN_REACH),
            ("LOG", fit::LOG_REACH),
            ("TANH", fit::TANH_REACH),
        ] {
            self.line(format!("const {name}_REACH = {reach:e}f;"));
        }
        for (name, terms) in [
            ("sin", &fit::SIN[..]),
            ("cos", &fit::COS),
            ("atan", &fit::ATAN),
            ("log", &fit::LOG),
            ("tanh_above", &fit::TANH_ABOVE),
            ("tanh_below", &fit::TANH_BELOW),
        ] {
            let terms = terms.iter().rev().map(|term| format!("{term:e}f"));
            let horner = terms.reduce(|sum, term| format!("fma({sum}, x, {term})"));
            self.function(
                &format!("{name}_fit(x: f32) -> f32"),
                horner.map(|sum| format!("return {sum};")),
            );
        }
    }

    /// The functions that fill and save the private arrays.
    pub fn moves(&mut self) {
        let carried = || 0..self.kernel.program.carried();
        let start = carried().map(|i| format!("carried[{i}] = bitcast<f32>(word(first + {i}u));"));
        let resume = carried().map(|i| format!("carried[{i}] = read_column(first, {i}u);"));
        let suspend = carried().map(|i| format!("write_column(first, {i}u, carried[{i}]);"));
        self.function("start(first: u32)", start);
        self.function("resume(first: u32)", resume);
        self.function("suspend(first: u32)", suspend);
        let draw = |normals: usize, first_group: &'static str, stream: u32| {
            (0..normals / 4).flat_map(move |g| {
                let four = format!(
                    "let g{g} = four_normals(problem, path, {first_group} + {g}u, {stream}u);"
                );
                let each = (0..4).map(move |i| format!("draws[{}] = g{g}[{i}];", 4 * g + i));
                [four].into_iter().chain(each)
            })
        };
        let per_step = draw(self.normals_per_batch(), "group", noise::PER_STEP);
        self.function("draw(problem: u32, path: u32, group: u32)", per_step);
        let index = self.kernel.program.draws.index_argument();
        let per_path =
            draw(index, "0u", noise::PER_PATH).chain([format!("draws[{index}] = f32(path);")]);
        self.function("draw_for_path(problem: u32, path: u32)", per_path);
    }

    /// Every new value is read before any is written, since one may be another's old value.
    fn carry(&self, values: &[Id]) -> Vec<String> {
        let read =
            values.iter().enumerate().map(|(i, &id)| format!("let next{i} = {};", self.value(id)));
        read.chain((0..values.len()).map(|i| format!("carried[{i}] = next{i};"))).collect()
    }

    pub fn model(&mut self) {
        let normals = self.kernel.program.draws.per_step;
        let roots = &self.kernel.program.roots;
        let begin = self.body(roots.start.iter().copied(), &[], self.carry(&roots.start));
        self.function("begin(row: u32)", begin);
        let mut last = self.carry(&roots.next);
        let later = normals..self.normals_per_batch();
        last.extend(later.map(|i| format!("draws[{}] = draws[{i}];", i - normals)));
        let step = self.body(roots.of_step(), &roots.outputs, last);
        self.function("take_step(row: u32, first: u32)", step);
        let finish = self.body(roots.ending.iter().copied(), &roots.ending, vec![]);
        self.function("finish(row: u32, first: u32)", finish);
    }

    /// Computes `roots`, writes `columns` to the work buffer, and ends with the statements `last`.
    fn body(
        &mut self,
        roots: impl Iterator<Item = Id>,
        columns: &[Id],
        last: Vec<String>,
    ) -> Vec<String> {
        let graph = &self.kernel.program.graph;
        let shares = self.workgroup.shares_layers();
        let computed = self.kernel.computed(roots);
        let load = |i: usize| format!("let row{i} = row_vector(row + {i}u);");
        let mut head: Vec<_> = (0..self.kernel.per_step.len().div_ceil(4)).map(load).collect();
        let mut statements = vec!["if has_path() {".to_owned()];
        // The layer whose outputs are in workgroup memory, and their first vector.
        let mut held = None;
        for id in computed {
            let (name, node) = (self.value(id), &graph[id]);
            let args: Vec<_> = node.args.iter().map(|&arg| self.value(arg)).collect();
            match node.op {
                Op::Dense(layer, dense) => {
                    let product = Product { dense, inputs: args.len() };
                    let first = self.layers[&layer];
                    if shares {
                        head.push(format!("var {name}: array<vec4f, {}>;", product.groups()));
                        statements.extend(self.shared_layer(id, product, first, &mut held));
                    } else {
                        statements.extend(product.unrolled(&name, first, &args));
                    }
                }
                _ => {
                    // A value must outlive its block if a shared layer comes before its use.
                    head.extend(shares.then(|| format!("var {name}: f32;")));
                    let declare = if shares { "" } else { "let " };
                    statements.push(format!("{declare}{name} = {};", self.expression(id, &args)));
                }
            }
        }
        let write = |(i, &id)| format!("write_column(first, {i}u, {});", self.value(id));
        statements.extend(columns.iter().enumerate().map(write));
        [head, statements, last, vec!["}".into()]].concat()
    }

    /// Leaves the block of the threads that have a path, for all to compute a layer, and returns.
    fn shared_layer(
        &mut self,
        id: Id,
        product: Product,
        first: usize,
        held: &mut Option<(Id, usize)>,
    ) -> Vec<String> {
        let (graph, workgroup) = (&self.kernel.program.graph, self.workgroup);
        let is_input = |&(before, _): &(Id, usize)| {
            matches!(graph[before].op, Op::Dense(_, dense) if dense.outputs == product.inputs)
                && graph[id].args.iter().enumerate().all(|(index, &arg)| {
                    graph[arg].op == Op::Element(index) && graph[arg].args[0] == before
                })
        };
        let mut statements = vec![];
        let from = if let Some((_, from)) = held.filter(is_input) {
            statements.push("}".into());
            from
        } else {
            for (index, four) in graph[id].args.chunks(4).enumerate() {
                let parts =
                    [0, 1, 2, 3].map(|i| four.get(i).map_or("0.0".into(), |&arg| self.value(arg)));
                statements.push(format!(
                    "{} = vec4f({});",
                    workgroup.activation(index),
                    parts.join(", ")
                ));
            }
            statements.push("}\nworkgroupBarrier();".into());
            0
        };
        let to = if from == 0 { workgroup.vectors - product.groups() } else { 0 };
        let (together, passes) = product.shared(workgroup, first, [from, to]);
        (self.loop_passes, *held) = (self.loop_passes + passes, Some((id, to)));
        statements.extend(together);
        statements.push("if has_path() {".into());
        let name = self.value(id);
        let read = |group| format!("{name}[{group}] = {};", workgroup.activation(to + group));
        statements.extend((0..product.groups()).map(read));
        statements
    }

    fn value(&self, id: Id) -> String {
        // A constant that WGSL cannot spell, such as infinity, is read like a parameter.
        let constant = self.kernel.program.graph.constant(id).map(|value| value as f32);
        if let Some(literal) = constant.filter(|value| value.is_normal() || *value == 0.0) {
            return format!("({literal:e}f)");
        }
        match self.kernel.source(id) {
            Source::PerRun(index) if self.kernel.program.varied => {
                format!("bitcast<f32>(tables[table + {}u][{}])", index / 4, index % 4)
            }
            Source::PerRun(index) => {
                format!("bitcast<f32>({})", per_run_word(4 * self.grids.len() + index))
            }
            Source::PerStep(index) => format!("row{}[{}]", index / 4, index % 4),
            Source::Draw(index) => format!("draws[{index}]"),
            Source::Carried(index) => format!("carried[{index}]"),
            Source::Computed => format!("v{}", id.index()),
        }
    }

    fn expression(&self, id: Id, args: &[String]) -> String {
        let graph = &self.kernel.program.graph;
        let (a, b) = (&args[0], &args[args.len().min(2) - 1]);
        let operands = &graph[id].args;
        let may_be_nan = |side: usize| self.kernel.may_be_nan(operands[side]);
        let extreme = |name: &str| match (may_be_nan(0), may_be_nan(1)) {
            (false, false) => format!("{name}({a}, {b})"),
            (true, false) => format!("unless_nan({a}, {name}({a}, {b}))"),
            (false, true) => format!("unless_nan({b}, {name}({a}, {b}))"),
            (true, true) => format!("unless_nan({a}, unless_nan({b}, {name}({a}, {b})))"),
        };
        match graph[id].op {
            Op::Unary(Unary::Neg) => format!("-{a}"),
            Op::Unary(Unary::Abs) => format!("abs({a})"),
            Op::Unary(Unary::Floor) => format!("floor({a})"),
            Op::Unary(Unary::Round) => format!("round({a})"),
            Op::Unary(Unary::Sqrt) => format!("sqrt({a})"),
            Op::Unary(Unary::Exp) => format!("exp({a})"),
            Op::Unary(Unary::Log) => format!("logarithm({a})"),
            Op::Unary(Unary::Log1p) => format!("log_1p({a})"),
            Op::Unary(Unary::Sin) => format!("sin_cos({a}).x"),
            Op::Unary(Unary::Cos) => format!("sin_cos({a}).y"),
            Op::Unary(Unary::Tanh) => format!("hyperbolic_tangent({a})"),
            Op::Unary(Unary::Atan) => format!("arctangent({a})"),
            Op::Unary(Unary::IsFinite) => format!("f32(is_finite({a}))"),
            Op::Binary(Binary::Add) => format!("{a} + {b}"),
            Op::Binary(Binary::Sub) => format!("{a} - {b}"),
            // A compiler would drop a product with a literal 0, and with it a NaN.
            Op::Binary(Binary::Mul) if graph.constant(operands[1]) == Some(0.0) => {
                format!("{a} * f32(dispatch.zero)")
            }
            Op::Binary(Binary::Mul) => format!("{a} * {b}"),
            // The simplifier leaves a shared divisor only where the quotient is rounded down.
            Op::Binary(Binary::Div) if !graph.varies_by_path(operands[1]) => {
                format!("quotient_to_floor({a}, {b})")
            }
            Op::Binary(Binary::Div) => format!("{a} / {b}"),
            Op::Binary(Binary::Min) => extreme("min"),
            Op::Binary(Binary::Max) => extreme("max"),
            Op::Binary(Binary::Less) => format!("f32(({a}) < ({b}))"),
            Op::Binary(Binary::LessOrEqual) => format!("f32({a} <= {b})"),
            // A compiler may take x == x to be true.
            Op::Binary(Binary::Equal) if a == b => format!("f32(!is_nan({a}))"),
            Op::Binary(Binary::Equal) => format!("f32({a} == {b})"),
            Op::Binary(Binary::Hypot) => format!("hypotenuse({a}, {b})"),
            Op::Binary(Binary::CopySign) => format!("copy_sign({a}, {b})"),
            Op::Select => format!("select({b}, {}, {a} == 0.0)", args[2]),
            Op::Element(index) => format!("{a}[{}][{}]", index / 4, index % 4),
            Op::Lookup(grid, format) => {
                let first = 4 * self.grids.iter().take_while(|&&other| other != grid).count();
                let header = [0, 1, 2, 3].map(|word| per_run_word(first + word)).join(", ");
                let at =
                    [0, 1, 2].map(|axis| args.get(axis).map_or("0.0", String::as_str)).join(", ");
                let kind =
                    if format.linear { &format!("linear_{}d", args.len()) } else { "nearest" };
                format!("{kind}(vec4u({header}), vec3f({at}), {})", format.half)
            }
            other => unreachable!("{other:?} is not computed by a back end"),
        }
    }
}

fn per_run_word(index: usize) -> String {
    let array = if index / 4 < UNIFORM_VECTORS { "uniforms" } else { "tables" };
    format!("{array}[{}][{}]", index / 4, index % 4)
}
