//! The plugin for a harness that runs no commands: one file, which passes events to the hook.

use serde::{Deserialize, Serialize};

use crate::{
    payload::Payload,
    reading::tail::number,
    step::{Failure, ToolCall},
};

/// The variable in which a plugin gives the hook its host's pid.
pub(crate) const PID_VARIABLE: &str = "ARCANE_PRESENCE_PLUGIN_PID";
const FORWARDER: &str = include_str!("../plugins/forward.mjs");
/// Every later release knows a plugin as ours by this line, and reads what follows the next.
const HEADING: &str =
    "// `presence hooks install` rewrites this file, and `presence hooks uninstall` removes it.";
const WIRING: &str = "const SETUP = ";

/// One harness's plugin.
pub struct Plugin {
    /// Its own part, from `plugins/`.
    pub(crate) source: &'static str,
    /// The name and the text of each file that must be beside it.
    pub manifests: &'static [(&'static str, &'static str)],
    /// What to tell the person of a setting of their own that names it, once it is removed.
    pub leftover: Option<&'static str>,
}

/// What an installed plugin runs, and when.
#[derive(Serialize, Deserialize)]
pub struct Wiring {
    /// Our program's path.
    pub program: String,
    /// The harness's name.
    pub harness: String,
    /// The store's folder, if it is not the usual one.
    pub store: Option<String>,
    /// The events that it passes on.
    pub events: Vec<String>,
}

impl Wiring {
    /// That of an installed plugin; none if that line has been changed.
    pub fn read(text: &str) -> Option<Self> {
        let line = text.lines().find_map(|line| line.strip_prefix(WIRING))?;
        serde_json::from_str(line.trim_end().strip_suffix(';')?).ok()
    }
}

impl Plugin {
    /// Whether an install wrote this file, whatever has been done to it since.
    pub fn is_ours(bytes: &[u8]) -> bool {
        memchr::memmem::find(bytes, HEADING.as_bytes()).is_some()
    }

    /// The file to install. A harness would take a second one for another plugin.
    pub fn text(&self, wiring: &Wiring) -> String {
        let shared = FORWARDER.lines().map(|line| line.strip_prefix("export ").unwrap_or(line));
        let lines = shared.chain(self.source.lines()).filter(|line| !line.contains("from \"./"));
        let head = format!("{HEADING}\n{WIRING}{};\n\n", serde_json::json!(wiring));
        lines.fold(head, |text, line| text + line + "\n")
    }
}

/// The dialog that a plugin's payload opens or closes.
pub(crate) fn request(payload: &Payload) -> ToolCall {
    let subject = payload.text(&["request"]).map(str::to_owned);
    ToolCall { tool: Some("request".into()), subject, ..ToolCall::default() }
}

/// Why the turn in a plugin's payload failed.
pub(crate) fn failure(payload: &Payload) -> Failure {
    Failure::of(payload.get("http_status").and_then(number))
}
