//! The typed calls by which a host reports without JSON.

use std::{mem::MaybeUninit, slice};

use presence_host::{
    __private::invalid_argument, Harness, Need, Result, Session, SessionOptions, Status, Update,
    limits::MAX_NEEDS,
};

use crate::{
    error::presence_error,
    guard::{Guarded, Opaque, call_on, free, offer, read},
    names::{Numbered, outcome_or_ok, presence_code},
    options::{check_bits, nonzero, read_struct, with},
    record::presence_need,
    table::presence_table,
    text::{Strings, presence_str, presence_text, required},
};

/// One session of this process. A forked child never ends its parent's.
pub struct presence_session_handle {
    session: Guarded<Session>,
    reference: presence_str,
    key: presence_str,
    _strings: Strings,
}

impl Opaque for presence_session_handle {
    const NAME: &str = "session";
    type Value = Session;
    fn guarded(&self) -> &Guarded<Session> {
        &self.session
    }
}

/// In presence_session_options.flags: start no thread; the caller uses presence_session_beat.
pub const PRESENCE_NO_HEARTBEAT: u32 = 8;

/// Where a session runs, and as whom.
#[repr(C)]
pub struct presence_session_options {
    struct_size: usize,
    /// A folder in the checkout. Default: the current one.
    cwd: presence_str,
    /// Default: a key of its own.
    key: presence_str,
    /// A roster entry. Default: tell from the environment.
    agent: presence_str,
    /// The process whose exit ends the session. Default: this one.
    pid: u32,
    /// A presence_harness.
    harness: i32,
    /// PRESENCE_NO_HEARTBEAT.
    flags: u32,
    /// Must be zero.
    reserved: u32,
    /// What lists call it: one line, cut at 256 code points. Default: $ARCANE_PRESENCE_NAME.
    name: presence_str,
    /// The ref of the session that started it. Default: the nearest ancestor process's.
    parent: presence_str,
}

impl presence_session_options {
    fn convert(&self) -> Result<SessionOptions> {
        check_bits(self.reserved, 0, "reserved")?;
        let heartbeat = check_bits(self.flags, PRESENCE_NO_HEARTBEAT, "flags")? == 0;
        let mut options = SessionOptions::new().heartbeat(heartbeat);
        options = with(options, self.cwd.path("cwd")?, SessionOptions::cwd);
        options = with(options, self.key.text("key")?, SessionOptions::key);
        options = with(options, self.agent.text("agent")?, SessionOptions::agent);
        options = with(options, self.name.label("name")?, SessionOptions::name);
        options = with(options, self.parent.text("parent")?, SessionOptions::parent);
        options = with(options, nonzero(self.pid), SessionOptions::pid);
        Ok(with(options, Harness::optional(self.harness, "harness")?, SessionOptions::harness))
    }
}

/// In presence_update.clear: the task.
pub const PRESENCE_CLEAR_TASK: u32 = 1;
/// In presence_update.clear: the spell.
pub const PRESENCE_CLEAR_SPELL: u32 = 2;
/// In presence_update.clear: the message.
pub const PRESENCE_CLEAR_MESSAGE: u32 = 4;
/// In presence_update.clear: the needs.
pub const PRESENCE_CLEAR_NEEDS: u32 = 8;

/// What to change. A field left zero keeps its value, but moving to working or idle clears the
/// needs unless some are given.
#[repr(C)]
pub struct presence_update {
    struct_size: usize,
    /// A presence_session_status: working, waiting, blocked or idle.
    status: i32,
    /// PRESENCE_CLEAR_* for each field to empty. A value given for that field wins.
    clear: u32,
    /// What the session is doing.
    task: presence_str,
    /// The spell that is running.
    spell: presence_str,
    /// A free note.
    message: presence_str,
    /// Replaces the needs; at most 20.
    needs: *const presence_need,
    need_count: usize,
}

impl presence_update {
    fn convert(&self) -> Result<Update> {
        let lines = PRESENCE_CLEAR_TASK | PRESENCE_CLEAR_SPELL | PRESENCE_CLEAR_MESSAGE;
        let clear = check_bits(self.clear, lines | PRESENCE_CLEAR_NEEDS, "clear")?;
        let mut update =
            with(Update::new(), Status::optional(self.status, "status")?, Update::status);
        type Set = fn(Update, Option<&str>) -> Update;
        let fields: [(_, _, _, Set); 3] = [
            ("task", self.task, PRESENCE_CLEAR_TASK, |update, line| update.task(line)),
            ("spell", self.spell, PRESENCE_CLEAR_SPELL, |update, line| update.spell(line)),
            ("message", self.message, PRESENCE_CLEAR_MESSAGE, |update, line| update.message(line)),
        ];
        for (name, given, bit, set) in fields {
            let line = given.line(name)?;
            if line.is_some() || clear & bit != 0 {
                update = set(update, line.as_deref());
            }
        }
        let cleared = (clear & PRESENCE_CLEAR_NEEDS != 0).then(Vec::new);
        Ok(with(update, self.needs()?.or(cleared), Update::needs))
    }

