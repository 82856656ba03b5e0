//! One file for each harness: its payloads, its own files and its settings.

mod claude_code;
mod codex;
mod copilot;
mod cursor;
mod gemini;

use presence_core::{
    __private::{invalid_argument, one_of},
    Result,
};

use crate::{adapter::Adapter, payload::Payload};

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

/// The harness whose hooks use this key.
pub(crate) fn of_key(key: &str) -> Option<&'static Adapter> {
    let (name, _) = key.split_once(':')?;
    ADAPTERS.iter().copied().find(|adapter| adapter.name == name)
}

/// Whether a payload is from a harness that copies Claude Code's hooks and has no adapter. Taken for
/// ours, its events would be spread over rows with wrong names.
pub(crate) fn is_a_strangers(payload: &Payload) -> bool {
    let is_kept_in =
        |folder: &str| payload.word("transcript_path").split(['/', '\\']).any(|it| it == folder);
    // None of ours has a time as well as one of these.
    let is_mixed =
        payload.has("timestamp") && (payload.has("permission_mode") || payload.has("prompt_id"));
    is_mixed && !is_kept_in(".claude") || is_kept_in(".qwen") || is_kept_in(".factory")
}

/// The harnesses' names, in alphabetical order.
pub fn names() -> Vec<&'static str> {
    let mut names: Vec<_> = ADAPTERS.iter().map(|adapter| adapter.name).collect();
    names.sort_unstable();
    names
}
