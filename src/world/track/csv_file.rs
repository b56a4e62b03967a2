//! Tracks as CSV text, in the ways that tools and spreadsheets write it.

use csv::{ReaderBuilder, StringRecord, Trim};

use crate::world::polygon::Point;

/// In order of precedence: beside any of the others, a comma is a decimal mark.
const SEPARATORS: [char; 4] = [';', '\t', '|', ','];

/// What each column is called in a message, and its headings in lower case with only their letters.
const COLUMNS: [(&str, &[&str]); 5] = [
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
/// What a spreadsheet puts in place of a number. None of these starts a comment.
const BROKEN_CELLS: [&str; 8] =
    ["#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NAME?", "#NULL!", "########"];

pub struct Rows {
    pub points: Vec<Point>,
    pub widths: Option<Vec<[f64; 2]>>,
    pub speeds: Option<Vec<f64>>,
}

/// Where each of [`COLUMNS`] is, and how many cells a row has.
struct Layout {
    places: [Option<usize>; 5],
    cells: usize,
}

impl Layout {
    /// `None` unless the row names x and y.
    fn from_header(row: &[&str]) -> Result<Option<Self>, String> {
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
    fn plain(row: &[&str]) -> Result<Self, String> {
        match row.len() {
            2 => Ok(Self { places: [Some(0), Some(1), None, None, None], cells: 2 }),
            count => Err(format!(
                "{count} columns need a header that names them, such as x_m, y_m, w_tr_right_m, \
                 w_tr_left_m, vx_mps"
            )),
        }
    }
}

/// Reads numbers with a decimal point or a decimal comma. A file with both may mean thousands.
#[derive(Default)]
struct Numbers {
    has_point: bool,
    has_comma: bool,
}

fn number(cell: &str) -> Option<f64> {
    cell.replace(',', ".").replace('−', "-").parse().ok()
}

impl Numbers {
    fn read(&mut self, column: usize, cell: &str) -> Result<f64, String> {
        let name = COLUMNS[column].0;
        self.has_point |= cell.contains('.');
        self.has_comma |= cell.contains(',');
        match number(cell).filter(|number| number.is_finite()) {
            _ if self.has_point && self.has_comma => Err(format!(
                "{name} is {cell:?}, so numbers have both points and commas; use one decimal mark, \
                 and none for thousands"
            )),
            Some(..0.0) if column >= 2 => Err(format!("{name} is {cell}, which is negative")),
            Some(number) => Ok(number),
            None => Err(format!("{name} is {cell:?}, which is not a finite number")),
        }
    }
}

/// The first separator that most rows have, or else a space.
fn separator(text: &str) -> char {
    let is_row =
        |line: &&str| !line.starts_with('#') && line.contains(|c: char| c.is_ascii_digit());
    let rows: Vec<_> = text.lines().rev().filter(is_row).take(100).collect();
    let is_common =
        |&mark: &char| 2 * rows.iter().filter(|row| row.contains(mark)).count() >= rows.len();
    SEPARATORS.into_iter().find(is_common).unwrap_or(' ')
}

fn is_comment(row: &[&str]) -> bool {
    row.first().is_none_or(|first| {
        first.starts_with('#') && !(row.len() > 1 && BROKEN_CELLS.contains(first))
    })
}

#[derive(Default)]
struct Reader {
    layout: Option<Layout>,
    /// The cells of the last line before the numbers, which name no x and y.
    above: Vec<String>,
    numbers: Numbers,
    rows: Vec<[f64; 5]>,
}

impl Reader {
    fn take(&mut self, cells: &[&str]) -> Result<(), String> {
        let row = &cells[..cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1)];
        if self.rows.is_empty()
            && let Some(layout) = Layout::from_header(row)?
        {
            self.layout = Some(layout);
            return Ok(());
        }
        let Some(Layout { places, cells: count }) = self.layout else {
            return self.take_first(row);
        };
        if is_comment(row) {
            return Ok(());
        }
        if row.len() > count || cells.len() < count {
            return Err(format!("there are {} cells, and should be {count}", row.len()));
        }
        let mut values = [0.0; 5];
        for (column, place) in places.into_iter().enumerate() {
            values[column] = place.map_or(Ok(0.0), |at| self.numbers.read(column, cells[at]))?;
        }
        self.rows.push(values);
        Ok(())
    }

    /// Takes a line of a file without a header so far: a title, or the first row.
    fn take_first(&mut self, row: &[&str]) -> Result<(), String> {
        if is_comment(row) || row.len() < 2 || !row.iter().any(|cell| number(cell).is_some()) {
            // A comment is a title, unless it shows that the numbers are degrees.
            let has_degrees = row
                .iter()
                .any(|cell| cell.to_lowercase().trim_start_matches(['#', ' ']).starts_with("lon"));
            if !is_comment(row) || has_degrees {
                self.above = row.iter().map(|&cell| cell.into()).collect();
            }
            return Ok(());
        }
        if self.above.len() == row.len() {
            return Err(format!("the header {:?} names no x and y, or x_m and y_m", self.above));
        }
        self.layout = Some(Layout::plain(row)?);
        self.take(row)
    }
}

/// A line with no quote left open, which would swallow the rows after it, and with no space that
/// would count as a separator after a comma or a comment's mark.
fn tidy(line: &str) -> String {
    let line =
        line.strip_prefix("# ").map_or(line.into(), |rest| format!("#{}", rest.trim_start()));
    let is_open = line.matches('"').count() % 2 == 1;
    (if is_open { line.replace('"', "") } else { line }).replace(",\t", ",") + "\n"
}

pub fn parse(text: &str) -> Result<Rows, String> {
    let text = &text.lines().map(tidy).collect::<String>();
    let separator = separator(text);
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator as u8).has_headers(false).flexible(true).trim(Trim::All);
    let each_row = |visit: &mut dyn FnMut(&[&str]) -> Result<bool, String>| {
        let (mut file, mut record) = (builder.from_reader(text.as_bytes()), StringRecord::new());
        while file.read_record(&mut record).map_err(|error| error.to_string())? {
            let cells: Vec<_> =
                record.iter().filter(|cell| separator != ' ' || !cell.is_empty()).collect();
            // The reader stands after the row's own line, and past any blank lines before it.
            let line =
                || text[..file.position().byte() as usize].trim_end_matches('\n').lines().count();
            if visit(&cells).map_err(|problem| format!("line {}: {problem}", line()))? {
                break;
            }
        }
        Ok::<_, String>(())
    };

    // Whatever stands above a header is a title, but two rows of numbers are the data itself.
    let (mut numeric_rows, mut is_title) = (0, false);
    each_row(&mut |cells| {
        numeric_rows +=
            usize::from(cells.iter().filter(|cell| number(cell).is_some()).count() >= 2);
        is_title = Layout::from_header(cells)?.is_some();
        Ok(is_title || numeric_rows == 2)
    })?;
    let mut reader = Reader::default();
    each_row(&mut |cells| {
        is_title = is_title && Layout::from_header(cells)?.is_none();
        if is_title { Ok(false) } else { reader.take(cells).map(|()| false) }
    })?;

    let (Some(Layout { places, .. }), rows @ [_, ..]) = (reader.layout, &reader.rows[..]) else {
        return Err("there is no row with an x and a y".into());
    };
    Ok(Rows {
        points: rows.iter().map(|row| [row[0], row[1]]).collect(),
        widths: places[2].map(|_| rows.iter().map(|row| [row[2], row[3]]).collect()),
        speeds: places[4].map(|_| rows.iter().map(|row| row[4]).collect()),
    })
}
