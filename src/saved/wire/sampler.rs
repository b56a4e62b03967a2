//! A sampler's settings, as they are stored. Its functions are stored with the model's.

use serde::{Deserialize, Serialize};

use super::scalars::Scalars;
use super::{Ranges, Spread, Table};
use crate::error::Result;
use crate::sampler;

#[derive(Serialize, Deserialize)]
pub struct SamplerSettings {
    sigma: Option<Spread>,
    noise: Option<Spread>,
    bounds: Option<Ranges>,
    prior_mean: Option<Table>,
    proposal_mean: Option<Table>,
    round: u64,
    posteriors: u64,
    #[serde(flatten)]
    scalars: Scalars,
}

impl SamplerSettings {
    pub fn new(own: sampler::SamplerSettings) -> Self {
        Self {
            scalars: Scalars::new(&own),
            sigma: own.sigma.map(Into::into),
            noise: own.noise.map(Into::into),
            bounds: own.bounds,
            prior_mean: own.prior_mean,
            proposal_mean: own.proposal_mean,
            round: own.round,
            posteriors: own.posteriors,
        }
    }

    pub fn restore(self) -> Result<sampler::SamplerSettings> {
        Ok(sampler::SamplerSettings {
            sigma: self.sigma.map(Into::into),
            noise: self.noise.map(Into::into),
            bounds: self.bounds,
            prior_mean: self.prior_mean,
            proposal_mean: self.proposal_mean,
            round: self.round,
            posteriors: self.posteriors,
            ..self.scalars.restore()?
        })
    }
}
