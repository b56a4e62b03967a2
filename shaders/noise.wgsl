// The normals of src/backend/noise.rs: Threefry4x32-13, then Box–Muller on a half circle.

fn mix_words(x: vec4u, first: u32, second: u32) -> vec4u {
    let a = x.x + x.y;
    let c = x.z + x.w;
    let b = ((x.y << first) | (x.y >> (32u - first))) ^ a;
    let d = ((x.w << second) | (x.w >> (32u - second))) ^ c;
    return vec4u(a, d, c, b);
}

fn threefry(counter: vec4u, key: vec4u) -> vec4u {
    let parity = 0x1bd11bdau ^ key.x ^ key.y ^ key.z ^ key.w;
    var x = counter + key;
    x = mix_words(mix_words(mix_words(mix_words(x, 10u, 26u), 11u, 21u), 13u, 27u), 23u, 5u);
    x += vec4u(key.yzw, parity + 1u);
    x = mix_words(mix_words(mix_words(mix_words(x, 6u, 20u), 17u, 11u), 25u, 10u), 18u, 20u);
    x += vec4u(key.zw, parity, key.x + 2u);
    x = mix_words(mix_words(mix_words(mix_words(x, 10u, 26u), 11u, 21u), 13u, 27u), 23u, 5u);
    x += vec4u(key.w, parity, key.x, key.y + 3u);
    return mix_words(x, 6u, 20u).xwzy;
}

fn box_muller(length: u32, angle: u32) -> vec2f {
    let share = f32(bitcast<i32>((length >> 1u) | 1u)) * 0x1p-31f;
    // A driver's logarithm may have the wrong sign just below 1.
    let radius = flip_sign(sqrt(abs(2.0 * log(share))), length << 31u);
    return radius * sin_cos_near_zero(f32(bitcast<i32>(angle)) * (PI * 0x1p-32f)).yx;
}

fn lattice_point(counter: vec4u, key: vec4u) -> vec4u {
    let shifts = threefry(vec4u(0u, counter.yzw), key);
    let first = reverseBits(counter.x) * ((shifts.x & 0xffffu) | 1u);
    let point = first * vec4u(1u, LATTICE, LATTICE * LATTICE, LATTICE * LATTICE * LATTICE) + shifts;
    let lengths = (point.xz << vec2u(1u)) | (point.xz >> vec2u(31u));
    return vec4u(lengths.x, point.y, lengths.y, point.w);
}

fn four_normals(problem: u32, path: u32, group: u32, stream: u32) -> vec4f {
    let counter = vec4u(path >> PAIRED, group, problem, stream);
    var words: vec4u;
    if ON_LATTICE == 1u {
        words = lattice_point(counter, dispatch.key);
    } else {
        words = threefry(counter, dispatch.key);
    }
    return vec4f(box_muller(words.x, words.y), box_muller(words.z, words.w));
}
