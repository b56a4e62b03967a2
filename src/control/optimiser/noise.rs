//! The size of the noise, as it anneals within a cycle and adapts from round to round.

use super::covariance;
use crate::control::Sampling;
use crate::control::buffers::refill;
use crate::control::evaluator::{Proposal, Samples};

/// Annealing stops at this share of the noise, so that a long search still moves.
const LEAST_ANNEALED: f64 = 1e-3;
/// Each control's noise adapts between these multiples of its initial size.
const LEAST_ADAPTED: f64 = 0.05;
const MOST_ADAPTED: f64 = 2.0;

pub(super) struct Noise {
    sampling: Sampling,
    controls: usize,
    /// The Cholesky factor of the covariance as it was set, and as it has adapted.
    initial: Vec<f64>,
    adapted: Vec<f64>,
    /// What annealing multiplied the last proposal's noise by.
    annealing: f64,
}

impl Noise {
    pub fn new(sampling: Sampling, controls: usize) -> Self {
        let zeros = vec![0.0; controls * controls];
        Self { sampling, controls, initial: zeros.clone(), adapted: zeros, annealing: 1.0 }
    }

    /// Centres a proposal on `plan`, with the noise of this round. Exploring paths keep the initial
    /// noise: after a calm stretch the adapted one is too small to find a way round anything new.
    pub fn propose(&mut self, round: usize, plan: &[f64], proposal: &mut Proposal) {
        self.annealing = self.sampling.anneal.powi(round.min(1 << 20) as i32).max(LEAST_ANNEALED);
        refill(&mut proposal.mean, plan);
        refill(&mut proposal.cholesky, &self.adapted);
        refill(&mut proposal.exploration_cholesky, &self.initial);
        for entry in proposal.cholesky.iter_mut().chain(&mut proposal.exploration_cholesky) {
            *entry *= self.annealing;
        }
    }

    /// Moves the covariance toward that of the weighted samples, if the noise is to adapt.
    pub fn adapt(&mut self, samples: &Samples) {
        let size = self.controls;
        let rate = self.sampling.adapt;
        let factor = &mut self.adapted;
        if rate == 0.0 {
            return;
        }
        // The factor becomes the new covariance in place. From the last entry back, each one needs
        // only entries of the factor that are still there.
        for i in (0..size).rev() {
            for j in (0..=i).rev() {
                let now: f64 = (0..=j).map(|k| factor[i * size + k] * factor[j * size + k]).sum();
                let seen = samples.noise_moments[i * (i + 1) / 2 + j] / self.annealing.powi(2);
                let floor = LEAST_ADAPTED.powi(2) * covariance::entry(&self.initial, i, j);
                factor[i * size + j] = now + rate * (seen + floor - now);
            }
        }
        covariance::factorise(factor);
        for i in 0..size {
            let growth = covariance::entry(factor, i, i) / covariance::entry(&self.initial, i, i);
            let excess = growth.sqrt() / MOST_ADAPTED;
            if excess > 1.0 {
                factor[i * size..][..size].iter_mut().for_each(|entry| *entry /= excess);
            }
        }
    }

    /// The Cholesky factor as it has adapted.
    pub fn cholesky(&self) -> &[f64] {
        &self.adapted
    }

    pub fn reaches(&self, control: usize) -> bool {
        self.adapted[control * self.controls..][..self.controls].iter().any(|&entry| entry != 0.0)
    }

    pub fn initial_deviation(&self, control: usize) -> f64 {
        covariance::entry(&self.initial, control, control).sqrt()
    }

    pub fn set(&mut self, cholesky: &[f64]) {
        self.initial.copy_from_slice(cholesky);
        self.reset();
    }

    pub fn reset(&mut self) {
        self.adapted.copy_from_slice(&self.initial);
    }

    /// The initial noise must be diagonal.
    pub fn rescale(&mut self, control: usize, deviation: f64) {
        let row = control * self.controls..(control + 1) * self.controls;
        let old = std::mem::replace(&mut self.initial[row.start + control], deviation);
        if old == 0.0 {
            self.adapted[row.start + control] = deviation;
        } else {
            self.adapted[row].iter_mut().for_each(|entry| *entry *= deviation / old);
        }
    }
}
