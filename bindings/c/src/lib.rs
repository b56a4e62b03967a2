//! The C interface. It only translates: all logic is in the library.
//!
//! Every function's safety contract is the same: each pointer is null, or is valid for the number
//! of entries given with it, or is a live object of this library that no other thread is using.
#![allow(clippy::missing_safety_doc)]

mod arguments;
mod command;
mod controller;
mod data;
mod maps;
mod movers;
mod outcome;
mod settings;
mod tracks;

use std::ffi::c_char;

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn pathsum_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[test]
fn the_header_is_current() {
    let (folder, mut header) = (env!("CARGO_MANIFEST_DIR"), vec![]);
    let config = cbindgen::Config::from_root_or_default(folder);
    let builder =
        cbindgen::Builder::new().with_config(config).with_src(format!("{folder}/src/lib.rs"));
    builder.generate().unwrap().write(&mut header);
    let file = format!("{folder}/include/pathsum.h");
    if std::env::var_os("WRITE_HEADER").is_some() {
        std::fs::write(&file, &header).unwrap();
    }
    assert!(std::fs::read(file).unwrap() == header, "run this test with WRITE_HEADER=1");
}
