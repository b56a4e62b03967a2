//! Solving for a temperature.

/// A point in `range` where a rising function is in `enough`, or else within `resolution` above its
/// crossing of zero, or else the nearer end. It brackets from `guess`, and closes in by the Illinois rule.
pub fn find_root(
    function: &mut impl FnMut(f64) -> f64,
    guess: f64,
    range: [f64; 2],
    enough: std::ops::Range<f64>,
    resolution: f64,
) -> f64 {
    let (mut ends, mut last_side) = ([None::<(f64, f64)>; 2], 2);
    let (mut at, mut stride) = (guess, 1.0);
    for turn in 0..100 {
        let value = function(at);
        let side = usize::from(value >= 0.0);
        if enough.contains(&value) || at == range[1 - side] {
            return at;
        }
        ends[side] = Some((at, value));
        if let Some((_, other)) = ends[1 - side].as_mut().filter(|_| side == last_side) {
            *other /= 2.0;
        }
        last_side = side;
        at = match ends {
            [Some((low, _)), Some((high, _))] if high - low < resolution => return high,
            // Ties make the function flat, where only halving is sure to finish.
            [Some((low, _)), Some((high, _))] if turn > 12 => (low + high) / 2.0,
            [Some((low, below)), Some((high, above))] => {
                low + (high - low) * below / (below - above)
            }
            _ => (at + [stride, -stride][side]).clamp(range[0], range[1]),
        };
        stride *= 2.0;
    }
    at
}
