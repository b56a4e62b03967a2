//! Which column of a track's file holds what.

/// In order of precedence: beside any of the others, a comma is a decimal mark.
pub const SEPARATORS: [char; 4] = [';', '\t', '|', ','];

/// What each column is called in a message, and its headings in lower case with only their letters.
pub const COLUMNS: [(&str, &[&str]); 5] = [
    ("x", &["x", "xm"]),
    ("y", &["y", "ym"]),
    ("the right width", &["right", "rightm"]),
    ("the left width", &["left", "leftm"]),
    (
        "the speed",
        &["v", "vmps", "vms", "vx", "vxmps", "vxms", "speed", "speedmps", "speedms", "velocity"],
    ),
];
/// Words that a width's heading may have beside its side.
const WIDTH_WORDS: [&str; 4] = ["w", "tr", "track", "width"];

/// Where each of [`COLUMNS`] is, and how many cells a row has.
pub struct Layout {
    pub places: [Option<usize>; 5],
    pub cells: usize,
}

impl Layout {
    /// `None` unless the row names x and y.
    pub fn from_header(row: &[&str]) -> Result<Option<Self>, String> {
        // A header in a comment may keep its own separator when the rows get another.
        let names: Vec<_> = match row {
            [only] => only.split(SEPARATORS).collect(),
            _ => row.into(),
        };
        let plain = |name: &&str| -> String {
            let name = name.to_lowercase();
            name.split(|c: char| !c.is_alphanumeric())
                .filter(|word| !WIDTH_WORDS.contains(word))
                .collect()
        };
        let mut names: Vec<_> = names.iter().map(plain).collect();
        // Beside vy, vx is a part of a velocity and no speed.
        if names.iter().any(|name| name.starts_with("vy")) {
            names.iter_mut().filter(|name| name.starts_with("vx")).for_each(String::clear);
        }
        let found = COLUMNS.map(|(_, headings)| -> Vec<_> {
            (0..names.len()).filter(|&place| headings.contains(&&*names[place])).collect()
        });
        if found[0].is_empty() || found[1].is_empty() {
            return Ok(None);
        }
        if let Some(column) = found.iter().position(|places| places.len() > 1) {
            return Err(format!("two columns give {}", COLUMNS[column].0));
        }
        if found[2].len() != found[3].len() {
            return Err("there is a width for only one side".into());
        }
        Ok(Some(Self { places: found.map(|places| places.first().copied()), cells: names.len() }))
    }

    /// For a file without a header, from its first row of numbers.
    pub fn plain(row: &[&str]) -> Result<Self, String> {
        match row.len() {
            2 => Ok(Self { places: [Some(0), Some(1), None, None, None], cells: 2 }),
            count => Err(format!(
                "{count} columns need a header that names them, such as x_m, y_m, w_tr_right_m, \
                 w_tr_left_m, vx_mps"
            )),
        }
    }
}
