//! Sequences of C calls. The driver is C, so that it sees the library through the real header.
#![no_main]

use std::{env, ffi::CString, fs, path::PathBuf, sync::LazyLock};

use libfuzzer_sys::fuzz_target;
// Links the library whose symbols the driver calls.
use presence as _;

const REPORT: &str = include_str!("../../tests/conformance/bench-report.json");

unsafe extern "C" {
    fn run_calls(bytes: *const u8, length: usize, report: *const std::ffi::c_char);
}

/// The working folder, in which the driver's relative paths stay.
static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap().keep();
    env::set_current_dir(&folder).unwrap();
    folder
});

fuzz_target!(|bytes: &[u8]| {
    _ = fs::remove_dir_all(FOLDER.join("store"));
    let report = CString::new(REPORT).unwrap();
    // SAFETY: both pointers are valid for the call, and the driver keeps neither.
    unsafe { run_calls(bytes.as_ptr(), bytes.len(), report.as_ptr()) }
});
