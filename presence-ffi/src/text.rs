//! Text that crosses the boundary.

use std::{borrow::Cow, ffi::c_char, mem::ManuallyDrop, path::PathBuf, slice};

use presence_host::{
    __private::{invalid_argument, json::too_large, path_from, write_record},
    Code, Error, Result,
    limits::MAX_BODY_BYTES,
};
use serde::Serialize;

/// Borrowed text. Only C makes one from a raw pointer, and vouches for it during the call.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct presence_str {
    ptr: *const c_char,
    len: usize,
}

impl presence_str {
    /// The bytes. Their length is left for the caller to limit.
    fn bytes(&self, name: &str) -> Result<Option<&[u8]>> {
        match (self.ptr.is_null(), self.len) {
            (true, 0) => Ok(None),
            (true, _) => Err(invalid_argument(name, "has a length but a NULL pointer")),
            (false, len) if isize::try_from(len).is_err() => {
                Err(invalid_argument(name, "has a negative length"))
            }
            // SAFETY: the crate's contract, and the checks above.
            (false, len) => Ok(Some(unsafe { slice::from_raw_parts(self.ptr.cast(), len) })),
        }
    }

    /// Bytes that are about to be copied, so the limit comes first.
    fn short(&self, name: &str) -> Result<Option<&[u8]>> {
        match self.bytes(name)? {
            Some(bytes) if bytes.len() > MAX_BODY_BYTES => {
                Err(invalid_argument(name, format_args!("is over {MAX_BODY_BYTES} bytes long")))
            }
            bytes => Ok(bytes),
        }
    }

    /// JSON text, which the core limits and decodes.
    pub fn body(&self, name: &str) -> Result<&[u8]> {
        required(self.bytes(name)?, name)
    }

    /// Text that becomes part of a body.
    pub fn line(&self, name: &str) -> Result<Option<Cow<'_, str>>> {
        match self.bytes(name)? {
            Some(bytes) if bytes.len() > MAX_BODY_BYTES => Err(too_large(MAX_BODY_BYTES)),
            bytes => Ok(bytes.map(String::from_utf8_lossy)),
        }
    }

    /// A session's name or last message, which is only shown, and so is mended.
    pub fn label(&self, name: &str) -> Result<Option<Cow<'_, str>>> {
        Ok(self.short(name)?.map(String::from_utf8_lossy))
    }

    /// A key, ref, cursor or id. It is not mended, as two different ones would become the same.
    pub fn text(&self, name: &str) -> Result<Option<&str>> {
        let text = self.short(name)?.map(str::from_utf8).transpose();
        text.map_err(|_| invalid_argument(name, "must be valid UTF-8"))
    }

    /// A path, which on Unix need not be UTF-8.
    pub fn path(&self, name: &str) -> Result<Option<PathBuf>> {
        Ok(self.short(name)?.map(path_from))
    }
}

pub fn required<T>(value: Option<T>, name: &str) -> Result<T> {
    value.ok_or_else(|| invalid_argument(name, "must not be NULL"))
}

/// Keeps NUL-terminated copies for as long as the object that lends them to C.
#[derive(Default)]
pub struct Strings(Vec<Vec<u8>>);

impl Strings {
    pub fn keep(&mut self, text: &str) -> presence_str {
        let copy = [text.as_bytes(), b"\0"].concat();
        let kept = presence_str { ptr: copy.as_ptr().cast(), len: text.len() };
        self.0.push(copy);
        kept
    }

    pub fn maybe(&mut self, text: Option<&str>) -> presence_str {
        text.map(|text| self.keep(text)).unwrap_or_default()
    }
}

/// Text that the caller owns and frees with presence_text_free. A call overwrites it without
/// freeing what it held. `ptr` is NULL where a call has no result.
#[repr(C)]
#[derive(Default)]
pub struct presence_text {
    ptr: *const c_char,
    len: usize,
    /// Private.
    capacity: usize,
}

impl presence_text {
    pub fn new(mut bytes: Vec<u8>) -> Self {
        bytes.push(0);
        let mut bytes = ManuallyDrop::new(bytes);
        Self { len: bytes.len() - 1, capacity: bytes.capacity(), ptr: bytes.as_mut_ptr().cast() }
    }

    /// Most records fit, and allocators still serve this size from their per-thread cache.
    fn buffer() -> Vec<u8> {
        Vec::with_capacity(1024)
    }

    pub fn record(record: &presence_host::Record) -> Self {
        let mut bytes = Self::buffer();
        write_record(record, record.dialect, &mut bytes);
        Self::new(bytes)
    }

    pub fn json(document: &impl Serialize) -> Result<Self> {
        let mut bytes = Self::buffer();
        serde_json::to_writer(&mut bytes, document)
            .map_err(|error| Error::new(Code::Internal, None, error.to_string()))?;
        Ok(Self::new(bytes))
    }
}

/// Frees the text and zeroes the struct, so that freeing it again is harmless.
#[unsafe(no_mangle)]
pub extern "C" fn presence_text_free(text: Option<&mut presence_text>) {
    if let Some(text) = text.map(std::mem::take).filter(|text| !text.ptr.is_null()) {
        // SAFETY: `presence_text::new` took these parts from a `Vec<u8>`.
        drop(unsafe { Vec::from_raw_parts(text.ptr.cast_mut().cast::<u8>(), 0, text.capacity) });
    }
}
