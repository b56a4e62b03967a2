// Stage one. Each thread takes one path through a span of steps, with its noise and its carried
// values in registers. Generated code adds the model: `begin`, `take_step` and `finish`, and the
// functions that draw the noise and move the carried values.
//
// With large dense layers a workgroup has more threads than paths, and the rest help with those.

// These two are one buffer, whose start is also bound as uniforms, the fastest memory to read.
@group(0) @binding(1) var<uniform> uniforms: array<vec4u, UNIFORM_VECTORS>;
@group(0) @binding(2) var<storage, read> tables: array<vec4u>;
@group(0) @binding(3) var<storage, read_write> work: array<u32>;

// The first vector of this problem's table.
var<private> table: u32;
var<private> draws: array<f32, DRAWS>;
var<private> carried: array<f32, CARRIED>;
var<private> thread: u32;
var<workgroup> activations: array<vec4f, ACTIVATIONS>;

fn has_path() -> bool {
    return THREADS == PATHS || thread < PATHS;
}

fn word(index: u32) -> u32 {
    return tables[index / 4u][index % 4u];
}

// `first` is the path's place in the first of some columns.
fn write_column(first: u32, column: u32, value: f32) {
    work[first + column * dispatch.stride] = bitcast<u32>(value);
}

fn read_column(first: u32, column: u32) -> f32 {
    return bitcast<f32>(work[first + column * dispatch.stride]);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let piece = dispatch.first_piece + group.y;
    let problem = piece / dispatch.pieces_per_problem;
    let first = piece % dispatch.pieces_per_problem * dispatch.width + group.x * PATHS;
    // All threads must reach a barrier, so a workgroup is filled up with paths that nothing reads.
    if first >= dispatch.paths {
        return;
    }
    thread = index;
    let lane = group.y * dispatch.width + group.x * PATHS + thread % PATHS;
    let noise_id = word(dispatch.noise_ids_at + problem);
    let path = dispatch.first_path + first + thread;
    table = FIRST_TABLE + problem * TABLE_STRIDE;
    let rows = table + FIRST_ROW;

    if dispatch.first_step == 0u {
        start(dispatch.starts_at + problem * CARRIED);
        draw_for_path(noise_id, path);
        begin(rows);
    } else {
        resume(dispatch.carried_at + lane);
    }
    var t = dispatch.first_step;
    var outputs = dispatch.outputs_at + lane;
    while t < dispatch.end_step {
        if has_path() {
            draw(noise_id, path, t * NORMALS / 4u);
        }
        for (var turn = 0u; turn < STEPS_PER_BATCH; turn++) {
            if t < dispatch.end_step {
                take_step(rows + t * ROW_VECTORS, outputs);
                outputs += OUTPUTS * dispatch.stride;
                t++;
            }
        }
    }

    if t == dispatch.steps {
        finish(rows + t * ROW_VECTORS, dispatch.ending_at + lane);
    } else if has_path() {
        suspend(dispatch.carried_at + lane);
    }

    // Some drivers give a thread a budget of loop passes, and then silently run each loop once.
    var probe = 1u;
    for (var turn = 0u; turn < dispatch.probe_passes; turn++) {
        probe = probe * probe + 1u;
    }
    if probe != 5u {
        work[0] = dispatch.ticket;
    }
}
