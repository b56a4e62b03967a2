//! A model stepped in f64, to stand in for the real plant.

use super::{Data, Dynamics, Named, Point, System};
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
    /// From the state, the control, the last control and the time to the next state and then the
    /// values of [`Reading`].
    function: Function,
    evaluator: Evaluator,
    state: Vec<f64>,
    last_control: Vec<f64>,
    dt: f64,
    steps: usize,
    cost: f64,
    breaches: usize,
    has_ended: bool,
}

/// What the model says at one state.
struct Reading {
    next: Vec<f64>,
    step_cost: f64,
    arrival_cost: f64,
    is_feasible: bool,
    is_step_feasible: bool,
    ends: bool,
}

impl Simulator {
    /// Starts at a state, at time 0, with steps of `dt` seconds.
    pub fn new<const N: usize, const M: usize>(
        model: &impl Dynamics<N, M>,
        state: &[f64],
        dt: f64,
    ) -> Result<Self> {
        Self::of_system(model.system()?, state, dt)
    }

    /// As [`new`](Self::new), for a model whose sizes are plain numbers.
    pub fn of_system(system: &System, state: &[f64], dt: f64) -> Result<Self> {
        system.check()?;
        let (n, m) = (system.states, system.controls);
        require_vector("the state", n, state)?;
        require_positive("dt", dt)?;
        let mut symbols = Symbols::default();
        system.declare([], &mut symbols)?;
        let trace = Trace::begin(symbols);
        let args = Expr::arguments(0..n + 2 * m + 1);
        let at = Point { state: &args[..n], control: &args[n..n + m], time: args[n + 2 * m] };
        let change: Vec<_> = (n..n + m).map(|j| args[j] - args[j + m]).collect();
        let terms = |at: Point, part: &Option<Named>| {
            part.as_ref().map_or(vec![], |named| at.call(&named.function)).into_iter()
        };
        let running = terms(at, &system.cost).sum::<Expr>() * system.cost_scale(dt.into());
        let holds = |at, part| terms(at, part).map(|margin| Expr::from(margin.ge(0.0))).product();
        let next = system.advance(at, dt.into());
        let mut outputs = next.clone();
        outputs.extend([
            running + terms(Point { control: &change, ..at }, &system.change_cost).sum::<Expr>(),
            terms(at, &system.arrival_cost).sum(),
            holds(at, &system.constraints),
            holds(Point { control: &next, ..at }, &system.step_constraints),
            system.ends_when.as_ref().map_or(Expr::ZERO, |ends| at.call(ends)[0]),
        ]);
        let function = trace.finish(outputs)?;
        Ok(Self {
            evaluator: Evaluator::new(&function.graph, function.outputs.iter().copied()),
            function,
            state: state.into(),
            last_control: vec![0.0; m],
            dt,
            steps: 0,
            cost: 0.0,
            breaches: 0,
            has_ended: false,
        })
    }

    fn read(&mut self, state: &[f64], control: &[f64], step: usize) -> Reading {
        let (scope, evaluator) = (self.function.symbols.scope(), &mut self.evaluator);
        let arguments = [state, control, &self.last_control, &[step as f64 * self.dt]].concat();
        evaluator.prepare(scope);
        evaluator.evaluate(scope, step, &arguments);
        let mut next: Vec<_> = self.function.outputs.iter().map(|&id| evaluator[id]).collect();
        let [step_cost, arrival_cost, flags @ ..] = [0, 1, 2, 3, 4].map(|i| next[state.len() + i]);
        let [is_feasible, is_step_feasible, ends] = flags.map(|flag| flag != 0.0);
        next.truncate(state.len());
        Reading { next, step_cost, arrival_cost, is_feasible, is_step_feasible, ends }
    }

    /// Applies a control for one step, and returns the new state. Once the path has ended, only
    /// the time moves.
    pub fn step(&mut self, control: &[f64]) -> Result<&[f64]> {
        require_vector("the control", self.last_control.len(), control)?;
        let before = self.read(&self.state.clone(), control, self.steps);
        self.has_ended |= before.ends;
        if !self.has_ended {
            let after = self.read(&before.next, control, self.steps + 1);
            let cost = before.step_cost + after.arrival_cost;
            if cost.is_nan() || !before.next.iter().all(|x| x.is_finite()) {
                return Err(Error::NotFinite("the simulator's next state or its cost".into()));
            }
            (self.state, self.has_ended) = (before.next, after.ends);
            self.last_control.copy_from_slice(control);
            self.cost += cost;
            self.breaches += usize::from(!(before.is_step_feasible && after.is_feasible));
        }
        self.steps += 1;
        Ok(&self.state)
    }

    /// The current state.
    pub fn state(&self) -> &[f64] {
        &self.state
    }

    /// Moves to another state, as a disturbance would. A path that has ended goes on from there.
    pub fn set_state(&mut self, state: &[f64]) -> Result<()> {
        require_vector("the state", self.state.len(), state)?;
        self.state.copy_from_slice(state);
        self.has_ended = false;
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

    /// The steps so far that broke a constraint.
    pub fn breaches(&self) -> usize {
        self.breaches
    }

    /// Whether a step has reached a state at which the model ends a path.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// The model's named data. An input's rows count from the simulator's first step.
    pub fn data(&mut self) -> Data<'_> {
        Data(&mut self.function.symbols)
    }
}
