//! C's pointers as Rust's references. Each function relies on the contract at the crate's root.

use std::ffi::{CStr, c_char};

use pathsum::{Backend, Error, Result, limits};

use crate::outcome::{PathsumResult, guard};

pub fn invalid(name: &str, rule: &'static str, value: impl ToString) -> Error {
    Error::Invalid { name: name.into(), rule, value: value.to_string() }
}

fn null(name: &str) -> Error {
    invalid(name, "a valid pointer", "null")
}

pub unsafe fn object<'a, T>(name: &str, pointer: *const T) -> Result<&'a T> {
    // SAFETY: by the contract.
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

pub unsafe fn object_mut<'a, T>(name: &str, pointer: *mut T) -> Result<&'a mut T> {
    // SAFETY: by the contract.
    unsafe { pointer.as_mut() }.ok_or_else(|| null(name))
}

pub unsafe fn text<'a>(name: &str, pointer: *const c_char) -> Result<&'a str> {
    // SAFETY: by the contract, and `object` has ruled out null.
    let text = unsafe { CStr::from_ptr(object(name, pointer).map(|_| pointer)?) };
    text.to_str().map_err(|_| invalid(name, "UTF-8", text.to_string_lossy()))
}

/// An array with an entry for each combination of `counts`, which is refused unread past `limit`.
pub unsafe fn array<'a, T>(
    name: &str,
    pointer: *const T,
    counts: &[usize],
    limit: usize,
) -> Result<&'a [T]> {
    let count = counts.iter().fold(1, |all: usize, &count| all.saturating_mul(count));
    if count > limit {
        let size = format_args!("{count} entries long, above the limit of {limit}");
        return Err(invalid(name, "shorter", size));
    }
    match (count, pointer.is_null()) {
        (0, _) => Ok(&[]),
        (_, true) => Err(null(name)),
        // SAFETY: by the contract.
        _ => Ok(unsafe { std::slice::from_raw_parts(pointer, count) }),
    }
}

/// An array that the caller may leave out.
pub unsafe fn optional<'a, T>(
    name: &str,
    pointer: *const T,
    counts: &[usize],
    limit: usize,
) -> Result<Option<&'a [T]>> {
    // SAFETY: by the contract.
    (!pointer.is_null()).then(|| unsafe { array(name, pointer, counts, limit) }).transpose()
}

/// An array of `count` rows of `width` numbers.
pub unsafe fn rows<'a>(values: *const f64, count: usize, width: usize) -> Result<Vec<&'a [f64]>> {
    // SAFETY: by the contract.
    let all =
        unsafe { array("the list of rows", values, &[count, width], limits::HORIZON_VALUES) }?;
    Ok(all.chunks(width.max(1)).collect())
}

/// A back end by its name, with at most this many threads on the CPU, or with 0 all cores.
pub unsafe fn hardware(name: *const c_char, threads: usize) -> Result<Backend> {
    // SAFETY: by the contract.
    let backend: Backend = unsafe { text("the back end", name) }?.parse()?;
    if threads == 0 { Ok(backend) } else { backend.with_threads(threads) }
}

/// Writes a result where the caller asked for it, which may be uninitialised memory.
pub unsafe fn give<T>(name: &str, place: *mut T, make: impl FnOnce() -> Result<T>) -> Result<()> {
    if place.is_null() {
        return Err(null(name));
    }
    let value = make()?;
    // SAFETY: by the contract.
    unsafe { place.write(value) };
    Ok(())
}

/// The body of a function that makes an object for the caller to free.
pub unsafe fn create<T>(place: *mut *mut T, make: impl FnOnce() -> Result<T>) -> PathsumResult {
    let boxed = || Ok(Box::into_raw(Box::new(make()?)));
    // SAFETY: by the contract.
    guard(|| unsafe { give("the place for the object", place, boxed) })
}

pub unsafe fn free<T>(pointer: *mut T) {
    if !pointer.is_null() {
        // SAFETY: by the contract, it came from `create`.
        let value = unsafe { Box::from_raw(pointer) };
        guard(|| {
            drop(value);
            Ok(())
        });
    }
}
