//! What can go wrong with the store, sorted by what to do about it.

use std::{fmt::Display, io, path::Path};

use presence_core::{Code, Error};
use rusqlite::ErrorCode;

use super::format::{FORMAT, Format};

pub(super) const MAKE_WRITABLE: &str = "make the folder and its files writable (in a sandbox, \
    allow writes to it), or name another with ARCANE_PRESENCE_STORE";
const FIND_HOLDER: &str = "try again, or look for a stopped process that holds its lock file";
const FREE_HOLDER: &str = "try again, or resume or end that process";
const FREE_SPACE: &str = "free some space on that disk";
const CHECK_DISK: &str = "check the path, the disk's free space and this process's limits";

pub(super) enum Trouble {
    /// Wait and try again.
    Busy,
    /// The same once patience has run out, with who holds the lock and how many hooks wait.
    Held { holders: Vec<String>, letters: usize },
    /// Try again under the exclusive lock: the database must be made or mended.
    NeedsWriter,
    /// Set the files aside and start afresh.
    Damaged(String),
    /// Give up, and say what would help.
    Unavailable { problem: String, fix: &'static str },
    /// Give up, and touch nothing.
    Newer(Format),
    /// There is no store, and this handle makes none.
    Missing,
    /// Not the store's doing.
    Other(Error),
}

impl Trouble {
    pub fn unavailable(problem: impl Display, fix: &'static str) -> Self {
        Self::Unavailable { problem: problem.to_string(), fix }
    }

    pub fn damaged(problem: impl Display) -> Self {
        Self::Damaged(problem.to_string())
    }

    pub fn into_error(self, folder: &Path) -> Error {
        let (code, problem, fix) = match self {
            Self::Other(error) => return error,
            Self::Missing => {
                let fix = "this handle does not create one, but `presence ls` does";
                let message = format!("there is no store in {}; {fix}", folder.display());
                return Error::new(Code::NotFound, Some("store"), message);
            }
            Self::Unavailable { problem, fix } => (Code::StoreUnavailable, problem, fix),
            Self::Busy | Self::NeedsWriter => (Code::StoreBusy, "it is locked".into(), FIND_HOLDER),
            Self::Held { holders, letters } => {
                let (by, fix) = match &holders[..] {
                    [] => (String::new(), FIND_HOLDER),
                    some => (format!(" by {}", some.join(" and ")), FREE_HOLDER),
                };
                let waiting = match letters {
                    0 => String::new(),
                    1 => ", and 1 hook waits in its inbox".into(),
                    count => format!(", and {count} hooks wait in its inbox"),
                };
                (Code::StoreBusy, format!("it stayed locked{by}{waiting}"), fix)
            }
            Self::Damaged(problem) => (
                Code::StoreUnavailable,
                format!("it is damaged ({problem})"),
                "delete presence.db from it, and check the disk",
            ),
            Self::Newer(format) => (
                Code::StoreIncompatible,
                format!("its format is {format}, and this library's is {FORMAT}"),
                "upgrade this library, or name another folder with ARCANE_PRESENCE_STORE",
            ),
        };
        let folder = folder.display();
        Error::new(code, None, format!("cannot use the store {folder}: {problem}; {fix}"))
    }
}

pub(super) fn forbids_writing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem)
}

impl From<io::Error> for Trouble {
    fn from(error: io::Error) -> Self {
        let fix = match error.kind() {
            _ if forbids_writing(&error) => MAKE_WRITABLE,
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => FREE_SPACE,
            _ => CHECK_DISK,
        };
        Self::unavailable(error, fix)
    }
}

impl From<rusqlite::Error> for Trouble {
    fn from(error: rusqlite::Error) -> Self {
        // Our statements are fixed, so one that no longer fits the file means a damaged file.
        let Some(code) = error.sqlite_error_code() else {
            return Self::damaged("a table or a row is not as it was written");
        };
        match code {
            ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked => Self::Busy,
            ErrorCode::DatabaseCorrupt
            | ErrorCode::NotADatabase
            | ErrorCode::ConstraintViolation
            | ErrorCode::TypeMismatch
            | ErrorCode::TooBig
            | ErrorCode::Unknown => Self::damaged(error),
            ErrorCode::DiskFull => Self::unavailable("the disk is full", FREE_SPACE),
            ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied => {
                Self::unavailable(error, MAKE_WRITABLE)
            }
            _ => Self::unavailable(error, CHECK_DISK),
        }
    }
}

impl From<serde_json::Error> for Trouble {
    fn from(_: serde_json::Error) -> Self {
        // serde's message may quote the row's text.
        Self::damaged("a row cannot be read")
    }
}
