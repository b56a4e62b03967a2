//! Checks that a file's numbers are what they were taken for, where nothing in the file says so.

use super::columns::NAME_THEM;
use super::line::{direction, wrap};
use crate::world::polygon::{Point, bounds, distance};

/// How many of the steps between some values go up, and how many go down.
fn rises_and_falls(values: impl Iterator<Item = f64> + Clone) -> [usize; 2] {
    let steps = || values.clone().zip(values.clone().skip(1));
    [steps().filter(|(a, b)| b > a).count(), steps().filter(|(a, b)| b < a).count()]
}

/// The points of a file without a header, from its first three columns. They are in the first two,
/// unless the first keeps rising as a time, a counter or an arc length does.
pub fn position(rows: &[[f64; 3]]) -> Result<Vec<Point>, String> {
    let points = |first: usize| rows.iter().map(|row| [row[first], row[first + 1]]).collect();
    let [[rises, falls], second, third] =
        [0, 1, 2].map(|column| rises_and_falls(rows.iter().map(move |row| row[column])));
    // An arc length may start again with each lap.
    let keeps_rising = rises >= 2 && 10 * falls <= rises;
    // A lap's or a vehicle's number hardly changes, while the two columns after it go to and fro.
    // So does one before a time.
    let is_before_time = second[0] > 0 && second[1] == 0;
    let is_label =
        rises + falls < 2 && (!second.contains(&0) || is_before_time) && !third.contains(&0);
    if !(keeps_rising || is_label) || rows.iter().any(|row| !row[2].is_finite()) {
        return Ok(points(0));
    }
    let steps = || rows.array_windows().filter(|[from, to]| to[0] > from[0]);
    let most_steps = |holds: &dyn Fn([f64; 3], [f64; 3]) -> bool| {
        10 * steps().filter(|&&[from, to]| holds(from, to)).count() >= 9 * rises
    };
    let is_heading = |from: [f64; 3], to: [f64; 3]| {
        wrap(direction([from[0], from[1]], [to[0], to[1]]) - from[2]).abs() < 0.1
    };
    let is_arc = |from: [f64; 3], to: [f64; 3]| {
        (distance([from[1], from[2]], [to[1], to[2]]) / (to[0] - from[0]) - 1.0).abs() < 0.02
    };
    if is_label {
        return Err(format!(
            "there is no header, and the first column may be a label; {NAME_THEM}"
        ));
    } else if third == [0, 0] {
        // A constant is a speed or a height, unless it is the y of a drive straight along x.
        let is_one_way = second.contains(&0) && 2 * (second[0] + second[1]) >= rows.len();
        if !is_one_way {
            return Ok(points(0));
        }
    } else if second != [0, 0] && most_steps(&is_arc) {
        return Ok(points(1));
    } else if second != [0, 0] && most_steps(&is_heading) {
        return Ok(points(0));
    }
    Err("there is no header, and the first column keeps rising, so it may be a time, a counter or an \
         arc length and not x; name the columns, as _,x,y or as x,y"
        .into())
}

/// Refuses what looks like degrees: many points that are close together, and far from the origin.
pub fn check_not_degrees(points: &[Point]) -> Result<(), String> {
    let [low, high] = bounds(points);
    let furthest = low[0].abs().max(low[1].abs());
    let reach = if furthest < 20.0 { 0.1 } else { 1.0 };
    let is_on_globe = (0.5..=180.0).contains(&furthest);
    if points.len() >= 4 && is_on_globe && (1e-6..reach).contains(&distance(low, high)) {
        return Err(format!(
            "all points are within {reach} of {low:?}, so they look like latitudes and longitudes; \
             project them to metres, or name the columns x_m and y_m if they are metres"
        ));
    }
    Ok(())
}

/// How many times larger a log's speeds are than its points and times make them, if that can be
/// told. Times may be in s, ms, µs or ns.
fn overstatement(points: &[Point], speeds: &[f64], times: &[f64]) -> Option<f64> {
    let steps = times.array_windows().zip(speeds);
    let by_speeds: f64 = steps.map(|([from, to], speed)| speed.abs() * (to - from)).sum();
    // Strides, since jitter lengthens single steps.
    let strides = points.iter().step_by(points.len().div_ceil(200)).chain(points.last());
    let by_points: f64 = strides.clone().zip(strides.skip(1)).map(|(&a, &b)| distance(a, b)).sum();
    let ratios = [1.0, 1e-3, 1e-6, 1e-9].map(|second| by_speeds * second / by_points);
    // The second range is that of cm/s.
    ratios.into_iter().find(|ratio| (0.8..4.5).contains(ratio) || (80.0..125.0).contains(ratio))
}

/// Checks that speeds with no stated unit can be taken as m/s. Times that are missing are NaN.
pub fn check_metres_per_second(
    points: &[Point],
    speeds: &[f64],
    times: &[f64],
    is_velocity: bool,
) -> Result<(), String> {
    let doubt = match overstatement(points, speeds, times) {
        Some(..1.25) => return Ok(()),
        Some(ratio @ 1.8..) => {
            format!("the speeds are {ratio:.1} times what the times give in m/s")
        }
        _ if is_velocity => "the velocity has no unit, and tools write both m/s and km/h".into(),
        _ => return Ok(()),
    };
    Err(format!("{doubt}; give the unit of speed, or else {NAME_THEM}"))
}
