//! The types that a file stores in place of the library's own, which are therefore free to change.

/// Defines an enum that is stored in place of one with the same variants, and conversions both
/// ways. A variant that is added to the library's enum must be added here too, or this will not
/// compile.
macro_rules! mirror {
    (enum $name:ident = $own:ty { $($variant:ident $(($value:ident: $type:ty))?),* $(,)? }) => {
        #[derive(Clone, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($variant $(($type))?,)*
        }

        const _: () = {
            type Own = $own;

            impl From<Own> for $name {
                fn from(own: Own) -> Self {
                    match own {
                        $(Own::$variant $(($value))? => Self::$variant $(($value))?,)*
                    }
                }
            }

            impl From<$name> for Own {
                fn from(stored: $name) -> Self {
                    match stored {
                        $($name::$variant $(($value))? => Self::$variant $(($value))?,)*
                    }
                }
            }
        };
    };
}

mod controller;
mod operations;
mod sampler;
mod scalars;

pub use controller::ControllerSettings;
pub use operations::Op;
pub use sampler::SamplerSettings;

use std::ops::RangeInclusive;

type Ranges = Vec<RangeInclusive<f64>>;
type Table = Vec<Vec<f64>>;

mirror!(enum Integrator = crate::Integrator { Euler(substeps: usize), Rk4(substeps: usize) });
mirror!(enum Span = crate::program::Span { EachStep, Total, End });
mirror!(enum Spread = crate::Spread {
    Scalar(size: f64), Diagonal(sizes: Vec<f64>), Full(rows: Table)
});
mirror!(enum Role = crate::graph::Role {
    Parameter, Input, Grid, GridPlacement, Network, Layer(index: usize), Setting
});
