//! The Rust column of `table.py`: `wide OPERATION SIZE` prints the CPU seconds of one call, on the
//! inputs that `inputs.py` left in the current folder. Start it through `run.sh`.

use std::ffi::c_long;
use std::hint::black_box;

use pathsum::decision::{
    self, Choice, Edge, ExplicitTree, MarkovProblem, Rejection, Transitions, Tree,
};
use pathsum::dynamic::{Function, Layers, Motion, Named, System};
use pathsum::world::{CostToGo, DistanceField, Footprint, Map, SpeedLimits, Track};
use pathsum::{
    Activation, Backend, Data, Expr, Grid, Integrator, Iteration, Outside, Result, SavedModel,
    Simulator,
};

unsafe extern "C" {
    /// The process's CPU time, in microseconds.
    safe fn clock() -> c_long;
}

/// Doubles the calls until they take a tenth of a second.
fn time<T>(mut call: impl FnMut() -> Result<T>) -> Result<Option<f64>> {
    let mut calls = 1;
    loop {
        let began = clock();
        (0..calls).try_for_each(|_| call().map(|result| drop(black_box(result))))?;
        let taken = (clock() - began) as f64 / 1e6;
        if taken > 0.1 {
            return Ok(Some(taken / f64::from(calls)));
        }
        calls *= 2;
    }
}

fn chain(masses: usize) -> Result<System> {
    let (states, arguments) = (2 * masses, 2 * masses + 3);
    let drift = Function::trace(arguments, |x| {
        let places = [&[Expr::ZERO], &x[..masses], &[Expr::ZERO]].concat();
        let pull = |i: usize| places[i + 1] - places[i] + 0.3 * (places[i + 1] - places[i]).powi(3);
        let push = (0..masses).map(|i| pull(i + 1) - pull(i) - 0.1 * x[masses + i]);
        x[masses..states].iter().copied().chain(push).collect()
    })?;
    let entry = |i| Expr::from(f64::from(i == 2 * masses || i == 2 * states - 1));
    let gain = Function::trace(arguments, |_| (0..2 * states).map(entry).collect())?;
    let function =
        Function::trace(arguments, |x| vec![x[..states].iter().map(|x| x.square()).sum()])?;
    let motion = Motion::Diffusion { drift, gain, integrator: Integrator::Euler(1) };
    let mut system = System::new(states, 2, motion)?;
    system.cost = Some(Named { names: vec!["cost".into()], function });
    system.check().map(|()| system)
}

fn sampling(operation: &str, n: usize, saved: &SavedModel) -> Result<Option<f64>> {
    let (mut own, x) = (saved.sampler(Backend::Cpu)?, vec![0.1; saved.system.states]);
    match operation {
        "build_sampler" => time(|| saved.sampler(Backend::Cpu)),
        "estimate_paths" => time(|| own.estimate(&x, n)),
        "estimate" => time(|| own.estimate(&x, 1024)),
        "estimate_many" => time(|| own.estimate_many(&vec![&x; n], 64)),
        "gradient" => time(|| own.gradient(&x, 1024)),
        "differences" => time(|| own.gradient_by_differences(&x, 1024, 0.01)),
        "iterate" => time(|| own.iterate(Iteration::AdaptProposal, &x, n)),
        "scores" => time(|| own.scores(&x, n)),
        "draw" => time(|| own.draw(&x, 1024, n)),
        "draw_exactly" => time(|| own.draw_exactly(&x, 0.0, n, 10_000_000)),
        "merge" => time(|| {
            let mut all = own.partial(&x, 0..64)?;
            (1..n).try_for_each(|i| all.merge(&own.partial(&x, 64 * i..64 * i + 64)?))?;
            own.finish(&all)
        }),
        "simulate" => {
            let mut plant = Simulator::of_system(&saved.system, &x, 0.001)?;
            time(|| plant.step(&[0.0; 2]).map(drop))
        }
        _ => Ok(None),
    }
}

fn control(operation: &str, n: usize, saved: &SavedModel) -> Result<Option<f64>> {
    let mut own = saved.controller(Backend::Cpu)?;
    let is_robot = saved.system.states == 3;
    let x = if is_robot { vec![1.0, 1.0, 0.0] } else { vec![0.1; saved.system.states] };
    let all = vec![&x; own.settings().instances];
    own.step_many(&all, None)?;
    let mut cycle_after = |change: &dyn Fn(&mut Data) -> Result<()>| {
        time(|| change(&mut own.data()).and_then(|()| own.step(&x).map(drop)))
    };
    match operation {
        "set_parameter" => cycle_after(&|data| data.set_parameter("data", vec![1.0; n])),
        "set_input" => cycle_after(&|data| data.set_input("data", &vec![[1.0; 2]; n])),
        "set_grid" => cycle_after(&|data| {
            data.set_grid(&Grid::new("data", [n, n], vec![1.0; n * n], Outside::Edge)?)
        }),
        "patch_grid" => cycle_after(&|data| data.patch_grid("data", [0, 0], [8, 8], &[0.0; 64])),
        "set_network" => {
            let layer = |(rows, columns)| (vec![0.01; rows * columns], vec![0.0; rows]);
            let layers = [(n, 8), (n, n), (1, n)].map(layer);
            cycle_after(&|data| {
                data.set_network(&Layers::new("data", 8, &layers, Activation::Tanh)?)
            })
        }
        "load_controller" => time(|| SavedModel::load("model.pathsum")?.controller(Backend::Cpu)),
        "save" => time(|| own.save("copy.pathsum")),
        "step" | "step_many" => time(|| own.step_many(&all, None).map(drop)),
        "ask_tell" => time(|| {
            let asked = own.ask(&x, None)?;
            let costs: Vec<_> = asked.iter().flat_map(|mut rows| Some(rows.next()?[0])).collect();
            own.tell(&costs).map(drop)
        }),
        "gain" => time(|| own.gain()),
        "diagnostics" => time(|| own.diagnostics(10)),
        "fan" => time(|| own.fan(n)),
        "patch_field" => {
            let mut walls = DistanceField::new("walls", &Map::load("map.yaml")?)?;
            time(|| walls.patch(&mut own.data(), [0, 0], [8, 8], &[0; 64]))
        }
        _ => Ok(None),
    }
}

