// Grid look-ups, as in src/graph/cells.rs. `grid` holds the index of a table's first cell, then
// its three sizes.

@group(1) @binding(0) var<storage, read> cells: array<u32>;

fn cell(index: u32, is_half: bool) -> f32 {
    if is_half {
        let pair = unpack2x16float(cells[index >> 1u]);
        return select(pair.x, pair.y, (index & 1u) == 1u);
    }
    return bitcast<f32>(cells[index]);
}

struct Spot {
    index: u32,
    fraction: vec3f,
}

fn locate(grid: vec4u, at: vec3f) -> Spot {
    let last = vec3f(grid.yzw - 1u);
    let clamped = clamp(at, vec3f(), last);
    // The integer minimum keeps the index of NaN inside the table, and the fraction passes it on.
    let lost = vec3<bool>(is_nan(at.x), is_nan(at.y), is_nan(at.z));
    let whole = min(vec3u(clamped), grid.yzw - 1u);
    let index = grid.x + whole.x + grid.y * (whole.y + grid.z * whole.z);
    return Spot(index, select(clamped - vec3f(whole), at, lost));
}

fn nearest(grid: vec4u, at: vec3f, is_half: bool) -> f32 {
    let spot = locate(grid, at);
    let probe = spot.fraction.x + spot.fraction.y + spot.fraction.z;
    return select(probe, cell(spot.index, is_half), is_finite(probe));
}

fn between(low: f32, high: f32, fraction: f32) -> f32 {
    return fma(fraction, high - low, low);
}

fn along_row(index: u32, fraction: vec3f, is_half: bool) -> f32 {
    return between(cell(index, is_half), cell(index + 1u, is_half), fraction.x);
}

fn across_plane(index: u32, row: u32, fraction: vec3f, is_half: bool) -> f32 {
    let near = along_row(index, fraction, is_half);
    return between(near, along_row(index + row, fraction, is_half), fraction.y);
}

fn linear_1d(grid: vec4u, at: vec3f, is_half: bool) -> f32 {
    let spot = locate(grid, at);
    return along_row(spot.index, spot.fraction, is_half);
}

fn linear_2d(grid: vec4u, at: vec3f, is_half: bool) -> f32 {
    let spot = locate(grid, at);
    return across_plane(spot.index, grid.y, spot.fraction, is_half);
}

fn linear_3d(grid: vec4u, at: vec3f, is_half: bool) -> f32 {
    let spot = locate(grid, at);
    let near = across_plane(spot.index, grid.y, spot.fraction, is_half);
    let far = across_plane(spot.index + grid.y * grid.z, grid.y, spot.fraction, is_half);
    return between(near, far, spot.fraction.z);
}
