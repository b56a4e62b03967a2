//! One file for a traced model, its data, and the settings to run it with.
//!
//! The format is the types in this folder that derive serde's traits, with the public names of the
//! scalar settings and of the search methods. Renaming one needs a new version, and a way in for
//! the old.

mod contents;
mod data;
mod envelope;
mod listing;
mod wire;

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::Write;
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

use self::contents::Contents;
use crate::control::ControllerSettings;
use crate::error::{Error, Result};
use crate::graph::{Function, Symbols};
use crate::model::System;
use crate::sampler::SamplerSettings;
use crate::{Backend, Controller, Sampler};

/// A traced model with its parameters, inputs, grids and weights, and any settings to run it with.
/// Rust, Python, C and the command all read its file, and loading one executes nothing.
///
/// ```
/// use pathsum::{Backend, Controller, SavedModel, tasks::pendulum};
///
/// let mut first = Controller::builder(&pendulum()).dt(0.05).horizon(20).bounds([-2.0..=2.0]).build()?;
/// let bytes = SavedModel::from(&first).to_bytes()?;
/// let mut second = SavedModel::from_bytes(&bytes)?.controller(Backend::Auto)?;
/// assert_eq!(first.step(&[3.0, 0.0])?, second.step(&[3.0, 0.0])?);
/// # Ok::<(), pathsum::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SavedModel {
    /// The model.
    pub system: System,
    /// The settings of a controller, if there are any, with the plans and the instances' data that
    /// it was given.
    pub controller: Option<ControllerSettings>,
    /// The settings of a sampler, if there are any.
    pub sampler: Option<SamplerSettings>,
    /// The shapes of parameters, by which Python refuses a transposed matrix. Rust's are flat.
    pub shapes: BTreeMap<String, Vec<usize>>,
}

impl From<&System> for SavedModel {
    fn from(system: &System) -> Self {
        Self { system: system.clone(), controller: None, sampler: None, shapes: BTreeMap::new() }
    }
}

/// With all that it has been given, as it is now, but not what its cycles have worked out.
impl From<&Controller> for SavedModel {
    fn from(controller: &Controller) -> Self {
        let saved =
            Self { controller: Some(controller.settings_to_save()), ..controller.system().into() };
        saved.with_data(controller.symbols())
    }
}

/// With the settings, the data and the round as they are now.
impl From<&Sampler> for SavedModel {
    fn from(sampler: &Sampler) -> Self {
        Self { sampler: Some(sampler.settings()), ..sampler.system().into() }
            .with_data(sampler.symbols())
    }
}

impl SavedModel {
    fn functions_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        (self.system.functions_mut())
            .chain(self.controller.iter_mut().flat_map(ControllerSettings::functions_mut))
            .chain(self.sampler.iter_mut().flat_map(SamplerSettings::functions_mut))
    }

    fn with_data(mut self, current: &Symbols) -> Self {
        self.functions_mut().for_each(|function| function.symbols.adopt(current));
        self
    }

    /// Builds the saved controller on a back end.
    pub fn controller(&self, backend: Backend) -> Result<Controller> {
        let missing = Error::Misuse("the model was saved without a controller's settings");
        ControllerSettings { backend, ..self.controller.clone().ok_or(missing)? }
            .build(&self.system)
    }

    /// Builds the saved sampler on a back end.
    pub fn sampler(&self, backend: Backend) -> Result<Sampler> {
        let missing = Error::Misuse("the model was saved without a sampler's settings");
        SamplerSettings { backend, ..self.sampler.clone().ok_or(missing)? }.build(&self.system)
    }

    /// What the file would hold.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        envelope::seal(&Contents::new(self.clone())?)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(bytes, Some(bytes.len() as u64)).map_err(Error::Model)
    }

    fn read(source: impl std::io::Read, size: Option<u64>) -> Result<Self, String> {
        let (format, contents) = envelope::open::<Contents>(source, size)?;
        contents.restore(format).map_err(|error| match error {
            Error::UnknownName { kind: "setting" | "method", .. } => {
                format!("the model needs a newer pathsum: {error}")
            }
            _ => format!("the saved model is malformed: {error}"),
        })
    }

    /// Writes the file. If that fails or is cut short, any file that was there stays as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let (path, bytes) = (path.as_ref(), self.to_bytes()?);
        // A link is followed, and not replaced.
        let target = path.canonicalize().unwrap_or(path.into());
        let written = AtomicWriteFile::open(target).and_then(|mut file| {
            file.write_all(&bytes)?;
            file.commit()
        });
        written.map_err(|error| Error::File { path: path.into(), problem: error.to_string() })
    }

    /// Reads a file of this or any earlier version.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let loaded = File::open(&path).map_err(|error| error.to_string()).and_then(|file| {
            let size = file.metadata().ok().filter(Metadata::is_file).map(|facts| facts.len());
            Self::read(file, size)
        });
        loaded.map_err(|problem| Error::File { path: path.as_ref().into(), problem })
    }
}

impl Controller {
    /// Writes a [`SavedModel`] with the settings, the data and the given plans as they are now.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        SavedModel::from(self).save(path)
    }
}

impl Sampler {
    /// Writes a [`SavedModel`] with the settings, the data and the round as they are now.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        SavedModel::from(self).save(path)
    }
}
