// Stage one. Each thread takes one path through a span of steps, with its noise and its carried
// values in registers. Generated code adds the model: `draw`, `take_step`, `finish`, and the
// functions that move the carried values.

@group(0) @binding(1) var<uniform> per_run: array<vec4u, PER_RUN_VECTORS>;
@group(0) @binding(2) var<storage, read> tables: array<u32>;
@group(0) @binding(3) var<storage, read_write> work: array<u32>;

var<private> normals: array<f32, NORMALS_PER_BATCH>;
var<private> carried: array<f32, CARRIED>;

fn table(index: u32) -> f32 {
    return bitcast<f32>(tables[index]);
}

// `first` is the path's place in the first of some columns.
fn write_column(first: u32, column: u32, value: f32) {
    work[first + column * dispatch.stride] = bitcast<u32>(value);
}

fn read_column(first: u32, column: u32) -> f32 {
    return bitcast<f32>(work[first + column * dispatch.stride]);
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let piece = dispatch.first_piece + id.y;
    let problem = piece / dispatch.pieces_per_problem;
    let offset = piece % dispatch.pieces_per_problem * dispatch.width + id.x;
    if offset >= dispatch.paths {
        return;
    }
    let lane = id.y * dispatch.width + id.x;
    let noise_id = tables[dispatch.noise_ids_at + problem];

    if dispatch.first_step == 0u {
        start(dispatch.starts_at + problem * CARRIED);
    } else {
        resume(dispatch.carried_at + lane);
    }
    var t = dispatch.first_step;
    var outputs = dispatch.outputs_at + lane;
    while t < dispatch.end_step {
        draw(noise_id, dispatch.first_path + offset, t * NORMALS / 4u);
        for (var turn = 0u; turn < NORMALS_PER_BATCH / NORMALS; turn++) {
            if t < dispatch.end_step {
                take_step(dispatch.per_step_at + t * PER_STEP, outputs);
                outputs += OUTPUTS * dispatch.stride;
                t++;
            }
        }
    }

    if t != dispatch.end_step {
        // Some drivers silently cut a long loop short.
        work[0] = dispatch.ticket;
    } else if t == dispatch.steps {
        finish(dispatch.per_step_at + t * PER_STEP, dispatch.ending_at + lane);
    } else {
        suspend(dispatch.carried_at + lane);
    }
}
