//! The kind of noise that perturbs a plan.

use serde::{Deserialize, Serialize};

use crate::error::{Result, require, require_count, require_positive};
use crate::graph::Rows;
use crate::limits;
use crate::program::control::Perturbation;

/// The kind of noise that perturbs a plan. Start from [`white`](Self::white),
/// [`correlated`](Self::correlated), [`knots`](Self::knots) or the default, and add any of the
/// rest. Its size is set apart from this, by
/// [`ControllerBuilder::noise`](super::ControllerBuilder::noise).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Sampling {
    pub(crate) base: Base,
    pub(crate) on_rate: bool,
    pub(crate) tails: f64,
    pub(crate) antithetic: bool,
    pub(crate) low_discrepancy: bool,
    pub(crate) taper: f64,
    pub(crate) anneal: f64,
    pub(crate) adapt: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Base {
    White,
    Correlated(f64),
    Knots(usize),
}

impl Default for Sampling {
    /// `knots(6).heavy_tails(0.65).low_discrepancy(true).taper(1.4).adapt(0.1)`, which did best
    /// over the ready-made tasks.
    fn default() -> Self {
        Self::knots(6).heavy_tails(0.65).low_discrepancy(true).taper(1.4).adapt(0.1)
    }
}

impl Sampling {
    /// Independent normal noise at each step. This is plain MPPI, which sends the weighted mean
    /// whenever that is feasible. Every other kind sends the mean only if nothing clearly cheaper
    /// is at hand.
    pub fn white() -> Self {
        Self {
            base: Base::White,
            on_rate: false,
            tails: 0.0,
            antithetic: false,
            low_discrepancy: false,
            taper: 1.0,
            anneal: 1.0,
            adapt: 0.0,
        }
    }

    /// Normal noise whose correlation falls to 1/e in this many seconds.
    pub fn correlated(seconds: f64) -> Self {
        Self { base: Base::Correlated(seconds), ..Self::white() }
    }

    /// A cubic spline through this many normal knots.
    pub fn knots(count: usize) -> Self {
        Self { base: Base::Knots(count), ..Self::white() }
    }

    /// Changes only the kind of noise, to a spline through this many knots.
    pub fn with_knots(self, count: usize) -> Self {
        Self { base: Base::Knots(count), ..self }
    }

    /// Changes only the kind of noise, to one whose correlation falls to 1/e in this many seconds.
    pub fn with_correlation(self, seconds: f64) -> Self {
        Self { base: Base::Correlated(seconds), ..self }
    }

    /// Puts the noise on the control's rate, so that it builds up along the horizon. Its size is
    /// then its root mean square over the horizon.
    pub fn on_rate(self, on_rate: bool) -> Self {
        Self { on_rate, ..self }
    }

    /// Multiplies each path's noise by a log-normal number whose logarithm has this standard
    /// deviation, from 0 to 3. The variance stays, so most paths refine the plan and a few leap.
    pub fn heavy_tails(self, tails: f64) -> Self {
        Self { tails, ..self }
    }

    /// Draws paths in pairs with opposite noise. That lowers the variance on a smooth cost, but at
    /// a symmetric choice, such as an obstacle dead ahead, the pairs cancel and decide nothing.
    pub fn antithetic(self, antithetic: bool) -> Self {
        Self { antithetic, ..self }
    }

    /// Draws each four normals from a randomly shifted lattice. It is most even when the number of
    /// paths is a power of two.
    pub fn low_discrepancy(self, low_discrepancy: bool) -> Self {
        Self { low_discrepancy, ..self }
    }

    /// Anneals along the horizon: the first step's noise is this multiple of the last one's.
    pub fn taper(self, taper: f64) -> Self {
        Self { taper, ..self }
    }

    /// Anneals over a cycle's rounds: each round's noise is this share of the one before.
    pub fn anneal(self, anneal: f64) -> Self {
        Self { anneal, ..self }
    }

    /// After each round, moves the covariance between the controls this share of the way to that of
    /// the weighted paths. Each control's noise stays within 0.05 and 2 times its set size, and a
    /// quarter of the paths keep the set noise, to go on exploring.
    pub fn adapt(self, adapt: f64) -> Self {
        Self { adapt, ..self }
    }

    pub(super) fn is_white(self) -> bool {
        self.base == Base::White
    }

