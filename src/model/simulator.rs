//! A model stepped in f64, to stand in for the real plant.

use std::collections::VecDeque;

use super::{Data, Delay, Dynamics, Named, Point, System};
use crate::error::{
    Error, Result, require_not_negative, require_size, require_vector, require_within,
};
use crate::graph::{Expr, Function, Interpreter, Symbols, Trace};
use crate::limits;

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
    /// From the state, the control that arrives, the change of command and the time to the next
    /// state, what is said of that step, and then what is said of the state itself.
    function: Function,
    of_step: Interpreter,
    of_state: Interpreter,
    arguments: Vec<f64>,
    state: Vec<f64>,
    lines: Vec<DelayLine>,
    dt: f64,
    steps: usize,
    cost: f64,
    breaches: usize,
    has_ended: bool,
}

/// The commands to one control that are on their way.
#[derive(Clone, Debug)]
struct DelayLine {
    delay: Delay,
    /// Newest first. There is always one.
    sent: VecDeque<f64>,
}

impl DelayLine {
    fn new(delay: Delay, previous: f64) -> Self {
        Self { delay, sent: vec![previous; delay.steps_back().max(1)].into() }
    }

    /// The mean of what reaches the plant during the step in which `command` is sent.
    fn arriving(&self, command: f64) -> f64 {
        self.delay.arriving::<f64>(|back| if back == 0 { command } else { self.sent[back - 1] })
    }
}

/// The function's last outputs: the arrival cost, whether the constraints hold, and the end.
const OF_STATE: usize = 3;

/// 1 if no margin is negative or NaN, and else 0.
fn all_hold(margins: impl Iterator<Item = Expr>) -> Expr {
    margins.map(|margin| Expr::from(margin.ge(0.0))).product()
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
        system.check_dt(dt)?;
        let mut symbols = Symbols::default();
        system.declare([], &mut symbols)?;
        let trace = Trace::begin(symbols);
        let args = Expr::arguments(0..n + 2 * m + 1);
        let at = Point { state: &args[..n], control: &args[n..n + m], time: args[n + 2 * m] };
        let change = &args[n + m..n + 2 * m];
        let terms = |at: Point, part: &Option<Named>| {
            part.as_ref().map_or(vec![], |named| at.call(&named.function)).into_iter()
        };
        let running = terms(at, &system.cost).sum::<Expr>() * system.cost_scale(dt.into());
        let step = system.advance(at, dt.into());
        let mut walls_inside = Expr::ZERO;
        for point in step.inner_points(at) {
            let cost: Expr =
                terms(point, &system.cost).chain(terms(point, &system.arrival_cost)).sum();
            walls_inside += cost.eq(f64::INFINITY).select(f64::INFINITY, 0.0);
        }
        let on_change: Expr = terms(Point { control: change, ..at }, &system.change_cost).sum();
        let on_step = terms(Point { control: &step.next, ..at }, &system.step_constraints);
        let mut outputs = step.next.clone();
        outputs.extend([
            running + on_change + walls_inside,
            all_hold(on_step.chain(system.margins_inside(&step, at).unwrap_or_default())),
            terms(at, &system.arrival_cost).sum(),
            all_hold(terms(at, &system.constraints)),
            system.ends_when.as_ref().map_or(Expr::ZERO, |ends| at.call(ends)[0]),
        ]);
        let function = trace.finish(outputs)?;
        // A step also asks whether the path ends where it starts, since `set_state` may put it
        // there.
        let (of_step, of_state) = function.outputs.split_at(function.outputs.len() - OF_STATE);
        Ok(Self {
            of_step: Interpreter::new(
                &function.graph,
                of_step.iter().chain(of_state.last()).copied(),
            ),
            of_state: Interpreter::new(&function.graph, of_state.iter().copied()),
            arguments: vec![],
            function,
            state: state.into(),
            lines: vec![DelayLine::new(Delay::default(), 0.0); m],
            dt,
            steps: 0,
            cost: 0.0,
            breaches: 0,
            has_ended: false,
        })
    }

    /// Applies a control for one step, and returns the new state. Once the path has ended, only
    /// the time moves.
    pub fn step(&mut self, control: &[f64]) -> Result<&[f64]> {
        require_vector("the control", self.lines.len(), control)?;
        let Self { function, of_step, of_state, arguments, .. } = self;
        let (scope, states) = (function.symbols.scope(), self.state.len());
        let evaluate = |interpreter: &mut Interpreter, arguments: &mut [f64], step: usize| {
            arguments[states + 2 * control.len()] = step as f64 * self.dt;
            interpreter.prepare(scope);
            interpreter.evaluate(scope, step, arguments);
        };
        arguments.clear();
        arguments.extend(&self.state);
        arguments.extend(self.lines.iter().zip(control).map(|(line, &u)| line.arriving(u)));
        arguments.extend(self.lines.iter().zip(control).map(|(line, u)| u - line.sent[0]));
        arguments.push(0.0);
        evaluate(of_step, arguments, self.steps);
        let [step_cost, step_holds, arrival_cost, holds, ends] =
            std::array::from_fn(|i| function.outputs[states + i]);
        self.has_ended |= of_step[ends] != 0.0;
        if !self.has_ended {
            arguments[..states]
                .iter_mut()
                .zip(&function.outputs)
                .for_each(|(x, &id)| *x = of_step[id]);
            evaluate(of_state, arguments, self.steps + 1);
            let next = &arguments[..states];
            let cost = of_step[step_cost] + of_state[arrival_cost];
            if cost.is_nan() || !next.iter().all(|x| x.is_finite()) {
                return Err(Error::NotFinite("the simulator's next state or its cost".into()));
            }
            self.state.copy_from_slice(next);
            for (line, &command) in self.lines.iter_mut().zip(control) {
                line.sent.pop_back();
                line.sent.push_front(command);
            }
            self.has_ended = of_state[ends] != 0.0;
            self.cost += cost;
            self.breaches += usize::from(of_step[step_holds] == 0.0 || of_state[holds] == 0.0);
        }
        self.steps += 1;
        Ok(&self.state)
    }

    /// Makes each control arrive this many seconds late, as a controller with these
    /// [`delays`](crate::ControllerBuilder::delays) expects. Until then, the plant gets `previous`.
    pub fn set_delays(&mut self, seconds: &[f64], previous: &[f64]) -> Result<()> {
        require_size("the list of delays", self.lines.len(), seconds.len())?;
        require_vector("the previous control", self.lines.len(), previous)?;
        for delay in seconds {
            require_not_negative("each delay", *delay)?;
            require_within("a delay in steps", limits::DELAY_STEPS, (delay / self.dt) as usize)?;
        }
        let line = |(&seconds, &u)| DelayLine::new(Delay::from_seconds(seconds, self.dt), u);
        self.lines = seconds.iter().zip(previous).map(line).collect();
        Ok(())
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
