//! Changing a controller's settings while it runs. Unless said otherwise, nothing is compiled.

use std::ops::RangeInclusive;

use super::settings::noise_of_range;
use super::{Controller, Member, Temperature, Weights};
use crate::backend::{Backend, Risk};
use crate::error::{Result, require, require_at_most, require_count, require_ranges};
use crate::limits;
use crate::model::Data;
use crate::program::Spread;

fn require_moderate(noise: &[f64]) -> Result<()> {
    require_at_most("noise", 1e15, "at most 1e15", noise)
}

impl Controller {
    /// The model's parameters, inputs, grids and networks. Row 0 of an input is always *now*.
    pub fn data(&mut self) -> Data<'_> {
        self.ask_tell.interrupt();
        Data(self.evaluator.data.model_mut())
    }

    /// Moves to another back end, as after a lost device, with the plan, settings and data.
    pub fn set_backend(&mut self, backend: Backend) -> Result<()> {
        self.evaluator.set_backend(backend.clone())?;
        self.supervisor.forget_timings();
        self.settings.backend = backend;
        Ok(())
    }

    /// Sets the time that the model sees in the next cycle, which is then one period after the
    /// last, whatever the clock says. The time starts at 0.
    pub fn set_time(&mut self, time: f64) -> Result<()> {
        require(time.is_finite(), "the time", "finite", time)?;
        self.ask_tell.interrupt();
        self.supervisor.clock.set(time);
        Ok(())
    }

    /// See [`ControllerBuilder::bounds`](super::ControllerBuilder::bounds). A command that a new
    /// bound leaves outside returns as fast as the rate limits allow. Noise that was never set
    /// follows the bounds; if one becomes infinite, the noise stays as it is from then on.
    pub fn set_bounds(&mut self, bounds: &[RangeInclusive<f64>]) -> Result<()> {
        require_ranges("bounds", self.controls(), bounds)?;
        if self.settings.noise.is_none() {
            self.scale_noise_to(bounds)?;
        }
        self.ask_tell.interrupt();
        self.evaluator.data.set_bounds(bounds);
        bounds.clone_into(self.settings.bounds.get_or_insert_default());
        self.supervisor.assume_rest(&self.evaluator);
        Ok(())
    }

    /// Gives each control the default noise of its new range, and keeps what has been adapted.
    fn scale_noise_to(&mut self, bounds: &[RangeInclusive<f64>]) -> Result<()> {
        for (control, range) in bounds.iter().enumerate() {
            let noise = noise_of_range(range);
            require_moderate(noise.as_slice())?;
            let can_move = noise.is_some() || self.optimiser.noise_of(control) > 0.0;
            let rule = "set before a fixed control gets an infinite bound";
            require(can_move, "the noise", rule, "0")?;
        }
        for (control, range) in bounds.iter().enumerate() {
            if let Some(noise) = noise_of_range(range) {
                self.optimiser.rescale_noise(control, noise);
            }
        }
        if bounds.iter().any(|range| noise_of_range(range).is_none()) {
            let each = (0..bounds.len()).map(|control| self.optimiser.noise_of(control));
            self.settings.noise = Some(Spread::Diagonal(each.collect()));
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
        if !self.problem().actuator.has_rate_limits {
            self.evaluator.restructure(|problem| problem.actuator.has_rate_limits = true)?;
        }
        self.ask_tell.interrupt();
        self.evaluator.data.set_rate_limits(rates);
        rates.clone_into(self.settings.rate_limits.get_or_insert_default());
        Ok(())
    }

    /// See [`ControllerBuilder::noise`](super::ControllerBuilder::noise). The first change from a
    /// diagonal to a full matrix compiles again.
    pub fn set_noise(&mut self, noise: impl Into<Spread>) -> Result<()> {
        let noise = noise.into();
        self.use_noise(&noise)?;
        self.settings.noise = Some(noise);
        Ok(())
    }

    pub(super) fn use_noise(&mut self, noise: &Spread) -> Result<()> {
        let (matrix, is_diagonal) = noise.clone().matrix("noise", self.controls())?;
        require_moderate(&matrix)?;
        if self.problem().perturbation.is_diagonal && !is_diagonal {
            self.evaluator.restructure(|problem| problem.perturbation.is_diagonal = false)?;
        }
        self.optimiser.set_noise(&matrix);
        Ok(())
    }

    /// See [`ControllerBuilder::temperature`](super::ControllerBuilder::temperature).
    pub fn set_temperature(&mut self, temperature: impl Into<Temperature>) -> Result<()> {
        let temperature = temperature.into();
        self.optimiser.set_temperature(temperature)?;
        self.settings.temperature = temperature;
        Ok(())
    }

    /// See [`ControllerBuilder::weights`](super::ControllerBuilder::weights).
    pub fn set_weights(&mut self, weights: Weights) -> Result<()> {
        self.optimiser.set_method(weights)?;
        self.settings.weights = weights;
        Ok(())
    }

    /// See [`ControllerBuilder::samples`](super::ControllerBuilder::samples).
    pub fn set_samples(&mut self, samples: usize) -> Result<()> {
        require_count("the number of samples", limits::CONTROLLER_SAMPLES, samples)?;
        let rule = "at least 3 more than the candidates";
        require(samples >= self.supervisor.fewest_paths, "the number of samples", rule, samples)?;
        self.evaluator.data.require_paths_fit(samples)?;
        self.supervisor.paths_per_round = samples;
        self.settings.samples = samples;
        Ok(())
    }

    /// See [`ControllerBuilder::ensemble`](super::ControllerBuilder::ensemble). A single instance
    /// that was built without one compiles again.
    pub fn set_ensemble(&mut self, members: &[Member], risk: Risk) -> Result<()> {
        // Diagnostics may still roll out the last round, which can have more paths than the next.
        let paths = self.settings.samples.max(self.supervisor.batch.paths);
        let ensemble = self.evaluator.data.prepare_ensemble(members, risk, paths)?;
        if !self.problem().varied {
            self.evaluator.restructure(|problem| problem.varied = true)?;
        }
        self.ask_tell.interrupt();
        self.evaluator.data.set_ensemble(ensemble);
        self.settings.ensemble = Some((members.into(), risk));
        Ok(())
    }
}
