//! Structs that may grow, and a table's options.

use std::{
    ffi::{c_char, c_void},
    mem::MaybeUninit,
    slice,
    time::Duration,
};

use presence_host::{
    __private::{BindingOptions, invalid_argument},
    Dialect, Options, Result,
};

use crate::{names::Numbered, text::presence_str};

/// No struct will grow this large, so such a `struct_size` was never set.
const MAX_STRUCT_BYTES: usize = 4096;
/// The room that a minter gets.
const MINT_BYTES: usize = 1024;

/// Copies a caller's struct, which may be older (shorter) or newer (longer) than ours.
///
/// # Safety
/// `T` starts with `struct_size` and is valid when zeroed; `given` is NULL or covers that size.
pub unsafe fn read_struct<T>(given: *const T, name: &str) -> Result<T> {
    let mut ours = MaybeUninit::<T>::zeroed();
    if !given.is_null() {
        let refuse = |why| Err(invalid_argument(&format!("{name}.struct_size"), why));
        // SAFETY: every version of the struct starts with its size.
        let size = unsafe { given.cast::<usize>().read() };
        if size == 0 || size > MAX_STRUCT_BYTES || !size.is_multiple_of(size_of::<usize>()) {
            return refuse("must be the sizeof the struct");
        }
        // SAFETY: the caller vouches for `size` bytes.
        let bytes = unsafe { slice::from_raw_parts(given.cast::<u8>(), size) };
        let (known, tail) = bytes.split_at(size.min(size_of::<T>()));
        if tail.iter().any(|&byte| byte != 0) {
            return refuse("covers a field that is set and that this older library does not know");
        }
        // SAFETY: `known` is no longer than `T`.
        unsafe { ours.as_mut_ptr().cast::<u8>().copy_from(known.as_ptr(), known.len()) };
    }
    // SAFETY: each field is zero or the caller's.
    Ok(unsafe { ours.assume_init() })
}

/// Refuses bits outside `known`.
pub fn check_bits(bits: u32, known: u32, name: &str) -> Result<u32> {
    match bits & !known {
        0 => Ok(bits),
        unknown => Err(invalid_argument(name, format_args!("has the unknown bits {unknown:#x}"))),
    }
}

pub fn nonzero<T: Default + PartialEq>(number: T) -> Option<T> {
    (number != T::default()).then_some(number)
}

/// As a timeout: wait for as long as it takes. Any negative number does the same.
pub const PRESENCE_FOREVER: i64 = -1;

pub fn timeout(millis: i64) -> Option<Duration> {
    (millis > PRESENCE_FOREVER).then(|| Duration::from_millis(millis.unsigned_abs()))
}

/// In presence_options.flags: only presence_sweep ages the table.
pub const PRESENCE_NO_AUTO_SWEEP: u32 = 1;
/// In presence_options.flags: reads do not look at the files that harnesses keep.
pub const PRESENCE_NO_EVIDENCE: u32 = 2;
/// In presence_options.flags: keep no ended session, as a `history_ms` of 0 does elsewhere.
pub const PRESENCE_NO_HISTORY: u32 = 64;
/// In presence_options.flags, for presence_open: while there is no store, calls fail with
/// PRESENCE_ERR_NOT_FOUND and write nothing.
pub const PRESENCE_NO_CREATE: u32 = 128;