fn maps(operation: &str) -> Result<Option<f64>> {
    let (map, body) = (Map::load("map.yaml")?, Footprint::rectangle(0.5, 0.3)?);
    let walls = DistanceField::new("walls", &map)?;
    match operation {
        "load_map" => time(|| Map::load("map.yaml")),
        "field" => time(|| DistanceField::new("walls", &map)),
        "distance" => time(|| Ok(walls.value(black_box([1.0, 1.0])))),
        "touches" => time(|| Ok(walls.touches(&body, black_box([1.6, 1.6, 0.5])))),
        "cost_to_go" => time(|| CostToGo::new("way", &walls, [3.0, 3.0], 0.2, 0.3)),
        _ => Ok(None),
    }
}

fn tracks(operation: &str) -> Result<Option<f64>> {
    let track = Track::load("line", "line.csv")?;
    let points: Vec<_> = track.points().collect();
    let limits = SpeedLimits { speed: 8.0, cornering: 4.0, accelerating: 2.0, braking: 4.0 };
    match operation {
        "load_track" => time(|| Track::load("line", "line.csv")),
        "track" => time(|| Track::closed("line", &points)),
        "profile" => time(|| track.clone().smoothed(0.5)?.limit_speeds(limits)),
        "locate" => time(|| track.locate([0.0, 10.0], None)),
        "follow" => time(|| track.locate([12.0, 0.5], Some(0.4))),
        _ => Ok(None),
    }
}

/// A binary tree of this many nodes, numbered from 1, level by level.
struct Heap(usize);

impl Tree for Heap {
    type Node = usize;

    fn root(&self) -> usize {
        1
    }

    fn edges(&self, node: &usize) -> impl IntoIterator<Item = Edge> {
        let edges = [0.0, (node % 3) as f64 / 30.0].map(|cost| Edge { prior: 0.5, cost });
        edges.into_iter().take(if 2 * node < self.0 { 2 } else { 0 })
    }

    fn child(&self, node: &usize, edge: usize) -> usize {
        2 * node + edge
    }

    fn beta(&self, _: &usize) -> f64 {
        1.0
    }

    fn bounds(&self, _: &usize) -> [f64; 2] {
        [0.0, 2.0]
    }
}

impl Heap {
    fn listed(&self, node: usize) -> Result<ExplicitTree> {
        let edge =
            |(i, edge): (usize, Edge)| Ok((edge.prior, edge.cost, self.listed(2 * node + i)?));
        let edges =
            self.edges(&node).into_iter().enumerate().map(edge).collect::<Result<Vec<_>>>()?;
        if edges.is_empty() { Ok(ExplicitTree::default()) } else { ExplicitTree::node(1.0, edges) }
    }
}

fn decisions(operation: &str, n: usize) -> Result<Option<f64>> {
    let costs: Vec<_> = (0..n).map(|i| 1.0 + (i as f64).sin()).collect();
    let row = |i| [7 * n - 7, n - 1, 1, 7].map(|by| ((i + by) % n, 0.25));
    let (choice, walk) = (Choice::uniform(&costs)?, Transitions::new((0..n).map(row))?);
    let (problem, mut picker) = (MarkovProblem::new(&walk, &costs, 1.0)?, Rejection::new(0));
    let proposals = choice.proposals();
    match operation {
        "choice" => time(|| Choice::uniform(&costs)?.solve(2.0)),
        "information" => time(|| choice.beta_for_information(0.5)),
        "frontier" => time(|| choice.frontier(20)),
        "choose" => time(|| picker.choose(&proposals, 2.0, 0.0)),
        "best_of" => time(|| picker.best_of(&proposals, 2.0, n as u64)),
        "markov" => {
            time(|| MarkovProblem::new(&Transitions::new((0..n).map(row))?, &costs, 1.0).map(drop))
        }
        "finite_horizon" => time(|| problem.finite_horizon(&costs, 20)),
        "first_exit" => time(|| problem.first_exit(&[0])),
        "average_cost" => time(|| problem.average_cost()),
        "policy" => time(|| problem.policy(0, &costs)),
        "solve_tree" => time(|| decision::solve(&Heap(n), &[])),
        "list_tree" => time(|| Heap(n).listed(1)),
        "action" => time(|| picker.action(&Heap(n), &[])),
        _ => Ok(None),
    }
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().collect();
    let (Some(operation), Some(Ok(n))) = (arguments.get(1), arguments.get(2).map(|n| n.parse()))
    else {
        println!("benches/wide/run.sh runs this benchmark.");
        return Ok(());
    };
    let has = |file| std::path::Path::new(file).exists();
    let seconds = if operation == "trace" {
        time(|| chain(n))
    } else if has("model.pathsum") {
        let saved = SavedModel::load("model.pathsum")?;
        (if saved.sampler.is_some() { sampling } else { control })(operation, n, &saved)
    } else if has("map.yaml") {
        maps(operation)
    } else if has("line.csv") {
        tracks(operation)
    } else {
        decisions(operation, n)
    };
    println!("{}", seconds?.map_or("-".into(), |seconds| seconds.to_string()));
    Ok(())
}
