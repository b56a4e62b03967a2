//! What is particular to each of a controller's instances.

use super::supervisor::{GainMeter, Origin, default_gain_steps};
use super::{Controller, Diagnostics, SampledPath};
use crate::error::{Error, Result, require, require_at_most, require_vector};
use crate::graph::Rows;

/// One of a controller's [instances](super::ControllerBuilder::instances). The controller has
/// most of these methods too: its setters act on all instances, and its questions ask the first.
#[derive(Debug)]
pub struct Instance<'a> {
    controller: &'a mut Controller,
    index: usize,
}

impl Instance<'_> {
    /// Gives a parameter a value of this instance's own, which from then on hides the shared one.
    pub fn set_parameter(&mut self, name: &str, values: impl AsRef<[f64]>) -> Result<()> {
        self.controller.ask_tell.interrupt();
        self.controller.evaluator.data.set_parameter(self.index, name, values.as_ref())
    }

    /// Gives an input rows of this instance's own, which from then on hide the shared ones.
    pub fn set_input(&mut self, name: &str, rows: &[impl AsRef<[f64]>]) -> Result<()> {
        self.controller.ask_tell.interrupt();
        self.controller.evaluator.data.set_input(self.index, name, rows)
    }

    /// Sets the plan that the next cycle starts from. The last row holds for later steps.
    pub fn set_plan(&mut self, rows: &[impl AsRef<[f64]>]) -> Result<()> {
        self.controller.supervisor.memories[self.index].warm_start.set(rows)?;
        self.controller.optimiser.reset_method(self.index);
        self.controller.ask_tell.interrupt();
        Ok(())
    }

    /// Sets one of the [candidate](super::ControllerBuilder::candidates) plans that every round
    /// tries. Its first row is always now, and its last holds for later steps.
    pub fn set_candidate(&mut self, number: usize, rows: &[impl AsRef<[f64]>]) -> Result<()> {
        let count = self.controller.settings.candidates;
        let controls = self.controller.controls();
        require(
            number < count,
            "the candidate's number",
            "below the number of candidates",
            number,
        )?;
        let mut candidate = Rows::zeros(0, controls);
        candidate.assign("the candidate", rows)?;
        self.controller.ask_tell.interrupt();
        self.controller.evaluator.data.set_candidate(self.index, number, &candidate);
        Ok(())
    }

    /// Says what the plant has been getting until now, as when taking over a moving robot. Rate
    /// limits and delays start from it. The default is the control nearest to zero in the bounds.
    pub fn set_previous_control(&mut self, control: &[f64]) -> Result<()> {
        require_vector("the previous control", self.controller.controls(), control)?;
        require_at_most(
            "the previous control",
            f32::MAX.into(),
            "within the range of f32",
            control,
        )?;
        self.controller.ask_tell.interrupt();
        let Controller { evaluator, supervisor, .. } = self.controller;
        supervisor.set_history(evaluator, self.index, control, Origin::Given);
        Ok(())
    }

    /// Forgets the plan, and what the noise and the tube have learnt. Settings stay, and so do the
    /// commands already sent, since the plant is still under them.
    pub fn reset(&mut self) {
        let Controller { evaluator, optimiser, supervisor, ask_tell, .. } = self.controller;
        supervisor.reset(evaluator, self.index);
        optimiser.reset(self.index);
        ask_tell.abandon();
    }

    /// The share of clipped controls and up to `paths` best paths of the last round, which is
    /// rolled out again under the present data. Asking changes no later command.
    pub fn diagnostics(&mut self, paths: usize) -> Result<Diagnostics> {
        self.require_cycle()?;
        self.controller.diagnose(self.index, paths)
    }

    /// Up to `paths` of the last round's paths, good and bad alike, to draw. Their scores leave out
    /// any told costs. Asking changes no later command.
    pub fn fan(&mut self, paths: usize) -> Result<Vec<SampledPath>> {
        self.require_cycle()?;
        self.controller.fan_of(self.index, paths)
    }

    /// ∂u/∂x for the last command, with a row for each control. Between cycles, an inner loop can
    /// send the command plus this times the state's distance from the predicted path.
    ///
    /// It repeats the last round twice for each state, and its noise falls as 1/√ESS. Asking
    /// changes no later command.
    pub fn gain(&mut self) -> Result<Vec<Vec<f64>>> {
        self.require_cycle()?;
        let Controller { evaluator, optimiser, supervisor, .. } = self.controller;
        let query = supervisor.searches[self.index].query(optimiser);
        let steps = default_gain_steps(evaluator, supervisor.batch, query);
        self.gain_over(&steps)
    }

    /// As [`gain`](Self::gain), as the slope between `steps` either side of each state.
    pub fn gain_over(&mut self, steps: &[f64]) -> Result<Vec<Vec<f64>>> {
        self.require_cycle()?;
        if !self.controller.ask_tell.costs.is_empty() {
            return Err(Error::Misuse("there is no gain for costs that were told"));
        }
        let Controller { evaluator, optimiser, supervisor, .. } = self.controller;
        let query = supervisor.searches[self.index].query(optimiser);
        let mut meter = GainMeter::default();
        let gain = meter.measure(evaluator, optimiser, supervisor.batch, query, steps)?;
        let row = |control: usize| gain[control * steps.len()..][..steps.len()].to_vec();
        Ok((0..self.controller.controls()).map(row).collect())
    }

    fn require_cycle(&self) -> Result<()> {
        if !self.controller.supervisor.has_finished_cycle {
            return Err(Error::Misuse("there is no finished cycle to ask about; call step first"));
        }
        Ok(())
    }
}

