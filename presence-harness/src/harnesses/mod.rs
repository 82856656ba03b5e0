//! One file for each harness: its payloads and its settings.

mod claude_code;
mod codex;
mod copilot;
mod cursor;
mod gemini;

use presence_core::{
    __private::{invalid_argument, one_of},
    Entry, Harness, Result,
};

use crate::adapter::Adapter;

/// In the order in which they are asked whether they sent a payload: the plainest shape is last.
pub static ADAPTERS: &[&Adapter] = &[
    &cursor::ADAPTER,
    &gemini::ADAPTER,
    &copilot::ADAPTER,
    &codex::ADAPTER,
    &claude_code::ADAPTER,
];

/// The harness with this name.
pub fn find(name: &str) -> Result<&'static Adapter> {
    let found = ADAPTERS.iter().copied().find(|adapter| adapter.name == name);
    found.ok_or_else(|| invalid_argument("harness", one_of(&names(), Some(name))))
}

/// The harnesses' names, in alphabetical order.
pub fn names() -> Vec<&'static str> {
    let mut names: Vec<_> = ADAPTERS.iter().map(|adapter| adapter.name).collect();
    names.sort_unstable();
    names
}

/// The contract calls Gemini and Cursor `other`, but the key that their hooks use names them.
pub fn real_name(entry: &Entry) -> &'static str {
    let prefix = entry.key.as_deref().and_then(|key| Some(key.split_once(':')?.0));
    let hooked = ADAPTERS.iter().find(|adapter| Some(adapter.name) == prefix);
    match (entry.record.harness, hooked) {
        (Harness::Other, Some(adapter)) => adapter.name,
        (harness, _) => harness.as_str(),
    }
}
