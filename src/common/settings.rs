//! Settings that are one number or one flag. Each is declared once, with [`define_settings`].
//! Python, C and the saved file then find it by its name.

use std::fmt;
use std::time::Duration;

use crate::error::{Error, Result};

/// The value of a setting. Either kind of number also serves as seconds, as a count if it is
/// whole, and as a flag if it is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    /// On or off.
    Flag(bool),
    /// A whole number.
    Count(u64),
    /// Any number.
    Number(f64),
    /// A length of time.
    Duration(Duration),
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Flag(flag) => write!(formatter, "{flag}"),
            Self::Count(count) => write!(formatter, "{count}"),
            Self::Number(number) => write!(formatter, "{number}"),
            Self::Duration(duration) => write!(formatter, "{duration:?}"),
        }
    }
}

/// What a setting takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarKind {
    /// On or off.
    Flag,
    /// A whole number.
    Count,
    /// Any number, or seconds.
    Number,
}

/// Access to scalar settings by the names of their fields.
pub trait ScalarSettings {
    /// The name and the kind of each.
    const SCALARS: &'static [(&'static str, ScalarKind)];

    /// The value of each, in the same order. One that is not set has none.
    fn scalars(&self) -> Vec<Option<Scalar>>;

    /// Sets one. Its range is checked when the settings are built.
    fn set_scalar(&mut self, name: &str, value: Scalar) -> Result<()>;
}

/// The type of a scalar setting's field.
pub(crate) trait ScalarField: Sized {
    const KIND: ScalarKind;
    /// What a value must be, for an error.
    const RULE: &'static str;

    fn to_scalar(self) -> Option<Scalar>;
    fn convert(value: Scalar) -> Option<Self>;

    fn from_scalar(name: &str, value: Scalar) -> Result<Self> {
        let invalid =
            || Error::Invalid { name: name.into(), rule: Self::RULE, value: value.to_string() };
        Self::convert(value).ok_or_else(invalid)
    }
}

impl ScalarField for bool {
    const KIND: ScalarKind = ScalarKind::Flag;
    const RULE: &'static str = "true or false, or 1 or 0";

    fn to_scalar(self) -> Option<Scalar> {
        Some(Scalar::Flag(self))
    }

    fn convert(value: Scalar) -> Option<Self> {
        match value {
            Scalar::Flag(flag) => Some(flag),
            number => u64::convert(number).filter(|&count| count <= 1).map(|count| count == 1),
        }
    }
}

impl ScalarField for f64 {
    const KIND: ScalarKind = ScalarKind::Number;
    const RULE: &'static str = "a number";

    fn to_scalar(self) -> Option<Scalar> {
        Some(Scalar::Number(self))
    }

    fn convert(value: Scalar) -> Option<Self> {
        match value {
            Scalar::Number(number) => Some(number),
            Scalar::Count(count) => Some(count as f64),
            _ => None,
        }
    }
}

impl ScalarField for u64 {
    const KIND: ScalarKind = ScalarKind::Count;
    const RULE: &'static str = "a whole number from 0 on";

    fn to_scalar(self) -> Option<Scalar> {
        Some(Scalar::Count(self))
    }

    fn convert(value: Scalar) -> Option<Self> {
        let is_whole =
            |number: f64| number.fract() == 0.0 && (0.0..u64::MAX as f64).contains(&number);
        match value {
            Scalar::Count(count) => Some(count),
            Scalar::Number(number) if is_whole(number) => Some(number as u64),
            _ => None,
        }
    }
}

impl ScalarField for usize {
    const KIND: ScalarKind = u64::KIND;
    const RULE: &'static str = u64::RULE;

    fn to_scalar(self) -> Option<Scalar> {
        Some(Scalar::Count(self as u64))
    }

    fn convert(value: Scalar) -> Option<Self> {
        u64::convert(value)?.try_into().ok()
    }
}

impl ScalarField for Duration {
    const KIND: ScalarKind = ScalarKind::Number;
    const RULE: &'static str = "a finite number of seconds from 0 on";

    fn to_scalar(self) -> Option<Scalar> {
        Some(Scalar::Duration(self))
    }

    fn convert(value: Scalar) -> Option<Self> {
        match value {
            Scalar::Duration(duration) => Some(duration),
            seconds => Self::try_from_secs_f64(f64::convert(seconds)?).ok(),
        }
    }
}

impl<T: ScalarField> ScalarField for Option<T> {
    const KIND: ScalarKind = T::KIND;
    const RULE: &'static str = T::RULE;

    fn to_scalar(self) -> Option<Scalar> {
        self?.to_scalar()
    }

    fn convert(value: Scalar) -> Option<Self> {
        T::convert(value).map(Some)
    }
}

/// Defines a struct of settings with its defaults. Each of the `scalars` also gets a method of the
/// builder, and a place in [`ScalarSettings`]. It is written `name(argument): field = default`,
/// and the default of an `Option` must be `None`, since a file stores that as unset.
macro_rules! define_settings {
    (
        $(#[$doc:meta])*
        pub struct $settings:ident, set by $builder:ident;
        scalars {$(
            $(#[$scalar_doc:meta])*
            $scalar:ident($argument:ty): $field:ty = $initial:expr,
        )*}
        others {$(
            $(#[$other_doc:meta])*
            $visibility:vis $other:ident: $type:ty = $default:expr,
        )*}
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub struct $settings {
            $(
                #[doc = concat!("See [`", stringify!($builder), "::", stringify!($scalar), "`].")]
                pub $scalar: $field,
            )*
            $($(#[$other_doc])* $visibility $other: $type,)*
        }

        impl Default for $settings {
            fn default() -> Self {
                Self { $($scalar: $initial,)* $($other: $default,)* }
            }
        }

        impl<const N: usize, const M: usize> $builder<N, M> {
            $(
                $(#[$scalar_doc])*
                pub fn $scalar(mut self, $scalar: $argument) -> Self {
                    self.settings.$scalar = $scalar.into();
                    self
                }
            )*
        }

        const _: () = {
            use $crate::common::settings::{Scalar, ScalarField, ScalarKind, ScalarSettings};

            impl ScalarSettings for $settings {
                const SCALARS: &'static [(&'static str, ScalarKind)] =
                    &[$((stringify!($scalar), <$field>::KIND),)*];

                fn scalars(&self) -> Vec<Option<Scalar>> {
                    vec![$(self.$scalar.to_scalar(),)*]
                }

                fn set_scalar(&mut self, name: &str, value: Scalar) -> $crate::Result<()> {
                    $(if name == stringify!($scalar) {
                        self.$scalar = <$field>::from_scalar(name, value)?;
                        return Ok(());
                    })*
                    let known = vec![$(stringify!($scalar).into(),)*];
                    Err($crate::Error::UnknownName { kind: "setting", name: name.into(), known })
                }
            }
        };
    };
}

pub(crate) use define_settings;