    /// Checks the settings, and gives their structure.
    pub(super) fn perturbation(self, steps: usize) -> Result<Perturbation> {
        require((0.0..=3.0).contains(&self.tails), "heavy_tails", "from 0 to 3", self.tails)?;
        require(
            self.anneal > 0.0 && self.anneal <= 1.0,
            "anneal",
            "above 0 and at most 1",
            self.anneal,
        )?;
        require((0.0..=1.0).contains(&self.adapt), "adapt", "from 0 to 1", self.adapt)?;
        require((1e-6..=1e3).contains(&self.taper), "taper", "from 0.000001 to 1000", self.taper)?;
        let knots = match self.base {
            Base::White => None,
            Base::Correlated(seconds) => {
                require_positive("the correlation time", seconds)?;
                None
            }
            Base::Knots(count) => {
                require_count("the number of knots", limits::KNOTS, count)?;
                Some(count.min(steps))
            }
        };
        Ok(Perturbation {
            knots,
            is_correlated: matches!(self.base, Base::Correlated(_)),
            on_rate: self.on_rate,
            tails: self.tails,
            antithetic: self.antithetic,
            low_discrepancy: self.low_discrepancy,
            adapts: self.adapt > 0.0,
            is_diagonal: true,
            candidates: 0,
            has_control_cost: false,
        })
    }

    pub(super) fn shape(self, steps: usize, dt: f64) -> Shape {
        let along = |step: usize| step as f64 / (steps - 1).max(1) as f64;
        let (mut rows, mut variances) = (Vec::<Vec<f64>>::new(), vec![]);
        let (mut variance, mut overlap) = (0.0, 0.0);
        for step in 0..steps {
            if let Base::Knots(count) = self.base {
                let mut row = spline(count.min(steps), along(step));
                if let Some(before) = rows.last().filter(|_| self.on_rate) {
                    row.iter_mut().zip(before).for_each(|(own, before)| *own += before);
                }
                variance = row.iter().map(|share| share * share).sum();
                rows.push(row);
            } else {
                let keep = match self.base {
                    Base::Correlated(seconds) if step > 0 => (-dt / seconds).exp(),
                    _ => 0.0,
                };
                // `overlap` is the covariance of this step's noise with the sum before it.
                overlap = keep * (overlap + 1.0);
                variance = if self.on_rate { variance + 2.0 * overlap + 1.0 } else { 1.0 };
                rows.push(vec![keep, (1.0 - keep * keep).sqrt(), 1.0]);
            }
            variances.push(variance);
        }

        let mean = variances.iter().sum::<f64>() / steps as f64;
        let scaled_from = if matches!(self.base, Base::Knots(_)) { 0 } else { 2 };
        for (step, (row, variance)) in rows.iter_mut().zip(&mut variances).enumerate() {
            let factor = self.taper.powf(1.0 - along(step)) / mean.sqrt();
            row[scaled_from..].iter_mut().for_each(|share| *share *= factor);
            *variance *= factor * factor;
        }
        Shape { rows: Rows { width: rows[0].len(), numbers: rows.concat() }, variances }
    }
}

/// How noise is spread along the horizon.
#[derive(Clone, Debug)]
pub(super) struct Shape {
    /// The rows of the `noise_shape` symbol.
    pub rows: Rows,
    /// Each step's variance, relative to the set one.
    pub variances: Vec<f64>,
}

/// The share of each knot in a Catmull–Rom spline, scaled to give a variance of 1 everywhere.
fn spline(knots: usize, along: f64) -> Vec<f64> {
    let place = along * (knots - 1) as f64;
    let (segment, t) = (place as usize, place.fract());
    let cubics = [
        [0.0, -0.5, 1.0, -0.5],
        [1.0, 0.0, -2.5, 1.5],
        [0.0, 0.5, 2.0, -1.5],
        [0.0, 0.0, -0.5, 0.5],
    ];
    let mut shares = vec![0.0; knots];
    for (offset, [a, b, c, d]) in cubics.into_iter().enumerate() {
        shares[(segment + offset).saturating_sub(1).min(knots - 1)] +=
            a + t * (b + t * (c + t * d));
    }
    let length = shares.iter().map(|share| share * share).sum::<f64>().sqrt();
    shares.iter().map(|share| share / length).collect()
}
