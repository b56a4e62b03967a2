//! The options that say where to drive.

use std::fs::canonicalize;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use pathsum::tasks::{Navigation, Race};
use pathsum::world::{Map, Track};

pub const NAVIGATE: &str = "navigate";
pub const RACE: &str = "race";

#[derive(clap::Args)]
#[command(next_help_heading = "For navigate and race, which without files use a built-in course")]
pub struct Course {
    /// A ROS map_server map
    #[arg(long, value_name = "M.yaml")]
    map: Option<PathBuf>,
    /// navigate: the pose to start at, in metres and radians
    #[arg(long, value_name = "X,Y,YAW", allow_hyphen_values = true, value_parser = numbers::<3>)]
    start: Option<[f64; 3]>,
    /// navigate: the point to reach, in metres
    #[arg(long, value_name = "X,Y", allow_hyphen_values = true, value_parser = numbers::<2>)]
    goal: Option<[f64; 2]>,
    /// race: a centre line, a race line, or plain x and y
    #[arg(long, value_name = "L.csv")]
    line: Option<PathBuf>,
    /// race: the number of laps, of which the first is from a standing start [default: 1]
    #[arg(long, value_name = "N")]
    laps: Option<usize>,
}

fn numbers<const N: usize>(text: &str) -> Result<[f64; N], String> {
    let number = |part: &str| part.trim().parse().ok().filter(|number: &f64| number.is_finite());
    let all = text.split(',').map(number).collect::<Option<Vec<_>>>();
    all.and_then(|all| all.try_into().ok())
        .ok_or(format!("it must be {N} numbers with commas between"))
}

impl Course {
    /// Refuses an option that the task would ignore.
    pub fn check_options(&self, task: &str) -> Result<()> {
        for (option, is_given, tasks) in [
            ("map", self.map.is_some(), &[NAVIGATE, RACE][..]),
            ("start", self.start.is_some(), &[NAVIGATE]),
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

    /// Refuses to write over the line, the map or its image, as `race.png` might by default.
    pub fn protect_inputs<'a>(&self, outputs: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
        let image = self.map.as_ref().map(Map::image_of).transpose()?;
        let inputs = [&self.map, &image, &self.line].into_iter().flatten();
        let inputs: Vec<_> = inputs.flat_map(canonicalize).collect();
        for output in outputs {
            if canonicalize(output).is_ok_and(|output| inputs.contains(&output)) {
                bail!("{} is an input; give --plot or --trace another name", output.display());
            }
        }
        Ok(())
    }

    pub fn navigation(&self) -> Result<Navigation> {
        let Some(file) = &self.map else {
            let Navigation { map, start, goal } = Navigation::built_in()?;
            return Ok(Navigation {
                map,
                start: self.start.unwrap_or(start),
                goal: self.goal.unwrap_or(goal),
            });
        };
        Ok(Navigation {
            map: Map::load(file)?,
            start: self.start.context("--map needs --start X,Y,YAW")?,
            goal: self.goal.context("--map needs --goal X,Y")?,
        })
    }

    pub fn race(&self) -> Result<Race> {
        let laps = self.laps.unwrap_or(1);
        let Some(file) = &self.line else {
            ensure!(self.map.is_none(), "--map needs --line L.csv");
            return Ok(Race { laps, ..Race::built_in()? });
        };
        let track = Track::load("line", file)?;
        Ok(Race { track, map: self.map.as_ref().map(Map::load).transpose()?, laps })
    }
}
