// The tempering of src/backend/reweighting.rs. One workgroup takes all paths of one group, and
// tries four temperatures in each pass over them.

var<workgroup> shared_total: vec4f;

// Every thread gets the total.
fn total(thread: u32, value: vec4f) -> vec4f {
    let sum = sum_over_workgroup(thread, value);
    if thread == 0u {
        shared_total = sum;
    }
    workgroupBarrier();
    let result = shared_total;
    workgroupBarrier();
    return result;
}

// The new log-weights of four paths.
fn tempered(bits: vec4u, alive: vec4f, peak: f32, temperature: f32) -> vec4f {
    let gaps = peak - select(vec4f(peak), bitcast<vec4f>(bits), alive > vec4f());
    let x = min(gaps, vec4f(min(temperature, 1e8) * 1e30)) * (1.0 / temperature);
    var logs = -x;
    if dispatch.weight_function == TSALLIS {
        let bend = bitcast<f32>(dispatch.bend);
        let base = 1.0 - bend * x;
        logs = select(vec4f(WEIGHTLESS), log(max(base, vec4f(1e-30))) / bend, base > vec4f());
    } else if dispatch.weight_function == STEP {
        logs = select(vec4f(WEIGHTLESS), vec4f(), x <= vec4f(1.0));
    }
    return max(logs, vec4f(WEIGHTLESS));
}

// ∑w, and ∑w log w or else ∑w².
fn sums(logs: vec4f, alive: vec4f, with_logs: bool) -> vec2f {
    let weights = alive * exp(logs);
    return vec2f(dot(weights, alive), dot(weights, select(weights, logs, with_logs)));
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let piece = group.y * dispatch.members * dispatch.pieces_per_problem;
    let first = (dispatch.ending_at + piece * dispatch.width) / 4u;
    let paths = dispatch.paths;
    let peak = peak_of(first, paths, thread);

    var counts = vec4f();
    for (var i = thread; 4u * i < paths; i += WORKGROUP) {
        counts += live(work[first + i], in_use(4u * i, paths));
    }
    let living = dot(total(thread, counts), vec4f(1.0));
    let count = bitcast<f32>(dispatch.count);
    let wanted = min(count, max(living / 2.0, count * living / f32(paths)));
    let by_entropy = dispatch.by_entropy == 1u;

    // Positive floats are ordered as their bits, which are close to their logarithm.
    var low = dispatch.lowest;
    var high = dispatch.highest;
    for (var turn = 0u; turn < dispatch.searches; turn++) {
        let stride = (high - low) / 5u;
        let four = bitcast<vec4f>(low + stride * vec4u(1u, 2u, 3u, 4u));
        var a = vec4f();
        var b = vec4f();
        for (var i = thread; 4u * i < paths; i += WORKGROUP) {
            let bits = work[first + i];
            let alive = live(bits, in_use(4u * i, paths));
            let x = sums(tempered(bits, alive, peak.value, four.x), alive, by_entropy);
            let y = sums(tempered(bits, alive, peak.value, four.y), alive, by_entropy);
            let z = sums(tempered(bits, alive, peak.value, four.z), alive, by_entropy);
            let w = sums(tempered(bits, alive, peak.value, four.w), alive, by_entropy);
            a += vec4f(x.x, y.x, z.x, w.x);
            b += vec4f(x.y, y.y, z.y, w.y);
        }
        a = max(total(thread, a), vec4f(1.0));
        b = total(thread, b);
        let found = select(a * a / max(b, vec4f(1.0)), a * exp(-b / a), by_entropy);
        let below = u32(dot(vec4f(found < vec4f(wanted)), vec4f(1.0)));
        low += below * stride;
        high = select(low + stride, high, below == 4u);
    }

    let temperature = bitcast<f32>(high);
    var last = vec2f();
    for (var i = thread; 4u * i < paths; i += WORKGROUP) {
        let bits = work[first + i];
        let alive = live(bits, in_use(4u * i, paths));
        let logs = tempered(bits, alive, peak.value, temperature);
        work[first + i] = select(bits, bitcast<vec4u>(logs), alive > vec4f());
        last += sums(logs, alive, true);
    }
    let all = sum_over_workgroup(thread, vec4f(last, 0.0, 0.0));
    if thread == 0u {
        let sum = max(all.x, 1.0);
        let found = vec3f(temperature, peak.value, log(sum) - all.y / sum);
        work[summary_of(piece) + 2u] = vec4u(bitcast<vec3u>(found), peak.lane);
    }
}
