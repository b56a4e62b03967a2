//! A track as evenly spaced tables, and a model's reading of them.

use super::line::{self, SAME_POINT, UNLIMITED, Vertex};
use super::{SpeedLimits, Station, Track, cusps};
use crate::error::{require, require_memory};
use crate::graph::{Role, Value, declare};
use crate::{Data, Expr, Grid, Outside, Result};

/// The tables, in order.
const TABLES: [&str; 9] =
    ["x", "y", "heading", "curvature", "speed", "right", "left", "cusp", "direction"];
const CURVATURE: usize = 3;
const SPEED: usize = 4;
/// The tables from here on hold steps, and are not interpolated. This one has the nearest cusp.
const CUSP: usize = 7;
const DIRECTION: usize = 8;

/// Further than any progress, but finite in f32.
const FAR: f64 = 1e30;
/// The spacing in metres that the tables of a line with cusps aim for.
const SPACING_AT_CUSPS: f64 = 0.005;

impl Track {
    /// The distance between the tables' samples, when there are `count`.
    fn spacing(&self, count: usize) -> f64 {
        self.length().max(SAME_POINT) / (count - 1) as f64
    }

    fn table(&self, table: usize, values: impl Iterator<Item = f64>) -> Result<Grid<1>> {
        let values: Vec<_> = values.map(|value| value as f32).collect();
        let name = format!("{}.{}", self.name, TABLES[table]);
        let spacing = self.spacing(values.len());
        let grid = Grid::new(name, [values.len()], values, Outside::Edge)?;
        let grid = grid.resolution(spacing).origin([-spacing / 2.0]);
        Ok(if table < CUSP { grid } else { grid.nearest() })
    }

    /// Just before a cusp, the tables blend the two legs. A vehicle this close is at the cusp.
    pub(super) fn cusp_gap(&self) -> f64 {
        2.0 * self.spacing(self.tables[0].cells().size()[0])
    }

    /// Moves a progress onto the next cusp, if that is within `gap`.
    pub(super) fn onto_cusp(&self, progress: f64, gap: f64) -> f64 {
        let [_, ahead] = self.line.cusps_about(progress);
        if ahead - progress <= gap { self.line.normalise(ahead) } else { progress }
    }

    fn samples(&self, table: usize) -> Vec<f64> {
        let cells = self.tables[table].cells();
        (0..cells.size()[0]).map(|sample| cells.cell(sample)).collect()
    }

    pub(super) fn tabulate(&mut self) -> Result<()> {
        let (line, length) = (&self.line, self.length());
        let coarsest = if line.has_cusps() { SPACING_AT_CUSPS } else { f64::INFINITY };
        let wanted = length / (line.median_span() / 4.0).min(coarsest);
        let count = 1 + (wanted as usize).clamp(1 << 10, 1 << 20);
        require_memory("the track's tables", count, 2 * size_of::<[f64; TABLES.len()]>())?;
        let spacing = self.spacing(count);
        let row = |sample: usize| {
            let progress = (sample as f64 * spacing).min(length);
            let Vertex { point: [x, y], widths: [right, left], speed } = line.vertex(progress);
            let [before, after] = [-0.5, 0.5].map(|side| line.normalise(progress + side * spacing));
            let turn = line::wrap(line.heading(after) - line.heading(before));
            // A reversal is no bend.
            let turn = if turn.abs() > cusps::REVERSAL { 0.0 } else { turn };
            let curvature = turn / self.advance(before, after).max(spacing / 2.0);
            [
                x - self.origin[0],
                y - self.origin[1],
                line.heading(self.onto_cusp(progress, spacing)),
                curvature,
                speed,
                right,
                left,
            ]
        };
        let rows: Vec<_> = (0..count).map(row).collect();
        let table = |table: usize| self.table(table, rows.iter().map(|row| row[table]));
        let mut tables = (0..CUSP).map(table).collect::<Result<Vec<_>>>()?;

        // Without cusps, the last two tables are constant, and two samples do.
        let places = || (0..if line.has_cusps() { count } else { 2 }).map(|at| at as f64 * spacing);
        let nearest_cusp = |progress: f64| {
            let [behind, ahead] = line.cusps_about(progress);
            if ahead - progress < progress - behind { ahead } else { behind.max(-FAR) }
        };
        let (reversals, first): (Vec<_>, _) = (line.reversals().collect(), line.first_direction());
        let direction = |progress: f64| {
            let passed = reversals.partition_point(|&at| at <= progress + spacing && at < length);
            if passed.is_multiple_of(2) { first } else { -first }
        };
        tables.push(self.table(CUSP, places().map(nearest_cusp))?);
        tables.push(self.table(DIRECTION, places().map(direction))?);
        self.tables = tables;
        Ok(())
    }

