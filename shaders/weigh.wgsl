// Stage two: each piece's log-weights become weights, relative to its heaviest path.

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let paths = paths_in(group.y);
    let log_weights = (dispatch.ending_at + group.y * dispatch.width) / 4u;
    let weights = (dispatch.weights_at + group.y * dispatch.width) / 4u;

    let peak = peak_of(log_weights, paths, thread);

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
