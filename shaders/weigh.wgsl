// Stage two: each piece's log-weights become weights, relative to its heaviest path.

const TAIL_VECTORS = HEADER - TAIL_AT;

var<workgroup> shared_maxima: array<vec4f, WORKGROUP>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let paths = paths_in(group.y);
    let log_weights = (dispatch.ending_at + group.y * dispatch.width) / 4u;
    let weights = (dispatch.weights_at + group.y * dispatch.width) / 4u;

    let peak = peak_of(log_weights, paths, thread);

    // ∑e, ∑e², the dead and the invalid. A piece is small enough to count in f32.
    var sums = vec4f();
    var maxima = vec4f(LOWEST);
    for (var i = thread; 4u * i < paths; i += WORKGROUP) {
        let bits = work[log_weights + i];
        let used = in_use(4u * i, paths);
        let alive = live(bits, used);
        let dead = used * vec4f(bits == vec4u(NEGATIVE_INFINITY));
        let values = select(vec4f(peak.value), bitcast<vec4f>(bits), alive > vec4f());
        maxima = max(maxima, select(vec4f(LOWEST), values, alive > vec4f()));
        let below = values - peak.value;
        let e = select(vec4f(), alive * exp(below), below > vec4f(NEGLIGIBLE));
        work[weights + i] = bitcast<vec4u>(e);
        let ones = vec4f(1.0);
        sums += vec4f(dot(e, ones), dot(e, e), dot(dead, ones), dot(used - alive - dead, ones));
    }
    // The barriers of the sum serve the maxima too.
    shared_maxima[thread] = maxima;
    sums = sum_over_workgroup(thread, sums);

    let summary = summary_of(group.y);
    if thread < TAIL_VECTORS {
        for (var other = thread + TAIL_VECTORS; other < WORKGROUP; other += TAIL_VECTORS) {
            maxima = max(maxima, shared_maxima[other]);
        }
        work[summary + TAIL_AT + thread] = bitcast<vec4u>(maxima);
    }
    if thread == 0u {
        work[summary] = vec4u(bitcast<vec3u>(vec3f(peak.value, sums.xy)), dispatch.ticket);
        work[summary + 1u] = vec4u(peak.lane, vec2u(sums.zw), 0u);
    }
}
