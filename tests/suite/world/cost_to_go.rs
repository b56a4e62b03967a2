//! The cost-to-go over a map.

use pathsum::Backend;
use pathsum::world::CostToGo;

use super::{draw, field};
use crate::support::{assert_close, assert_fails, probe, read};

/// First-order fast marching overstates a distance from a point by under a cell for each e-fold of
/// that distance in cells, and so again after each corner.
fn marching_error(distance: f64) -> f64 {
    0.05 * (1.0 + (distance / 0.05).max(1.0).ln() / 2.0)
}

#[test]
fn in_the_open_it_is_the_distance_in_every_direction() {
    let way = CostToGo::new("way", &field(&draw([20.0; 2], |_, _| false)), [10.01, 9.98], 0.2, 0.0)
        .unwrap();
    for (degrees, distance) in (0..360).zip([0.3, 2.0, 9.0].into_iter().cycle()) {
        let (sin, cos) = f64::from(degrees).to_radians().sin_cos();
        let found = way.value([10.01 + distance * cos, 9.98 + distance * sin]);
        assert_close("the cost-to-go", found, distance, marching_error(distance));
    }
}

#[test]
fn behind_a_wall_it_is_the_way_round_and_never_leaks_through() {
    let walls = field(&draw([10.0; 2], |x, y| (5.0..5.05).contains(&x) && y < 8.0));
    let way = CostToGo::new("way", &walls, [6.05, 1.0], 0.2, 0.0).unwrap();
    // Two tangents to the wall's inflated end, the arcs between them, and the wall's thickness.
    let apart = 7f64.hypot(1.0);
    let arc = 7f64.atan() + (0.2 / apart).asin();
    let exact = 2.0 * ((apart.powi(2) - 0.04).sqrt() + 0.2 * arc) + 0.05;
    assert_close("the way round", way.value([4.0, 1.0]), exact, 2.0 * marching_error(apart));

    let toward_wall: Vec<_> = (0..=20).map(|cell| [4.0 + 0.0487 * f64::from(cell), 1.0]).collect();
    let values = read(&mut probe(Backend::Cpu, |point| way.at(point)), &toward_wall);
    assert!(
        values.iter().all(|&value| value > exact - 0.2) && values[20] > values[15] + 0.5,
        "{values:?}"
    );
}

#[test]
fn it_is_finite_everywhere_and_knows_what_cannot_be_reached() {
    let walls = field(&draw([6.0; 2], |x, y| (1.0..1.3).contains(&(x - 3.0).hypot(y - 3.0))));
    let way = CostToGo::new("way", &walls, [0.5, 0.5], 0.2, 0.3).unwrap();
    assert!(way.is_reachable_from([5.0, 5.0]));
    for point in [[3.0, 3.0], [4.1, 3.0], [-1.0, 0.0], [1e9, 1e9]] {
        assert!(!way.is_reachable_from(point) && way.value(point).is_finite());
    }
    for (goal, words) in [
        ([4.1, 3.0], "the goal at (4.1, 3) is inside a wall"),
        ([4.4, 3.0], "m from a wall"),
        ([7.0, 3.0], "off the map"),
        ([f64::NAN, 3.0], "finite"),
    ] {
        assert_fails(CostToGo::new("way", &walls, goal, 0.2, 0.3), words);
    }
}

#[test]
fn a_berth_makes_a_tight_door_cost_more() {
    let length = |door: f64, berth| {
        let map = draw([6.0; 2], |x, y| (3.0..3.5).contains(&x) && (y - 3.025).abs() > door / 2.0);
        CostToGo::new("way", &field(&map), [5.0, 3.025], 0.2, berth).unwrap().value([1.0, 3.025])
    };
    assert_close("a wide door", length(1.25, 0.3), 4.0, marching_error(4.0));
    assert_close("a tight door with no berth", length(0.45, 0.0), 4.0, marching_error(4.0));
    assert!(length(0.45, 0.3) > 9.0);
}
