//! Measuring how badly a plan breaks the constraints.

use std::cmp::Ordering;

use super::{Evaluator, Rollout, Start};
use crate::backend::{Backend, Compiled, Key, PathInterpreter};
use crate::error::Result;
use crate::program::control::{ControlProblem, HarmColumns, SearchColumns};

/// Figures that differ by less than this share are a tie.
const ROUNDING: f64 = 1e-12;

/// What ranks plans when none may be feasible. A figure that would be NaN is infinite.
#[derive(Clone, Copy, Debug)]
pub(in crate::control) struct Harm {
    /// The sum over the steps of each constraint's worst violation so far.
    lasting: f64,
    /// The plain sum of the violations.
    sum: f64,
    /// The cost, as if there were no constraints or walls.
    cost: f64,
}

fn compare(a: f64, b: f64) -> Ordering {
    let is_tie = (a - b).abs() <= ROUNDING * a.abs().min(b.abs());
    if is_tie { Ordering::Equal } else { a.total_cmp(&b) }
}

impl Harm {
    /// That of a path which is not finite.
    const WORST: Self = Self { lasting: f64::INFINITY, sum: f64::INFINITY, cost: f64::INFINITY };

    pub fn has_cost(self) -> bool {
        self.cost.is_finite()
    }

    fn by_violations(self, other: Self) -> Ordering {
        compare(self.lasting, other.lasting).then(compare(self.sum, other.sum))
    }

    /// The cost decides ties, so that controls which cannot help still do their usual work.
    pub fn beats(self, other: Self) -> bool {
        self.by_violations(other).then(compare(self.cost, other.cost)).is_lt()
    }

    /// A low cost is no reason to go on through a constraint, so the fallback wins those ties.
    pub fn beats_fallback(self, fallback: Self) -> bool {
        if self.sum == 0.0 { self.beats(fallback) } else { self.by_violations(fallback).is_lt() }
    }
}

/// The Programs that rank paths by harm. They are apart from the search's own, which therefore
/// pays nothing for them, and run on the CPU, where they compile in a moment.
pub(super) struct HarmPrograms {
    pub search: Compiled<SearchColumns>,
    check: PathInterpreter,
    columns: HarmColumns,
    /// Each figure of the harm under each member, with its sign changed as in a log-weight.
    by_member: [Vec<f64>; 3],
    rollout: Rollout,
}

impl HarmPrograms {
    pub fn new(problem: &ControlProblem, backend: &Backend) -> Result<Self> {
        let search = Compiled::new(problem.lower_harm_search()?, &backend.without_gpu())?;
        let (program, columns) = problem.lower_harm_check()?;
        let check = PathInterpreter::new(&program.simplified());
        Ok(Self {
            search,
            check,
            columns,
            by_member: Default::default(),
            rollout: Rollout::default(),
        })
    }

    /// What is in `slot`, which is compiled first if it is empty.
    pub fn once<'a>(
        slot: &'a mut Option<Self>,
        problem: &ControlProblem,
        backend: &Backend,
    ) -> Result<&'a mut Self> {
        Ok(match slot {
            Some(programs) => programs,
            empty => empty.insert(Self::new(problem, backend)?),
        })
    }
}

fn or_infinite(figure: f64) -> f64 {
    // Adding 0 turns −0 into +0, which would otherwise be ordered apart.
    if figure.is_finite() { figure + 0.0 } else { f64::INFINITY }
}

impl Evaluator {
    /// A plan's harm, and its path, which has no costs. An ensemble's figures are combined by its
    /// risk.
    pub fn check_harm(&mut self, start: Start, plan: &[f64]) -> Result<(Harm, &Rollout)> {
        let HarmPrograms { check, columns, by_member, rollout, .. } =
            HarmPrograms::once(&mut self.harm, &self.problem, &self.backend)?;
        self.data.load_plan(plan);
        let figures = |log_weight: f64, values: &[f64]| {
            [-log_weight, columns.sum.of(values), columns.cost.of(values)].map(or_infinite)
        };
        let instance = [start.instance as u32];
        let job = self.data.job_of_one(&instance, Key::default());
        let log_weight = rollout.record(check, columns.controls, &job, 0, start.state);
        let [mut lasting, mut sum, mut cost] = figures(log_weight, &check.columns);

        let ensemble = &self.data.ensemble;
        if !ensemble.members.is_empty() {
            by_member.iter_mut().for_each(Vec::clear);
            for (job, state) in ensemble.member_jobs(&job, start.state) {
                let log_weight = check.roll_out(&job, 0, 0, state, |_| {});
                for (list, figure) in by_member.iter_mut().zip(figures(log_weight, &check.columns))
                {
                    list.push(-figure);
                }
            }
            let [lasting_risk, sum_risk, cost_risk] =
                by_member.each_ref().map(|list| or_infinite(-ensemble.combine(list)));
            // The constraints must hold in the model itself too, unless the risk is optimistic.
            if ensemble.is_optimistic() {
                (lasting, sum) = (0.0, 0.0);
            }
            lasting += lasting_risk;
            sum += sum_risk;
            cost = cost_risk;
        }
        let is_finite = rollout.is_finite() && lasting.is_finite();
        Ok((if is_finite { Harm { lasting, sum, cost } } else { Harm::WORST }, rollout))
    }
}
