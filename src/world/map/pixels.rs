//! From a map's image to its cells, by the rules of Nav2's map_server.

use std::error::Error;
use std::path::Path;

use image::{DynamicImage, GenericImageView, ImageDecoder, ImageFormat, ImageReader, Rgba};

use super::{Map, check_size};
use crate::limits;
use crate::world::text::check_length;

/// The most that a byte of a file can decode to: deflate's 1,032 bytes, with each bit an RGBA pixel.
const MOST_EXPANSION: u64 = 1032 * 32;
/// A WebP of any length may decode to this many bytes, since it spends none on a blank area.
const BLANK_WEBP: u64 = 1 << 28;

#[derive(PartialEq)]
pub enum Mode {
    Trinary,
    Scale,
    Raw,
}

/// What each grey means. Nav2 compares in f32, which decides a grey that lies on a threshold.
pub struct Shading {
    pub mode: Mode,
    pub negate: bool,
    pub free: f32,
    pub occupied: f32,
}

impl Shading {
    fn cell(&self, grey: u8) -> i8 {
        let lightness = f32::from(grey) / 255.0;
        let chance = if self.negate { lightness } else { 1.0 - lightness };
        match self.mode {
            Mode::Raw if grey <= 100 => grey as i8,
            Mode::Raw => Map::UNKNOWN,
            _ if chance <= self.free => Map::FREE,
            _ if chance >= self.occupied => Map::OCCUPIED,
            Mode::Trinary => Map::UNKNOWN,
            Mode::Scale => {
                ((chance - self.free) / (self.occupied - self.free) * 100.0).round() as i8
            }
        }
    }
}

/// The Rec. 601 luma as GraphicsMagick gives it to Nav2: rounded to 16 bits, and then cut to 8.
fn grey(colour: [u8; 3]) -> u8 {
    let [red, green, blue] = colour.map(u32::from);
    (((299 * red + 587 * green + 114 * blue) * 257 + 500) / 1000 / 257) as u8
}

/// Whether a JPEG's last scan is followed by its end mark. The decoder would make up what is
/// missing.
fn is_whole_jpeg(bytes: &[u8]) -> bool {
    let last = |mark: u8| bytes.array_windows().rposition(|&pair| pair == [0xff, mark]);
    last(0xd9) > last(0xda)
}

/// Refuses labels that were saved as they are, such as 0 and 1, or 8-bit greys in 16 bits.
fn check_not_mask(image: &DynamicImage) -> Result<(), &'static str> {
    let lightest =
        |(.., Rgba([red, green, blue, _])): (u32, u32, Rgba<u8>)| red.max(green).max(blue);
    let mut shades = image.pixels().map(lightest).filter(|&shade| shade > 0).peekable();
    if shades.peek().is_some() && shades.all(|shade| shade == 1) {
        Err("it is all black or 1/255 above, like a mask of 0 and 1; scale it up to white")
    } else {
        Ok(())
    }
}

/// The map's size and its cells.
pub fn read(path: &Path, shading: &Shading) -> Result<([usize; 2], Vec<i8>), Box<dyn Error>> {
    let file = path.metadata()?;
    // Opening a pipe would wait for ever.
    if !file.is_file() {
        return Err("it is not a regular file".into());
    }
    check_length(file.len(), limits::MAP_IMAGE_BYTES)?;
    let reader = ImageReader::open(path)?.with_guessed_format()?;
    let format = reader.format();
    if format == Some(ImageFormat::Jpeg) && !is_whole_jpeg(&std::fs::read(path)?) {
        return Err("it is cut short".into());
    }
    let decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    let size = [width as usize, height as usize];
    check_size(size)?;
    let blank = if format == Some(ImageFormat::WebP) { BLANK_WEBP } else { 0 };
    if decoder.total_bytes() > blank.max(file.len() * MOST_EXPANSION) {
        return Err(format!(
            "it is cut short: {} bytes cannot hold {width} × {height} pixels",
            file.len()
        )
        .into());
    }
    let image = DynamicImage::from_decoder(decoder)?;
    check_not_mask(&image)?;

    let of_grey: [i8; 256] = std::array::from_fn(|grey| shading.cell(grey as u8));
    let cell = |Rgba([red, green, blue, alpha]): Rgba<u8>| {
        let is_hidden = alpha < u8::MAX && shading.mode != Mode::Raw;
        if is_hidden { Map::UNKNOWN } else { of_grey[usize::from(grey([red, green, blue]))] }
    };
    let mut cells = Vec::with_capacity(size[0] * size[1]);
    for row in (0..height).rev() {
        cells.extend((0..width).map(|column| cell(image.get_pixel(column, row))));
    }
    Ok((size, cells))
}
