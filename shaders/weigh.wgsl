// Stage two: each piece's log-weights become weights, relative to its heaviest path.
//
// Infinity and NaN are told by their bits, and never enter the arithmetic.

const NEGATIVE_INFINITY: u32 = 0xff800000u;
const LOWEST: f32 = -0x1.fffffep127f;

struct Peak {
    value: f32,
    lane: u32,
}

var<workgroup> shared_peaks: array<Peak, WORKGROUP>;

fn higher(a: Peak, b: Peak) -> Peak {
    let second = b.value > a.value;
    return Peak(select(a.value, b.value, second), select(a.lane, b.lane, second));
}

fn peak_over_workgroup(thread: u32, own: Peak) -> Peak {
    shared_peaks[thread] = own;
    for (var span = WORKGROUP / 2u; span > 0u; span /= 2u) {
        workgroupBarrier();
        if thread < span {
            shared_peaks[thread] = higher(shared_peaks[thread], shared_peaks[thread + span]);
        }
    }
    workgroupBarrier();
    return shared_peaks[0];
}

// 1 for each of four lanes that holds a path, and else 0.
fn in_use(first: u32, paths: u32) -> vec4f {
    return vec4f(first + vec4u(0u, 1u, 2u, 3u) < vec4u(paths));
}

fn live(bits: vec4u, used: vec4f) -> vec4f {
    return used * vec4f((bits & vec4u(0x7f800000u)) != vec4u(0x7f800000u));
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let paths = paths_in(group.y);
    let log_weights = (dispatch.ending_at + group.y * dispatch.width) / 4u;
    let weights = (dispatch.weights_at + group.y * dispatch.width) / 4u;

    var peak = Peak(LOWEST, 0u);
    for (var i = thread; 4u * i < paths; i += WORKGROUP) {
        let bits = work[log_weights + i];
        let is_live = live(bits, in_use(4u * i, paths)) > vec4f();
        let values = select(vec4f(LOWEST), bitcast<vec4f>(bits), is_live);
        peak = higher(peak, higher(Peak(values.x, 4u * i), Peak(values.y, 4u * i + 1u)));
        peak = higher(peak, higher(Peak(values.z, 4u * i + 2u), Peak(values.w, 4u * i + 3u)));
    }
    peak = peak_over_workgroup(thread, peak);

    // ∑e, ∑e², the dead and the invalid. A piece is small enough to count in f32.
    var sums = vec4f();
    for (var i = thread; 4u * i < paths; i += WORKGROUP) {
        let bits = work[log_weights + i];
        let used = in_use(4u * i, paths);
        let alive = live(bits, used);
        let dead = used * vec4f(bits == vec4u(NEGATIVE_INFINITY));
        let values = select(vec4f(peak.value), bitcast<vec4f>(bits), alive > vec4f());
        let below = values - peak.value;
        let e = select(vec4f(), alive * exp(below), below > vec4f(NEGLIGIBLE));
        work[weights + i] = bitcast<vec4u>(e);
        let ones = vec4f(1.0);
        sums += vec4f(dot(e, ones), dot(e, e), dot(dead, ones), dot(used - alive - dead, ones));
    }
    sums = sum_over_workgroup(thread, sums);

    if thread == 0u {
        let summary = summary_of(group.y);
        work[summary] = vec4u(bitcast<vec3u>(vec3f(peak.value, sums.xy)), dispatch.ticket);
        work[summary + 1u] = vec4u(peak.lane, vec2u(sums.zw), 0u);
    }
}
