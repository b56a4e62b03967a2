//! Changing a controller's settings while it runs. Unless said otherwise, nothing is compiled.

use std::ops::RangeInclusive;

use super::assembly::noise_of_range;
use super::ensemble::Ensemble;
use super::escape::Escaper;
use super::trial::Host;
use super::{Controller, Member, Temperature, Weights, covariance};
use crate::backend::{Backend, Engine, Risk};
use crate::error::{
    Result, require, require_at_most, require_count, require_ranges, require_within,
};
use crate::limits;
use crate::model::Data;
use crate::program::{Drive, Perturbation, Spread, Steering};

const MOST_NOISE: (f64, &str) = (1e15, "at most 1e15");

impl Controller {
    /// The model's parameters, inputs, grids and networks. Row 0 of an input is always *now*.
    pub fn data(&mut self) -> Data<'_> {
        self.exchange.interrupt();
        Data(&mut self.world.symbols)
    }

    /// Moves to another back end, as after a lost device, with the plan, settings and data.
    pub fn set_backend(&mut self, backend: Backend) -> Result<()> {
        self.compile(self.steering.clone(), backend)?;
        // What a deadline allowed was measured on the old one.
        self.method.affordable = usize::MAX;
        Ok(())
    }

    /// Sets the time that the model sees in the next cycle, which is then one period after the
    /// last, whatever the clock says. The time starts at 0.
    pub fn set_time(&mut self, time: f64) -> Result<()> {
        require(time.is_finite(), "the time", "finite", time)?;
        self.exchange.interrupt();
        (self.clock.last, self.clock.next) = (None, time);
        Ok(())
    }

    /// See [`ControllerBuilder::bounds`](super::ControllerBuilder::bounds). A command that a new
    /// bound leaves outside returns as fast as the rate limits allow. Noise that was never set
    /// follows the bounds; if one becomes infinite, the noise stays as it is from then on.
    pub fn set_bounds(&mut self, bounds: &[RangeInclusive<f64>]) -> Result<()> {
        require_ranges("bounds", self.controls(), bounds)?;
        if self.method.settings.noise.is_none() {
            self.scale_noise_to(bounds)?;
        }
        self.exchange.interrupt();
        self.world.symbols.set_ranges([self.world.dials.low, self.world.dials.high], bounds);
        bounds.clone_into(self.method.settings.bounds.get_or_insert_default());
        self.assume_rest();
        Ok(())
    }

    /// Gives each control the default noise of its new range, and keeps what has been adapted.
    fn scale_noise_to(&mut self, bounds: &[RangeInclusive<f64>]) -> Result<()> {
        let controls = self.controls();
        for noise in bounds.iter().filter_map(noise_of_range) {
            require_at_most("noise", MOST_NOISE, &[noise])?;
        }
        let diagonal = |control: usize| control * (controls + 1);
        for (control, range) in bounds.iter().enumerate() {
            let can_move =
                noise_of_range(range).is_some() || self.method.root[diagonal(control)] > 0.0;
            let rule = "set before a fixed control gets an infinite bound";
            require(can_move, "the noise", rule, "0")?;
        }
        for (control, range) in bounds.iter().enumerate() {
            let Some(new) = noise_of_range(range) else { continue };
            let old = std::mem::replace(&mut self.method.root[diagonal(control)], new);
            for agent in &mut self.agents {
                if old == 0.0 {
                    agent.root[diagonal(control)] = new;
                } else {
                    let row = &mut agent.root[control * controls..][..controls];
                    row.iter_mut().for_each(|entry| *entry *= new / old);
                }
            }
        }
        if bounds.iter().any(|range| noise_of_range(range).is_none()) {
            let each = (0..controls).map(|control| self.method.root[diagonal(control)]);
            self.method.settings.noise = Some(Spread::Diagonal(each.collect()));
        }
        Ok(())
    }

    /// See [`ControllerBuilder::rate_limits`](super::ControllerBuilder::rate_limits). A controller
    /// that was built without them compiles again.
    pub fn set_rate_limits(&mut self, rates: &[RangeInclusive<f64>]) -> Result<()> {
        require_ranges("rate limits", self.controls(), rates)?;
        for (index, range) in rates.iter().enumerate() {
            let name = format_args!("the rate limits of control {index}");
            require(
                range.contains(&0.0),
                name,
                "a range that includes 0",
                format_args!("{range:?}"),
            )?;
        }
        if !self.steering.actuator.has_rate_limits {
            self.restructure(|steering| steering.actuator.has_rate_limits = true)?;
        }
        self.exchange.interrupt();
        self.world.symbols.set_ranges([self.world.dials.fall, self.world.dials.rise], rates);
        rates.clone_into(self.method.settings.rate_limits.get_or_insert_default());
        Ok(())
    }

    /// See [`ControllerBuilder::noise`](super::ControllerBuilder::noise). The first change from a
    /// diagonal to a full matrix compiles again.
    pub fn set_noise(&mut self, noise: impl Into<Spread>) -> Result<()> {
        let noise = noise.into();
        self.use_noise(&noise)?;
        self.method.settings.noise = Some(noise);
        Ok(())
    }

    pub(super) fn use_noise(&mut self, noise: &Spread) -> Result<()> {
        let (matrix, is_diagonal) = noise.clone().matrix("noise", self.controls())?;
        require_at_most("noise", MOST_NOISE, &matrix)?;
        if self.steering.perturbation.is_diagonal && !is_diagonal {
            self.restructure(|steering| steering.perturbation.is_diagonal = false)?;
        }
        self.method.root = covariance::triangular(&matrix, self.controls());
        self.agents.iter_mut().for_each(|agent| agent.root.clone_from(&self.method.root));
        Ok(())
    }

    /// See [`ControllerBuilder::temperature`](super::ControllerBuilder::temperature).
    pub fn set_temperature(&mut self, temperature: impl Into<Temperature>) -> Result<()> {
        let temperature = temperature.into().check()?;
        self.method.settings.weights.require_use_for(temperature)?;
        self.method.settings.temperature = temperature;
        Ok(())
    }

    /// See [`ControllerBuilder::weights`](super::ControllerBuilder::weights).
    pub fn set_weights(&mut self, weights: Weights) -> Result<()> {
        self.method.settings.weights = weights.check()?;
        Ok(())
    }

    /// See [`ControllerBuilder::samples`](super::ControllerBuilder::samples).
    pub fn set_samples(&mut self, samples: usize) -> Result<()> {
        require_count("the number of samples", limits::CONTROLLER_SAMPLES, samples)?;
        let rule = "at least 3 more than the candidates";
        require(samples >= self.fewest_samples(), "the number of samples", rule, samples)?;
        require_paths(samples, &self.world.ensemble)?;
        self.method.settings.samples = samples;
        Ok(())
    }

    /// See [`ControllerBuilder::ensemble`](super::ControllerBuilder::ensemble). A single instance
    /// that was built without one compiles again.
    pub fn set_ensemble(&mut self, members: &[Member], risk: Risk) -> Result<()> {
        let ensemble =
            Ensemble::new(members, risk, &self.world.symbols, self.steering.system.states)?;
        require_paths(self.method.settings.samples, &ensemble)?;
        require_paths(self.world.paths, &ensemble)?;
        if !self.steering.varied {
            self.restructure(|steering| steering.varied = true)?;
        }
        self.exchange.interrupt();
        self.world.ensemble = ensemble;
        self.method.settings.ensemble = Some((members.into(), risk));
        Ok(())
    }

    pub(super) fn fewest_samples(&self) -> usize {
        match self.steering.perturbation.candidates {
            0 => 1,
            candidates => Perturbation::UNPERTURBED + 1 + candidates,
        }
    }

    fn restructure(&mut self, change: impl FnOnce(&mut Steering)) -> Result<()> {
        let mut steering = self.steering.clone();
        change(&mut steering);
        self.compile(steering, self.method.settings.backend.clone())
    }

    /// Replaces all Programs, or none.
    fn compile(&mut self, steering: Steering, backend: Backend) -> Result<()> {
        let engine = Engine::new(steering.lower(Drive::Search)?, &backend)?;
        let escaper =
            self.escaper.as_ref().map(|_| Escaper::new(&steering, &backend)).transpose()?;
        self.host = Host::new(&steering)?;
        (self.engine, self.escaper, self.inspector) = (engine, escaper, None);
        (self.steering, self.method.settings.backend) = (steering, backend);
        Ok(())
    }
}

fn require_paths(samples: usize, ensemble: &Ensemble) -> Result<()> {
    require_within("samples × members", limits::CONTROLLER_SAMPLES, samples * ensemble.size())
}
