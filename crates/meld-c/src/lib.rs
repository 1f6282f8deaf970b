//! MELD's engine as a C library. `include/meld.h` documents each function for its callers.

use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{ptr, slice};

use ddic_engine::{Bundle, BundleError, Decision, Verdict};
use meld_json::{Json, read_request};
use serde::Serialize;

// Where a panic aborts, it cannot be kept from the caller.
#[cfg(panic = "abort")]
compile_error!("build this library with `panic = \"unwind\"`");

/// `meld_verdict`.
#[repr(C)]
#[derive(Debug, Default, PartialEq, Eq)]
pub struct CVerdict {
    decision: u8,
    obligatory: bool,
    reason: [u8; 30],
}

impl From<Verdict> for CVerdict {
    fn from(verdict: Verdict) -> CVerdict {
        let mut reason = [0; 30];
        // The last byte stays 0, and ends the text.
        reason[..29]
            .iter_mut()
            .zip(verdict.reason().as_str().bytes())
            .for_each(|(place, byte)| *place = byte);
        let decision = match verdict.decision() {
            Decision::Undecidable => 0,
            Decision::Permitted => 1,
            Decision::Forbidden => 2,
        };
        CVerdict { decision, obligatory: verdict.is_obligatory(), reason }
    }
}

/// The result of `work`, or `None` if it panics.
fn contained<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok().flatten()
}

/// # Safety
///
/// `start` is null, or points to `count` items that stay as they are for `'a`.
unsafe fn borrow<'a, T>(start: *const T, count: usize) -> &'a [T] {
    // A length of -1 is a common slip, and no slice can be that long.
    if start.is_null() || count > isize::MAX as usize / size_of::<T>() {
        return &[];
    }
    // SAFETY: the caller vouches for it.
    unsafe { slice::from_raw_parts(start, count) }
}

fn into_text(text: Option<String>) -> *mut c_char {
    text.and_then(|text| CString::new(text).ok()).map_or(ptr::null_mut(), CString::into_raw)
}

/// # Safety
///
/// `error` is null or can be written.
unsafe fn load(
    open: impl FnOnce() -> Result<Bundle, BundleError>,
    error: *mut *mut c_char,
) -> Option<Box<Bundle>> {
    let opened = contained(|| Some(open().map_err(|error| error.to_string())));
    let opened = opened.unwrap_or_else(|| Err("there was an internal fault".to_owned()));
    if !error.is_null() {
        // SAFETY: the caller vouches for it.
        unsafe { error.write(into_text(opened.as_ref().err().cloned())) };
    }
    opened.ok().map(Box::new)
}

/// # Safety
///
/// `bytes` is null or points to `length` bytes, and `error` is null or can be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meld_load(
    bytes: *const u8,
    length: usize,
    error: *mut *mut c_char,
) -> Option<Box<Bundle>> {
    // SAFETY: as demanded above.
    unsafe { load(|| Bundle::from_bytes(borrow(bytes, length).to_vec()), error) }
}

/// # Safety
///
/// As for [`meld_load`], and `keys` is null or points to `key_count` keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meld_load_signed(
    bytes: *const u8,
    length: usize,
    keys: *const [u8; 32],
    key_count: usize,
    error: *mut *mut c_char,
) -> Option<Box<Bundle>> {
    // SAFETY: as demanded above.
    unsafe {
        load(|| Bundle::from_signed_bytes(borrow(bytes, length).to_vec(), borrow(keys, key_count)), error)
    }
}

/// # Safety
///
/// `request` is null or points to `length` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meld_decide(bundle: Option<&Bundle>, request: *const u8, length: usize) -> CVerdict {
    // SAFETY: as demanded above.
    let request = unsafe { borrow(request, length) };
    let decide = |bundle: &Bundle| {
        read_request(request).map_or(Verdict::INVALID_REQUEST, |request| bundle.decide(&request))
    };
    contained(|| bundle.map(decide).map(CVerdict::from)).unwrap_or_default()
}

/// # Safety
///
/// As for [`meld_decide`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meld_explain(
    bundle: Option<&Bundle>,
    request: *const u8,
    length: usize,
) -> *mut c_char {
    #[derive(Serialize)]
    struct Explained<T> {
        #[serde(flatten)]
        verdict: T,
        explanation: String,
    }
    // SAFETY: as demanded above.
    let request = unsafe { borrow(request, length) };
    into_text(contained(|| {
        let json = match (bundle?, read_request(request)) {
            (bundle, Ok(request)) => {
                let explanation = bundle.explain(&request);
                meld_json::to_string(&Explained {
                    verdict: Json(&explanation),
                    explanation: explanation.describe(&request),
                })
            }
            (_, Err(error)) => {
                meld_json::to_string(&Explained { verdict: Json(&error), explanation: error.to_string() })
            }
        };
        json.ok()
    }))
}

/// # Safety
///
/// `text` is null, or came from this library and has not been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meld_free_text(text: *mut c_char) {
    if !text.is_null() {
        // SAFETY: as demanded above.
        drop(unsafe { CString::from_raw(text) });
    }
}

/// Ends a bundle.
#[unsafe(no_mangle)]
pub extern "C" fn meld_free(bundle: Option<Box<Bundle>>) {
    drop(bundle);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_gives_the_verdict_of_zeroes() {
        let verdict: CVerdict = contained(|| panic!("a fault")).unwrap_or_default();
        assert_eq!(verdict, CVerdict { decision: 0, obligatory: false, reason: [0; 30] });
    }

    #[test]
    fn a_request_may_have_a_history_and_records() {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../corpus/bundles/history");
        let read = |name: &str| std::fs::read(folder.join(name)).expect("the sample is there");
        let bundle = Bundle::from_bytes(read("format-2.meldb")).expect("it is a bundle");
        let (requests, verdicts) = (read("requests.jsonl"), read("verdicts.jsonl"));
        let verdicts = String::from_utf8_lossy(&verdicts);
        assert!(verdicts.contains("PERMITTED") && verdicts.contains("FORBIDDEN"));
        for (request, expected) in requests.split(|&byte| byte == b'\n').zip(verdicts.lines()) {
            // SAFETY: the pointer and the length are those of one slice.
            let verdict = unsafe { meld_decide(Some(&bundle), request.as_ptr(), request.len()) };
            let is_permitted = verdict.decision == 1;
            assert_eq!(is_permitted, expected.contains("PERMITTED"), "{expected}");
        }
    }

    #[test]
    fn every_reason_fits() {
        assert!(ddic_engine::Reason::ALL.iter().all(|reason| reason.as_str().len() < 30));
    }
}
