//! Reading a text file of bounded size.

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// The text, with every line ending in `\n`, or what is wrong with the file.
pub fn read(path: &Path, limit: usize) -> Result<String, String> {
    let mut bytes = vec![];
    (File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes)))
        .map_err(|error| error.to_string())?;
    if bytes.len() > limit {
        return Err(format!("the file is larger than the limit of {limit} bytes"));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
}
