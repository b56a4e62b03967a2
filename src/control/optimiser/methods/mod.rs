//! The search methods. Each is a file that implements [`Method`], and an entry in the list below.

mod cross_entropy;
mod mppi;
mod predictive_sampling;
mod tsallis;

use serde::{Deserialize, Serialize};

use super::Temperature;
use crate::backend::Tempering;
use crate::common::settings::{Scalar, ScalarField};
use crate::control::evaluator::{Proposal, Samples};
use crate::error::{Error, Result};

/// What a round's samples lead to. The supervisor checks it, and may prefer a cheaper plan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::control) enum Update {
    /// The plan that the method wrote. The best sample takes its place only if that saves more
    /// than `margin` in cost. A sample carries noise, so sending one for every small saving would
    /// make the commands jitter.
    Plan { margin: f64 },
    /// The best sample itself.
    TakeBestSample,
}

/// A search method. Each instance of a controller has its own, which may keep state.
///
/// A cycle calls `begin_cycle`. Each round then calls `propose` and `tempering`, and rolls the
/// samples out. If any of them lived, it calls `update` and `learn`. A user may change the method
/// between `ask` and `tell`, so a new one must bear having any of these called first.
pub(super) trait Method: Send {
    /// Tells the time, in steps since the controller was built. Row 0 of a plan is always now, so
    /// state that has a row for each step must move on by the steps since the last call.
    fn begin_cycle(&mut self, _now: f64) {}

    /// May change what a round samples from. The proposal comes centred on the best plan so far,
    /// with the controller's noise. Rounds count from 0 in each cycle.
    fn propose(&mut self, _round: usize, _proposal: &mut Proposal) {}

    /// How the back end is to turn the costs of this many paths into weights. All instances run
    /// in one job, so only the first one's method is asked.
    fn tempering(&self, temperature: Temperature, paths: usize) -> Tempering;

    /// Changes `plan` from the proposal's mean to what the samples suggest. It need not obey the
    /// limits. Measuring a gain calls this again after the round, so it may not change the method.
    fn update(&self, samples: &Samples, plan: &mut [f64]) -> Update;

    /// Changes the method's state, for later rounds and cycles. The next proposal's mean shows
    /// which plan the supervisor took.
    fn learn(&mut self, _proposal: &Proposal, _samples: &Samples) {}

    /// Forgets the method's state, when the user resets the controller or sets its plan.
    fn reset(&mut self) {}

    /// Whether [`Self::tempering`] reads the user's temperature. If not, setting one is an error.
    fn has_temperature(&self) -> bool {
        true
    }

    /// A soft minimum of the samples' costs, if the weights give one.
    fn free_energy(&self, _samples: &Samples) -> Option<f64> {
        None
    }
}

/// Defines [`Weights`], by which users choose a method, and the names by which Python and the saved
/// file find each. A method takes at most one scalar.
macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident $(($argument:ident: $type:ty))? => $make:expr,)*) => {
        /// The search method: how much a path counts, by the gap x between its cost and the best,
        /// over the temperature.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub enum Weights {
            $($(#[$doc])* $name $(($type))?,)*
        }

        impl Weights {
            /// The variant of this name, in any letter case, with `value` if it takes one.
            pub fn named(name: &str, value: Option<Scalar>) -> Result<Self> {
                $(if name.eq_ignore_ascii_case(stringify!($name)) {
                    $(
                        let given = value.ok_or(Error::Missing(stringify!($argument)))?;
                        let $argument = <$type>::from_scalar(stringify!($argument), given)?;
                    )?
                    return Ok(Self::$name $(($argument))?);
                })*
                let known = vec![$(stringify!($name).to_lowercase(),)*];
                Err(Error::UnknownName { kind: "method", name: name.into(), known })
            }

            /// What [`Self::named`] takes.
            pub(crate) fn name_and_value(self) -> (&'static str, Option<Scalar>) {
                match self {
                    $(Self::$name $(($argument))? => {
                        let values: &[Option<Scalar>] = &[$($argument.to_scalar())?];
                        (stringify!($name), values.first().copied().flatten())
                    })*
                }
            }

            pub(super) fn method(self) -> Result<Box<dyn Method>> {
                Ok(match self {
                    $(Self::$name $(($argument))? => Box::new($make),)*
                })
            }
        }
    };
}

methods! {
    /// e⁻ˣ, as in MPPI.
    #[default]
    Exponential => mppi::Mppi,
    /// Tsallis's q-exponential of −x, for this q. Below 1 it cuts poor paths off, and above 1 it
    /// has a heavy tail.
    Tsallis(q: f64) => tsallis::Tsallis::new(q)?,
    /// Equal for this many of the cheapest paths and any that tie with them, as in the
    /// cross-entropy method. It has no temperature.
    Elite(count: usize) => cross_entropy::CrossEntropy::new(count)?,
    /// The cheapest path alone, as in predictive sampling. It has no temperature.
    Best => predictive_sampling::PredictiveSampling,
}
