//! Reading map_server maps.

use std::io::Cursor;

use image::{DynamicImage, ImageBuffer, ImageFormat};
use pathsum::world::Map;
use tempfile::TempDir;

use crate::support::{assert_close, assert_fails};

pub const YAML: &str = "image: floor.img\nresolution: 0.5\norigin: [1, 2, 0]\nnegate: 0\n\
                    occupied_thresh: 0.65\nfree_thresh: 0.196\n";
/// The top row is black, grey and white.
pub const PGM: &[u8] = b"P5\n# saved by hand\n3 2\n255\n\x00\xcd\xfe\xfe\x32\x96";
const CELLS: [i8; 6] = [0, 100, -1, 100, -1, 0];

pub fn load(yaml: impl AsRef<[u8]>, image: &[u8]) -> pathsum::Result<Map> {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("floor.yaml"), yaml).unwrap();
    std::fs::write(folder.path().join("floor.img"), image).unwrap();
    Map::load(folder.path().join("floor.yaml"))
}

fn cells(yaml: &str, image: &[u8]) -> Vec<i8> {
    load(yaml, image).unwrap().cells().into()
}

fn encode(image: &DynamicImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(vec![]);
    image.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn png(image: DynamicImage) -> Vec<u8> {
    encode(&image, ImageFormat::Png)
}

#[test]
fn each_mode_reads_the_greys_with_the_top_row_last() {
    assert_eq!(cells(YAML, PGM), CELLS);
    assert_eq!(cells(&format!("{YAML}mode: Scale"), PGM), [0, 100, 48, 100, 0, 0]);
    assert_eq!(cells(&format!("{YAML}mode: \"RAW\""), PGM), [-1, 50, -1, 0, -1, -1]);
    for yes in ["1", "true", "Yes", "-2"] {
        let negated = YAML.replace("negate: 0", &format!("negate: {yes}"));
        assert_eq!(cells(&negated, PGM), [100, -1, -1, 0, 100, 100]);
        assert_fails(load(format!("{negated}mode: raw"), PGM), "negate must be 0 in raw mode");
    }
}

#[test]
fn unexplored_grey_is_free_under_the_old_savers_threshold() {
    assert_eq!(cells(&YAML.replace("0.196", "0.25"), PGM)[4], Map::FREE);
}

#[test]
fn a_grey_on_a_threshold_is_free_or_occupied() {
    let ends = b"P2 2 1 255 0 255";
    assert_eq!(cells(&YAML.replace("0.196", "0").replace("0.65", "1"), ends), [100, 0]);
}

#[test]
fn every_kind_of_image_gives_the_same_cells() {
    let greys = &PGM[PGM.len() - 6..];
    let grey = DynamicImage::ImageLuma8(ImageBuffer::from_raw(3, 2, greys.into()).unwrap());
    let wide: Vec<_> = greys.iter().flat_map(|&grey| [grey, grey]).collect();
    for image in [
        b"P2\n3 2\n255\n0 205 254\n254 50 150\n".into(),
        b"P2\n3 2\n15\n0 10 15\n15 3 9\n".into(),
        [b"P5 3 2 65535\n", &wide[..]].concat(),
        png(grey.to_rgb8().into()),
        png(grey.to_rgba16().into()),
        png(grey.to_luma_alpha8().into()),
        png(grey),
    ] {
        assert_eq!(cells(YAML, &image), CELLS);
    }
}

#[test]
fn every_format_gives_the_same_cells_and_none_makes_up_a_missing_part() {
    use ImageFormat::{Bmp, Gif, Jpeg, Png, Pnm, Tga, Tiff, WebP};
    // Each pixel of the small map is a block, which JPEG keeps.
    let grey = |x: u32, y: u32| [PGM[PGM.len() - 6 + (y / 16 * 3 + x / 16) as usize]; 3].into();
    let image = DynamicImage::ImageRgb8(ImageBuffer::from_fn(48, 32, grey));
    let yaml = YAML.replace("0.196", "0.1");
    let expected = cells(&yaml, &png(image.clone()));
    for format in [Bmp, Gif, Jpeg, Png, Pnm, Tga, Tiff, WebP] {
        let (folder, bytes) = (TempDir::new().unwrap(), encode(&image, format));
        let name = format!("floor.{}", format.extensions_str()[0]);
        let load = |bytes: &[u8]| {
            std::fs::write(folder.path().join(&name), bytes).unwrap();
            std::fs::write(folder.path().join("m.yaml"), yaml.replace("floor.img", &name)).unwrap();
            Map::load(folder.path().join("m.yaml"))
        };
        assert_eq!(load(&bytes).unwrap().cells(), expected, "{name}");
        assert_fails(load(&bytes[..bytes.len() * 9 / 10]), "cannot read its image");
    }
}

#[test]
fn labels_that_were_not_scaled_to_greys_are_refused() {
    let negated = YAML.replace("negate: 0", "negate: 1");
    assert_fails(load(&negated, b"P2 2 1 255 0 1"), "like a mask of 0 and 1");
    assert_fails(load(&negated, b"P2 2 1 65535 0 255"), "like a mask of 0 and 1");
    assert_eq!(cells(&negated, b"P2 2 1 1 0 1"), [0, 100]);
    assert_eq!(cells(&negated, b"P2 2 1 255 0 0"), [0, 0]);
}

#[test]
fn colour_is_its_luma_and_any_transparency_is_unknown() {
    let pixels = [[255, 0, 0, 255], [0, 0, 255, 255], [0, 0, 0, 254], [255, 255, 255, 0]];
    let image =
        png(DynamicImage::ImageRgba8(ImageBuffer::from_raw(4, 1, pixels.concat()).unwrap()));
    assert_eq!(cells(YAML, &image), [100, 100, -1, -1]);
    assert_eq!(cells(&format!("{YAML}mode: scale"), &image), [100, 100, -1, -1]);
    assert_eq!(cells(&format!("{YAML}mode: raw"), &image), [76, 29, 0, -1]);
}

#[test]
fn the_origin_turns_the_map() {
    let map = load(YAML.replace("2, 0]", "2, 1.5707963267948966]"), PGM).unwrap();
    let [x, y] = map.point([1.5, 0.5]);
    assert_close("x", x, 0.75, 1e-12);
    assert_close("y", y, 2.75, 1e-12);
    assert_eq!(
        [[x, y], [0.75, 2.25], [1.01, 2.25]].map(|at| map.cell_at(at)),
        [Some(100), Some(0), None]
    );
}

#[test]
fn yaml_as_people_save_it_reads_the_same() {
    let clean = load(YAML, PGM).unwrap();
    let utf16: Vec<_> =
        format!("\u{feff}{YAML}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(load(utf16, PGM).unwrap(), clean);
    for yaml in [
        format!("\u{feff}{}", YAML.replace('\n', "\r\n")),
        format!("---\n# Our floor\n\nnotes: {{negate: 1, by: [a, b]}}\n{YAML}\n\n...\n"),
        YAML.replace(" [1, 2, 0]", "\n  - 1.0\n  - +2e0\n  - 0 # yaw"),
        YAML.replace("floor.img", "'./floor.img'").replace("0.5", "\"0.5\""),
    ] {
        assert_eq!(load(&yaml, PGM).unwrap(), clean, "{yaml}");
    }
}

#[test]
fn a_bad_file_names_its_fault() {
    for (from, to, words) in [
        ("floor.img", "gone.pgm", "gone.pgm"),
        ("floor.img", "''", "the name of the image is empty"),
        ("resolution", "Resolution", "the key resolution is missing"),
        ("0.5", "0,5", "resolution must be a number, but is \"0,5\""),
        ("0.5", "-1", "the resolution must be"),
        ("0.196", "nan", "free_thresh must be a number"),
        ("0.196", "19.6", "free_thresh is 19.6 and occupied_thresh is 0.65"),
        ("0.196", "0.7", "must rise in that order"),
        ("0.65", "65", "from 0 to 1"),
        ("negate: 0", "negate: 0\nMode: raw", "Mode is not read"),
        ("negate: 0", "negate: 0\ntrinary: false", "trinary is not read"),
        ("[1, 2", "[1e300, 2", "the origin must be finite and within ±1e9 m"),
        ("floor.img", "./", "not a regular file"),
        (", 0]", "]", "origin must have 3"),
        ("negate: 0", "negate: maybe", "negate must be"),
        ("negate: 0", "negate: 0\nmode: binary", "trinary, scale or raw"),
        ("negate: 0", "negate: 0\nnegate: 1", "given twice"),
        ("[1, 2, 0]", "[1, 2", "not YAML"),
    ] {
        assert_fails(load(YAML.replace(from, to), PGM), words);
    }
    assert_fails(load(YAML, &PGM[..PGM.len() - 1]), "cannot read its image");
    assert_fails(load(YAML, b"no picture"), "cannot read its image");
    assert_fails(load("[".repeat(100_000), PGM), "not YAML");
    assert_fails(Map::load("no/such.yaml"), "no/such.yaml");
    assert_fails(Map::new([2, 1], 1.0, [0.0; 3], vec![0, 101]), "map cell 1");
}
