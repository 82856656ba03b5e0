//! The error object.

use std::mem::MaybeUninit;

use presence_host::Error;

use crate::{
    guard::{call, free, put},
    names::presence_code,
    text::{Strings, presence_str, presence_text, required},
};

/// Why a call failed. Its getters lend text until presence_error_free, and give zero for NULL.
pub struct presence_error {
    code: presence_code,
    field: presence_str,
    message: presence_str,
    source: Error,
    _strings: Strings,
}

impl presence_error {
    pub fn new(code: presence_code, source: Error) -> Self {
        let mut strings = Strings::default();
        let (field, message) = (strings.maybe(source.field()), strings.keep(source.message()));
        Self { code, field, message, source, _strings: strings }
    }
}

/// The code that the call returned.
#[unsafe(no_mangle)]
pub extern "C" fn presence_error_code(error: Option<&presence_error>) -> presence_code {
    error.map(|error| error.code).unwrap_or_default()
}

/// The field or argument at fault as a dotted path, or none.
#[unsafe(no_mangle)]
pub extern "C" fn presence_error_field(error: Option<&presence_error>) -> presence_str {
    error.map(|error| error.field).unwrap_or_default()
}

/// What was expected, for a person. The wording may change between releases.
#[unsafe(no_mangle)]
pub extern "C" fn presence_error_message(error: Option<&presence_error>) -> presence_str {
    error.map(|error| error.message).unwrap_or_default()
}

/// The contract's error document. A panic appears in it as `internal`.
#[unsafe(no_mangle)]
pub extern "C" fn presence_error_json(
    failure: Option<&presence_error>,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call(error, || put(out, || presence_text::json(&required(failure, "failure")?.source)))
}

/// Frees an error.
#[unsafe(no_mangle)]
pub extern "C" fn presence_error_free(error: Option<Box<presence_error>>) {
    free(error);
}
