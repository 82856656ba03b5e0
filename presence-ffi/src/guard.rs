//! What every export goes through: NULL checks, the panic guard and the writing of results.

use std::{
    any::Any,
    mem::MaybeUninit,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use presence_host::{Code, Error, Result};
use serde::Serialize;

use crate::{
    error::presence_error,
    names::presence_code,
    text::{presence_text, required},
};

/// An output argument: it may be NULL, and what it points to may be uninitialized.
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;
type ErrorOut<'a> = Out<'a, Box<presence_error>>;

/// Runs a call that has no handle.
pub fn call(error: ErrorOut<'_>, work: impl FnOnce() -> Result<()>) -> presence_code {
    let (code, failure) = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => return presence_code::PRESENCE_OK,
        Ok(Err(failure)) => (failure.code().into(), failure),
        Err(panic) => (presence_code::PRESENCE_ERR_PANIC, panicked(&*panic)),
    };
    fail(error, code, failure)
}

fn fail(error: ErrorOut<'_>, code: presence_code, failure: Error) -> presence_code {
    if let Some(error) = error {
        error.write(Box::new(presence_error::new(code, failure)));
    }
    code
}

fn panicked(panic: &(dyn Any + Send)) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
    Error::new(Code::Internal, None, format!("a bug in presence caused a panic: {text}"))
}

/// The value behind a handle, which refuses further calls once one has panicked.
pub struct Guarded<T> {
    value: T,
    poisoned: AtomicBool,
}

impl<T> Guarded<T> {
    pub fn new(value: T) -> Self {
        Self { value, poisoned: AtomicBool::new(false) }
    }
}

/// An opaque type of the header that C calls into.
pub trait Opaque {
    /// The argument's name in errors.
    const NAME: &str;
    type Value: Send + Sync;
    fn guarded(&self) -> &Guarded<Self::Value>;
}

/// Runs a call on a handle.
pub fn call_on<H: Opaque>(
    handle: Option<&H>,
    error: ErrorOut<'_>,
    work: impl FnOnce(&H::Value) -> Result<()>,
) -> presence_code {
    let guarded = match required(handle, H::NAME) {
        Ok(handle) => handle.guarded(),
        Err(failure) => return fail(error, failure.code().into(), failure),
    };
    if guarded.poisoned.load(Relaxed) {
        let message = format!("an earlier call on this {} panicked: free it", H::NAME);
        let failure = Error::new(Code::Internal, None, message);
        return fail(error, presence_code::PRESENCE_ERR_PANIC, failure);
    }
    let code = call(error, || work(&guarded.value));
    if code == presence_code::PRESENCE_ERR_PANIC {
        guarded.poisoned.store(true, Relaxed);
    }
    code
}

/// Runs a call on a handle whose whole point is its result.
pub fn read<H: Opaque, T>(
    handle: Option<&H>,
    out: Out<'_, T>,
    error: ErrorOut<'_>,
    work: impl FnOnce(&H::Value) -> Result<T>,
) -> presence_code {
    call_on(handle, error, |value| put(out, || work(value)))
}

/// Checks an output before the work, and writes it after.
pub fn put<T>(out: Out<'_, T>, work: impl FnOnce() -> Result<T>) -> Result<()> {
    required(out, "out")?.write(work()?);
    Ok(())
}

/// Serializes a result only if the caller asked for it.
pub fn offer(out: Out<'_, presence_text>, document: Option<impl Serialize>) -> Result<()> {
    if let Some(out) = out {
        out.write(document.as_ref().map(presence_text::json).transpose()?.unwrap_or_default());
    }
    Ok(())
}

/// Drops what C gives back. A panic here has nowhere to be reported.
pub fn free<T>(object: Option<Box<T>>) {
    drop(catch_unwind(AssertUnwindSafe(|| drop(object))));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{error::presence_error_message, names::presence_code::*};

    struct Fragile(Guarded<()>);

    impl Opaque for Fragile {
        const NAME: &str = "table";
        type Value = ();
        fn guarded(&self) -> &Guarded<()> {
            &self.0
        }
    }

    impl Drop for Fragile {
        fn drop(&mut self) {
            panic!("while dropping");
        }
    }

    #[test]
    fn a_panic_becomes_a_status_and_leaves_only_free() {
        let handle = Box::new(Fragile(Guarded::new(())));
        assert_eq!(call_on(Some(&*handle), None, |()| Ok(())), PRESENCE_OK);

        let mut error = MaybeUninit::uninit();
        let code = call_on(Some(&*handle), Some(&mut error), |()| panic!("out of {}", "luck"));
        assert_eq!(code, PRESENCE_ERR_PANIC);
        // SAFETY: a failed call writes its error.
        let error = unsafe { error.assume_init() };
        let message = presence_error_message(Some(&error));
        assert!(message.text("message").unwrap().unwrap().ends_with("out of luck"));

        assert_eq!(call_on(Some(&*handle), None, |()| Ok(())), PRESENCE_ERR_PANIC);
        free(Some(handle));
    }
}
