//! Which column of a track's file holds what, and in which unit.

use super::TrackFormat;
use super::headings::{self, Quantity, plain};

/// Ends each message that naming the columns would answer.
pub const NAME_THEM: &str = "name the columns, as in _,x,y,speed or x=HEADING,y=HEADING";

/// Where each [`Quantity`] is in a row.
type Places = [Option<usize>; 5];

/// A column that the caller has named.
struct Named<'a> {
    quantity: Quantity,
    /// The caller's own word for it, which may state a unit.
    name: &'a str,
    /// Its heading in the file. Without one, it is at `place`.
    heading: Option<&'a str>,
    place: usize,
}

/// A [`TrackFormat`]'s columns and unit of speed, checked.
pub struct Request<'a> {
    /// Empty if the caller has named none.
    named: Vec<Named<'a>>,
    /// The columns that a row must have for a list in the file's order.
    listed: usize,
    speed_unit: Option<&'a str>,
}

/// What stands above a file's numbers. Each list may be empty.
#[derive(Default)]
pub struct Head {
    pub headings: Vec<String>,
    pub units: Vec<String>,
}

/// How to read a row.
pub struct Layout {
    pub places: Places,
    /// The size of each quantity's unit, if the file or the caller states it.
    pub units: [Option<f64>; 5],
    /// Whether nothing says what the columns are, so that the first two are taken for x and y.
    pub is_assumed: bool,
}

impl<'a> Request<'a> {
    pub fn new(format: &'a TrackFormat) -> Result<Self, String> {
        let speed_unit = format.speed_unit.as_deref();
        if let Some(unit) = speed_unit.filter(|unit| Quantity::Speed.size_of(unit).is_none()) {
            let known = Quantity::Speed.unit_names();
            return Err(format!("the unit of speed must be one of {known}, but is {unit:?}"));
        }
        let Some(entries) = &format.columns else {
            return Ok(Self { named: vec![], listed: 0, speed_unit });
        };
        let by_heading = entries.iter().filter(|entry| entry.contains('=')).count();
        if by_heading != 0 && by_heading != entries.len() {
            return Err(format!("of the columns {entries:?}, give all a heading or none"));
        }
        let mut named = Vec::<Named>::new();
        for (place, entry) in entries.iter().enumerate() {
            let (name, heading) = match entry.split_once('=') {
                Some((name, heading)) => (name.trim(), Some(heading.trim())),
                None if plain(entry).is_empty() => continue,
                None => (entry.trim(), None),
            };
            let Some(quantity) = Quantity::ALL.into_iter().find(|own| own.is_named_by(name)) else {
                return Err(format!(
                    "a track has no use for the column {name:?}; name x, y, right, left and speed, \
                     with _ for a column to skip, or give their headings, as in x=HEADING"
                ));
            };
            if named.iter().any(|other| other.quantity == quantity) {
                return Err(format!("the columns {entries:?} name {} twice", quantity.name()));
            }
            named.push(Named { quantity, name, heading, place });
        }
        let request = Self { named, listed: entries.len() - by_heading, speed_unit };
        match request.find(Quantity::X).and(request.find(Quantity::Y)) {
            Some(_) => Ok(request),
            None => Err(format!("the columns {entries:?} must include x and y")),
        }
    }

