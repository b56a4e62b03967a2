//! From a path problem to a Program. The formulas are those of `docs/theory.md`.

use super::sums::{Carried, Cost};
use super::{Program, Roots, Settings};
use crate::error::Result;
use crate::graph::{Condition, Entry, Expr, Factors, Function, Op, Symbol, Symbols, Trace, dot};
use crate::model::{Motion, Point, System};

/// The part of a path that an observed quantity is read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Span {
    EachStep,
    Total,
    End,
}

#[derive(Clone, Debug)]
pub(crate) struct Observation {
    pub name: String,
    pub span: Span,
    pub function: Function,
}

/// Which means a Program is to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Outputs: the applied control, then each-step observations. Results: S, then the others.
    Estimate,
    /// As `Estimate`, with the control sequence as the last outputs.
    Iterate,
    /// Outputs: the control sequence. Results: S.
    Plan,
    /// Nothing but the weight. The carried values after the state are added to the first control,
    /// so that Z can be differentiated by it.
    Sensitivity,
}

/// The structure of a path problem. Its numbers are in the symbols.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub system: System,
    pub settings: Settings,
    pub steps: usize,
    /// Whether σ is the noise of one step as it stands, without the factor √(α/dt).
    pub sigma_is_per_step: bool,
    pub sigma_is_diagonal: bool,
    pub bounded: bool,
    pub proposal_feedback: Option<Function>,
    pub proposal_sigma: Option<Function>,
    pub observations: Vec<Observation>,
}

/// One step's random control.
struct Draw {
    /// The control less the model's own feedback, which is what a mean sequence is updated from.
    sequence: Vec<Expr>,
    /// This step's term of the log of prior over proposal.
    log_ratio: Expr,
}

fn number(symbol: Symbol, index: usize) -> Expr {
    Expr::leaf(Op::Parameter(Entry { symbol, index }))
}

fn add(a: &[Expr], b: &[Expr]) -> Vec<Expr> {
    a.iter().zip(b).map(|(&a, &b)| a + b).collect()
}

impl Problem {
    /// Lowers the problem. The symbols returned are `self.settings`' and then the model's, in the
    /// same places for every purpose.
    pub fn lower(&self, purpose: Purpose) -> Result<(Program, Symbols)> {
        let (system, settings) = (&self.system, &self.settings);
        let trace = self.begin()?;
        let normals = Expr::arguments(0..system.controls);
        let mut carried = Carried::new(system.controls, self.steps);
        let state: Vec<_> = (0..system.states).map(|_| carried.carry(|x| x)).collect();
        let (dt, step) = (number(settings.dt, 0), Expr::leaf(Op::Step));
        let time = number(settings.start_time, 0) + step * dt;
        let no_control = vec![Expr::ZERO; system.controls];
        let before = Point { state: &state, control: &no_control, time };

        let draw = self.draw(before, &normals);
        let mut control = add(&draw.sequence, &self.call_or_zeros(&system.prior_mean, before));
        if purpose == Purpose::Sensitivity {
            control.iter_mut().for_each(|u| *u += carried.carry(|_| Expr::ZERO));
        }
        for (j, u) in control.iter_mut().enumerate().filter(|_| self.bounded) {
            *u = u.clamp(number(settings.low, j), number(settings.high, j));
        }
        let at = Point { control: &control, ..before };
        carried.next[..system.states].copy_from_slice(&system.advance(at, dt));

        let cost = self.path_cost(at, &mut carried);
        let coldness = number(settings.sharpness, 0) / number(settings.alpha, 0);
        let log_weight = carried.sum(draw.log_ratio) - cost.finite * coldness;
        let mut ending = vec![Condition(cost.wall).select(f64::NEG_INFINITY, log_weight)];
        let mut outputs = vec![];
        if purpose != Purpose::Sensitivity {
            ending.push(cost.finite);
        }
        if matches!(purpose, Purpose::Estimate | Purpose::Iterate) {
            outputs.extend(&control);
            for Observation { span, function, .. } in &self.observations {
                let value = at.call(function)[0];
                match span {
                    Span::EachStep => outputs.push(value),
                    Span::Total => ending.push(carried.sum(value)),
                    Span::End => ending.push(value),
                }
            }
        }
        if matches!(purpose, Purpose::Iterate | Purpose::Plan) {
            outputs.extend(&draw.sequence);
        }

        let roots = Roots { next: carried.next, outputs, ending };
        let Function { graph, symbols, outputs } = trace.finish(roots.all())?;
        let (normals, steps) = (system.controls, self.steps);
        Ok((Program { graph, roots: roots.reshape(&outputs), normals, steps }, symbols))
    }

    /// Traces the parts of ⟨u₀⟩ = μ₀ + D ∇log Z as functions of the state: μ₀, then D row by row.
    /// D is αΣgᵀ, over the state, if [`Self::has_gain`], and else the covariance of one step's
    /// control, over the first control.
    pub fn control_formula(&self) -> Result<Function> {
        let (system, settings) = (&self.system, &self.settings);
        self.trace_at_start(|at| {
            let feedback = self.call_or_zeros(&system.prior_mean, at);
            let mut outputs = add(&feedback, &self.sequence(settings.prior_mean));
            let noise = self.noise(&self.sigma());
            for row in &noise {
                let covariance: Vec<_> = noise.iter().map(|other| dot(row, other)).collect();
                match &system.motion {
                    Motion::Diffusion { gain, .. } if self.has_gain() => {
                        let entry = |g: &[Expr]| dot(&covariance, g) * number(settings.dt, 0);
                        outputs.extend(at.call(gain).chunks(system.controls).map(entry));
                    }
                    _ => outputs.extend(covariance),
                }
            }
            outputs
        })
    }

