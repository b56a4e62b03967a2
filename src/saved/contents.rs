//! All that a file holds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::SavedModel;
use super::data::{self, Copies, Datum};
use super::listing::Listing;
use super::wire::{self, Integrator, Span};
use crate::control::ControllerSettings;
use crate::error::{Error, Result};
use crate::graph::{Function, Symbols};
use crate::model::{Motion, Named, System};
use crate::program::Observation;
use crate::sampler::SamplerSettings;

#[derive(Serialize, Deserialize)]
pub struct Contents {
    states: usize,
    controls: usize,
    motion: StoredMotion,
    /// The model's own step, if it has one.
    dt: Option<f64>,
    /// The optional functions of the model and of the settings.
    parts: BTreeMap<String, Listing>,
    observations: Vec<(String, Span, Listing)>,
    data: Vec<Datum>,
    controller: Option<wire::ControllerSettings>,
    sampler: Option<wire::SamplerSettings>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    shapes: BTreeMap<String, Vec<usize>>,
}

#[derive(Serialize, Deserialize)]
enum StoredMotion {
    Diffusion(Listing, Listing, Integrator),
    Discrete(Listing),
    Flow(Listing, Integrator),
}

enum Slot<'a> {
    Named(&'a mut Option<Named>),
    Plain(&'a mut Option<Function>),
}

/// Each optional function, under the name that it is stored by.
fn slots(model: &mut SavedModel) -> Vec<(&'static str, Slot<'_>)> {
    let SavedModel { system, controller, sampler, .. } = model;
    let mut slots = vec![
        ("cost", Slot::Named(&mut system.cost)),
        ("arrival_cost", Slot::Named(&mut system.arrival_cost)),
        ("terminal", Slot::Named(&mut system.terminal)),
        ("change_cost", Slot::Named(&mut system.change_cost)),
        ("constraints", Slot::Named(&mut system.constraints)),
        ("step_constraints", Slot::Named(&mut system.step_constraints)),
        ("ends_when", Slot::Plain(&mut system.ends_when)),
        ("prior_mean", Slot::Plain(&mut system.prior_mean)),
    ];
    if let Some(ControllerSettings { projection, fallback, .. }) = controller {
        slots
            .extend([("projection", Slot::Plain(projection)), ("fallback", Slot::Plain(fallback))]);
    }
    if let Some(SamplerSettings { proposal_feedback, proposal_sigma, .. }) = sampler {
        slots.push(("proposal_feedback", Slot::Plain(proposal_feedback)));
        slots.push(("proposal_sigma", Slot::Plain(proposal_sigma)));
    }
    slots
}

impl Contents {
    pub fn new(mut model: SavedModel) -> Result<Self> {
        model.system.check()?;
        let mut all = Symbols::default();
        let mut list =
            |function: &Function, names: &[String]| Listing::new(function, names, &mut all);
        let motion = match &model.system.motion {
            Motion::Diffusion { drift, gain, integrator } => {
                StoredMotion::Diffusion(list(drift, &[])?, list(gain, &[])?, (*integrator).into())
            }
            Motion::Discrete(step) => StoredMotion::Discrete(list(step, &[])?),
            Motion::Flow(rates, integrator) => {
                StoredMotion::Flow(list(rates, &[])?, (*integrator).into())
            }
        };
        let (mut parts, mut observations) = (BTreeMap::new(), vec![]);
        for (name, slot) in slots(&mut model) {
            let listing = match slot {
                Slot::Named(Some(Named { names, function })) => list(function, names)?,
                Slot::Plain(Some(function)) => list(function, &[])?,
                _ => continue,
            };
            parts.insert(name.into(), listing);
        }
        let mut copies = Copies::default();
        for Observation { name, span, function } in
            model.sampler.iter().flat_map(|own| &own.observations)
        {
            copies.add(&function.symbols)?;
            observations.push((name.clone(), (*span).into(), list(function, &[])?));
        }
        let SavedModel { system: System { states, controls, dt, .. }, controller, sampler, shapes } =
            model;
        Ok(Self {
            states,
            controls,
            motion,
            dt,
            parts,
            observations,
            data: data::store(&all)?,
            controller: controller.map(wire::ControllerSettings::new),
            sampler: sampler.map(wire::SamplerSettings::new),
            shapes,
        })
    }

    pub fn restore(mut self, format: u32) -> Result<SavedModel> {
        let all = data::restore(self.data)?;
        let restore = |listing: &Listing| listing.restore(&all, Symbols::default());
        // The dynamics keep all data, since some is only ever read when a grid or a network is
        // replaced.
        let with_all = |listing: &Listing| listing.restore(&all, all.clone());
        let motion = match &self.motion {
            StoredMotion::Diffusion(drift, gain, integrator) => Motion::Diffusion {
                drift: with_all(drift)?,
                gain: restore(gain)?,
                integrator: integrator.clone().into(),
            },
            StoredMotion::Discrete(step) => Motion::Discrete(with_all(step)?),
            StoredMotion::Flow(rates, integrator) => {
                Motion::Flow(with_all(rates)?, integrator.clone().into())
            }
        };
        let system = System { dt: self.dt, ..System::new(self.states, self.controls, motion)? };
        let mut model = SavedModel {
            system,
            controller: self.controller.map(|settings| settings.restore(format)).transpose()?,
            sampler: self.sampler.map(wire::SamplerSettings::restore).transpose()?,
            shapes: self.shapes,
        };
        for (name, slot) in slots(&mut model) {
            let Some(listing) = self.parts.remove(name) else { continue };
            let function = restore(&listing)?;
            match slot {
                Slot::Named(part) => *part = Some(Named { names: listing.names, function }),
                Slot::Plain(part) => *part = Some(function),
            }
        }
        if let Some(name) = self.parts.keys().next() {
            return Err(Error::Model(format!("it has an unknown part, {name:?}")));
        }
        if let Some(sampler) = &mut model.sampler {
            let mut copies = Copies::default();
            for (name, span, listing) in self.observations {
                let function = restore(&listing)?;
                copies.add(&function.symbols)?;
                sampler.observations.push(Observation { name, span: span.into(), function });
            }
        }
        model.system.check().map(|()| model)
    }
}
