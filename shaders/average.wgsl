// Stage three: the weighted sums of one column, centred on the piece's heaviest path.

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let paths = paths_in(group.y);
    let summary = summary_of(group.y);
    let weights = (dispatch.weights_at + group.y * dispatch.width) / 4u;
    let column = (dispatch.outputs_at + group.x * dispatch.stride + group.y * dispatch.width) / 4u;
    let heaviest = work[summary + 1u].x;
    let centre = bitcast<f32>(work[column + heaviest / 4u][heaviest % 4u]);
    // Squares must stay in range. The heaviest path may have the least value, so another has a say.
    let other = select(0.0, bitcast<f32>(work[column].x), bitcast<f32>(work[weights].x) > 0.0);
    let size = max(abs(centre), abs(other));
    let scale_up = select(1.0, RESCALING, size > 0.0 && size < ORDINARY.x);
    let scale = select(scale_up, 1.0 / RESCALING, size > ORDINARY.y);

    var first = vec4f();
    var mixed = vec4f();
    var second = vec4f();
    for (var i = thread; 4u * i < paths; i += WORKGROUP) {
        let e = bitcast<vec4f>(work[weights + i]);
        // A path of no weight may hold NaN.
        let term = e * select(vec4f(), scale * (bitcast<vec4f>(work[column + i]) - centre), e > vec4f());
        first += term;
        mixed = fma(e, term, mixed);
        second = fma(term, term, second);
    }
    let ones = vec4f(1.0);
    let own = vec4f(0.0, dot(first, ones), dot(mixed, ones), dot(second, ones));
    let sums = sum_over_workgroup(thread, own);

    if thread == 0u {
        let found = vec4f(centre, vec3f(sums.yz, sqrt(sums.w)) / scale);
        work[summary + HEADER + dispatch.first_column + group.x] = bitcast<vec4u>(found);
    }
}
