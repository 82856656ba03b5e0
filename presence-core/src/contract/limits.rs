//! The contract's limits and the table's defaults.

/// The most bytes in a body, counted as JSON text.
pub const MAX_BODY_BYTES: usize = 65_536;
/// The code points at which one-line text is cut.
pub const MAX_LINE_CHARS: usize = 256;
/// The most needs in a report.
pub const MAX_NEEDS: usize = 20;
/// The most aliases of an agent.
pub const MAX_ALIASES: usize = 32;
/// The most bytes in a caller's key.
pub const MAX_KEY_BYTES: usize = 4_096;
/// The most changes in the journal.
pub const MAX_JOURNAL_CHANGES: u64 = 4_096;
/// The most bytes of records in the journal.
pub const MAX_JOURNAL_BYTES: u64 = 8 << 20;
/// The default silence after which a session is stale.
pub const STALE_AFTER_MS: u64 = 90_000;
/// The default silence after which a session is dropped.
pub const EXPIRE_AFTER_MS: u64 = DAY_MS as u64;
/// The most sessions in history.
pub const MAX_HISTORY: usize = 1_000;
/// The default time for which history keeps a session.
pub const HISTORY_MS: u64 = 7 * DAY_MS as u64;

pub(crate) const DAY_MS: i64 = 86_400_000;
