//! A map's YAML, a zero byte, and its image. Whatever loads must give finite fields.
#![no_main]

use std::io::Cursor;

use image::{DynamicImage, GrayImage, ImageFormat};
use libfuzzer_sys::fuzz_target;
use pathsum::Result;
use pathsum::world::{CostToGo, DistanceField, Footprint, Map, Obstacles};
use pathsum_fuzz::{sow, write};

const YAML: [&str; 3] = [
    "image: floor\nresolution: 0.5\norigin: [1, 2, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n",
    "---\nimage: 'floor'\nmode: scale\nresolution: 1e-4\norigin:\n  - 7e5\n  - -5e6\n  - 1e4\nnegate: true\noccupied_thresh: 1\nfree_thresh: 0\n",
    "{image: floor, mode: raw, resolution: &r 9e3, origin: [1e9, 0, 1e300], negate: no, occupied_thresh: 0, free_thresh: 1, notes: [*r]}",
];

fn seeds() -> Vec<Vec<u8>> {
    let shade = |x: u32, y: u32| [[254, 254, 254, 254, 0, 205, 50][(x * y) as usize % 7]].into();
    let grey = DynamicImage::from(GrayImage::from_fn(9, 6, shade));
    let encode = |image: DynamicImage, format| {
        let mut bytes = Cursor::new(vec![]);
        image.write_to(&mut bytes, format).unwrap();
        bytes.into_inner()
    };
    let images = [
        b"P1 3 2 0 1 0 0 0 0".into(),
        b"P2\n# A floor\n3 2\n15\n0 10 15\n15 3 9\n".into(),
        b"P5 2 1 65535\n\xff\xff\x00\x10".into(),
        encode(grey.clone(), ImageFormat::Pnm),
        encode(grey.clone(), ImageFormat::Bmp),
        encode(grey.to_rgba8().into(), ImageFormat::Bmp),
        encode(grey.to_rgba16().into(), ImageFormat::Png),
        encode(grey.to_luma_alpha8().into(), ImageFormat::Png),
        encode(grey.clone(), ImageFormat::Jpeg),
        encode(grey.clone(), ImageFormat::Tiff),
        encode(grey.clone(), ImageFormat::WebP),
        encode(grey.to_rgba8().into(), ImageFormat::Gif),
        encode(grey, ImageFormat::Png),
    ];
    let with_each =
        |yaml: &str| images.clone().map(|image| [yaml.as_bytes(), &[0], &image].concat());
    YAML.map(with_each).concat()
}

fuzz_target!(init: sow("map", seeds()), |bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |&byte| byte == 0);
    let [yaml, image] = ["floor.yaml", "floor"].map(|name| write(name, parts.next().unwrap_or(&[])));
    // A changed name could be that of any file.
    if Map::image_of(&yaml).is_ok_and(|named| named == image)
        && let Ok(map) = Map::load(&yaml)
        && map.cells().len() <= 1 << 14
    {
        _ = [true, false].map(|off_map| measure(&map, off_map));
    }
});

fn measure(map: &Map, off_map: bool) -> Result<()> {
    let (cell, [width, height]) = (map.resolution(), map.size().map(|side| side as f64));
    let obstacles = Obstacles { off_map, reach: 6.0 * cell, ..Obstacles::default() };
    let walls = DistanceField::with("walls", map, obstacles)?;
    let (corner, middle) = (map.point([0.5; 2]), map.point([width / 2.0, height / 2.0]));
    let is_blocked = !(0..obstacles.threshold).contains(&map.cells()[0]);
    assert_eq!(walls.value(corner) < 0.0, is_blocked);
    let body = Footprint::circle(cell / 4.0)?;
    assert_eq!(walls.touches(&body, [corner[0], corner[1], 0.0]), is_blocked);
    let way = CostToGo::new("way", &walls, middle, 0.0, 2.0 * cell)?;
    assert!(way.value(corner).is_finite() && way.is_reachable_from(middle));
    Ok(())
}
