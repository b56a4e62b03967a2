//! Whether a file's points go round a loop, and which of them make one lap.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};
use std::ops::Range;

use super::line::{Line, Vertex, direction, wrap};
use crate::world::polygon::{self, Point, between, distance, nearest_share};

/// The shares of a lap's size within which a line is back at its start, and within which it may be.
const CLOSE: f64 = 0.02;
const NEAR: f64 = 0.05;
/// Two passes that stay this many metres apart or less are one line.
const SAME_LINE: f64 = 0.5;
/// Two passes that are further apart than this may be two lanes.
const LANE: f64 = 2.0;
/// Only this many returns to the start are tried, as each takes a pass over the points.
const MOST_RETURNS: usize = 16;
/// The share of a line that may lead in to its laps.
const WAY_IN: f64 = 0.15;

/// A line's points, and its length up to each.
struct Route<'a> {
    points: &'a [Point],
    arcs: Vec<f64>,
}

/// A place where a route is nearest to its start again.
#[derive(Clone, Copy)]
struct Return {
    /// The point that ends the segment that it is on.
    index: usize,
    point: Point,
    arc: f64,
    gap: f64,
    /// The length so far, but no more than the way round the area that the route has covered.
    size: f64,
}

enum Verdict {
    Open,
    /// This many points make a lap.
    Loop(usize),
    /// This many would make a lap, but for the reason given.
    Doubt(usize, String),
}

/// The points of one lap, or `None` for an open line. `is_closed` is the caller's word on that.
pub fn find(points: &[Point], is_closed: Option<bool>) -> Result<Option<Range<usize>>, String> {
    if is_closed == Some(false) {
        return Ok(None);
    }
    let route = Route::new(points);
    let verdict = route.verdict();
    let count = match verdict {
        Verdict::Loop(count) | Verdict::Doubt(count, _) => count,
        Verdict::Open => points.len(),
    };
    let (lap, doubt) = match (route.shorter_lap(count), verdict) {
        (Some(lap), _) => (lap, "has laps that its start is not on".into()),
        (None, Verdict::Loop(count)) => return Ok(Some(0..count)),
        (None, Verdict::Doubt(count, doubt)) => (0..count, doubt),
        (None, Verdict::Open) => {
            // A log may start in the pits. Read backward, it then laps and leaves the lap.
            let backward: Vec<_> = points.iter().rev().copied().collect();
            match Route::new(&backward).verdict() {
                Verdict::Doubt(count, _) if 2 * count < points.len() => (
                    points.len() - count..points.len(),
                    "ends in laps that its start is not on".into(),
                ),
                _ => return Ok(is_closed.map(|_| 0..points.len())),
            }
        }
    };
    match is_closed {
        Some(_) => Ok(Some(lap)),
        None => Err(format!(
            "the line {doubt}, so it may be a loop or an open route; say whether it is closed"
        )),
    }
}

fn turn(from: f64, to: f64) -> f64 {
    wrap(to - from).abs()
}

fn runs_on(from: f64, to: f64) -> bool {
    turn(from, to) <= FRAC_PI_2 + 1e-6
}

/// Whether a later pass, with these offsets to the left of the first, is the same line. Laps that
/// were driven cross each other, while the turns of a spiral or the rows of a field keep to one
/// side.
fn is_same_line(offsets: &[f64], size: f64, is_long: bool) -> bool {
    let [left, right] =
        [1.0, -1.0].map(|side| offsets.iter().map(|offset| side * offset).fold(0.0, f64::max));
    let widest = left.max(right);
    let crosses = 10.0 * left.min(right) > left.max(right);
    widest <= SAME_LINE.min(CLOSE * size)
        || (crosses && (is_long || widest <= LANE.min(CLOSE * size)))
}

impl<'a> Route<'a> {
    fn new(points: &'a [Point]) -> Self {
        Self { points, arcs: polygon::arcs(points.iter().copied()) }
    }

    fn length(&self) -> f64 {
        self.arcs[self.arcs.len() - 1]
    }

    /// The first point that is at least this far along.
    fn place(&self, arc: f64) -> usize {
        self.arcs.partition_point(|&before| before < arc).min(self.arcs.len() - 1)
    }

    /// The first and the last stretch of the route up to `arc`. A single step may be jitter.
    fn ends(&self, arc: f64) -> [[Point; 2]; 2] {
        let second = self.place(0.01 * arc);
        let before = self.place(0.99 * arc).max(1) - 1;
        [[0, second], [before, self.place(arc)]].map(|ends| ends.map(|index| self.points[index]))
    }

    fn verdict(&self) -> Verdict {
        if self.points.len() < 4 || !(self.length() > 0.0 && self.length().is_finite()) {
            return Verdict::Open;
        }
        let mut otherwise = Verdict::Open;
        for back in self.returns().into_iter().take(MOST_RETURNS) {
            match self.judge(back) {
                Verdict::Open => {}
                // Close to its end, a loop may pass by its start before it gets there.
                doubt @ Verdict::Doubt(..) if self.length() < 1.5 * back.arc => otherwise = doubt,
                verdict => return verdict,
            }
        }
        if self.closes_in_one_step() { Verdict::Loop(self.points.len()) } else { otherwise }
    }

    /// A lap that the first `count` points hold about twice or more. A way in from the pits hides
    /// it from the start, so it is looked for from a little further on.
    fn shorter_lap(&self, count: usize) -> Option<Range<usize>> {
        let length = *self.arcs.get(count.checked_sub(1)?)?;
        let first = self.place(WAY_IN * length);
        let rest = Route::new(&self.points[first..]);
        let (Verdict::Loop(count) | Verdict::Doubt(count, _)) = rest.verdict() else { return None };
        (rest.arcs[count.max(1) - 1] < 0.55 * length).then_some(first..first + count)
    }

