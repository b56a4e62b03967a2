//! Errors and panics as result codes.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use pathsum::Error;

/// How a call went.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathsumResult {
    /// It worked.
    Ok,
    /// An argument, a setting or the model is unusable, or past a limit.
    Invalid,
    /// A file is missing, damaged or too new.
    File,
    /// The model gave NaN or an infinity where a number is needed.
    Numerical,
    /// The GPU is absent, gone or failing. `pathsum_controller_set_backend` moves on.
    Gpu,
    /// A fault in pathsum itself. Free the object that the call was given.
    Internal,
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Why this thread's last failed call failed. The text lasts until its next failure.
#[unsafe(no_mangle)]
pub extern "C" fn pathsum_last_error() -> *const c_char {
    LAST_ERROR.try_with(|text| text.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// Runs the body of an exported function, so that no panic reaches its caller.
pub fn guard(body: impl FnOnce() -> pathsum::Result<()>) -> PathsumResult {
    let (result, message) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return PathsumResult::Ok,
        Ok(Err(error)) => {
            let result = match error {
                Error::File { .. } => PathsumResult::File,
                Error::NoLivePath { .. } | Error::NotFinite(_) | Error::Unsolved(_) => {
                    PathsumResult::Numerical
                }
                Error::NoAdapter(_) | Error::DeviceLost(_) | Error::Gpu(_) => PathsumResult::Gpu,
                _ => PathsumResult::Invalid,
            };
            (result, error.to_string())
        }
        Err(panic) => {
            let text = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref().copied());
            (PathsumResult::Internal, format!("a fault in pathsum: {}", text.unwrap_or("unknown")))
        }
    };
    // A destructor of the caller's may run after this thread's storage is gone.
    _ = LAST_ERROR.try_with(|text| text.replace(c_string(&message)));
    result
}

#[test]
fn a_panic_becomes_a_result() {
    assert_eq!(guard(|| panic!("{} went wrong", "something".to_owned())), PathsumResult::Internal);
    LAST_ERROR.with_borrow(|text| assert_eq!(&**text, c"a fault in pathsum: something went wrong"));
}
