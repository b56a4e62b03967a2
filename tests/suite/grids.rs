//! Grids: look-ups, poses, edges, changes and slopes.

use std::array::from_fn;

use pathsum::{Backend, Error, Expr, GradientMethod, Grid, Model, Outside};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::support::{assert_close, one_step, probe, read};

on_every_backend!(
    look_ups_are_right_in_every_format,
    beyond_the_edge_lies_the_stated_value,
    a_grid_is_replaced_and_patched_between_runs,
    a_far_origin_costs_no_precision,
    infinite_cells_are_walls,
    slopes_are_exact,
);

/// Linear along each axis, so interpolation gives it exactly, and small whole numbers at whole
/// coordinates, so f16 does too.
fn field(at: &[f64]) -> f64 {
    at.iter().zip([1.0, -3.0, 7.0]).map(|(x, w)| x * w).sum::<f64>()
        + 2.0 * at.iter().product::<f64>()
}

fn sampled<const D: usize>(name: &str, size: [usize; D], outside: Outside) -> Grid<D> {
    let place = |index: usize| {
        from_fn::<_, D, _>(|axis| {
            (index / size[..axis].iter().product::<usize>() % size[axis]) as f64
        })
    };
    let values = (0..size.iter().product()).map(|index| field(&place(index)) as f32).collect();
    Grid::new(name, size, values, outside).unwrap()
}

fn look_ups_are_right_in_every_format(backend: Backend) {
    fn check<const D: usize>(backend: &Backend, size: [usize; D]) {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
        let (origin, cell, yaw) = (
            from_fn(|i| 1.5 - i as f64),
            from_fn(|i| 0.25 * (i + 1) as f64),
            if D > 1 { 0.7f64 } else { 0.0 },
        );
        // Coordinates in cells, past both edges and clear of the lines between cells.
        let mut coordinate = |axis: usize| {
            f64::from(random.random_range(-2..size[axis] as i32 + 2))
                + random.random_range(0.01..0.99)
        };
        let spots: Vec<[f64; D]> = (0..300).map(|_| from_fn(&mut coordinate)).collect();
        let world = |spot: &[f64; D]| -> [f64; D] {
            let local = |axis: usize| spot.get(axis).map_or(0.0, |c| c * cell[axis]);
            let turned = [
                local(0) * yaw.cos() - local(1) * yaw.sin(),
                local(0) * yaw.sin() + local(1) * yaw.cos(),
                local(2),
            ];
            from_fn(|axis| origin[axis] + turned[axis])
        };
        for (nearest, half) in [(false, false), (false, true), (true, false), (true, true)] {
            let mut grid =
                sampled("field", size, Outside::Edge).origin(origin).cell_size(cell).yaw(yaw);
            grid = if nearest { grid.nearest() } else { grid };
            grid = if half { grid.half_precision().unwrap() } else { grid };
            let found = read(
                &mut probe(backend.clone(), |x| grid.at(x)),
                &spots.iter().map(world).collect::<Vec<_>>(),
            );
            for (spot, found) in spots.iter().zip(found) {
                let inside = |axis: usize| {
                    if nearest { spot[axis].floor() } else { spot[axis] - 0.5 }
                        .clamp(0.0, size[axis] as f64 - 1.0)
                };
                // Coordinates are good to about 3e-6 of a cell, and the field rises by up to 55 in one.
                assert_close(
                    &format!("{size:?} at {spot:?}"),
                    found,
                    field(&from_fn::<_, D, _>(inside)),
                    2e-4,
                );
            }
        }
    }
    check(&backend, [7]);
    check(&backend, [5, 4]);
    check(&backend, [1, 3]);
    check(&backend, [7, 5, 3]);
}

fn beyond_the_edge_lies_the_stated_value(backend: Backend) {
    let grid = sampled("field", [4, 3], Outside::Value(-9.0)).resolution(0.5);
    for grid in [grid.clone(), grid.nearest()] {
        let mut probe =
            probe(backend.clone(), |[x, y, radicand]| grid.at([x + radicand.sqrt(), y]));
        let outside = [
            [-0.01, 0.2, 0.0],
            [0.2, -0.01, 0.0],
            [2.01, 0.2, 0.0],
            [0.2, 1.51, 0.0],
            [1e9, 0.2, 0.0],
            [0.2, 0.2, -1.0],
        ];
        assert_eq!(read(&mut probe, &outside), [-9.0; 6]);
        assert_eq!(
            read(&mut probe, &[[0.01, 0.01, 0.0], [1.99, 1.49, 0.0]]),
            [0.0, field(&[3.0, 2.0])]
        );
    }
    let grid = sampled("field", [4, 3], Outside::Edge);
    for grid in [grid.clone(), grid.nearest()] {
        let outcome = probe(backend.clone(), |[x]| grid.at([x, x.sqrt()])).estimate(&[-1.0], 1);
        assert_eq!(outcome, Err(Error::NotFinite("the mean of \"y\"".into())));
    }
}

