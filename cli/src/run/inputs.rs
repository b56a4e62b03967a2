//! The options that say what to run, and where.

use std::fs::canonicalize;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use pathsum::tasks::{Navigation, Race};
use pathsum::world::{Map, Track, TrackFormat};

use super::saved;

pub const NAVIGATE: &str = "navigate";
pub const MODEL: &str = "model";
pub const RACE: &str = "race";

#[derive(clap::Args)]
#[command(next_help_heading = "Inputs (without them, navigate and race use a built-in course)")]
pub struct Inputs {
    /// In place of a task: a saved model with a controller's settings, as its own plant
    #[arg(long, value_name = "FILE", conflicts_with = "task")]
    model: Option<PathBuf>,
    /// With --model: the number of cycles [default: 400]
    #[arg(long, value_name = "N")]
    cycles: Option<usize>,
    /// navigate and race: a ROS map_server map
    #[arg(long, value_name = "M.yaml")]
    map: Option<PathBuf>,
    /// navigate: the pose to start at, in metres and radians. With --model: the state [default:
    /// zeros]
    #[arg(long, value_name = "X,Y,YAW", allow_hyphen_values = true)]
    start: Option<Numbers>,
    /// navigate: the point to reach, in metres
    #[arg(long, value_name = "X,Y", allow_hyphen_values = true)]
    goal: Option<Numbers>,
    /// race: a centre line, a race line, waypoints or a log
    #[arg(long, value_name = "L.csv")]
    line: Option<PathBuf>,
    /// With --line: its x, y, right, left and speed, in order (_,x,y,speed) or by heading (x=E,y=N)
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "line")]
    columns: Option<Vec<String>>,
    /// With --line: the unit of its speeds, such as m/s, km/h or mph
    #[arg(long, value_name = "UNIT", requires = "line")]
    speed_unit: Option<String>,
    /// With --line: it is a loop, of which one lap is kept
    #[arg(long, requires = "line", conflicts_with = "open")]
    closed: bool,
    /// With --line: it is an open route, all of which is kept
    #[arg(long, requires = "line")]
    open: bool,
    /// race: the number of laps, of which the first is from a standing start [default: 1]
    #[arg(long, value_name = "N")]
    laps: Option<usize>,
}

#[derive(Clone)]
struct Numbers(Vec<f64>);

impl FromStr for Numbers {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number =
            |part: &str| part.trim().parse().ok().filter(|number: &f64| number.is_finite());
        text.split(',')
            .map(number)
            .collect::<Option<_>>()
            .map(Self)
            .ok_or("it must be numbers with commas between")
    }
}

/// An option's numbers, or without it those of the built-in course.
fn exactly<const N: usize>(
    option: &str,
    given: &Option<Numbers>,
    usual: Option<[f64; N]>,
) -> Result<[f64; N]> {
    match given {
        Some(Numbers(numbers)) => {
            numbers[..].try_into().ok().with_context(|| format!("{option} takes {N} numbers"))
        }
        None => usual.with_context(|| format!("--map needs {option}")),
    }
}

impl Inputs {
    /// Refuses an option that the task would ignore.
    pub fn check_options(&self, task: &str) -> Result<()> {
        for (option, is_given, tasks) in [
            ("map", self.map.is_some(), &[NAVIGATE, RACE][..]),
            ("start", self.start.is_some(), &[NAVIGATE, MODEL]),
            ("cycles", self.cycles.is_some(), &[MODEL]),
            ("goal", self.goal.is_some(), &[NAVIGATE]),
            ("line", self.line.is_some(), &[RACE]),
            ("laps", self.laps.is_some(), &[RACE]),
        ] {
            let users = tasks.join(" and ");
            ensure!(
                !is_given || tasks.contains(&task),
                "--{option} is for {users}, not for {task}"
            );
        }
        Ok(())
    }

    /// Refuses to write over the model, the line, the map or its image, as `race.png` might by
    /// default.
    pub fn protect_inputs<'a>(&self, outputs: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
        let image = self.map.as_ref().map(Map::image_of).transpose()?;
        let inputs = [&self.map, &image, &self.line, &self.model].into_iter().flatten();
        let inputs: Vec<_> = inputs.flat_map(canonicalize).collect();
        for output in outputs {
            if canonicalize(output).is_ok_and(|output| inputs.contains(&output)) {
                bail!("{} is an input; give --plot or --trace another name", output.display());
            }
        }
        Ok(())
    }

    pub fn navigation(&self) -> Result<Navigation> {
        let (map, start, goal) = match &self.map {
            Some(file) => (Map::load(file)?, None, None),
            None => Navigation::built_in().map(|own| (own.map, Some(own.start), Some(own.goal)))?,
        };
        Ok(Navigation {
            map,
            start: exactly("--start X,Y,YAW", &self.start, start)?,
            goal: exactly("--goal X,Y", &self.goal, goal)?,
        })
    }

    pub fn saved(&self) -> Option<saved::Run<'_>> {
        let start = self.start.as_ref().map(|numbers| &numbers.0[..]);
        Some(saved::Run { file: self.model.as_ref()?, start, cycles: self.cycles.unwrap_or(400) })
    }

    pub fn race(&self) -> Result<Race> {
        let laps = self.laps.unwrap_or(1);
        let Some(file) = &self.line else {
            ensure!(self.map.is_none(), "--map needs --line L.csv");
            return Ok(Race { laps, ..Race::built_in()? });
        };
        let format = TrackFormat {
            columns: self.columns.clone(),
            speed_unit: self.speed_unit.clone(),
            is_closed: (self.closed || self.open).then_some(self.closed),
        };
        let track = Track::load_with("line", file, &format).map_err(|error| {
            anyhow!("{error}\n(--columns, --speed-unit, --closed and --open describe the file)")
        })?;
        let has = |holds| if holds { "with" } else { "without" };
        eprintln!(
            "{}: {} line of {:.2} m, {} widths and {} speeds",
            file.display(),
            if track.is_closed() { "a closed" } else { "an open" },
            track.length(),
            has(track.has_widths()),
            has(track.duration().is_some())
        );
        Ok(Race { track, map: self.map.as_ref().map(Map::load).transpose()?, laps })
    }
}
