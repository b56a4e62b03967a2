//! From a track's CSV text to its points, widths and speeds, in metres and seconds.

use super::cells::{self, SEPARATORS, each_line, filled, is_comment, number};
use super::columns::{Head, Layout, NAME_THEM, Request};
use super::headings::{self, Quantity, plain};
use super::{TrackFormat, doubts};
use crate::world::polygon::Point;

/// A file with at least this many rows is taken for a log, whose last line may be unfinished.
const ROWS_OF_A_LOG: usize = 20;

/// Each [`Quantity`], and then a number that only serves to check them, or NaN: the time, or in a
/// file whose columns are assumed, the third one.
type Row = [f64; 6];
const SPEED: usize = Quantity::Speed as usize;
const WITNESS: usize = 5;

pub struct Rows {
    pub points: Vec<Point>,
    pub widths: Option<Vec<[f64; 2]>>,
    pub speeds: Option<Vec<f64>>,
}

/// What the top of a file tells.
struct Top {
    head: Head,
    /// The index of the first line of numbers.
    first: usize,
    /// The cells that a row has.
    cells: usize,
}

/// The cells of a line of text. One in a comment may keep its separator when the rows get another.
fn names<'a>(row: &[&'a str]) -> Vec<&'a str> {
    match row {
        [only] => only.split(SEPARATORS).map(str::trim).collect(),
        _ => row.into(),
    }
}

fn owned(row: &[&str]) -> Vec<String> {
    row.iter().map(|cell| cell.trim_start_matches('#').into()).collect()
}

/// Whether a first row of 0, 1, 2 and so on is the header of a table with unnamed columns.
fn is_numbering(first: &[String], next: &[&str]) -> bool {
    first.len() >= 3
        && first.iter().enumerate().all(|(index, cell)| *cell == index.to_string())
        && next.iter().all(|cell| cell.parse::<i64>().is_err())
}

impl Top {
    /// Whatever stands above a header is a title, but two rows of numbers are the data itself.
    fn read(text: &str, separator: char, request: &Request) -> Result<Option<Self>, String> {
        let (mut head, mut first) = (Head::default(), None::<(usize, Vec<String>)>);
        // The last line of text and the last comment, which may be headers with unknown names.
        let (mut above, mut comment) = (vec![], vec![]);
        let (mut numeric_rows, mut next_width) = (0, 0);
        each_line(text, separator, 0, |index, cells| {
            let row = filled(cells);
            let numbers = cells.iter().filter_map(|c| number(c)).count();
            let names = names(row);
            if request.is_header(&names) {
                (head.headings, first) = (owned(&names), None);
            } else if first.is_none() && headings::is_row_of_units(&names) {
                // A comment may begin with a label, as in `# units: m,m,km/h`.
                let units: Vec<_> =
                    names.iter().filter_map(|cell| cell.rsplit(':').next()).collect();
                head.units = owned(&units);
            } else if is_comment(row) {
                if first.is_none() && numbers == 0 && !row.is_empty() {
                    comment = owned(&names);
                }
            } else if !head.headings.is_empty() {
                first = Some((index, owned(row)));
                return Ok(true);
            } else if row.len() < 2 || numbers == 0 {
                if first.is_none() {
                    above = owned(row);
                }
            } else {
                first.take_if(|(_, first)| is_numbering(first, row));
                first.get_or_insert_with(|| (index, owned(row)));
                (numeric_rows, next_width) = (numeric_rows + usize::from(numbers >= 2), row.len());
            }
            Ok(numeric_rows == 2)
        })?;
        let Some((first, row)) = first else { return Ok(None) };
        if !head.headings.is_empty() {
            return Ok(Some(Self { cells: head.headings.len(), head, first }));
        }
        // Autoware's older files have no speed in their first row.
        let cells =
            if row.len() >= 3 && next_width == row.len() + 1 { next_width } else { row.len() };
        // A comment of two words is a title, unless it shows that the numbers are degrees.
        let has_degrees = comment.iter().any(|cell| plain(cell).starts_with("lon"));
        if above.len() == cells {
            head.headings = above;
        } else if comment.len() == cells && (cells > 2 || has_degrees) {
            head.headings = comment;
        }
        Ok(Some(Self { head, first, cells }))
    }
}

/// Reads numbers with a decimal point or a decimal comma. A file with both may mean thousands.
#[derive(Default)]
struct Numbers {
    has_point: bool,
    has_comma: bool,
}

impl Numbers {
    fn read(&mut self, quantity: Quantity, cell: &str) -> Result<f64, String> {
        let name = quantity.name();
        self.has_point |= cell.contains('.');
        self.has_comma |= cell.contains(',');
        match number(cell).filter(|number| number.is_finite()) {
            Some(_) if self.has_point && self.has_comma => Err(format!(
                "{name} is {cell:?}, so numbers have both points and commas; use one decimal mark, \
                 and none for thousands"
            )),
            Some(..0.0) if quantity.is_width() => {
                Err(format!("{name} is {cell}, which is negative"))
            }
            Some(number) => Ok(number),
            None => Err(format!("{name} is {cell:?}, which is not a finite number")),
        }
    }
}

