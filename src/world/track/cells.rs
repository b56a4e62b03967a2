//! CSV text as rows of cells, in the ways that tools and spreadsheets write it.

use std::borrow::Cow;

use crate::limits;

/// In order of precedence: beside any of the others, a comma is a decimal mark.
pub const SEPARATORS: [char; 4] = [';', '\t', '|', ','];

/// What a spreadsheet puts in place of a number. None of these starts a comment.
const BROKEN_CELLS: [&str; 8] =
    ["#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NAME?", "#NULL!", "########"];

pub fn number(cell: &str) -> Option<f64> {
    cell.parse().or_else(|_| cell.replace(',', ".").replace('−', "-").parse()).ok()
}

/// A row without the empty cells at its end.
pub fn filled<'a, 'b>(cells: &'a [&'b str]) -> &'a [&'b str] {
    &cells[..cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1)]
}

/// Whether a line may be a row of numbers.
fn is_row(line: &str) -> bool {
    !line.starts_with('#') && line.contains(|c: char| c.is_ascii_digit())
}

/// The first separator that most rows have, or else a space.
pub fn separator(text: &str) -> char {
    let rows: Vec<_> = text.lines().rev().filter(|line| is_row(line)).take(100).map(tidy).collect();
    let is_common =
        |&mark: &char| 2 * rows.iter().filter(|row| row.contains(mark)).count() >= rows.len();
    SEPARATORS.into_iter().find(is_common).unwrap_or(' ')
}

pub fn is_comment(row: &[&str]) -> bool {
    row.first().is_none_or(|first| {
        first.starts_with('#') && !(row.len() > 1 && BROKEN_CELLS.contains(first))
    })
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

/// Gives `visit` the index and the cells of each line from `first` on, until it says that it is
/// done. Lines are split one by one, so that a quote that is left open cannot swallow the rows
/// after it.
pub fn each_line(
    text: &str,
    separator: char,
    first: usize,
    mut visit: impl FnMut(usize, &[&str]) -> Result<bool, String>,
) -> Result<(), String> {
    let mut splitter = csv_core::ReaderBuilder::new().delimiter(separator as u8).build();
    let (mut bytes, mut ends) = (vec![], vec![]);
    for (index, line) in text.lines().enumerate().skip(first).filter(|(_, line)| !line.is_empty()) {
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
        if visit(index, &cells).map_err(|problem| format!("line {}: {problem}", index + 1))? {
            break;
        }
    }
    Ok(())
}

/// Cells take many times the memory of their text, so sizes are checked before any is split.
pub fn check_sizes(text: &str) -> Result<(), String> {
    let longest = limits::TRACK_LINE_BYTES;
    let most = limits::TRACK_POINTS;
    let mut rows = 0;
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
