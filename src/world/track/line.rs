//! The polyline of a track, and searches along it.

use std::f64::consts::{FRAC_PI_4, TAU};
use std::ops::RangeInclusive;

use super::cusps::{self, Cusp};
use crate::world::polygon::{Point, arcs, between, distance, nearest_share};

/// Stands for a width or a speed that nothing limits. Tables are interpolated, so it is finite.
pub const UNLIMITED: f64 = 1e6;
/// Points that are closer than this are one point.
pub const SAME_POINT: f64 = 1e-6;

#[derive(Clone, Copy, Debug)]
pub struct Vertex {
    pub point: Point,
    /// To the right and to the left.
    pub widths: [f64; 2],
    /// As it was given, so negative in reverse.
    pub speed: f64,
}

impl Vertex {
    /// With no widths and no speed.
    pub fn at(&point: &Point) -> Self {
        Self { point, widths: [UNLIMITED; 2], speed: UNLIMITED }
    }
}

/// At least two vertices, all but a lone point's apart. A closed line ends with its first again.
#[derive(Clone, Debug)]
pub struct Line {
    vertices: Vec<Vertex>,
    /// The length up to each vertex.
    arcs: Vec<f64>,
    /// The direction of each segment, unwrapped.
    directions: Vec<f64>,
    cusps: Vec<Cusp>,
    pub is_closed: bool,
}

pub fn direction(from: Point, to: Point) -> f64 {
    (to[1] - from[1]).atan2(to[0] - from[0])
}

/// The same angle, in [−π, π].
pub fn wrap(angle: f64) -> f64 {
    angle - TAU * (angle / TAU).round()
}

impl Line {
    pub fn new(mut vertices: Vec<Vertex>, is_closed: bool) -> Self {
        vertices.extend(is_closed.then_some(vertices[0]));
        vertices.dedup_by(|next, kept| distance(next.point, kept.point) < SAME_POINT);
        let is_closed = is_closed && vertices.len() > 1;
        vertices.resize(vertices.len().max(2), vertices[0]);
        let arcs = arcs(vertices.iter().map(|vertex| vertex.point));
        let mut directions = Vec::<f64>::with_capacity(vertices.len() - 1);
        for [from, to] in vertices.array_windows() {
            let last = directions.last().copied().unwrap_or(0.0);
            directions.push(last + wrap(direction(from.point, to.point) - last));
        }
        let points: Vec<_> = vertices.iter().map(|vertex| vertex.point).collect();
        let cusps = cusps::find(&points, is_closed, cusps::SHORTEST_LEG);
        Self { vertices, arcs, directions, cusps, is_closed }
    }

    pub fn vertices(&self) -> &[Vertex] {
        &self.vertices
    }

    pub fn arcs(&self) -> &[f64] {
        &self.arcs
    }

    pub fn length(&self) -> f64 {
        self.arcs[self.directions.len()]
    }

    fn span(&self, segment: usize) -> f64 {
        self.arcs[segment + 1] - self.arcs[segment]
    }

    pub fn median_span(&self) -> f64 {
        let mut spans: Vec<_> = (0..self.directions.len()).map(|i| self.span(i)).collect();
        *spans.select_nth_unstable_by(self.directions.len() / 2, f64::total_cmp).1
    }

    /// The same place, between 0 and the length.
    pub fn normalise(&self, progress: f64) -> f64 {
        if self.is_closed {
            progress.rem_euclid(self.length())
        } else {
            progress.clamp(0.0, self.length())
        }
    }

    fn segment(&self, progress: f64) -> usize {
        self.arcs[1..self.directions.len()].partition_point(|&arc| arc <= progress)
    }

    /// The line at a progress between 0 and its length, with the size of its speed.
    pub fn vertex(&self, progress: f64) -> Vertex {
        let segment = self.segment(progress);
        let share = (progress - self.arcs[segment]) / self.span(segment).max(SAME_POINT);
        let (from, to) = (self.vertices[segment], self.vertices[segment + 1]);
        Vertex {
            point: between(from.point, to.point, share),
            widths: between(from.widths, to.widths, share),
            speed: from.speed.abs() + share * (to.speed.abs() - from.speed.abs()),
        }
    }

    /// A heading that jumps only at a reversal. A gentle turn at a vertex is taken as a sample of a
    /// curve, and spread over half of the shorter segment each way. A sharp one is spread less.
    pub fn heading(&self, progress: f64) -> f64 {
        let (segment, count) = (self.segment(progress), self.directions.len());
        let share_of_turn = |other: usize, from_vertex: f64| {
            let turn = wrap(self.directions[other] - self.directions[segment]);
            if turn.abs() > cusps::REVERSAL {
                return 0.0;
            }
            let shorter = self.span(other).min(self.span(segment));
            let spread = shorter / 2.0 * (FRAC_PI_4 / turn.abs()).min(1.0).powi(3);
            turn / 2.0 * (1.0 - from_vertex / spread).max(0.0)
        };
        let mut heading = self.directions[segment];
        if self.is_closed || segment > 0 {
            heading += share_of_turn((segment + count - 1) % count, progress - self.arcs[segment]);
        }
        if self.is_closed || segment + 1 < count {
            heading += share_of_turn((segment + 1) % count, self.arcs[segment + 1] - progress);
        }
        heading
    }

