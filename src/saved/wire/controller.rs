//! A controller's settings, as they are stored. Its functions are stored with the model's.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::scalars::{Scalar, Scalars};
use super::{Ranges, Spread, Table};
use crate::control::given::{Given, GivenToInstance};
use crate::control::{self, Weights};
use crate::error::{Result, require_size};

/// Defines a struct that is stored in place of one with the same fields, and conversions both ways.
macro_rules! mirror_struct {
    (struct $name:ident = $own:ty { $($field:ident: $type:ty),* $(,)? }) => {
        #[derive(Serialize, Deserialize)]
        struct $name {
            $($field: $type,)*
        }

        impl From<$own> for $name {
            fn from(own: $own) -> Self {
                Self { $($field: own.$field.into(),)* }
            }
        }

        impl From<$name> for $own {
            fn from(stored: $name) -> Self {
                Self { $($field: stored.$field.into(),)* }
            }
        }
    };
}

mirror!(enum Temperature = crate::Temperature {
    Auto, Fixed(value: f64), Ess(target: f64), Information(nats: f64)
});
mirror!(enum Risk = crate::Risk { Mean, Worst, Cvar(share: f64), FreeEnergy(beta: f64) });
mirror!(enum Base = control::sampling::Base {
    White, Correlated(seconds: f64), Knots(count: usize)
});

mirror_struct!(struct Sampling = crate::Sampling {
    base: Base,
    on_rate: bool,
    tails: f64,
    antithetic: bool,
    low_discrepancy: bool,
    taper: f64,
    anneal: f64,
    adapt: f64,
});
mirror_struct!(struct Member = crate::Member {
    weight: f64,
    parameters: Vec<(String, Vec<f64>)>,
    inputs: Vec<(String, Table)>,
    offset: Option<Vec<f64>>,
});
mirror_struct!(struct InstanceStart = GivenToInstance {
    parameters: Vec<(String, Vec<f64>)>,
    inputs: Vec<(String, Table)>,
    plan: Option<Table>,
    candidates: Vec<Table>,
    previous_control: Option<Vec<f64>>,
});

#[derive(Default, Serialize, Deserialize)]
struct Start {
    time: f64,
    instances: Vec<InstanceStart>,
}

/// A search method by its public name, so that a new one needs no change here.
#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a method must be a name, with at most one number")]
enum StoredMethod {
    Plain(String),
    WithValue(BTreeMap<String, Scalar>),
}

impl StoredMethod {
    fn new(weights: Weights) -> Self {
        match weights.name_and_value() {
            (name, None) => Self::Plain(name.into()),
            (name, Some(value)) => Self::WithValue([(name.into(), value.into())].into()),
        }
    }

    fn restore(self) -> Result<Weights> {
        match self {
            Self::Plain(name) => Weights::named(&name, None),
            Self::WithValue(mut entries) => {
                require_size("the method", 1, entries.len())?;
                let (name, value) = entries.pop_first().expect("there is one entry");
                Weights::named(&name, Some(value.into()))
            }
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct ControllerSettings {
    bounds: Option<Ranges>,
    rate_limits: Option<Ranges>,
    delays: Option<Vec<f64>>,
    noise: Option<Spread>,
    sampling: Sampling,
    weights: StoredMethod,
    temperature: Temperature,
    ensemble: Option<(Vec<Member>, Risk)>,
    tube: Option<Vec<f64>>,
    tube_gain: Option<Vec<f64>>,
    /// Format 1 has none.
    #[serde(default)]
    start: Start,
    #[serde(flatten)]
    scalars: Scalars,
}

fn convert_each<T: Into<U>, U>(items: Vec<T>) -> Vec<U> {
    items.into_iter().map(Into::into).collect()
}

impl ControllerSettings {
    pub fn new(own: control::ControllerSettings) -> Self {
        Self {
            scalars: Scalars::new(&own),
            bounds: own.bounds,
            rate_limits: own.rate_limits,
            delays: own.delays,
            noise: own.noise.map(Into::into),
            sampling: own.sampling.into(),
            weights: StoredMethod::new(own.weights),
            temperature: own.temperature.into(),
            ensemble: own.ensemble.map(|(members, risk)| (convert_each(members), risk.into())),
            tube: own.tube,
            tube_gain: own.tube_gain,
            start: Start { time: own.given.time, instances: convert_each(own.given.instances) },
        }
    }

    pub fn restore(self, format: u32) -> Result<control::ControllerSettings> {
        let mut settings = control::ControllerSettings {
            bounds: self.bounds,
            rate_limits: self.rate_limits,
            delays: self.delays,
            noise: self.noise.map(Into::into),
            sampling: self.sampling.into(),
            weights: self.weights.restore()?,
            temperature: self.temperature.into(),
            ensemble: self.ensemble.map(|(members, risk)| (convert_each(members), risk.into())),
            tube: self.tube,
            tube_gain: self.tube_gain,
            given: Given { time: self.start.time, instances: convert_each(self.start.instances) },
            ..self.scalars.restore()?
        };
        // Format 1 wrote two defaults as if the user had set them, which would keep them from
        // following the fallback and the bounds.
        if format == 1 {
            settings.escapes = settings.escapes.filter(|&escapes| escapes);
            if settings.noise == settings.default_noise() {
                settings.noise = None;
            }
        }
        Ok(settings)
    }
}