fn a_grid_is_replaced_and_patched_between_runs(backend: Backend) {
    let flat = |side: usize, value| {
        Grid::new("map", [side; 2], vec![value; side * side], Outside::Value(-1.0))
            .unwrap()
            .nearest()
    };
    let (map, other) =
        (flat(3, 1.0), sampled("other", [3], Outside::Edge).half_precision().unwrap().nearest());
    let mut probe = probe(backend, |[x, y]| map.at([x, y]) + 100.0 * other.at([x]));
    let points = [[0.5, 0.5], [1.5, 2.5], [40.5, 7.5]];
    assert_eq!(read(&mut probe, &points), [1.0, 301.0, 599.0]);

    probe.data().set_grid(&flat(200, 2.0)).unwrap();
    assert_eq!(read(&mut probe, &points), [2.0, 302.0, 602.0]);
    probe.data().patch_grid("map", [39, 6], [2, 2], &[3.0, 4.0, 5.0, 6.0]).unwrap();
    probe.data().patch_grid("other", [1], [1], &[7.0]).unwrap();
    assert_eq!(read(&mut probe, &points), [2.0, 702.0, 606.0]);
    // More patches than are remembered.
    (0..100).for_each(|x| probe.data().patch_grid("map", [x, 0], [1, 1], &[8.0]).unwrap());
    assert_eq!(read(&mut probe, &points), [8.0, 702.0, 606.0]);
    probe.data().set_grid(&flat(200, 9.0).origin([1.0, 1.0])).unwrap();
    assert_eq!(read(&mut probe, &points), [-1.0, 709.0, 609.0]);
}

fn a_far_origin_costs_no_precision(backend: Backend) {
    let cost = |origin: [f64; 2]| {
        let grid = sampled("field", [20, 20], Outside::Edge).resolution(0.1).origin(origin);
        let model = Model::new(|[x, y], [u, v], _| [x + 0.01 * u, y + 0.003 - 0.01 * v])
            .arrival_cost(|[x, y], t| {
                grid.at([x + 0.1 * t.cos() * (y - origin[1]), y]) + (x - (origin[0] + 1.0)).square()
            });
        let mut sampler = one_step(&model, backend.clone()).steps(30).build().unwrap();
        sampler.scores(&[origin[0] + 0.777, origin[1] + 0.333], 20).unwrap()
    };
    for (near, far) in cost([0.0, 0.0]).iter().zip(cost([512_345.678, -4_123_456.789])) {
        assert_close("a cost", far.cost, near.cost, 1e-5 * near.cost.abs());
    }
}

fn infinite_cells_are_walls(backend: Backend) {
    let grid = Grid::new(
        "lane",
        [3],
        vec![f32::INFINITY, 0.0, f32::INFINITY],
        Outside::Value(f64::INFINITY),
    );
    let grid = grid.unwrap().nearest().half_precision().unwrap().origin([-1.5]);
    let model = Model::new(|[x], [u], _| [x + u]).terminal(|x| grid.at(x));
    let mut sampler = one_step(&model, backend).build().unwrap();
    let e = sampler.estimate(&[0.0], 20_000).unwrap();
    crate::support::assert_within_4_errors(
        "log Z",
        e.log_z,
        e.log_z_error,
        0.382_924_922_5f64.ln(),
    );
    assert_eq!(
        (e.invalid, sampler.gradient(&[0.0], 2000).unwrap().method),
        (0, GradientMethod::Differences)
    );
}

fn slopes_are_exact(backend: Backend) {
    let grid = sampled("field", [7, 5, 3], Outside::Edge).resolution(0.5);
    let model = Model::new(|x: [Expr; 3], [_], _| x).terminal(|x| grid.at(x));
    let mut sampler = one_step(&model, backend).build().unwrap();
    // In cells, this is (2.1, 1.3, past the top), where the field is flat along z.
    let g = sampler.gradient(&[1.3, 0.9, 4.0], 1).unwrap();
    assert_eq!(g.method, GradientMethod::Derivatives);
    for (found, per_cell) in g.log_z.iter().zip([1.0 + 4.0 * 1.3, -3.0 + 4.0 * 2.1, 0.0]) {
        assert_close("a slope", *found, -per_cell / 0.5, 1e-4);
    }
}

#[test]
fn bad_grids_are_refused_and_change_nothing() {
    let new = |size, values| Grid::<2>::new("map", size, values, Outside::Edge);
    let message = |outcome: pathsum::Result<()>| outcome.unwrap_err().to_string();
    assert!(
        message(new([2, 2], vec![0.0; 3]).map(drop)).contains("must have 4 entries, but has 3")
    );
    assert!(message(new([0, 2], vec![]).map(drop)).contains("side must be at least 1"));
    assert!(message(new([1 << 20, 1 << 20], vec![]).map(drop)).contains("above the limit"));
    assert!(message(new([2, 1], vec![0.0, f32::NAN]).map(drop)).contains("cell 1"));
    assert!(message(new([1, 1], vec![7e4]).unwrap().half_precision().map(drop)).contains("f16"));

    let map = new([2, 2], vec![1.0; 4]).unwrap();
    let mut probe = probe(Backend::Cpu, |x| map.at(x));
    let mut data = probe.data();
    assert!(message(data.set_grid(&map.clone().resolution(0.0))).contains("cell size"));
    assert!(message(data.set_grid(&map.clone().nearest())).contains("interpolation"));
    assert!(
        message(data.set_grid(&new([1, 1], vec![f32::INFINITY]).unwrap())).contains("nearest()")
    );
    assert!(message(data.patch_grid("map", [1, 1], [2, 1], &[0.0; 2])).contains("far edge"));
    assert!(message(data.patch_grid("map", [0, 0], [2, 1], &[0.0, f32::NAN])).contains("NaN"));
    assert!(message(data.patch_grid("mop", [0, 0], [1, 1], &[0.0])).contains("[\"map\"]"));
    assert_eq!(read(&mut probe, &[[0.5, 0.5]]), [1.0]);
}
