//! What every system tells of a process in the same terms.

/// A process that has not exited.
pub struct Running {
    /// When it started, in the system's own unit.
    pub start: i64,
    pub parent: u32,
    pub name: String,
    /// Its terminal's device.
    pub tty: Option<String>,
    pub is_stopped: bool,
}
