//! C's pointers as Rust's references. Each function relies on the contract at the crate's root.

use std::ffi::{CStr, c_char};

use pathsum::{Error, Result};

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

/// An array with an entry for each combination of `counts`.
pub unsafe fn array<'a, T>(name: &str, pointer: *const T, counts: &[usize]) -> Result<&'a [T]> {
    let count = counts.iter().fold(1, |all: usize, &count| all.saturating_mul(count));
    if count > pathsum::limits::RESULT_VALUES {
        return Err(invalid(name, "at most 2^28 entries long", format_args!("{counts:?}")));
    }
    match (count, pointer.is_null()) {
        (0, _) => Ok(&[]),
        (_, true) => Err(null(name)),
        // SAFETY: by the contract.
        _ => Ok(unsafe { std::slice::from_raw_parts(pointer, count) }),
    }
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

pub fn boxed<T>(value: T) -> *mut T {
    Box::into_raw(Box::new(value))
}

pub unsafe fn free<T>(pointer: *mut T) {
    if !pointer.is_null() {
        // SAFETY: by the contract, it came from `boxed`.
        let value = unsafe { Box::from_raw(pointer) };
        crate::outcome::guard(|| {
            drop(value);
            Ok(())
        });
    }
}
