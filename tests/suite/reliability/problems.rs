//! Hard problems with exact answers. Each coordinate is a Brownian motion over one second from 0,
//! which pays a cost at its end, so a sum over a fine grid gives every answer.

use std::array::from_fn;
use std::f64::consts::TAU;

use pathsum::{Backend, Diffusion, Expr, Iteration, Sampler, SamplerBuilder};

pub type Function = fn(Expr) -> Expr;

#[derive(Clone, Copy)]
pub enum Proposal {
    Prior,
    Shifted(f64),
    Scaled(f64),
    /// A pull toward a goal, of some strength.
    Feedback(f64, f64),
    Adapted,
}

#[derive(Clone, Copy)]
pub struct Problem {
    pub name: &'static str,
    pub cost: Function,
    pub proposal: Proposal,
    pub observed: Function,
    /// Whether there are eight coordinates, or one.
    pub is_wide: bool,
    /// Whether the weights have a third moment, and the proposal covers all that matters.
    pub is_light: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Exact {
    pub log_z: f64,
    /// The mean end of a coordinate. It is also its mean control, and the slope of log Z.
    pub end: f64,
    pub observed: f64,
}

/// Brownian motions in `N` coordinates, which pay `cost` at the end.
pub fn brownian<const N: usize>(cost: impl FnOnce([Expr; N]) -> Expr) -> SamplerBuilder<N, N> {
    let gain = from_fn(|row| from_fn(|column| f64::from(row == column)));
    let model = Diffusion::new(|_: [Expr; N], _| [0.0; N], |_, _| gain).terminal(cost);
    Sampler::builder(&model).sigma(1.0).dt(0.25).steps(4)
}

impl Problem {
    pub fn hard(name: &'static str, cost: Function) -> Self {
        let (proposal, observed) = (Proposal::Prior, |x| x);
        Self { name, cost, proposal, observed, is_wide: false, is_light: false }
    }

    pub fn light(name: &'static str, cost: Function) -> Self {
        Self { is_light: true, ..Self::hard(name, cost) }
    }

    pub fn from(self, proposal: Proposal) -> Self {
        Self { proposal, ..self }
    }

    pub fn observing(self, observed: Function) -> Self {
        Self { observed, ..self }
    }

    fn wide(self) -> Self {
        Self { is_wide: true, ..self }
    }

    pub fn start(self) -> Vec<f64> {
        vec![0.0; if self.is_wide { 8 } else { 1 }]
    }

    pub fn sampler(self, backend: Backend) -> Sampler {
        if self.is_wide { self.sized::<8>(backend) } else { self.sized::<1>(backend) }
    }

    fn sized<const N: usize>(self, backend: Backend) -> Sampler {
        let builder = brownian::<N>(|x| x.into_iter().map(self.cost).sum())
            .observe_end("observed", |x| (self.observed)(x[0]));
        let builder = match self.proposal {
            Proposal::Prior | Proposal::Adapted => builder,
            Proposal::Shifted(by) => builder.proposal_mean(&[[by; N]]),
            Proposal::Scaled(by) => builder.proposal_sigma(by),
            Proposal::Feedback(goal, pull) => {
                builder.proposal_feedback(|x, _| x.map(|x| pull * (goal - x)))
            }
        };
        builder.backend(backend).build().unwrap()
    }

    /// Starts a seed afresh, and adapts the proposal if the problem asks for that.
    pub fn prepare(self, sampler: &mut Sampler, seed: u64) {
        sampler.reseed(seed, 0);
        if matches!(self.proposal, Proposal::Adapted) {
            sampler.restart_iterations();
            for _ in 0..20 {
                sampler.iterate(Iteration::AdaptProposal, &self.start(), 500).unwrap();
            }
        }
    }

