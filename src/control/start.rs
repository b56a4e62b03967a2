//! What a user gives a controller after building it, in the form in which it is saved.

use serde::{Deserialize, Serialize};

use super::history::Origin;
use super::{Controller, ControllerSettings, Instance};
use crate::error::Result;
use crate::graph::{Overrides, Role, Rows, Scope};

type Table = Vec<Vec<f64>>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Start {
    /// The time of the first cycle.
    time: f64,
    /// One entry for each instance, or a single one that serves any number of them.
    instances: Vec<InstanceStart>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct InstanceStart {
    parameters: Vec<(String, Vec<f64>)>,
    inputs: Vec<(String, Table)>,
    plan: Option<Table>,
    candidates: Vec<Table>,
    previous_control: Option<Vec<f64>>,
}

fn table(rows: &Rows) -> Table {
    let count = rows.numbers.len().checked_div(rows.width).unwrap_or(1);
    (0..count).map(|step| rows.row(step).to_vec()).collect()
}

impl InstanceStart {
    fn of(controller: &Controller, index: usize) -> Self {
        let (world, agent) = (&controller.world, &controller.agents[index]);
        let (shared, own) = (&world.symbols, &world.own[index]);
        let scope = Scope { shared, layers: [own, Overrides::NONE] };
        let mut start = Self::default();
        for symbol in shared.all().filter(|&symbol| own.contains(symbol)) {
            match shared.definition(symbol) {
                (Role::Parameter, name, _) => {
                    start.parameters.push((name.into(), scope.numbers(symbol).into()))
                }
                (Role::Input, name, _) => {
                    start.inputs.push((name.into(), table(scope.rows(symbol))))
                }
                _ => {}
            }
        }
        let (all, controls) = (table(scope.rows(world.dials.candidates)), controller.controls());
        for number in 0..controller.settings().candidates {
            start.candidates.push(
                all.iter().map(|row| row[number * controls..][..controls].to_vec()).collect(),
            );
        }
        if !agent.given_plan.numbers.is_empty() {
            start.plan = Some(table(&agent.given_plan));
        }
        if agent.history.origin == Origin::Given {
            start.previous_control = Some(agent.history.last().collect());
        }
        start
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

impl Start {
    /// A controller that is loaded with fewer instances or candidates gets the first ones.
    pub(super) fn apply(&self, controller: &mut Controller) -> Result<()> {
        controller.set_time(self.time)?;
        let (instances, candidates) = (controller.agents.len(), controller.settings().candidates);
        for index in 0..instances {
            let stored = if self.instances.len() == 1 { 0 } else { index };
            if let Some(start) = self.instances.get(stored) {
                start.apply(controller.instance(index)?, candidates)?;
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
            (0..self.agents.len()).map(|index| InstanceStart::of(self, index)).collect();
        if instances.iter().all(|own| *own == instances[0]) {
            instances.truncate(1);
        }
        let time = if self.clock.last.is_none() { self.clock.next } else { 0.0 };
        ControllerSettings { start: Start { time, instances }, ..self.settings().clone() }
    }
}