    /// Traces the model's prior feedback law as a function of the state, if it has one.
    pub fn prior_feedback(&self) -> Result<Option<Function>> {
        self.system
            .prior_mean
            .as_ref()
            .map(|law| self.trace_at_start(|at| at.call(law)))
            .transpose()
    }

    fn trace_at_start(&self, body: impl FnOnce(Point) -> Vec<Expr>) -> Result<Function> {
        let trace = self.begin()?;
        let state = Expr::arguments(0..self.system.states);
        let control = vec![Expr::ZERO; self.system.controls];
        let time = number(self.settings.start_time, 0);
        trace.finish(body(Point { state: &state, control: &control, time }))
    }

    /// Whether the control enters as g·u, which a clamp or a general step function undoes.
    pub fn has_gain(&self) -> bool {
        matches!(self.system.motion, Motion::Diffusion { .. }) && !self.bounded
    }

    /// Opens a trace in which every symbol already has its place.
    fn begin(&self) -> Result<Trace> {
        let system = &self.system;
        let mut symbols = Symbols::default();
        Settings::declare(&mut symbols, system.controls)?;
        let motion = match &system.motion {
            Motion::Diffusion { drift, gain } => vec![drift, gain],
            Motion::Discrete(step) => vec![step],
        };
        let costs = [&system.cost, &system.arrival_cost, &system.terminal_cost];
        let laws = [&system.prior_mean, &self.proposal_feedback, &self.proposal_sigma];
        let observed = self.observations.iter().map(|observation| &observation.function);
        for function in costs.into_iter().chain(laws).flatten().chain(motion).chain(observed) {
            for symbol in function.symbols.all() {
                symbols.import(&function.symbols, symbol)?;
            }
        }
        Ok(Trace::begin(symbols))
    }

    fn call_or_zeros(&self, law: &Option<Function>, at: Point) -> Vec<Expr> {
        law.as_ref().map_or_else(|| vec![Expr::ZERO; self.system.controls], |law| at.call(law))
    }

    fn sequence(&self, symbol: Symbol) -> Vec<Expr> {
        let entry = |index| Expr::leaf(Op::Input(Entry { symbol, index }));
        (0..self.system.controls).map(entry).collect()
    }

    fn sigma(&self) -> Vec<Expr> {
        let controls = self.system.controls;
        let entry =
            |index: usize| match self.sigma_is_diagonal && !index.is_multiple_of(controls + 1) {
                true => Expr::ZERO,
                false => number(self.settings.sigma, index),
            };
        (0..controls * controls).map(entry).collect()
    }

    /// The rows of the matrix that takes one step's normals to its control noise.
    fn noise(&self, sigma: &[Expr]) -> Vec<Vec<Expr>> {
        let scale = match self.sigma_is_per_step {
            true => Expr::ONE,
            false => (number(self.settings.alpha, 0) / number(self.settings.dt, 0)).sqrt(),
        };
        let scaled = |row: &[Expr]| row.iter().map(|&entry| dot(&[entry], &[scale])).collect();
        sigma.chunks(self.system.controls).map(scaled).collect()
    }

    fn draw(&self, at: Point, normals: &[Expr]) -> Draw {
        let feedback = self.call_or_zeros(&self.proposal_feedback, at);
        let mean = add(&self.sequence(self.settings.proposal_mean), &feedback);
        let prior_mean = self.sequence(self.settings.prior_mean);
        let shift: Vec<_> = mean.iter().zip(prior_mean).map(|(&nu, mu)| nu - mu).collect();
        let prior_noise = self.noise(&self.sigma());
        let prior = Factors::new(&prior_noise);
        let own_noise = self.proposal_sigma.as_ref().map(|rho| self.noise(&at.call(rho)));
        let rows = own_noise.as_ref().unwrap_or(&prior_noise);
        let noise: Vec<_> = rows.iter().map(|row| dot(row, normals)).collect();

        let log_ratio = match &own_noise {
            // The general form would subtract large and nearly equal sums here.
            None => {
                let d = prior.solve(&shift);
                d.iter().zip(normals).fold(-0.5 * dot(&d, &d), |sum, (&d, &e)| sum - d * e)
            }
            Some(rows) => {
                let z = prior.solve(&add(&shift, &noise));
                let volume = Factors::new(rows).log_abs_determinant() - prior.log_abs_determinant();
                0.5 * (dot(normals, normals) - dot(&z, &z)) + volume
            }
        };
        Draw { sequence: add(&mean, &noise), log_ratio }
    }

    /// S, for the ending.
    fn path_cost(&self, at: Point, carried: &mut Carried) -> Cost {
        let (system, arguments) = (&self.system, at.arguments());
        let charge = |cost: &Option<Function>| Cost::call(cost.as_ref(), &arguments);
        // Charging an arrival at the start of the next step lets the two share their work.
        let arrival = charge(&system.arrival_cost);
        let arrived = Cost::select(Expr::leaf(Op::Step).gt(0.0), arrival, Cost::default());
        let scale = system.cost_scale(number(self.settings.dt, 0));
        let step = charge(&system.cost).times(scale).plus(arrived);
        let running = Cost { finite: carried.sum(step.finite), wall: carried.any(step.wall) };
        running.plus(arrival).plus(charge(&system.terminal_cost))
    }
}
