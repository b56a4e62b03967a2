//! Reading a text file of bounded size.

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub fn check_length(length: u64, limit: usize) -> Result<(), String> {
    if length > limit as u64 {
        Err(format!("the file is larger than the limit of {limit} bytes"))
    } else {
        Ok(())
    }
}

/// The text, with every line ending in `\n`, or what is wrong with the file.
pub fn read(path: &Path, limit: usize) -> Result<String, String> {
    let file = File::open(path).map_err(|error| error.to_string())?;
    let mut bytes = vec![];
    // A pipe has no length until it has been read.
    check_length(file.metadata().map_or(0, |facts| facts.len()), limit)?;
    let length = file.take(limit as u64 + 1).read_to_end(&mut bytes);
    check_length(length.map_err(|error| error.to_string())? as u64, limit)?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.into()
    })
}
