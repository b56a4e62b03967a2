//! Tracks as CSV text, in the ways that tools and spreadsheets write it.

use std::borrow::Cow;

use super::columns::{COLUMNS, Layout, SEPARATORS};
use crate::limits;
use crate::world::polygon::Point;

/// What a spreadsheet puts in place of a number. None of these starts a comment.
const BROKEN_CELLS: [&str; 8] =
    ["#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NAME?", "#NULL!", "########"];

pub struct Rows {
    pub points: Vec<Point>,
    pub widths: Option<Vec<[f64; 2]>>,
    pub speeds: Option<Vec<f64>>,
}

/// Reads numbers with a decimal point or a decimal comma. A file with both may mean thousands.
#[derive(Default)]
struct Numbers {
    has_point: bool,
    has_comma: bool,
}

fn number(cell: &str) -> Option<f64> {
    cell.parse().or_else(|_| cell.replace(',', ".").replace('−', "-").parse()).ok()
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

/// Whether a line may be a row of numbers.
fn is_row(line: &str) -> bool {
    !line.starts_with('#') && line.contains(|c: char| c.is_ascii_digit())
}

/// The first separator that most rows have, or else a space.
fn separator(text: &str) -> char {
    let rows: Vec<_> = text.lines().rev().filter(|line| is_row(line)).take(100).map(tidy).collect();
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

/// A line with no odd quote, and with no space that would count as a separator after a comma or a
/// comment's mark.
fn tidy(line: &str) -> Cow<'_, str> {
    let mut line = line
        .strip_prefix("# ")
        .map_or(Cow::from(line), |rest| format!("#{}", rest.trim_start()).into());
    if line.matches('"').count() % 2 == 1 {
        line = line.replace('"', "").into();
    }
    if line.contains(",\t") { line.replace(",\t", ",").into() } else { line }
}

/// Gives `visit` the cells of each line, until it says that it is done. Lines are split one by one,
/// so that a quote that is left open cannot swallow the rows after it.
fn each_line(
    text: &str,
    separator: char,
    mut visit: impl FnMut(&[&str]) -> Result<bool, String>,
) -> Result<(), String> {
    let mut splitter = csv_core::ReaderBuilder::new().delimiter(separator as u8).build();
    let (mut bytes, mut ends) = (vec![], vec![]);
    for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.is_empty()) {
        let line = tidy(line);
        bytes.resize(line.len() + 1, 0);
        // The first cell starts at 0.
        ends.resize(line.len() + 2, 0);
        splitter.reset();
        let (.., length, count) = splitter.read_record(line.as_bytes(), &mut bytes, &mut ends[1..]);
        // No more input ends the last cell.
        let (.., last) = splitter.read_record(&[], &mut bytes[length..], &mut ends[1 + count..]);
        let joined = String::from_utf8_lossy(&bytes[..length]);
        let cells =
            ends[..=count + last].array_windows().map(|&[start, end]| joined[start..end].trim());
        let cells: Vec<_> = cells.filter(|cell| separator != ' ' || !cell.is_empty()).collect();
        if visit(&cells).map_err(|problem| format!("line {}: {problem}", index + 1))? {
            break;
        }
    }
    Ok(())
}

/// Cells take many times the memory of their text, so sizes are checked before any is split.
fn check_sizes(text: &str) -> Result<(), String> {
    let (longest, most, mut rows) = (limits::TRACK_LINE_BYTES, limits::TRACK_POINTS, 0);
    for (index, line) in text.lines().enumerate() {
        rows += usize::from(is_row(line));
        if line.len() > longest {
            return Err(format!("line {} is longer than the limit of {longest} bytes", index + 1));
        } else if rows > most {
            return Err(format!("there are more rows than the limit of {most}"));
        }
    }
    Ok(())
}

pub fn parse(text: &str) -> Result<Rows, String> {
    check_sizes(text)?;
    let separator = separator(text);

    // Whatever stands above a header is a title, but two rows of numbers are the data itself.
    let (mut numeric_rows, mut is_title) = (0, false);
    each_line(text, separator, |cells| {
        numeric_rows +=
            usize::from(cells.iter().filter(|cell| number(cell).is_some()).count() >= 2);
        is_title = Layout::from_header(cells)?.is_some();
        Ok(is_title || numeric_rows == 2)
    })?;
    let mut reader = Reader::default();
    each_line(text, separator, |cells| {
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
