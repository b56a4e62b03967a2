//! What a user gives a controller after building it, and which is saved with its settings.

use super::supervisor::Origin;
use super::{Controller, ControllerSettings, Instance};
use crate::error::Result;
use crate::graph::{Rows, Value};

type Table = Vec<Vec<f64>>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Given {
    /// The time of the first cycle.
    pub time: f64,
    /// One entry for each instance, or a single one that serves any number of them.
    pub instances: Vec<GivenToInstance>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct GivenToInstance {
    pub parameters: Vec<(String, Vec<f64>)>,
    pub inputs: Vec<(String, Table)>,
    pub plan: Option<Table>,
    pub candidates: Vec<Table>,
    pub previous_control: Option<Vec<f64>>,
}

fn table(rows: &Rows) -> Table {
    let count = rows.numbers.len().checked_div(rows.width).unwrap_or(1);
    (0..count).map(|step| rows.row(step).to_vec()).collect()
}

impl GivenToInstance {
    fn of(controller: &Controller, instance: usize) -> Self {
        let data = &controller.evaluator.data;
        let memory = &controller.supervisor.memories[instance];
        let mut given = Self::default();
        for (name, value) in data.own_values(instance) {
            match value {
                Value::Numbers(numbers) => given.parameters.push((name.into(), numbers.clone())),
                Value::Rows(rows) => given.inputs.push((name.into(), table(rows))),
                Value::Cells(_) | Value::Layer(_) => {}
            }
        }
        for number in 0..controller.settings.candidates {
            given.candidates.push(data.candidate(instance, number).map(Vec::from).collect());
        }
        given.plan = memory.warm_start.given.as_ref().map(table);
        if memory.history.origin == Origin::Given {
            given.previous_control = Some(memory.history.last().collect());
        }
        given
    }

    fn apply(&self, mut instance: Instance, candidates: usize) -> Result<()> {
        for (name, values) in &self.parameters {
            instance.set_parameter(name, values)?;
        }
        for (name, rows) in &self.inputs {
            instance.set_input(name, rows)?;
        }
        for (number, rows) in self.candidates.iter().take(candidates).enumerate() {
            instance.set_candidate(number, rows)?;
        }
        if let Some(rows) = &self.plan {
            instance.set_plan(rows)?;
        }
        if let Some(control) = &self.previous_control {
            instance.set_previous_control(control)?;
        }
        Ok(())
    }
}

impl Given {
    /// A controller that is loaded with fewer instances or candidates gets the first ones.
    pub(super) fn apply(&self, controller: &mut Controller) -> Result<()> {
        controller.set_time(self.time)?;
        let instances = controller.settings.instances;
        let candidates = controller.settings().candidates;
        for index in 0..instances {
            let stored = if self.instances.len() == 1 { 0 } else { index };
            if let Some(given) = self.instances.get(stored) {
                given.apply(controller.instance(index)?, candidates)?;
            }
        }
        Ok(())
    }
}

impl Controller {
    /// The settings, with all else that the user has given. What cycles have worked out is left
    /// out: a loaded controller meets another plant, which never got this one's commands.
    pub(crate) fn settings_to_save(&self) -> ControllerSettings {
        let mut instances: Vec<_> =
            (0..self.settings.instances).map(|index| GivenToInstance::of(self, index)).collect();
        if instances.iter().all(|own| *own == instances[0]) {
            instances.truncate(1);
        }
        let time = self.supervisor.clock.given_time().unwrap_or(0.0);
        ControllerSettings { given: Given { time, instances }, ..self.settings().clone() }
    }
}
