//! Tests that need no device: every shader validates with no optional capability,
//! and translates for Vulkan, Metal and DX12.

use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::gpu::plan::Stage;
use crate::gpu::shader::{self, Shader};
use crate::program::{Kernel, Program, Purpose};
use crate::tasks::WORKLOADS;
use crate::{
    Activation, Backend, Controller, Diffusion, Grid, Input, Network, Outside, Sampler, Sampling,
};

/// Whether `&&` and `||` meet without brackets. WGSL forbids that, though naga accepts it.
fn mixes_and_with_or(source: &str) -> bool {
    let code: String = source.lines().filter_map(|line| line.split("//").next()).collect();
    // The last logical operator in each open bracket.
    let mut open = vec![None];
    for &[first, second] in code.as_bytes().array_windows() {
        match first {
            b'(' | b'[' => open.push(None),
            b')' | b']' => _ = open.pop(),
            b',' | b';' | b'{' | b'}' => *open.last_mut().unwrap() = None,
            b'&' | b'|' if first == second => match open.last_mut().unwrap().replace(first) {
                Some(last) if last != first => return true,
                _ => {}
            },
            _ => {}
        }
    }
    false
}

#[test]
fn mixed_logic_is_noticed() {
    assert!(mixes_and_with_or("if a && f(b, c) || d {}"));
    assert!(!mixes_and_with_or("if (a && b) || c {} let d = e && f;"));
}

fn translate(source: &str) {
    assert!(!mixes_and_with_or(source), "{source}");
    let module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|e| panic!("{}", e.emit_to_string(source)));
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::empty());
    let info =
        validator.validate(&module).unwrap_or_else(|e| panic!("{}", e.emit_to_string(source)));
    assert!(!spv::write_vec(&module, &info, &Default::default(), None).unwrap().is_empty());
    let options = msl::Options { lang_version: (1, 2), ..Default::default() };
    let (_, metal) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
    assert!(metal.entry_point_names[0].is_ok());
    let mut text = String::new();
    let options = Default::default();
    let pipeline = Default::default();
    let direct3d =
        hlsl::Writer::new(&mut text, &options, &pipeline).write(&module, &info, None).unwrap();
    assert!(direct3d.entry_point_names[0].is_ok());
}

fn translate_program(program: &Program) {
    translate(&Shader::new(&Kernel::new(program).unwrap(), &wgpu::Limits::default()).source);
}

fn translate_every_program(sampler: Sampler) {
    let problem = &sampler.problem;
    for purpose in [Purpose::Estimate, Purpose::Iterate { whole: false }] {
        translate_program(&problem.lower(purpose).unwrap().0);
    }
    translate_program(&problem.lower_scouts().unwrap().0);
    let base = problem.lower_sensitivity().unwrap();
    translate_program(&base.with_tangent().unwrap().0);
    translate_program(&base.with_twin().unwrap().0);
}

#[test]
fn the_fixed_stages_translate() {
    for stage in [Stage::Combine, Stage::Temper, Stage::Weigh, Stage::Average] {
        translate(&shader::fixed(stage));
    }
}

#[test]
fn the_workloads_translate() {
    for workload in WORKLOADS {
        translate_every_program(workload.samplers().unwrap()(Backend::Reference).unwrap());
    }
}

#[test]
fn a_model_with_every_feature_translates() {
    let line = Grid::new("line", [2], vec![0.0; 2], Outside::Value(f64::INFINITY))
        .unwrap()
        .half_precision()
        .unwrap();
    let volume = Grid::new("volume", [2; 3], vec![0.0; 8], Outside::Edge).unwrap();
    let goal = Input::new("goal", &[[1.0]]);
    let networks = [Activation::Tanh, Activation::Relu, Activation::Sigmoid, Activation::Silu].map(
        |activation| {
            Network::<1, 1>::new(
                format!("{activation:?}"),
                &[([1.0], [0.0]), ([1.0], [0.0])],
                activation,
            )
            .unwrap()
        },
    );
    let model = Diffusion::new(
        |[x, y], t| {
            [x.tan().atan2(y).powf(t), networks.iter().fold([y], |y, network| network.apply(y))[0]]
        },
        |[x, y], _| {
            [[x.tanh(), y.floor(), x.wrap_angle()], [line.at([x]), y.sqrt(), x.abs().min(y)]]
        },
    )
    .cost(|[x, y], _| {
        (x.le(goal.get()[0]) | !y.is_finite()).select(f64::INFINITY, 1e-42 * x + 1e50 * y)
    })
    .terminal(|[x, y]| volume.at([x, y, x]) + volume.clone().at([y, y, x]))
    .prior_mean(|[x, y], t| [x, y, t]);
    let builder = (Sampler::builder(&model).dt(0.1).steps(1000).backend(Backend::Reference))
        .sigma([[1.0, 0.1, 0.0], [0.0, 1.0, 0.0], [0.2, 0.0, 1.0]])
        .bounds([0.0..=1.0, 0.0..=1.0, 0.0..=f64::INFINITY])
        .proposal_feedback(|[x, y], t| [y, x, t])
        .proposal_sigma_with(|[x, y], t| [[x, y, t], [y, t, x], [t, x, y]])
        .observe_steps("a", |[x, _], _, _| x)
        .observe_total("b", |_, [u, ..], _| u)
        .observe_end("c", |_| 1.0);
    translate_every_program(builder.build().unwrap());
}

#[test]
fn a_controller_with_every_feature_translates() {
    let model = crate::tasks::pendulum()
        .constraints(|[_, spin], _| spin)
        .ends_when(|[angle, _], _| angle.lt(0.0));
    let stepwise = Sampling::correlated(1.0).on_rate(true).antithetic(true).adapt(0.5);
    for (sampling, instances) in [(Sampling::default(), 1), (stepwise, 2)] {
        let builder =
            (Controller::builder(&model).dt(0.1).horizon(9).noise(1.0).backend(Backend::Reference))
                .rate_limits([-1.0..=1.0])
                .projection(|[u], [angle, _]| [u.min(angle)])
                .delays([0.25])
                .candidates(2)
                .control_cost(1.0);
        let controller = builder.sampling(sampling).instances(instances).build().unwrap();
        translate_program(&controller.problem().lower_search().unwrap().0);
        translate_program(&controller.problem().lower_inspection().unwrap().0);
    }
}
