// Telling live paths from others, and finding the heaviest. Infinity and NaN are told by their
// bits, and never enter the arithmetic.

const NEGATIVE_INFINITY: u32 = 0xff800000u;
const LOWEST: f32 = -0x1.fffffep127f;

struct Peak {
    value: f32,
    lane: u32,
}

var<workgroup> shared_peaks: array<Peak, WORKGROUP>;

fn higher(a: Peak, b: Peak) -> Peak {
    let second = b.value > a.value || (b.value == a.value && b.lane < a.lane);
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

// The peak of some log-weights that start at vector `first`. Every thread gets it.
fn peak_of(first: u32, paths: u32, thread: u32) -> Peak {
    var peak = Peak(LOWEST, 0u);
    for (var i = thread; 4u * i < paths; i += WORKGROUP) {
        let bits = work[first + i];
        let is_live = live(bits, in_use(4u * i, paths)) > vec4f();
        let values = select(vec4f(LOWEST), bitcast<vec4f>(bits), is_live);
        peak = higher(peak, higher(Peak(values.x, 4u * i), Peak(values.y, 4u * i + 1u)));
        peak = higher(peak, higher(Peak(values.z, 4u * i + 2u), Peak(values.w, 4u * i + 3u)));
    }
    return peak_over_workgroup(thread, peak);
}
