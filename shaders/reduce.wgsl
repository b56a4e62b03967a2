// What the stages after the roll-out share. One workgroup reduces one column of one piece, and
// reads four paths at a time.
//
// A piece's summary is: (peak, ∑e, ∑e², ticket), (heaviest lane, dead, invalid, 0), what tempering
// found as (temperature, peak, entropy, best path), from TAIL_AT the largest live log-weight among
// the lanes of each remainder mod 64, and from HEADER (centre, ∑ed, ∑e²d, √∑e²d²) for each column,
// where d is a value less the centre.

@group(0) @binding(3) var<storage, read_write> work: array<vec4u>;

var<workgroup> shared_sums: array<vec4f, WORKGROUP>;

fn summary_of(piece: u32) -> u32 {
    return 1u + piece * dispatch.summary_size;
}

fn paths_in(piece: u32) -> u32 {
    let before = (dispatch.first_piece + piece) % dispatch.pieces_per_problem * dispatch.width;
    return min(dispatch.width, dispatch.paths - before);
}

// A fixed tree, so that rounding is small and repeatable. Thread 0 gets the total.
fn sum_over_workgroup(thread: u32, value: vec4f) -> vec4f {
    var sum = value;
    for (var span = WORKGROUP / 4u; span > 0u; span /= 4u) {
        if thread >= span && thread < 4u * span {
            shared_sums[thread] = sum;
        }
        workgroupBarrier();
        if thread < span {
            sum += shared_sums[thread + span];
            sum += shared_sums[thread + 2u * span] + shared_sums[thread + 3u * span];
        }
    }
    return sum;
}