/// How a table behaves. The callbacks run on the thread that made a call, with no lock held, so
/// several threads may be in them at once. They must return: no longjmp, no exception.
#[repr(C)]
pub struct presence_options {
    struct_size: usize,
    /// presence_open only: the folder. Default: $ARCANE_PRESENCE_STORE, else ~/.arcane/presence.
    store: presence_str,
    /// A presence_dialect.
    dialect: i32,
    /// PRESENCE_NO_AUTO_SWEEP, PRESENCE_NO_EVIDENCE, PRESENCE_NO_HISTORY and PRESENCE_NO_CREATE.
    flags: u32,
    /// The silence after which a session is stale. Default: 90,000.
    stale_after_ms: u64,
    /// The silence after which it is dropped. Default: 86,400,000.
    expire_after_ms: u64,
    /// How long a call waits for a shared table's lock. Default: 2,000.
    busy_timeout_ms: u64,
    /// Default: 10,000.
    max_sessions: usize,
    /// Gives the time in epoch milliseconds; a negative number fails the call.
    clock: Option<unsafe extern "C" fn(userdata: *mut c_void) -> i64>,
    /// Writes a new session's ref and returns its length, as snprintf does; a negative number
    /// fails the call. The ref is any UTF-8 that is not empty and not in the table.
    mint: Option<
        unsafe extern "C" fn(userdata: *mut c_void, buffer: *mut c_char, capacity: usize) -> i32,
    >,
    /// Passed to the callbacks. It must outlive the table, its watchers and its sessions.
    userdata: *mut c_void,
    /// How long an ended session stays in history. Default: a week. PRESENCE_NO_HISTORY keeps none.
    history_ms: u64,
}

#[derive(Clone, Copy)]
struct Userdata(*mut c_void);

// SAFETY: the header tells callers that callbacks run on whichever threads use the table.
unsafe impl Send for Userdata {}
// SAFETY: as above.
unsafe impl Sync for Userdata {}

impl Userdata {
    fn get(self) -> *mut c_void {
        self.0
    }
}

impl presence_options {
    pub fn convert(&self) -> Result<Options> {
        let known = PRESENCE_NO_AUTO_SWEEP
            | PRESENCE_NO_EVIDENCE
            | PRESENCE_NO_HISTORY
            | PRESENCE_NO_CREATE;
        let flags = check_bits(self.flags, known, "flags")?;
        let history_ms = match (flags & PRESENCE_NO_HISTORY, self.history_ms) {
            (0, given) => nonzero(given),
            (_, 0) => Some(0),
            _ => return Err(invalid_argument("history_ms", "must be 0 with PRESENCE_NO_HISTORY")),
        };
        let mut options = Options::new()
            .binding("c")
            .dialect(Dialect::from_c(self.dialect, "dialect")?)
            .auto_sweep(flags & PRESENCE_NO_AUTO_SWEEP == 0)
            .create(flags & PRESENCE_NO_CREATE == 0)
            .evidence(flags & PRESENCE_NO_EVIDENCE == 0);
        options = with(options, self.store.path("store")?, Options::store);
        options = with(options, nonzero(self.stale_after_ms), Options::stale_after_ms);
        options = with(options, nonzero(self.expire_after_ms), Options::expire_after_ms);
        options = with(options, nonzero(self.busy_timeout_ms), Options::busy_timeout_ms);
        options = with(options, nonzero(self.max_sessions), Options::max_sessions);
        options = with(options, history_ms, Options::history_ms);
        let userdata = Userdata(self.userdata);
        if let Some(clock) = self.clock {
            // SAFETY: the caller keeps the callback and its data valid.
            options = options.clock(move || unsafe { clock(userdata.get()) });
        }
        if let Some(mint) = self.mint {
            options = options.try_mint(move || {
                let mut buffer = [0; MINT_BYTES];
                // SAFETY: as for the clock, and the buffer is as long as we say.
                let length =
                    unsafe { mint(userdata.get(), buffer.as_mut_ptr().cast(), MINT_BYTES) };
                minted(&buffer, length)
            });
        }
        Ok(options)
    }
}

/// Applies a builder's method if there is a value for it.
pub fn with<B, T>(builder: B, value: Option<T>, set: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => set(builder, value),
        None => builder,
    }
}

fn minted(buffer: &[u8], length: i32) -> Result<String> {
    let problem = match usize::try_from(length) {
        Err(_) => format!("failed with {length}"),
        Ok(length) if length >= buffer.len() => format!("gave a ref of {length} bytes: too long"),
        Ok(length) => match str::from_utf8(&buffer[..length]) {
            Ok(reference) if !reference.contains('\0') => return Ok(reference.to_owned()),
            _ => "must write UTF-8 text of the length that it returns".to_owned(),
        },
    };
    Err(invalid_argument("mint", problem))
}