    /// The distance to the nearest point of a stretch of the line, and the progress there. On a
    /// loop, the stretch may start before 0 and end past the length.
    pub fn nearest(&self, point: Point, stretch: RangeInclusive<f64>) -> (f64, f64) {
        let (length, (first, last)) = (self.length(), stretch.into_inner());
        let laps: &[f64] = if self.is_closed { &[0.0, -length, length] } else { &[0.0] };
        let mut best = (f64::INFINITY, self.normalise(first));
        for lap in laps {
            let (low, high) = ((first + lap).max(0.0), (last + lap).min(length));
            for segment in (self.segment(low)..=self.segment(high)).take_while(|_| low <= high) {
                let ends = [0, 1].map(|i| self.vertices[segment + i].point);
                let start = self.arcs[segment];
                let along =
                    (start + nearest_share(ends, point) * self.span(segment)).clamp(low, high);
                let share = (along - start) / self.span(segment).max(SAME_POINT);
                let apart = distance(point, between(ends[0], ends[1], share));
                best = if apart < best.0 { (apart, along) } else { best };
            }
        }
        best
    }

    pub fn has_cusps(&self) -> bool {
        !self.cusps.is_empty()
    }

    /// The progress of each cusp at which a vehicle changes between forward and reverse.
    pub fn reversals(&self) -> impl Iterator<Item = f64> {
        self.cusps.iter().filter(|cusp| cusp.is_reversal).map(|cusp| self.arcs[cusp.index])
    }

    /// The progress of the last cusp up to a place and of the first one after it, or ∓∞. On a loop
    /// they may be in the lap before or after.
    pub fn cusps_about(&self, progress: f64) -> [f64; 2] {
        let arc = |cusp: &Cusp| self.arcs[cusp.index];
        let (before, after) =
            self.cusps.split_at(self.cusps.partition_point(|cusp| arc(cusp) <= progress));
        let lap = if self.is_closed { self.length() } else { f64::INFINITY };
        let [last, first] = [self.cusps.last(), self.cusps.first()].map(|cusp| cusp.map(arc));
        [
            before.last().map(arc).or(last.map(|last| last - lap)).unwrap_or(f64::NEG_INFINITY),
            after.first().map(arc).or(first.map(|first| first + lap)).unwrap_or(f64::INFINITY),
        ]
    }

    /// The progress of a vehicle that was `last` at some progress, and is now at a point.
    pub fn follow(&self, point: Point, last: f64) -> f64 {
        // Any nearer point of the line is within twice this distance of the last one.
        let reach = 2.0 * distance(point, self.vertex(last).point);
        let [behind, ahead] = self.cusps_about(last);
        let (apart, progress) =
            self.nearest(point, (last - reach).max(behind)..=(last + reach).min(ahead));
        if ahead == f64::INFINITY {
            return progress;
        }
        let (left, retreat) = (ahead - last, -self.advance(last, progress));
        let turns_back = retreat > SAME_POINT && left <= cusps::TOLERANCE + retreat;
        if !turns_back && left > reach {
            return progress;
        }
        let end = ahead - self.normalise(ahead) + self.cusps_about(self.normalise(ahead))[1];
        let (other_apart, other) = self.nearest(point, ahead..=end.min(ahead + left + reach));
        // A vehicle that cuts a sharp corner is clearly nearer to the next leg.
        if turns_back || other_apart + SAME_POINT < 0.7 * apart { other } else { progress }
    }

    /// The progress made between two places, the shorter way round a loop.
    pub fn advance(&self, from: f64, to: f64) -> f64 {
        let laps = if self.is_closed { ((to - from) / self.length()).round() } else { 0.0 };
        to - from - laps * self.length()
    }

    /// 1 if the first leg is driven forward, and −1 if the signs of the speeds say otherwise.
    pub fn first_direction(&self) -> f64 {
        let (mut reversals, mut sign) = (self.reversals().peekable(), 1.0);
        let (mut agreement, mut backward) = (0.0, 0.0);
        for (segment, vertex) in self.vertices[1..].iter().enumerate() {
            if reversals.next_if(|&at| at <= self.arcs[segment]).is_some() {
                sign = -sign;
            }
            agreement += sign * self.span(segment) * vertex.speed;
            backward += self.span(segment) * vertex.speed.min(0.0);
        }
        // Speeds without signs, but for noise at a standstill, say nothing of the direction.
        if agreement < 0.0 && backward < 0.02 * agreement { -1.0 } else { 1.0 }
    }
}
