//! The benchmark's problems.

mod mechanisms;
mod vehicles;

use std::f64::consts::FRAC_PI_2;

use super::cartpole;
use crate::{Backend, Dynamics, Result, Sampler};

/// A problem on which every MPPI library can be given the same work: perturb a plan of zeros,
/// clamp, roll out, weigh, and return the weighted mean of the clamped controls.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Workload {
    /// What `pathsum bench` calls it.
    pub name: &'static str,
    /// The state that paths start from.
    pub start: &'static [f64],
    /// The steps in a path.
    pub steps: usize,
    /// The mean log Z of 16 runs of 16,384 paths in NumPy, in f64, to three decimals.
    pub log_z: f64,
    /// The standard deviation of log Z at 16,384 paths.
    pub spread: f64,
    model: fn(&Self) -> Result<Factory>,
}

/// Builds samplers for one model, whose maps and weights are made once.
type Factory = Box<dyn Fn(Backend) -> Result<Sampler>>;

impl Workload {
    /// Makes the model, and returns a function that builds its sampler on a back end.
    pub fn samplers(&self) -> Result<impl Fn(Backend) -> Result<Sampler> + use<>> {
        (self.model)(self)
    }

    /// Whether a value of log Z from this many paths shows that the same work was done.
    pub fn agrees(&self, log_z: f64, samples: usize) -> bool {
        let variance = self.spread.powi(2) * (16_384.0 / samples as f64 + 1.0 / 16.0);
        // An estimate of log Z is low by half its variance, and the stated value is rounded.
        (log_z + variance / 2.0 - self.log_z).abs() <= 5.0 * variance.sqrt() + 0.0005
    }

    fn factory<const N: usize, const M: usize>(
        &self,
        model: &impl Dynamics<N, M>,
        temperature: f64,
        noise: [f64; M],
        bounds: [(f64, f64); M],
    ) -> Result<Factory> {
        let builder = (Sampler::builder(model).dt(0.02).steps(self.steps).standard_errors(false))
            .alpha(temperature)
            .noise(noise)
            .bounds(bounds.map(|(low, high)| low..=high));
        Ok(Box::new(move |backend| builder.clone().backend(backend).build()))
    }
}

const ON_RING: [f64; 7] = [45.0, 25.0, FRAC_PI_2, 4.0, 0.0, 0.0, 0.0];

/// Five problems that MPPI libraries are compared on, and three larger ones.
pub const WORKLOADS: &[Workload] = &[
    Workload {
        name: "diffdrive",
        start: &[0.0; 3],
        steps: 100,
        log_z: -70.841,
        spread: 0.001,
        model: |w| w.factory(&vehicles::diffdrive()?, 100.0, [0.2; 2], [(-0.35, 0.5); 2]),
    },
    Workload {
        name: "cartpole",
        start: &[0.0; 4],
        steps: 100,
        log_z: -9.469,
        spread: 0.005,
        model: |w| w.factory(&cartpole(), 2000.0, [8.0], [(-10.0, 10.0)]),
    },
    Workload {
        name: "quadrotor",
        start: &[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        steps: 50,
        log_z: -15.100,
        spread: 0.011,
        model: |w| {
            let bounds = [(-9.81, 10.0), (-2.0, 2.0), (-2.0, 2.0), (-2.0, 2.0)];
            w.factory(&vehicles::quadrotor(), 200.0, [3.0, 0.5, 0.5, 0.5], bounds)
        },
    },
    Workload {
        name: "racecar",
        start: ON_RING.split_at(6).0,
        steps: 60,
        log_z: -3.647,
        spread: 0.009,
        model: |w| w.factory(&vehicles::racecar()?, 100.0, [2.0, 0.15], [(-5.0, 5.0), (-0.4, 0.4)]),
    },
    Workload {
        name: "neural",
        start: &ON_RING,
        steps: 100,
        log_z: -0.881,
        spread: 0.0005,
        model: |w| w.factory(&vehicles::learned_car(&[32; 2])?, 500.0, [0.5; 2], [(-1.0, 1.0); 2]),
    },
    Workload {
        name: "arm",
        start: &[0.0, 0.3, 0.0, 0.6, 0.0, 0.4, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        steps: 50,
        log_z: -6.461,
        spread: 0.0070,
        model: |w| w.factory(&mechanisms::arm(), 100.0, [4.0; 7], [(-8.0, 8.0); 7]),
    },
    Workload {
        name: "chain",
        start: &[0.0; 160],
        steps: 50,
        log_z: -36.502,
        spread: 0.0047,
        model: |w| w.factory(&mechanisms::chain(), 10.0, [10.0; 2], [(-20.0, 20.0); 2]),
    },
    Workload {
        name: "deep",
        start: &ON_RING,
        steps: 50,
        log_z: -2.086,
        spread: 0.0002,
        model: |w| w.factory(&vehicles::learned_car(&[128; 3])?, 100.0, [0.5; 2], [(-1.0, 1.0); 2]),
    },
];