    /// The nearest approach of each pass by the start.
    fn returns(&self) -> Vec<Return> {
        let (first, whole) = (self.points[0], polygon::extent(self.points));
        let (mut returns, mut bounds, mut was_near) = (Vec::<Return>::new(), [first; 2], false);
        for (index, &[from, to]) in (1..).zip(self.points.array_windows()) {
            bounds = polygon::bounds(&[bounds[0], bounds[1], to]);
            let share = nearest_share([from, to], first);
            let extent = distance(bounds[0], bounds[1]);
            let point = between(from, to, share);
            let arc = self.arcs[index] - (1.0 - share) * distance(from, to);
            let (gap, size) = (distance(point, first), arc.min(PI * extent));
            let is_near = gap < NEAR * size && 4.0 * extent >= whole;
            let here = Return { index, point, arc, gap, size };
            match returns.last_mut() {
                Some(best) if is_near && was_near => {
                    *best = if gap < best.gap { here } else { *best }
                }
                _ => returns.extend(is_near.then_some(here)),
            }
            was_near = is_near;
        }
        returns
    }

    fn judge(&self, back: Return) -> Verdict {
        let Return { index, point, arc, gap, size } = back;
        let [leaving, arriving] = self.ends(arc).map(|[from, to]| direction(from, to));
        // A polygon may close at any corner, but a way out and back is no loop.
        let is_exact = gap < 1e-6 * arc;
        if !(runs_on(arriving, leaving) || (is_exact && turn(arriving, leaving) < 0.97 * PI)) {
            return Verdict::Open;
        }
        let rest = self.length() - arc;
        let closing = direction(point, self.points[0]);
        let is_beside = turn(arriving, closing).min(turn(closing, leaving)) > FRAC_PI_4;
        // The lap ends early enough to join its start without a sideways step.
        let count = if is_beside && !is_exact {
            self.place(arc - 3.0 * gap).min(index)
        } else {
            index + usize::from(distance(point, self.points[index]) <= 1e-9 * arc)
        };
        let comes_back = format!("comes within {gap:.2} m of its start after {arc:.1} m");
        if rest <= CLOSE * size {
            return match gap {
                _ if gap > CLOSE * size => Verdict::Open,
                LANE.. if is_beside => {
                    Verdict::Doubt(count, format!("{comes_back}, but beside it"))
                }
                _ if self.offsets(back, count).1 => Verdict::Loop(count),
                _ => Verdict::Open,
            };
        }

        let (offsets, stays) = self.offsets(back, count);
        let is_long = rest >= 0.5 * arc;
        let second_lap = offsets.iter().take_while(|&&(along, _)| along <= 1.9 * arc).count();
        let offsets: Vec<_> = offsets.into_iter().map(|(_, offset)| offset).collect();
        if stays && is_same_line(&offsets, size, is_long) {
            Verdict::Loop(count)
        } else if stays && (is_long || gap <= CLOSE * size) {
            Verdict::Doubt(
                count,
                format!("{comes_back}, and goes on beside itself for {rest:.1} m"),
            )
        } else if second_lap < offsets.len() && is_same_line(&offsets[..second_lap], size, true) {
            Verdict::Doubt(count, format!("{comes_back}, goes round again, and then turns off"))
        } else {
            Verdict::Open
        }
    }

    /// Follows the rest of the route round the lap of `count` points. It gives the arc length and
    /// the offset to the left at places along the way, and whether the route stays near to its end.
    fn offsets(&self, back: Return, count: usize) -> (Vec<(f64, f64)>, bool) {
        if back.arc >= self.length() {
            return (vec![], true);
        }
        let lap = Line::new(self.points[..count.max(1)].iter().map(Vertex::at).collect(), true);
        let mut offsets = vec![];
        let mut progress = 0.0;
        let mut last = back.arc;
        let mut index = back.index;
        loop {
            let (point, arc) = (self.points[index], self.arcs[index]);
            // The search looks only ahead, so a route that goes the other way falls behind.
            let reach = arc - last + back.size * NEAR / 4.0;
            progress = lap.nearest(point, progress..=progress + 2.0 * reach).1;
            let foot = lap.vertex(progress).point;
            let heading = lap.heading(progress);
            let apart = distance(point, foot);
            if apart > NEAR * back.size {
                return (offsets, false);
            }
            offsets.push((arc, apart.copysign(wrap(direction(foot, point) - heading))));
            if index + 1 == self.points.len() {
                return (offsets, true);
            }
            (last, index) = (arc, self.place(arc + back.size / 200.0).max(index + 1));
        }
    }

    /// Whether the start is one more ordinary step from the end, as in a list of a polygon's
    /// corners.
    fn closes_in_one_step(&self) -> bool {
        let (ends, length) = (self.ends(self.length()), self.length());
        let [leaving, arriving] = ends.map(|[from, to]| direction(from, to));
        let (first, last) = (ends[0][0], ends[1][1]);
        let (gap, closing) = (distance(last, first), direction(last, first));
        let step = ends.map(|[from, to]| distance(from, to)).into_iter().fold(0.0, f64::max);
        let longest_step = self.arcs.array_windows().map(|[a, b]| b - a).fold(0.0, f64::max);
        let is_nearest = |point: &Point| distance(*point, first) >= gap;
        (0.25 * step..=(2.5 * step.min(longest_step)).min(0.34 * length)).contains(&gap)
            && self.points[self.place(0.75 * length)..].iter().all(is_nearest)
            && runs_on(arriving, closing)
            && runs_on(closing, leaving)
    }
}
