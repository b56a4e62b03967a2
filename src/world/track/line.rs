//! The polyline of a track, and searches along it.

use std::f64::consts::{FRAC_PI_4, TAU};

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
    pub speed: f64,
}

/// At least two vertices, all but a lone point's apart. A closed line ends with its first again.
#[derive(Clone, Debug)]
pub struct Line {
    vertices: Vec<Vertex>,
    /// The length up to each vertex.
    arcs: Vec<f64>,
    /// The direction of each segment, unwrapped.
    directions: Vec<f64>,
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
        Self { vertices, arcs, directions, is_closed }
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
        match self.is_closed {
            true => progress.rem_euclid(self.length()),
            false => progress.clamp(0.0, self.length()),
        }
    }

    fn segment(&self, progress: f64) -> usize {
        self.arcs[1..self.directions.len()].partition_point(|&arc| arc <= progress)
    }

    /// The line at a progress between 0 and its length.
    pub fn vertex(&self, progress: f64) -> Vertex {
        let segment = self.segment(progress);
        let share = (progress - self.arcs[segment]) / self.span(segment).max(SAME_POINT);
        let (from, to) = (self.vertices[segment], self.vertices[segment + 1]);
        Vertex {
            point: between(from.point, to.point, share),
            widths: between(from.widths, to.widths, share),
            speed: from.speed + share * (to.speed - from.speed),
        }
    }

    /// A heading without jumps. A gentle turn at a vertex is taken as a sample of a curve, and
    /// spread over half of the shorter segment each way. A sharp one is a corner, and spread less.
    pub fn heading(&self, progress: f64) -> f64 {
        let (segment, count) = (self.segment(progress), self.directions.len());
        let share_of_turn = |other: usize, from_vertex: f64| {
            let turn = wrap(self.directions[other] - self.directions[segment]);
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

    /// The progress of the nearest point of the line among those within `reach` of `near`.
    pub fn nearest(&self, point: Point, near: f64, reach: f64) -> f64 {
        let length = self.length();
        let laps: &[f64] =
            if self.is_closed && reach < length { &[0.0, -length, length] } else { &[0.0] };
        let mut best = (f64::INFINITY, near);
        for lap in laps {
            let (low, high) = ((near + lap - reach).max(0.0), (near + lap + reach).min(length));
            for segment in (self.segment(low)..=self.segment(high)).take_while(|_| low <= high) {
                let (ends, start) =
                    ([0, 1].map(|i| self.vertices[segment + i].point), self.arcs[segment]);
                let along =
                    (start + nearest_share(ends, point) * self.span(segment)).clamp(low, high);
                let share = (along - start) / self.span(segment).max(SAME_POINT);
                let apart = distance(point, between(ends[0], ends[1], share));
                best = if apart < best.0 { (apart, along) } else { best };
            }
        }
        best.1
    }
}
