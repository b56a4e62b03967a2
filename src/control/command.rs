//! What a cycle gives back.

/// How the search for a command went, and whether the command can be trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The search found a plan that meets every constraint at a finite cost: its weighted mean, a
    /// cheaper sample or earlier plan, or, if no sample lived, a way out at full effort.
    Ok,
    /// The weighted mean did not, so this is a sampled path or the last plan, which does.
    BestSample,
    /// No sampled path did, so this is the fallback, or zero, which does.
    Fallback,
    /// Nothing did. This is the plan that does [least harm](super::ControllerBuilder::escapes), or
    /// else the fallback. It is within the limits, and is expected to break a constraint.
    #[default]
    Infeasible,
}

impl Status {
    /// Whether the command's plan, rolled out, meets every constraint at a finite cost.
    pub fn is_feasible(self) -> bool {
        self != Self::Infeasible
    }
}

/// What one cycle decided.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Command {
    /// The control to send now. It is finite, and within the bounds. If the command is
    /// infeasible, it may lie outside the set of a projection that conflicts with them.
    pub control: Vec<f64>,
    /// Whether it can be trusted.
    pub status: Status,
    /// Whether `auto` has lost its GPU, in this cycle or an earlier one, so that the search ran on
    /// the CPU and may be slower. [`Controller::backend`](super::Controller::backend) says why.
    pub gpu_failed: bool,
    /// The commands that are planned for each step, of which `control` is the first.
    pub plan: Vec<Vec<f64>>,
    /// The states that the model predicts under the plan, from the measured one on. It stops short
    /// of any state that is not finite.
    pub path: Vec<Vec<f64>>,
    /// The plan's cost, or its risk under an ensemble. It is infinite if the plan is infeasible.
    /// Costs that were told are not in it.
    pub cost: f64,
    /// Each named cost term, summed along `path`. One that is NaN shows as infinite.
    pub costs: Vec<(String, f64)>,
    /// By how much each named constraint is broken along `path`, or along a member's if that is
    /// more.
    pub violations: Vec<(String, f64)>,
    /// How the last round of the search went.
    pub search: Search,
}

/// The figures of a round of search. If no path lived, `ess`, `temperature` and `kl` are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Search {
    /// The rounds in the cycle.
    pub rounds: usize,
    /// The paths in a round.
    pub samples: u64,
    /// The paths that broke a constraint or had an infinite cost.
    pub dead: u64,
    /// The paths whose cost was NaN or −∞, which points to a fault in the model.
    pub invalid: u64,
    /// The effective sample size, from 1 to `samples`.
    pub ess: f64,
    /// The temperature in units of cost; for an elite set, how far its costs reach above the best.
    pub temperature: f64,
    /// The KL divergence of the weights from equal ones, in nats.
    pub kl: f64,
    /// −temperature × log Z, a soft minimum of the paths' costs. There is none without live paths,
    /// with candidate plans, or with weights other than exponential ones.
    pub free_energy: Option<f64>,
}

impl Search {
    /// The share of the paths that weigh nothing because they are dead or invalid.
    pub fn dead_share(&self) -> f64 {
        (self.dead + self.invalid) as f64 / self.samples.max(1) as f64
    }
}
