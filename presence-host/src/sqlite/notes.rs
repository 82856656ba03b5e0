//! Failures that had no caller to go to, kept as small files for `status` to show.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use presence_core::__private::one_line;

use super::folder::Folder;
use crate::sys::private_file;

/// Holds a block of the disk, so that a note can be written when the disk is full.
const SPARE: &str = "spare";
/// Rows that could not be read, one JSON object a line.
const ROWS: &str = "set-aside-rows";
const MAX_ROWS_BYTES: u64 = 1 << 20;

/// What failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Worker {
    Hook,
    Heartbeat,
    Doorbell,
}

/// Keeps a hook's last failure for `status` to show. A hook has nobody to tell if this fails.
pub fn note_hook_failure(folder: &Path, message: &str) {
    let folder = Folder::new(folder.to_owned());
    if folder.prepare().is_ok() {
        let _ = folder.note(Worker::Hook, message);
    }
}

impl Folder {
    pub fn note_path(&self, worker: Worker) -> PathBuf {
        self.path.join(match worker {
            Worker::Hook => "hook-failure",
            Worker::Heartbeat => "heartbeat-failure",
            Worker::Doorbell => "doorbell-failure",
        })
    }

    pub(super) fn note(&self, worker: Worker, message: &str) -> io::Result<()> {
        let (path, line) = (self.note_path(worker), format!("{}\n", one_line(message)));
        // Over the old text, whose block is ours already.
        let write = || {
            let mut file = private_file().open(&path)?;
            file.write_all(line.as_bytes())?;
            file.set_len(line.len() as u64)
        };
        write().or_else(|_| fs::rename(self.path.join(SPARE), &path).and_then(|()| write()))
    }

    /// The last failure and its age.
    pub fn read_note(&self, worker: Worker) -> Option<(String, Duration)> {
        let path = self.note_path(worker);
        let file = fs::metadata(&path).ok().filter(|file| file.is_file() && file.len() < 4_096)?;
        let text = match one_line(String::from_utf8_lossy(&fs::read(&path).ok()?).trim()) {
            text if text.is_empty() => {
                "not even the cause could be written: is the disk full?".into()
            }
            text => text,
        };
        Some((text, file.modified().ok()?.elapsed().unwrap_or_default()))
    }

    /// Without it, only the note of a full disk is lost.
    pub(super) fn keep_spare(&self) {
        let spare = private_file().open(self.path.join(SPARE));
        let _ = spare.and_then(|mut file| file.write_all(&[b' '; 2_048]));
    }

    pub fn set_aside_rows_path(&self) -> PathBuf {
        self.path.join(ROWS)
    }

    /// The table no longer holds these, so a failure costs only the means to look into them.
    pub(super) fn keep_rows(&self, rows: &[serde_json::Value]) {
        let _ =
            private_file().append(true).open(self.set_aside_rows_path()).and_then(|mut file| {
                for row in rows {
                    if file.metadata()?.len() < MAX_ROWS_BYTES {
                        file.write_all(format!("{row}\n").as_bytes())?;
                    }
                }
                Ok(())
            });
    }

    /// The refs of the rows that were set aside.
    pub fn set_aside_rows(&self) -> Vec<String> {
        let path = self.set_aside_rows_path();
        let fits = |file: fs::Metadata| file.is_file() && file.len() < 2 * MAX_ROWS_BYTES;
        let text = fs::metadata(&path).is_ok_and(fits).then(|| fs::read_to_string(&path).ok());
        let session = |line| {
            let row: serde_json::Value = serde_json::from_str(line).ok()?;
            row["session"].as_str().map(one_line)
        };
        text.flatten().unwrap_or_default().lines().filter_map(session).collect()
    }
}
