//! The YAML file of a map_server map.

use std::path::{Path, PathBuf};

use yaml_rust2::parser::{Event, Parser};

use super::pixels::{Mode, Shading};
use crate::world::text;
use crate::{Error, limits};

pub struct Header {
    pub image: PathBuf,
    pub resolution: f64,
    pub origin: [f64; 3],
    pub shading: Shading,
}

/// Each key at the top level, with the scalars under it.
struct Keys(Vec<(String, Vec<String>)>);

impl Keys {
    /// Walks the parser's events, since building a tree would expand aliases without bound.
    fn parse(text: &str) -> Result<Self, String> {
        let (mut parser, mut keys) = (Parser::new_from_str(text), Self(vec![]));
        let (mut depth, mut is_key) = (0, true);
        loop {
            match parser.next_token().map_err(|error| format!("this is not YAML: {error}"))?.0 {
                Event::DocumentEnd | Event::StreamEnd => return Ok(keys),
                Event::MappingStart(..) | Event::SequenceStart(..) => {
                    depth += 1;
                    continue;
                }
                Event::MappingEnd | Event::SequenceEnd => depth -= 1,
                Event::Scalar(key, ..) if depth == 1 && is_key => keys.0.push((key, vec![])),
                Event::Scalar(value, ..) => {
                    keys.0.last_mut().into_iter().for_each(|key| key.1.push(value.clone()));
                }
                _ => {}
            }
            is_key ^= depth == 1;
        }
    }

    fn find(&self, key: &str) -> Result<Option<&[String]>, String> {
        let mut found = self.0.iter().filter(|(name, _)| name == key);
        match (found.next(), found.next()) {
            (first, None) => Ok(first.map(|(_, values)| &values[..])),
            _ => Err(format!("the key {key} is given twice")),
        }
    }

    fn texts<const N: usize>(&self, key: &str) -> Result<&[String; N], String> {
        let values = self.find(key)?.ok_or_else(|| format!("the key {key} is missing"))?;
        let count = values.len();
        values.try_into().map_err(|_| format!("{key} must have {N} value(s), but has {count}"))
    }

    fn numbers<const N: usize>(&self, key: &str) -> Result<[f64; N], String> {
        let mut numbers = [0.0; N];
        for (number, text) in numbers.iter_mut().zip(self.texts::<N>(key)?) {
            let parsed = text.parse().ok().filter(|number: &f64| number.is_finite());
            *number = parsed.ok_or_else(|| format!("{key} must be a number, but is {text:?}"))?;
        }
        Ok(numbers)
    }

    fn word(&self, key: &str) -> Result<String, String> {
        self.texts(key).map(|[text]| text.to_lowercase())
    }

    /// Other keys are notes, as in Nav2. But `mode` alone is optional, so a misspelling of it would
    /// pass for one.
    fn check_no_other_mode(&self) -> Result<(), String> {
        let is_mode = |text: &String| ["scale", "raw"].contains(&&*text.to_lowercase());
        let sets_mode = |(key, values): &&(String, Vec<String>)| {
            key == "trinary" || (key != "image" && values.iter().any(is_mode))
        };
        match self.0.iter().find(sets_mode) {
            Some((key, _)) => Err(format!("{key} is not read; give mode: trinary, scale or raw")),
            None => Ok(()),
        }
    }
}

impl Header {
    pub fn load(path: &Path) -> Result<Self, Error> {
        let path = match (path.strip_prefix("~"), std::env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => path.into(),
        };
        Self::read(&path).map_err(|problem| Error::File { path, problem })
    }

    fn read(path: &Path) -> Result<Self, String> {
        let keys = Keys::parse(&text::read(path, limits::MAP_YAML_BYTES)?)?;
        let [image] = keys.texts("image")?;
        if image.is_empty() {
            return Err("the name of the image is empty".into());
        }
        let mode = match keys.find("mode")?.map(|_| keys.word("mode")).transpose()?.as_deref() {
            None => keys.check_no_other_mode().map(|()| Mode::Trinary)?,
            Some("trinary") => Mode::Trinary,
            Some("scale") => Mode::Scale,
            Some("raw") => Mode::Raw,
            Some(other) => {
                return Err(format!("mode must be trinary, scale or raw, but is {other:?}"));
            }
        };
        let negate = match &*keys.word("negate")? {
            "true" | "yes" | "y" | "on" => true,
            "false" | "no" | "n" | "off" => false,
            other => (other.parse().map(|number: i64| number != 0))
                .map_err(|_| format!("negate must be 0, 1, true or false, but is {other:?}"))?,
        };
        let [free] = keys.numbers("free_thresh")?;
        let [occupied] = keys.numbers("occupied_thresh")?;
        if mode == Mode::Raw && negate {
            return Err(
                "negate must be 0 in raw mode, where ROS 1 applies it and Nav2 does not".into()
            );
        }
        let are_sound = (0.0..1.0).contains(&free) && (free..=1.0).contains(&occupied);
        if mode != Mode::Raw && !are_sound {
            return Err(format!(
                "free_thresh is {free} and occupied_thresh is {occupied}, but they must rise in \
                 that order from 0 to 1, and leave black occupied"
            ));
        }
        Ok(Self {
            image: path.with_file_name(image),
            resolution: keys.numbers::<1>("resolution")?[0],
            origin: keys.numbers("origin")?,
            shading: Shading { mode, negate, free: free as f32, occupied: occupied as f32 },
        })
    }
}