    fn needs(&self) -> Result<Option<Vec<Need>>> {
        if self.needs.is_null() {
            return match self.need_count {
                0 => Ok(None),
                _ => Err(invalid_argument("needs", "has a count but a NULL pointer")),
            };
        }
        // One over the limit is enough for validation to refuse them.
        let count = self.need_count.min(MAX_NEEDS + 1);
        // SAFETY: the crate's contract.
        let given = unsafe { slice::from_raw_parts(self.needs, count) };
        let need = |(index, need): (usize, &presence_need)| {
            let (action, reason) =
                (format!("needs.{index}.action"), format!("needs.{index}.reason"));
            Ok(Need {
                action: required(need.action.line(&action)?, &action)?.into(),
                reason: need.reason.line(&reason)?.map(Into::into),
            })
        };
        given.iter().enumerate().map(need).collect::<Result<_>>().map(Some)
    }
}

/// Discovers the checkout and reports `first` (by default, working). A thread keeps the session
/// fresh, unless the table has an injected clock. Free it with presence_session_free. Fails as
/// presence_report does, or with PRESENCE_ERR_NOT_FOUND for an unknown `parent`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn presence_session(
    table: Option<&presence_table>,
    options: *const presence_session_options,
    first: *const presence_update,
    out: Option<&mut MaybeUninit<Box<presence_session_handle>>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(table, out, error, |table| {
        // SAFETY: the crate's contract.
        let (options, first) =
            unsafe { (read_struct(options, "options")?, read_struct(first, "first")?) };
        let session = table.session(options.convert()?, first.convert()?)?;
        let mut strings = Strings::default();
        let (reference, key) = (strings.keep(session.reference()), strings.keep(session.key()));
        let session = Guarded::new(session);
        Ok(Box::new(presence_session_handle { session, reference, key, _strings: strings }))
    })
}

/// The session's ref, lent until presence_session_free; none for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn presence_session_ref(session: Option<&presence_session_handle>) -> presence_str {
    session.map(|session| session.reference).unwrap_or_default()
}

/// The session's key, given or made up, lent until presence_session_free; none for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn presence_session_key(session: Option<&presence_session_handle>) -> presence_str {
    session.map(|session| session.key).unwrap_or_default()
}

/// Reports a change. `out` (or NULL) receives the record. Fails as presence_report does, with
/// PRESENCE_ERR_SESSION_GONE once the session has ended.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn presence_session_update(
    session: Option<&presence_session_handle>,
    update: *const presence_update,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call_on(session, error, |session| {
        // SAFETY: the crate's contract.
        let update = unsafe { read_struct(update, "update") }?.convert()?;
        offer(out, Some(session.update(update)?))
    })
}

/// Keeps the session fresh. `out` (or NULL) receives the record, or a NULL `ptr` if it has ended.
#[unsafe(no_mangle)]
pub extern "C" fn presence_session_beat(
    session: Option<&presence_session_handle>,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call_on(session, error, |session| offer(out, session.beat()?))
}

/// Ends the session as ok. `out` (or NULL) receives the record, or a NULL `ptr` if it had already
/// ended.
#[unsafe(no_mangle)]
pub extern "C" fn presence_session_end(
    session: Option<&presence_session_handle>,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call_on(session, error, |session| offer(out, session.end()?))
}

/// Ends the session with a presence_outcome and a last `message` (or none). If its process has died
/// meanwhile, this corrects the outcome in history. Only the handle's first end counts. `out` (or
/// NULL) receives the record, or a NULL `ptr` if nothing changed.
#[unsafe(no_mangle)]
pub extern "C" fn presence_session_end_as(
    session: Option<&presence_session_handle>,
    outcome: i32,
    message: presence_str,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call_on(session, error, |session| {
        offer(out, session.end_as(outcome_or_ok(outcome)?, message.label("message")?.as_deref())?)
    })
}

/// Ends the session as ok if it is still open, and frees the handle.
#[unsafe(no_mangle)]
pub extern "C" fn presence_session_free(session: Option<Box<presence_session_handle>>) {
    free(session);
}