impl Controller {
    /// One of the instances, counted from 0.
    pub fn instance(&mut self, index: usize) -> Result<Instance<'_>> {
        require(
            index < self.settings.instances,
            "the instance",
            "below the number of instances",
            index,
        )?;
        Ok(Instance { controller: self, index })
    }

    fn each_instance(&mut self, mut action: impl FnMut(Instance) -> Result<()>) -> Result<()> {
        (0..self.settings.instances)
            .try_for_each(|index| action(Instance { controller: self, index }))
    }

    /// See [`Instance::set_plan`].
    pub fn set_plan(&mut self, rows: &[impl AsRef<[f64]>]) -> Result<()> {
        self.each_instance(|mut instance| instance.set_plan(rows))
    }

    /// See [`Instance::set_candidate`].
    pub fn set_candidate(&mut self, number: usize, rows: &[impl AsRef<[f64]>]) -> Result<()> {
        self.each_instance(|mut instance| instance.set_candidate(number, rows))
    }

    /// See [`Instance::set_previous_control`].
    pub fn set_previous_control(&mut self, control: &[f64]) -> Result<()> {
        self.each_instance(|mut instance| instance.set_previous_control(control))
    }

    /// What the first instance takes its plant to be getting: its last command, or else what
    /// [`set_previous_control`](Self::set_previous_control) says.
    pub fn previous_control(&self) -> Vec<f64> {
        self.supervisor.memories[0].history.last().collect()
    }

    /// See [`Instance::reset`].
    pub fn reset(&mut self) {
        (0..self.settings.instances).for_each(|index| Instance { controller: self, index }.reset());
    }

    /// See [`Instance::diagnostics`].
    pub fn diagnostics(&mut self, paths: usize) -> Result<Diagnostics> {
        self.instance(0)?.diagnostics(paths)
    }

    /// See [`Instance::fan`].
    pub fn fan(&mut self, paths: usize) -> Result<Vec<SampledPath>> {
        self.instance(0)?.fan(paths)
    }

    /// See [`Instance::gain`].
    pub fn gain(&mut self) -> Result<Vec<Vec<f64>>> {
        self.instance(0)?.gain()
    }

    /// See [`Instance::gain_over`].
    pub fn gain_over(&mut self, steps: &[f64]) -> Result<Vec<Vec<f64>>> {
        self.instance(0)?.gain_over(steps)
    }
}
