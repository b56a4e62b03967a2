//! A track as evenly spaced tables, and a model's reading of them.

use super::line::{self, SAME_POINT, UNLIMITED, Vertex};
use super::{SpeedLimits, Station, Track};
use crate::graph::{Role, Value, declare};
use crate::{Data, Expr, Grid, Outside, Result};

/// The tables, in order.
const TABLES: [&str; 7] = ["x", "y", "heading", "curvature", "speed", "right", "left"];
const CURVATURE: usize = 3;
const SPEED: usize = 4;

impl Track {
    /// The distance between the tables' samples, when there are `count`.
    fn spacing(&self, count: usize) -> f64 {
        self.length().max(SAME_POINT) / (count - 1) as f64
    }

    fn table(&self, table: usize, values: impl Iterator<Item = f64>) -> Result<Grid<1>> {
        let values: Vec<_> = values.map(|value| value as f32).collect();
        let (name, spacing) =
            (format!("{}.{}", self.name, TABLES[table]), self.spacing(values.len()));
        let grid = Grid::new(name, [values.len()], values, Outside::Edge)?;
        Ok(grid.resolution(spacing).origin([-spacing / 2.0]))
    }

    fn samples(&self, table: usize) -> Vec<f64> {
        let cells = self.tables[table].cells();
        (0..cells.size()[0]).map(|sample| cells.cell(sample)).collect()
    }

    pub(super) fn tabulate(&mut self) -> Result<()> {
        let (line, length) = (&self.line, self.length());
        let count = 1 + ((4.0 * length / line.median_span()) as usize).clamp(1 << 10, 1 << 20);
        let spacing = self.spacing(count);
        let row = |sample: usize| {
            let progress = (sample as f64 * spacing).min(length);
            let Vertex { point: [x, y], widths: [right, left], speed } = line.vertex(progress);
            let [before, after] = [-0.5, 0.5].map(|side| line.normalise(progress + side * spacing));
            let turn = line::wrap(line.heading(after) - line.heading(before));
            let curvature = turn / self.advance(before, after).max(spacing / 2.0);
            [
                x - self.origin[0],
                y - self.origin[1],
                line.heading(progress),
                curvature,
                speed,
                right,
                left,
            ]
        };
        let rows: Vec<_> = (0..count).map(row).collect();
        let table = |table: usize| self.table(table, rows.iter().map(|row| row[table]));
        self.tables = (0..TABLES.len()).map(table).collect::<Result<_>>()?;
        Ok(())
    }

    /// Lowers the speed profile to what a vehicle can do on this line, or makes one if there is
    /// none. An open path ends at rest.
    pub fn limit_speeds(mut self, limits: SpeedLimits) -> Result<Self> {
        let mut speeds = self.samples(SPEED);
        let spacing = self.spacing(speeds.len());
        limits.apply(&mut speeds, &self.samples(CURVATURE), spacing, self.is_closed())?;
        self.tables[SPEED] = self.table(SPEED, speeds.into_iter())?;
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
        data.set_parameter(&self.name, self.numbers())?;
        self.tables.iter().try_for_each(|table| data.set_grid(table))
    }

    /// The origin, the length of a lap or 0, and the ends of the progress.
    fn numbers(&self) -> [f64; 5] {
        let ([x, y], length) = (self.origin, self.length());
        if self.is_closed() { [x, y, length, -1e30, 1e30] } else { [x, y, 0.0, 0.0, length] }
    }

    /// The track at some progress, inside a model's closure. A loop repeats for ever.
    pub fn at(&self, progress: Expr) -> Station {
        let symbol =
            declare(Role::Parameter, &self.name, Ok(Value::Numbers(self.numbers().into())));
        let lap = symbol.number(2);
        let within_lap = progress - lap * (progress * lap.max(SAME_POINT).recip()).floor();
        let [x, y, heading, curvature, speed, right, left] =
            std::array::from_fn(|table| self.tables[table].at([within_lap]));
        Station {
            heading,
            curvature,
            speed,
            widths: [right, left],
            progress,
            ends: [symbol.number(3), symbol.number(4)],
            origin: [0, 1].map(|index| symbol.number(index)),
            from_origin: [x, y],
        }
    }
}
