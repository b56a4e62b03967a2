//! What a caller may say about a track's file.

/// What a track's file does not say itself, for [`Track::load_with`](super::Track::load_with).
///
/// ```
/// use pathsum::world::TrackFormat;
///
/// let log = TrackFormat::default().columns(["_", "x", "y", "speed"]).speed_unit("km/h");
/// let survey = TrackFormat::default().columns(["x=E", "y=N"]).closed(false);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TrackFormat {
    /// The columns to read, which are `x`, `y`, and any of `right`, `left` and `speed`. List them in
    /// the file's order, with `_` for a column to skip, or give each its heading in the file, as in
    /// `x=east`. A name may end in a unit, as `x_mm` does. No other column is read.
    pub columns: Option<Vec<String>>,
    /// The unit of the file's speeds: `m/s`, `km/h`, `mph`, `knots`, `cm/s`, `mm/s` or `ft/s`.
    pub speed_unit: Option<String>,
    /// Whether the line is a loop. A loop keeps one lap of the file, and an open line all of it.
    pub is_closed: Option<bool>,
}

impl TrackFormat {
    /// With these [`columns`](#structfield.columns).
    pub fn columns(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// With this [`speed_unit`](#structfield.speed_unit).
    pub fn speed_unit(self, unit: impl Into<String>) -> Self {
        Self { speed_unit: Some(unit.into()), ..self }
    }

    /// As a loop, or as an open line.
    pub fn closed(self, is_closed: bool) -> Self {
        Self { is_closed: Some(is_closed), ..self }
    }
}