    /// By the midpoint rule, on cells whose edges meet every jump.
    pub fn exact(self) -> Exact {
        const CELL: f64 = 1e-3;
        let at = |function: Function, x: f64| function(x.into()).constant().unwrap();
        let mut sums = [0.0; 3];
        for x in (-60_000..60_000).map(|cell| (f64::from(cell) + 0.5) * CELL) {
            let mass = (-0.5 * x * x - at(self.cost, x)).exp() * CELL / TAU.sqrt();
            let terms = [mass, mass * x, mass * at(self.observed, x)];
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        }
        let [z, end, observed] = sums;
        Exact { log_z: self.start().len() as f64 * z.ln(), end: end / z, observed: observed / z }
    }
}

fn only_where(allowed: pathsum::Condition) -> Expr {
    allowed.select(0.0, f64::INFINITY)
}

pub fn all() -> Vec<Problem> {
    use Proposal::{Adapted, Feedback, Scaled, Shifted};
    let (hard, light) = (Problem::hard, Problem::light);
    vec![
        light("a gentle slope", |x| -x),
        hard("a steep slope", |x| -2.0 * x),
        hard("a steeper slope", |x| -3.0 * x),
        light("a hill of index 0.3", |x| -0.15 * x * x),
        hard("a hill of index 0.6", |x| -0.3 * x * x),
        hard("a hill of index 0.8", |x| -0.4 * x * x),
        hard("a hill of index 0.95", |x| -0.475 * x * x),
        light("a far goal", |x| 5.0 * (x - 3.0).square()),
        light("eight goals", |x| 0.5 * (x - 0.5).square()).wide(),
        hard("eight far goals", |x| (x - 1.0).square()).wide(),
        light("eight far goals, adapted", |x| (x - 1.0).square()).wide().from(Adapted),
        hard("a deep well", |x| x.gt(4.1).select(0.0, 30.0)),
        hard("a shallow well", |x| x.gt(3.5).select(0.0, 3.0)),
        hard("a smooth well", |x| 20.0 - 20.0 * (-8.0 * (x - 4.5).square()).exp()),
        hard("a far reward", |x| -(20.0 * (x - 3.8)).clamp(0.0, 12.0)),
        light("a far wall", |x| only_where(x.lt(3.5))),
        light("a far wall and a weak cost", |x| 0.001 * x * x + only_where(x.lt(3.2))),
        light("a far penalty", |x| 10.0 * (x - 3.2).max(0.0).square()),
        light("a rare event", |x| only_where(x.gt(2.5))),
        light("a rare event, aimed at", |x| only_where(x.gt(6.0))).from(Shifted(6.0)),
        hard("two rare events, one aimed at", |x| only_where(x.abs().gt(5.0))).from(Shifted(5.0)),
        light("a cold goal, adapted", |x| 5.0 * (x - 7.0).square()).from(Adapted),
        hard("two modes, adapted", |x| 0.15 * (x * x - 33.0).square()).from(Adapted),
        hard("two unlike modes", |x| (2.0 * (x - 5.0).square()).min((x + 6.0).square()))
            .from(Shifted(4.0)),
        hard("two modes under feedback", |x| (x.abs() - 5.0).square()).from(Feedback(5.0, 1.0)),
        light("a goal under feedback", |x| (x - 5.0).square()).from(Feedback(5.0, 1.0)),
        hard("a proposal too narrow", |_| 0.0.into()).from(Scaled(0.5)),
        hard("a proposal a little narrow", |x| 0.1 * x * x).from(Scaled(0.7)),
        light("a wide proposal", |x| 0.1 * x * x).from(Scaled(1.5)),
        hard("a proposal the wrong way", |x| 0.1 * (x - 1.0).square()).from(Shifted(-2.0)),
        light("a rare crash", |x| 0.02 * x * x).observing(|x| x.gt(3.7).into()),
        light("a crash behind the proposal", |x| 0.02 * x * x)
            .from(Shifted(1.0))
            .observing(|x| x.lt(-2.5).into()),
        light("a common loss and a rare one", |x| 0.02 * x * x)
            .observing(|x| Expr::from(x.gt(0.0)) + 1000.0 * Expr::from(x.gt(3.8))),
        hard("a rare overshoot", |x| 0.02 * x * x).observing(|x| (x - 3.3).max(0.0)),
        light("a hidden jump", |x| x / x.abs()),
        light("a small jump on a slope", |x| 0.1 * (1e6 * (x - 1.0)).tanh() + 0.5 * x * x),
        light("a steep ramp", |x| (3e3 * (x - 0.5)).clamp(-1.0, 1.0)),
    ]
}