    /// Lowers the speed profile to what a vehicle can do on this line, or makes one if there is
    /// none. It comes to rest at each reversal, and at an open path's end.
    pub fn limit_speeds(mut self, limits: SpeedLimits) -> Result<Self> {
        let mut speeds = self.samples(SPEED);
        let spacing = self.spacing(speeds.len());
        // The stop is a little early, so that the speed at the reversal itself sets a vehicle off.
        self.reversals().for_each(|at| speeds[(at / spacing - 0.5) as usize] = 0.0);
        limits.apply(&mut speeds, &self.samples(CURVATURE), spacing, self.is_closed())?;
        self.tables[SPEED] = self.table(SPEED, speeds.into_iter())?;
        self.limits.push(limits);
        Ok(self)
    }

    /// The seconds that the line takes at the speeds of its profile, if it has one.
    pub fn duration(&self) -> Option<f64> {
        let speeds = self.samples(SPEED);
        let pace = |[from, to]: &[f64; 2]| 2.0 / (from + to);
        let seconds = speeds.array_windows().map(pace).sum::<f64>() * self.spacing(speeds.len());
        speeds.iter().any(|&speed| speed < UNLIMITED).then_some(seconds)
    }

    /// Replaces the track of the same name in a controller. It may be of any length, open or closed.
    pub fn send(&self, data: &mut Data) -> Result<()> {
        data.parameter(&self.name)?;
        // A model that was saved in format 1 knows nothing of cusps.
        let knows_cusps = data.parameter(&self.cusp_gap_name()).is_ok();
        let rule = "free of reversals for a model that was saved in format 1";
        require(knows_cusps || self.reversals().next().is_none(), "the track", rule, "not")?;
        data.set_parameter(&self.name, self.numbers())?;
        if knows_cusps {
            data.set_parameter(&self.cusp_gap_name(), [self.cusp_gap()])?;
        }
        let tables = if knows_cusps { &self.tables } else { &self.tables[..CUSP] };
        tables.iter().try_for_each(|table| data.set_grid(table))
    }

    fn cusp_gap_name(&self) -> String {
        format!("{}.cusp_gap", self.name)
    }

    /// The origin, the length of a lap or 0, and the ends of the progress.
    fn numbers(&self) -> [f64; 5] {
        let ([x, y], length) = (self.origin, self.length());
        if self.is_closed() { [x, y, length, -FAR, FAR] } else { [x, y, 0.0, 0.0, length] }
    }

    /// The track at some progress, inside a model's closure. A loop repeats for ever.
    pub fn at(&self, progress: Expr) -> Station {
        let symbol =
            declare(Role::Parameter, &self.name, Ok(Value::Numbers(self.numbers().into())));
        let lap = symbol.number(2);
        let within_lap = progress - lap * (progress * lap.max(SAME_POINT).recip()).floor();
        let [x, y, heading, curvature, speed, right, left, cusp, direction] =
            std::array::from_fn(|table| self.tables[table].at([within_lap]));
        let gap = Ok(Value::Numbers(vec![self.cusp_gap()]));
        let ends = [symbol.number(3), symbol.number(4)];
        Station {
            heading,
            direction,
            curvature,
            // The factor allows for the rounding of f32.
            speed: progress.lt(ends[1] * (1.0 - 2e-7)).select(speed, 0.0),
            widths: [right, left],
            progress,
            ends,
            to_cusp: cusp - within_lap,
            cusp_gap: declare(Role::Parameter, &self.cusp_gap_name(), gap).number(0),
            origin: [0, 1].map(|index| symbol.number(index)),
            from_origin: [x, y],
        }
    }
}
