//! What every system tells in the same terms.

/// A process that has not exited.
pub struct Running {
    /// When it started, in the system's own unit.
    pub start: i64,
    /// Zero if it has none any more.
    pub parent: u32,
    pub name: String,
    /// Its terminal's device.
    pub tty: Option<String>,
    /// Whether Ctrl-Z, a signal or a debugger holds it.
    pub is_stopped: bool,
}

/// The device, and the file's number on it. It tells a file from another that took its place.
pub type FileId = (u64, u64);

/// Who may use a file or a folder.
pub struct Privacy {
    pub is_ours: bool,
    pub others_write: bool,
    /// Whether other users may do anything with it at all.
    pub is_exposed: bool,
}
