//! The bytes of a file: a mark, a version, a length and a CRC-32, all little-endian, and then CBOR.

use std::cmp::Ordering;
use std::io::Read;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result, require_memory, require_within};
use crate::limits;

const MARK: &[u8; 8] = b"PATHSUM\0";
const VERSION: u32 = 2;
const HEADER: usize = 24;

pub fn seal(contents: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; HEADER];
    ciborium::into_writer(contents, &mut bytes).map_err(|error| Error::Model(error.to_string()))?;
    let (header, body) = bytes.split_at_mut(HEADER);
    require_within("the size of the saved model", limits::MODEL_BYTES, body.len())?;
    let (length, sum) = (body.len() as u64, crc32fast::hash(body));
    header.copy_from_slice(
        &[&MARK[..], &VERSION.to_le_bytes(), &length.to_le_bytes(), &sum.to_le_bytes()].concat(),
    );
    Ok(bytes)
}

/// Gives the format and the contents. Where the `size` of the source is known, a wrong one is
/// refused before the body is read.
pub fn open<T: DeserializeOwned>(
    mut source: impl Read,
    size: Option<u64>,
) -> Result<(u32, T), String> {
    let mut take = |most: u64| {
        let mut bytes = vec![];
        source
            .by_ref()
            .take(most)
            .read_to_end(&mut bytes)
            .map(|_| bytes)
            .map_err(|error| error.to_string())
    };
    let header = take(HEADER as u64)?;
    if !header.starts_with(MARK) {
        return Err("this is not a saved pathsum model".into());
    }
    let damaged = |how: &str| Err(format!("the saved model is damaged: {how}"));
    if header.len() < HEADER {
        return damaged("it is cut short");
    }
    let number =
        |bytes: &[u8]| bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte));
    let [version, length, sum] = [8..12, 12..20, 20..24].map(|field| number(&header[field]));
    if version > VERSION.into() {
        return Err(format!(
            "the model was saved in format {version} by a newer pathsum, and this one reads up to format {VERSION}"
        ));
    }
    if length > limits::MODEL_BYTES as u64 {
        return Err(format!(
            "the saved model has {length} bytes, above the limit of {}",
            limits::MODEL_BYTES
        ));
    }
    let wrong_length = size.map(|size| size.saturating_sub(HEADER as u64)).filter(|&n| n != length);
    let body = if wrong_length.is_some() { vec![] } else { take(length + 1)? };
    match wrong_length.unwrap_or(body.len() as u64).cmp(&length) {
        Ordering::Less => damaged("it is cut short"),
        Ordering::Greater => damaged("there are bytes past its end"),
        _ if version == 0 || u64::from(crc32fast::hash(&body)) != sum => {
            damaged("its checksum is wrong")
        }
        _ => {
            // The data is decoded into lists that grow by doubling, and then converted.
            require_memory("the saved model", body.len(), 3).map_err(|error| error.to_string())?;
            ciborium::from_reader(&body[..])
                .map(|contents| (version as u32, contents))
                .map_err(|error| format!("the saved model is malformed: {error}"))
        }
    }
}
