//! The fastest way along a line.

use crate::error::{Result, require_positive};

/// What a vehicle can do, in m/s and m/s².
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpeedLimits {
    /// The top speed.
    pub speed: f64,
    /// The largest acceleration across its way.
    pub cornering: f64,
    /// The largest gain of speed.
    pub accelerating: f64,
    /// The largest loss of speed.
    pub braking: f64,
}

impl SpeedLimits {
    /// Lowers evenly spaced speeds to what can be reached and braked from. A closed line's last
    /// sample is its first, and an open line ends at rest.
    pub(super) fn apply(
        self,
        speeds: &mut [f64],
        curvatures: &[f64],
        spacing: f64,
        is_closed: bool,
    ) -> Result<()> {
        require_positive("the top speed", self.speed)?;
        require_positive("the cornering limit", self.cornering)?;
        require_positive("the accelerating limit", self.accelerating)?;
        require_positive("the braking limit", self.braking)?;
        for (speed, curvature) in speeds.iter_mut().zip(curvatures) {
            *speed = speed.min(self.speed).min((self.cornering / curvature.abs()).sqrt());
        }
        let last = speeds.len() - 1;
        if !is_closed {
            speeds[last] = 0.0;
        }
        // Forward and then backward; twice round a loop, as its slowest point may be anywhere.
        for rate in [self.accelerating, self.braking] {
            for _ in 0..if is_closed { 2 } else { 1 } {
                for i in 1..=last {
                    speeds[i] =
                        speeds[i].min((speeds[i - 1].powi(2) + 2.0 * rate * spacing).sqrt());
                }
                if is_closed {
                    speeds[0] = speeds[0].min(speeds[last]);
                }
            }
            speeds.reverse();
        }
        Ok(())
    }
}
