//! Scalar settings, stored under their public names. A new one needs no change here: a file that
//! lacks it gives the default.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::common::settings::{self, ScalarSettings};
use crate::error::Result;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(untagged, expecting = "a setting must be a flag, a number or a duration")]
pub enum Scalar {
    Flag(bool),
    Count(u64),
    Number(f64),
    Duration(Duration),
}

impl From<settings::Scalar> for Scalar {
    fn from(value: settings::Scalar) -> Self {
        match value {
            settings::Scalar::Flag(flag) => Self::Flag(flag),
            settings::Scalar::Count(count) => Self::Count(count),
            settings::Scalar::Number(number) => Self::Number(number),
            settings::Scalar::Duration(duration) => Self::Duration(duration),
        }
    }
}

impl From<Scalar> for settings::Scalar {
    fn from(stored: Scalar) -> Self {
        match stored {
            Scalar::Flag(flag) => Self::Flag(flag),
            Scalar::Count(count) => Self::Count(count),
            Scalar::Number(number) => Self::Number(number),
            Scalar::Duration(duration) => Self::Duration(duration),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Scalars(BTreeMap<String, Option<Scalar>>);

impl Scalars {
    pub fn new<S: ScalarSettings>(settings: &S) -> Self {
        let names = S::SCALARS.iter().map(|&(name, _)| name.into());
        Self(
            names
                .zip(settings.scalars().into_iter().map(|value| value.map(Scalar::from)))
                .collect(),
        )
    }

    /// The default settings, with these scalars. A name from a newer version is an error, since
    /// the model would not run as it was saved.
    pub fn restore<S: ScalarSettings + Default>(self) -> Result<S> {
        let mut settings = S::default();
        for (name, value) in self.0 {
            if let Some(value) = value {
                settings.set_scalar(&name, value.into())?;
            }
        }
        Ok(settings)
    }
}