/// Whether a cell is digits that only a fraction would start with, such as 05.
fn is_fraction(cell: &str) -> bool {
    cell.len() > 1 && cell.starts_with('0') && cell.bytes().all(|byte| byte.is_ascii_digit())
}

fn read_rows(text: &str, separator: char, top: &Top, layout: &Layout) -> Result<Vec<Row>, String> {
    let mut numbers = Numbers::default();
    let mut rows = Vec::<Row>::new();
    let count = top.cells;
    let witness = if layout.is_assumed { Some(2) } else { top.head.time() };
    let unfinished = (!text.ends_with('\n')).then(|| text.lines().count() - 1);
    each_line(text, separator, top.first, |index, cells| {
        let row = filled(cells);
        let is_cut_off = unfinished == Some(index) && rows.len() >= ROWS_OF_A_LOG;
        if is_comment(row) || (is_cut_off && cells.len() < count) {
            return Ok(false);
        }
        let may_lack = usize::from(rows.is_empty() && top.head.headings.is_empty());
        if row.len() > count || cells.len() + may_lack < count {
            return Err(format!("there are {} cells, and should be {count}", row.len()));
        }
        if layout.is_assumed && separator == ',' && count >= 4 && is_fraction(cells[1]) {
            return Err(format!(
                "y is {:?}, so commas seem to be both the separator and the decimal mark",
                cells[1]
            ));
        }
        let mut values = [f64::NAN; 6];
        for (quantity, place) in Quantity::ALL.into_iter().zip(layout.places) {
            let Some(place) = place else { continue };
            values[quantity as usize] = match cells.get(place) {
                None if quantity == Quantity::Speed => f64::NAN,
                cell => numbers.read(quantity, cell.unwrap_or(&"")).map_err(|problem| {
                    let is_unexplained = layout.is_assumed && rows.is_empty();
                    if is_unexplained { format!("{problem}; {NAME_THEM}") } else { problem }
                })?,
            };
        }
        values[WITNESS] = witness.and_then(|at| number(cells.get(at)?)).unwrap_or(f64::NAN);
        rows.push(values);
        Ok(false)
    })?;
    if let [first, second, ..] = &mut rows[..]
        && first[SPEED].is_nan()
    {
        first[SPEED] = second[SPEED];
    }
    Ok(rows)
}

/// Beside a position in another unit than metres, a column without a unit could be in either.
fn check_one_scale(layout: &Layout) -> Result<(), String> {
    let is_scaled = layout.units[..2].iter().flatten().any(|&size| size != 1.0);
    let is_bare = |&own: &Quantity| {
        layout.places[own as usize].is_some() && layout.units[own as usize].is_none()
    };
    match Quantity::ALL.into_iter().find(is_bare).filter(|_| is_scaled) {
        Some(bare) => Err(format!(
            "the position is not in metres, and {} has no unit; give it one of {}",
            bare.name(),
            bare.unit_names()
        )),
        None => Ok(()),
    }
}

pub fn parse(text: &str, format: &TrackFormat) -> Result<Rows, String> {
    let request = Request::new(format)?;
    cells::check_sizes(text)?;
    let separator = cells::separator(text);
    let top = Top::read(text, separator, &request)?.ok_or("there is no row with an x and a y")?;
    let mut layout = request.layout(&top.head, top.cells)?;
    if top.head.is_of_autoware() {
        layout.units[SPEED] = layout.units[SPEED].or(Quantity::Speed.size_of("km/h"));
    }
    check_one_scale(&layout)?;
    let mut rows = read_rows(text, separator, &top, &layout)?;
    let sizes = layout.units.map(|size| size.unwrap_or(1.0));
    rows.iter_mut().for_each(|row| row.iter_mut().zip(sizes).for_each(|(own, size)| *own *= size));

    let column = |at: usize| -> Vec<_> { rows.iter().map(|row| row[at]).collect() };
    let pairs = |at: usize| -> Vec<_> { rows.iter().map(|row| [row[at], row[at + 1]]).collect() };
    let points = match layout.is_assumed {
        true => doubts::position(
            &rows.iter().map(|row| [row[0], row[1], row[WITNESS]]).collect::<Vec<_>>(),
        )?,
        false => pairs(Quantity::X as usize),
    };
    if layout.units[Quantity::X as usize].is_none() {
        doubts::check_not_degrees(&points)?;
    }
    let speeds = layout.places[SPEED].map(|_| column(SPEED));
    if let (Some(speeds), Some(place), None) = (&speeds, layout.places[SPEED], layout.units[SPEED])
    {
        let is_velocity =
            top.head.headings.get(place).is_some_and(|own| headings::is_velocity(own));
        doubts::check_metres_per_second(&points, speeds, &column(WITNESS), is_velocity)?;
    }
    let right = Quantity::Right as usize;
    Ok(Rows { points, widths: layout.places[right].map(|_| pairs(right)), speeds })
}
