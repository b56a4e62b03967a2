//! What the heading of a column means: its quantity, and its unit.

/// What a track reads from a file. As a number, it is the quantity's place in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    X,
    Y,
    Right,
    Left,
    Speed,
}

/// The spellings of a unit, the usual one first, and its size in metres or in metres a second.
type Unit = (&'static [&'static str], f64);

const LENGTHS: [Unit; 5] = [
    (&["m", "meter", "meters", "metre", "metres"], 1.0),
    (&["mm"], 1e-3),
    (&["cm"], 1e-2),
    (&["km"], 1e3),
    (&["ft", "feet"], 0.3048),
];
const SPEEDS: [Unit; 7] = [
    (&["m/s", "mps", "m/sec", "m s-1"], 1.0),
    (&["km/h", "kph", "kmph", "km/hr", "km h-1"], 1.0 / 3.6),
    (&["mph", "mi/h"], 0.44704),
    (&["knots", "kn", "kt", "kts"], 1852.0 / 3600.0),
    (&["cm/s", "cmps"], 1e-2),
    (&["mm/s", "mmps"], 1e-3),
    (&["ft/s", "ftps"], 0.3048),
];

/// Words that a width's heading may have beside its side.
const WIDTH_WORDS: [&str; 6] = ["w", "tr", "width", "d", "dist", "distance"];
/// Words that planners and loggers add, as in `x_ref_m` and `field.pose.pose.position.x`.
const QUALIFIERS: [&str; 12] = [
    "track", "ref", "racetraj", "target", "pos", "position", "pose", "field", "utm", "map",
    "world", "global",
];

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

/// Only the letters and the digits, in lower case.
pub fn plain(text: &str) -> String {
    words(text).collect()
}

/// What stands before any bracket, and what stands in it.
fn split_bracket(heading: &str) -> (&str, Option<&str>) {
    match heading.split_once(['(', '[']) {
        Some((name, rest)) => (name, Some(rest.trim_end_matches([')', ']']))),
        None => (heading, None),
    }
}

impl Quantity {
    pub const ALL: [Self; 5] = [Self::X, Self::Y, Self::Right, Self::Left, Self::Speed];

    /// What it is called in a message.
    pub fn name(self) -> &'static str {
        ["x", "y", "the right width", "the left width", "the speed"][self as usize]
    }

    pub fn is_width(self) -> bool {
        matches!(self, Self::Right | Self::Left)
    }

    fn stems(self) -> &'static [&'static str] {
        match self {
            Self::X => &["x", "px", "east", "easting"],
            Self::Y => &["y", "py", "north", "northing"],
            Self::Right => &["right"],
            Self::Left => &["left"],
            Self::Speed => &["v", "vx", "speed", "vel", "velocity"],
        }
    }

    fn units(self) -> &'static [Unit] {
        if self == Self::Speed { &SPEEDS } else { &LENGTHS }
    }

    pub fn unit_names(self) -> String {
        self.units().iter().map(|(spellings, _)| spellings[0]).collect::<Vec<_>>().join(", ")
    }

    /// The size of a unit of this quantity, in metres or in metres a second.
    pub fn size_of(self, unit: &str) -> Option<f64> {
        let unit = plain(unit);
        let is_meant = |spellings: &[&str]| spellings.iter().any(|own| plain(own) == unit);
        self.units().iter().find(|(spellings, _)| is_meant(spellings)).map(|&(_, size)| size)
    }

    /// If a heading names this quantity: its stem, and the unit after that, which may be empty.
    fn parse(self, heading: &str) -> Option<(&'static str, String)> {
        let is_filler = |word: &str| {
            QUALIFIERS.contains(&word) || (self.is_width() && WIDTH_WORDS.contains(&word))
        };
        let name: String = words(split_bracket(heading).0).filter(|w| !is_filler(w)).collect();
        self.stems().iter().find_map(|&stem| {
            let unit = name.strip_prefix(stem)?;
            (unit.is_empty() || self.size_of(unit).is_some()).then(|| (stem, unit.into()))
        })
    }

    /// The unit that the heading of this quantity's column states. One in brackets may be unknown.
    pub fn unit_in(self, heading: &str) -> Option<String> {
        let (name, bracket) = split_bracket(heading);
        let words: Vec<_> = words(name).collect();
        let mut endings = (1..words.len()).map(|first| words[first..].concat());
        (bracket.map(String::from))
            .or_else(|| self.parse(heading).map(|(_, unit)| unit))
            .or_else(|| endings.find(|ending| self.size_of(ending).is_some()))
            .filter(|unit| !plain(unit).is_empty())
    }

    pub fn is_named_by(self, heading: &str) -> bool {
        self.parse(heading).is_some()
    }

    /// Whether a heading is one of the simplest for this quantity. Those win over any others, as `x`
    /// does over `x_ref`.
    pub fn is_plainly_named_by(self, heading: &str) -> bool {
        let is_simple = |(stem, _)| self.stems()[0] == stem || ["vx", "speed"].contains(&stem);
        self.parse(heading).is_some_and(is_simple)
            && !words(heading).any(|word| QUALIFIERS.contains(&&*word))
            && self.unit_in(heading).is_none_or(|unit| self.size_of(&unit) == Some(1.0))
    }
}

/// Whether a heading calls its column a velocity, which tools write in m/s and in km/h alike.
pub fn is_velocity(heading: &str) -> bool {
    Quantity::Speed.parse(heading).is_some_and(|(stem, _)| stem.starts_with("vel"))
}

pub fn is_time(heading: &str) -> bool {
    words(heading).next().is_some_and(|word| word == "t")
        || words(heading).any(|word| ["time", "timestamp", "stamp"].contains(&&*word))
}

/// Whether a row gives units in place of numbers: one of speed, or two of a length or an angle.
pub fn is_row_of_units(row: &[&str]) -> bool {
    let is_unit = |cell: &str| {
        Quantity::X.size_of(cell).is_some() || cell.contains('°') || plain(cell).starts_with("deg")
    };
    let is_speed = |cell: &&str| cell.contains('/') && Quantity::Speed.size_of(cell).is_some();
    (row.iter().any(is_speed) || row.iter().filter(|cell| is_unit(cell)).count() >= 2)
        && !row.iter().any(|cell| cell.parse::<f64>().is_ok_and(|number| number != 1.0))
}
