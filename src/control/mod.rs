//! Receding-horizon control: MPPI, with bounds and a warm start.

mod builder;

pub use builder::ControllerBuilder;

use std::ops::RangeInclusive;

use crate::backend::Backend;
use crate::error::{Error, Result, require_count, require_positive};
use crate::graph::{Evaluator, Id};
use crate::limits;
use crate::model::{Data, Dynamics};
use crate::program::Purpose;
use crate::sampler::{Sampler, Spread};

/// What one cycle decided.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Command {
    /// The control to apply now. It is finite and within the bounds.
    pub control: Vec<f64>,
    /// The control sequence that this cycle settled on, without the model's own prior feedback.
    pub plan: Vec<Vec<f64>>,
    /// The free energy −temperature × log Z: a soft minimum of the paths' costs.
    pub value: f64,
    /// The effective sample size. Near 1, raise the temperature; near all samples, lower it.
    pub ess: f64,
    /// The paths whose cost was infinite.
    pub dead: u64,
    /// The paths whose cost was NaN or −∞. They weigh nothing.
    pub invalid: u64,
}

/// A model-predictive path-integral controller (Williams et al., 2017).
///
/// Each [`step`](Self::step) perturbs the plan, moves it to the weighted mean of the perturbed
/// plans, commands its first control, and shifts it by one step for the next cycle.
#[derive(Debug)]
pub struct Controller {
    sampler: Sampler,
    samples: usize,
    control_cost: f64,
    /// The model's prior feedback law, if it has one, and its outputs.
    feedback: Option<(Evaluator, Vec<Id>)>,
    command: Command,
}

impl Controller {
    /// Starts setting up a controller for a model.
    pub fn builder<const N: usize, const M: usize>(
        model: &impl Dynamics<N, M>,
    ) -> ControllerBuilder<N, M> {
        ControllerBuilder::new(model)
    }

    /// Runs one cycle from the measured state; call it every `dt` seconds. After an error the plan
    /// and the time are as they were. On the `cpu` back end, only the first cycle allocates.
    pub fn step(&mut self, state: &[f64]) -> Result<&Command> {
        let (problem, symbols) = self.sampler.parts();
        let (settings, steps, controls) =
            (problem.settings, problem.steps, problem.system.controls);
        // The prior mean lies between the plan and zero, which is where the control cost comes from.
        let mut prior = std::mem::take(&mut symbols.rows_mut(settings.prior_mean).numbers);
        prior.clear();
        prior.extend(
            symbols
                .rows(settings.proposal_mean)
                .numbers
                .iter()
                .map(|u| (1.0 - self.control_cost) * u),
        );
        symbols.rows_mut(settings.prior_mean).numbers = prior;

        self.sampler.run(Purpose::Plan, &[state], self.samples)?;
        let partial = self.sampler.last_partial();
        partial.require_usable(|_| "the mean of the plans or of their costs".into())?;
        let (log_z, ess, weights) = (partial.log_z(), partial.ess(), partial.weights);
        if let Some((law, outputs)) = &mut self.feedback {
            let symbols = self.sampler.parts().1;
            law.prepare(symbols);
            law.evaluate(symbols, 0, state);
            if !outputs.iter().all(|&id| law[id].is_finite()) {
                return Err(Error::NotFinite("the prior mean at this state".into()));
            }
        }
        self.sampler.move_proposal(1.0);

        let (symbols, command) = (self.sampler.parts().1, &mut self.command);
        let (low, high) = (symbols.numbers(settings.low), symbols.numbers(settings.high));
        let plan = symbols.rows(settings.proposal_mean);
        command.plan.resize_with(steps, || vec![0.0; controls]);
        for (step, row) in command.plan.iter_mut().enumerate() {
            row.copy_from_slice(plan.row(step));
            // Outside the bounds a plan would wind up. Beside feedback, it need only stay within
            // their width.
            for (j, u) in row.iter_mut().enumerate() {
                let width = high[j] - low[j];
                *u = if self.feedback.is_some() {
                    u.clamp(-width, width)
                } else {
                    u.clamp(low[j], high[j])
                };
            }
        }
        let feedback =
            |j: usize| self.feedback.as_ref().map_or(0.0, |(law, outputs)| law[outputs[j]]);
        command.control.clear();
        command.control.extend(
            (0..controls).map(|j| (command.plan[0][j] + feedback(j)).clamp(low[j], high[j])),
        );
        command.value = -symbols.numbers(settings.alpha)[0] * log_z;
        (command.ess, command.dead, command.invalid) = (ess, weights.dead, weights.invalid);

        // The last row holds, so the freed slot repeats it.
        symbols
            .rows_mut(settings.proposal_mean)
            .assign("the plan", &command.plan[(steps - 1).min(1)..])?;
        symbols.rows_mut(settings.proposal_mean).resize(steps);
        symbols.numbers_mut(settings.start_time)[0] += symbols.numbers(settings.dt)[0];
        Ok(&self.command)
    }

    /// The back end and its hardware, for people to read. `auto` decides in the first cycle.
    pub fn backend(&self) -> &str {
        self.sampler.backend()
    }

    /// Moves to another back end, as after a lost device, with the plan, settings and data.
    pub fn set_backend(&mut self, backend: Backend) -> Result<()> {
        self.sampler.set_backend(backend)
    }

    /// The model's parameters, inputs, grids and networks. Row 0 of an input is always *now*.
    pub fn data(&mut self) -> Data<'_> {
        self.sampler.data()
    }

    /// Sets the plan that the next cycle starts from. The last row holds for later steps, so one
    /// row of zeros forgets the warm start.
    pub fn set_plan(&mut self, rows: &[impl AsRef<[f64]>]) -> Result<()> {
        let (problem, symbols) = self.sampler.parts();
        let plan = symbols.rows_mut(problem.settings.proposal_mean);
        plan.assign("the plan", rows)?;
        plan.resize(problem.steps);
        Ok(())
    }

    /// Sets the time of the next cycle, in seconds. It starts at 0, and each cycle adds `dt`.
    pub fn set_time(&mut self, time: f64) -> Result<()> {
        self.sampler.set_time(time)
    }

    /// See [`ControllerBuilder::temperature`].
    pub fn set_temperature(&mut self, temperature: f64) -> Result<()> {
        require_positive("the temperature", temperature)?;
        self.sampler.set_alpha(temperature)
    }

    /// See [`ControllerBuilder::noise`].
    pub fn set_noise(&mut self, noise: impl Into<Spread>) -> Result<()> {
        self.sampler.set_sigma(noise)
    }

    /// See [`ControllerBuilder::bounds`].
    pub fn set_bounds(&mut self, bounds: &[RangeInclusive<f64>]) -> Result<()> {
        self.sampler.set_bounds(bounds)
    }

    /// See [`ControllerBuilder::samples`].
    pub fn set_samples(&mut self, samples: usize) -> Result<()> {
        require_count("the number of samples", limits::SAMPLES, samples)?;
        self.samples = samples;
        Ok(())
    }
}
