//! What is particular to each of a controller's instances.

use super::agent::refill;
use super::ensemble::{override_input, override_parameter};
use super::history::{History, Origin};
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
        self.controller.exchange.interrupt();
        let world = &mut self.controller.world;
        override_parameter(&mut world.own[self.index], &world.symbols, name, values.as_ref())
    }

    /// Gives an input rows of this instance's own, which from then on hide the shared ones.
    pub fn set_input(&mut self, name: &str, rows: &[impl AsRef<[f64]>]) -> Result<()> {
        self.controller.exchange.interrupt();
        let world = &mut self.controller.world;
        override_input(&mut world.own[self.index], &world.symbols, name, rows)
    }

    /// Sets the plan that the next cycle starts from. The last row holds for later steps.
    pub fn set_plan(&mut self, rows: &[impl AsRef<[f64]>]) -> Result<()> {
        let agent = &mut self.controller.agents[self.index];
        agent.plan.assign("the plan", rows)?;
        agent.given_plan.width = agent.plan.width;
        refill(&mut agent.given_plan.numbers, &agent.plan.numbers);
        agent.plan_is_old = false;
        self.controller.exchange.interrupt();
        Ok(())
    }

    /// Sets one of the [candidate](super::ControllerBuilder::candidates) plans that every round
    /// tries. Its first row is always now, and its last holds for later steps.
    pub fn set_candidate(&mut self, number: usize, rows: &[impl AsRef<[f64]>]) -> Result<()> {
        let (count, controls) =
            (self.controller.steering.perturbation.candidates, self.controller.controls());
        require(
            number < count,
            "the candidate's number",
            "below the number of candidates",
            number,
        )?;
        let mut candidate = Rows::zeros(0, controls);
        candidate.assign("the candidate", rows)?;
        self.controller.exchange.interrupt();
        let world = &mut self.controller.world;
        let all = world.own[self.index].numbers_mut(world.dials.candidates);
        for (step, row) in all.chunks_mut(count * controls).enumerate() {
            row[number * controls..][..controls].copy_from_slice(candidate.row(step));
        }
        Ok(())
    }

    /// Says what the plant has been getting until now, as when taking over a moving robot. Rate
    /// limits and delays start from it. The default is the control nearest to zero in the bounds.
    pub fn set_previous_control(&mut self, control: &[f64]) -> Result<()> {
        require_vector("the previous control", self.controller.controls(), control)?;
        require_at_most(
            "the previous control",
            (f32::MAX.into(), "within the range of f32"),
            control,
        )?;
        self.controller.exchange.interrupt();
        self.controller.agents[self.index].history =
            History::new(control, self.controller.history_room(), Origin::Given);
        Ok(())
    }

    /// Forgets the plan, and what the noise and the tube have learnt. Settings stay, and so do the
    /// commands already sent, since the plant is still under them.
    pub fn reset(&mut self) {
        let (plan, root) = (self.controller.first_plan(), self.controller.method.root.clone());
        let agent = &mut self.controller.agents[self.index];
        *agent = super::Agent::new(plan, agent.history.clone(), root);
        self.controller.clock.is_settled = false;
        self.controller.exchange.abandon();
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
        self.controller.spread_of_paths(self.index, paths)
    }

    /// ∂u/∂x for the last command, with a row for each control. Between cycles, an inner loop can
    /// send the command plus this times the state's distance from the predicted path.
    ///
    /// It repeats the last round twice for each state, and its noise falls as 1/√ESS. Asking
    /// changes no later command.
    pub fn gain(&mut self) -> Result<Vec<Vec<f64>>> {
        self.require_cycle()?;
        let steps = self.controller.gain_steps(self.index);
        self.gain_over(&steps)
    }

    /// As [`gain`](Self::gain), as the slope between `steps` either side of each state.
    pub fn gain_over(&mut self, steps: &[f64]) -> Result<Vec<Vec<f64>>> {
        self.require_cycle()?;
        if !self.controller.exchange.told.is_empty() {
            return Err(Error::Misuse("there is no gain for costs that were told"));
        }
        let gain = self.controller.measure_gain(self.index, steps)?;
        let row = |control: usize| gain[control * steps.len()..][..steps.len()].to_vec();
        Ok((0..self.controller.controls()).map(row).collect())
    }

    fn require_cycle(&self) -> Result<()> {
        let has_cycle = self.controller.clock.is_settled;
        has_cycle
            .then_some(())
            .ok_or(Error::Misuse("there is no finished cycle to ask about; call step first"))
    }
}

impl Controller {
    /// One of the instances, counted from 0.
    pub fn instance(&mut self, index: usize) -> Result<Instance<'_>> {
        require(index < self.agents.len(), "the instance", "below the number of instances", index)?;
        Ok(Instance { controller: self, index })
    }

    fn each_instance(&mut self, mut action: impl FnMut(Instance) -> Result<()>) -> Result<()> {
        (0..self.agents.len()).try_for_each(|index| action(Instance { controller: self, index }))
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
        self.agents[0].history.last().collect()
    }

    /// See [`Instance::reset`].
    pub fn reset(&mut self) {
        (0..self.agents.len()).for_each(|index| Instance { controller: self, index }.reset());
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

    /// Puts at rest each plan and last command that neither the user nor a cycle has set.
    pub(super) fn assume_rest(&mut self) {
        for index in 0..self.agents.len() {
            let agent = &self.agents[index];
            if !agent.plan_is_old && agent.given_plan.numbers.is_empty() {
                self.agents[index].plan = self.first_plan();
            }
            if self.agents[index].history.origin == Origin::Assumed {
                self.agents[index].history =
                    History::new(&self.rest(), self.history_room(), Origin::Assumed);
            }
        }
    }

    /// The control nearest to zero within the bounds.
    fn rest(&self) -> Vec<f64> {
        let [low, high] = [self.world.dials.low, self.world.dials.high]
            .map(|end| self.world.symbols.numbers(end));
        low.iter().zip(high).map(|(&low, &high)| 0f64.max(low).min(high)).collect()
    }

    fn first_plan(&self) -> Rows {
        match self.steering.system.prior_mean {
            Some(_) => Rows::zeros(1, self.controls()),
            None => Rows { width: self.controls(), numbers: self.rest() },
        }
    }

    /// The commands that are on their way at once, and a few more.
    fn history_room(&self) -> usize {
        let cycles = self.steering.actuator.steps_back() as f64 * self.clock.dt / self.clock.period;
        cycles.min(1e4) as usize + 4
    }
}
