//! A model stepped in f64, to stand in for the real plant.

use super::{Data, Dynamics, Point};
use crate::error::{Error, Result, require_positive, require_vector};
use crate::graph::{Evaluator, Expr, Function, Symbols, Trace};

/// A state that moves under a model and the controls that it is given, without noise.
///
/// ```
/// use pathsum::{Diffusion, Simulator};
///
/// let cart = Diffusion::new(|[_], _t| [0.0], |_x, _t| [[2.0]]);
/// let mut plant = Simulator::new(&cart, &[1.0], 0.25)?;
/// assert_eq!(plant.step(&[3.0])?, [2.5]);
/// # Ok::<(), pathsum::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Simulator {
    /// From the state, control and time to the next state, the running cost and the arrival cost.
    function: Function,
    evaluator: Evaluator,
    state: Vec<f64>,
    controls: usize,
    dt: f64,
    steps: usize,
    cost: f64,
}

impl Simulator {
    /// Starts at a state, at time 0, with steps of `dt` seconds.
    pub fn new<const N: usize, const M: usize>(
        model: &impl Dynamics<N, M>,
        state: &[f64],
        dt: f64,
    ) -> Result<Self> {
        let system = model.system()?;
        require_vector("the state", N, state)?;
        require_positive("dt", dt)?;
        let trace = Trace::begin(Symbols::default());
        let args = Expr::arguments(0..N + M + 1);
        let at = Point { state: &args[..N], control: &args[N..N + M], time: args[N + M] };
        let charge = |cost: &Option<Function>| cost.as_ref().map_or(Expr::ZERO, |c| at.call(c)[0]);
        let mut outputs = system.advance(at, dt.into());
        outputs.push(charge(&system.cost) * system.cost_scale(dt.into()));
        outputs.push(charge(&system.arrival_cost));
        let function = trace.finish(outputs)?;
        let evaluator = Evaluator::new(&function.graph, function.outputs.iter().copied());
        Ok(Self { function, evaluator, state: state.into(), controls: M, dt, steps: 0, cost: 0.0 })
    }

    /// Applies a control for one step, and returns the new state.
    pub fn step(&mut self, control: &[f64]) -> Result<&[f64]> {
        require_vector("the control", self.controls, control)?;
        let Self { function: Function { symbols, outputs, .. }, evaluator, .. } = self;
        let mut evaluate = |state: &[f64], step: usize| -> Vec<f64> {
            evaluator.prepare(symbols);
            evaluator.evaluate(symbols, step, &[state, control, &[step as f64 * self.dt]].concat());
            outputs.iter().map(|&id| evaluator[id]).collect()
        };
        let states = self.state.len();
        let before = evaluate(&self.state, self.steps);
        let next = &before[..states];
        let cost = before[states] + evaluate(next, self.steps + 1)[states + 1];
        if cost.is_nan() || !next.iter().all(|x| x.is_finite()) {
            return Err(Error::NotFinite("the simulator's next state or its cost".into()));
        }
        self.state.copy_from_slice(next);
        self.cost += cost;
        self.steps += 1;
        Ok(&self.state)
    }

    /// The current state.
    pub fn state(&self) -> &[f64] {
        &self.state
    }

    /// Moves to another state, as a disturbance would.
    pub fn set_state(&mut self, state: &[f64]) -> Result<()> {
        require_vector("the state", self.state.len(), state)?;
        self.state.copy_from_slice(state);
        Ok(())
    }

    /// The seconds simulated so far.
    pub fn time(&self) -> f64 {
        self.steps as f64 * self.dt
    }

    /// The cost of the steps so far, without the terminal cost.
    pub fn cost(&self) -> f64 {
        self.cost
    }

    /// The model's named data. An input's rows count from the simulator's first step.
    pub fn data(&mut self) -> Data<'_> {
        Data(&mut self.function.symbols)
    }
}