    fn find(&self, quantity: Quantity) -> Option<&Named<'a>> {
        self.named.iter().find(|named| named.quantity == quantity)
    }

    /// Whether a row has headings for x and y.
    pub fn is_header(&self, row: &[&str]) -> bool {
        [Quantity::X, Quantity::Y].into_iter().all(|quantity| {
            row.iter().any(|cell| match self.find(quantity).and_then(|named| named.heading) {
                Some(heading) => is_same(cell, heading),
                None => quantity.is_named_by(cell),
            })
        })
    }

    /// The layout of a file with this head, whose rows have this many cells.
    pub fn layout(&self, head: &Head, cells: usize) -> Result<Layout, String> {
        let is_assumed = self.named.is_empty() && head.headings.is_empty();
        let places = match self.named.is_empty() {
            true if is_assumed => [Some(0), Some(1), None, None, None],
            true => recognise(&head.headings)?,
            false => self.places(&head.headings, cells)?,
        };
        let has = |quantity: Quantity| places[quantity as usize].is_some();
        if has(Quantity::Right) != has(Quantity::Left) {
            return Err("there is a width for only one side".into());
        }
        if let Some(unit) = self.speed_unit.filter(|_| !has(Quantity::Speed)) {
            return Err(format!(
                "the unit of speed is given as {unit}, but no column is the speed; {NAME_THEM}"
            ));
        }
        let mut units = [None; 5];
        for (quantity, place) in Quantity::ALL.into_iter().zip(places) {
            units[quantity as usize] =
                place.map_or(Ok(None), |at| self.unit(quantity, head, at))?;
        }
        Ok(Layout { places, units, is_assumed })
    }

    fn places(&self, headings: &[String], cells: usize) -> Result<Places, String> {
        if self.listed > cells {
            let listed = self.listed;
            let last = self.named[self.named.len() - 1].name;
            return Err(format!(
                "{listed} columns are listed, up to {last:?}, but the file has only {cells}"
            ));
        }
        let mut places = [None; 5];
        for named in &self.named {
            let place = named.place_among(headings)?;
            if places.contains(&Some(place)) {
                return Err(format!("the column {:?} is named twice", headings[place]));
            }
            places[named.quantity as usize] = Some(place);
        }
        Ok(places)
    }

    /// The size of the unit that the caller, the heading and the row of units agree on.
    fn unit(&self, quantity: Quantity, head: &Head, place: usize) -> Result<Option<f64>, String> {
        let of_caller = [
            self.speed_unit.filter(|_| quantity == Quantity::Speed).map(String::from),
            self.find(quantity).and_then(|named| quantity.unit_in(named.name)),
        ];
        let of_file = [
            head.headings.get(place).and_then(|heading| quantity.unit_in(heading)),
            head.units
                .get(place)
                .filter(|unit| unit.contains('°') || !plain(unit).is_empty())
                .cloned(),
        ];
        // The caller may explain a unit that is not known here.
        let is_explained = of_caller.iter().any(Option::is_some);
        let of_file = of_file.into_iter().flatten();
        let of_file = of_file.filter(|unit| !is_explained || quantity.size_of(unit).is_some());
        let stated: Vec<_> = of_caller.into_iter().flatten().chain(of_file).collect();
        let name = quantity.name();
        if let Some(unit) = stated.iter().find(|unit| quantity.size_of(unit).is_none()) {
            return Err(format!(
                "{name} is in {unit:?}, which is not one of {}",
                quantity.unit_names()
            ));
        }
        match stated.array_windows().find(|[a, b]| quantity.size_of(a) != quantity.size_of(b)) {
            Some([a, b]) => Err(format!("{name} is said to be both in {a} and in {b}")),
            None => Ok(stated.first().and_then(|unit| quantity.size_of(unit))),
        }
    }
}

impl Named<'_> {
    fn place_among(&self, headings: &[String]) -> Result<usize, String> {
        let Self { quantity, name, heading, place } = *self;
        let Some(wanted) = heading else {
            // A list that contradicts the header was most likely meant as a choice among its names.
            let is_own = |heading: &String| quantity.is_named_by(heading);
            return match headings.iter().position(is_own) {
                Some(other) if !headings.get(place).is_some_and(is_own) => Err(format!(
                    "{name} is listed as column {}, but the header has {:?} as column {}; list the \
                     columns in the file's order, or give their headings, as in {name}=HEADING",
                    place + 1,
                    headings[other],
                    other + 1
                )),
                _ => Ok(place),
            };
        };
        let mut found = (0..headings.len()).filter(|&at| is_same(&headings[at], wanted));
        match (found.next(), found.next()) {
            (Some(place), None) => Ok(place),
            (Some(_), Some(_)) => Err(format!("two columns have the heading {wanted:?}")),
            _ if headings.is_empty() => Err(format!(
                "no header has {wanted:?}; without one, list the columns in order, as in _,x,y"
            )),
            _ => Err(format!("no column has the heading {wanted:?}; there are {headings:?}")),
        }
    }
}

fn is_same(heading: &str, wanted: &str) -> bool {
    plain(heading) == plain(wanted)
}

/// The columns that a header names.
fn recognise(headings: &[String]) -> Result<Places, String> {
    // Beside vy, vx is a part of a velocity and no speed.
    let has_vy = headings
        .iter()
        .map(|heading| plain(heading))
        .any(|own| own.starts_with("vy") && !own.starts_with("vyaw"));
    let mut places = [None; 5];
    for quantity in Quantity::ALL {
        let mut found: Vec<_> = (0..headings.len())
            .filter(|&at| quantity.is_named_by(&headings[at]))
            .filter(|&at| !(has_vy && plain(&headings[at]).starts_with("vx")))
            .collect();
        if found.iter().any(|&at| quantity.is_plainly_named_by(&headings[at])) {
            found.retain(|&at| quantity.is_plainly_named_by(&headings[at]));
        }
        if let [first, second, ..] = found[..] {
            let name = quantity.name();
            let first = &headings[first];
            let second = &headings[second];
            return Err(format!("two columns give {name}, {first:?} and {second:?}; {NAME_THEM}"));
        }
        places[quantity as usize] = found.first().copied();
    }
    match places {
        [Some(_), Some(_), ..] => Ok(places),
        _ => Err(format!("the header {headings:?} names no x and y in metres; {NAME_THEM}")),
    }
}

impl Head {
    /// The column that holds times, if one is headed so.
    pub fn time(&self) -> Option<usize> {
        self.headings.iter().position(|heading| headings::is_time(heading))
    }

    /// Whether this is the header of Autoware.AI's waypoint saver, which writes km/h. Later versions
    /// add columns to it, and some of those write m/s.
    pub fn is_of_autoware(&self) -> bool {
        self.headings.iter().map(|own| plain(own)).eq([
            "x",
            "y",
            "z",
            "yaw",
            "velocity",
            "changeflag",
        ])
    }
}
