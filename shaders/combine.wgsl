// A path's one log-weight from those of each member of its group, as in src/backend/risk.rs,
// less any offset. It replaces the first member's. One thread takes one path.

@group(0) @binding(2) var<storage, read> tables: array<u32>;
@group(0) @binding(3) var<storage, read_write> work: array<u32>;

const DEAD: u32 = 0xff800000u;
const INVALID: u32 = 0x7fc00000u;

fn is_finite(bits: u32) -> bool {
    return (bits & 0x7f800000u) != 0x7f800000u;
}

fn bits_of(first: u32, member: u32) -> u32 {
    return work[first + member * dispatch.pieces_per_problem * dispatch.width];
}

fn probability_of(member: u32) -> f32 {
    return bitcast<f32>(tables[dispatch.probabilities_at + member]);
}

// The mean distance from the pivot of the worst members that together have the share `tail`.
fn tail_mean(first: u32, pivot: f32, tail: f32) -> f32 {
    var sum = 0.0;
    for (var i = 0u; i < dispatch.members; i++) {
        let own = bitcast<f32>(bits_of(first, i));
        var before = 0.0;
        for (var j = 0u; j < dispatch.members; j++) {
            let other = bitcast<f32>(bits_of(first, j));
            before += select(0.0, probability_of(j), other < own || (other == own && j < i));
        }
        sum += clamp(tail - before, 0.0, probability_of(i)) * (own - pivot);
    }
    return sum / tail;
}

fn risk(first: u32) -> u32 {
    let beta = bitcast<f32>(dispatch.beta);
    var range = vec2f(3e38, -3e38);
    var dead = 0u;
    for (var i = 0u; i < dispatch.members; i++) {
        let bits = bits_of(first, i);
        if is_finite(bits) {
            range = vec2f(min(range.x, bitcast<f32>(bits)), max(range.y, bitcast<f32>(bits)));
        } else if bits == DEAD {
            dead++;
        } else {
            return INVALID;
        }
    }
    if dead == dispatch.members || (dead > 0u && beta <= 0.0) {
        return DEAD;
    }
    let pivot = select(range.x, range.y, beta > 0.0);
    if dispatch.tail != 0u {
        return bitcast<u32>(pivot + tail_mean(first, pivot, bitcast<f32>(dispatch.tail)));
    }

    // The mean, the mean square and the mean exponential of the distance from the pivot.
    let reach = 80.0 / max(abs(beta), 1e-30);
    var sums = vec3f();
    for (var i = 0u; i < dispatch.members; i++) {
        let bits = bits_of(first, i);
        if is_finite(bits) {
            let d = bitcast<f32>(bits) - pivot;
            let bent = beta * clamp(d, -reach, reach);
            sums += probability_of(i) * vec3f(d, bent * d, exp(bent));
        }
    }
    // A logarithm near 1 loses its digits, and the series needs only two terms there.
    if (dead == 0u && range.y - range.x < reach / 4000.0) || beta == 0.0 {
        return bitcast<u32>(pivot + sums.x + 0.5 * (sums.y - beta * sums.x * sums.x));
    }
    return bitcast<u32>(pivot + log(sums.z) / beta);
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= dispatch.paths {
        return;
    }
    let piece = id.y * dispatch.members * dispatch.pieces_per_problem;
    let first = dispatch.ending_at + piece * dispatch.width + id.x;
    var bits = work[first];
    if dispatch.members > 1u {
        bits = risk(first);
    }
    if dispatch.offsets_at != 0u && is_finite(bits) {
        // The host has changed the sign.
        let offset = tables[dispatch.offsets_at + id.x];
        let sum = bitcast<f32>(bits) + bitcast<f32>(offset);
        bits = select(offset, bitcast<u32>(sum), is_finite(offset));
    }
    work[first] = bits;
}
