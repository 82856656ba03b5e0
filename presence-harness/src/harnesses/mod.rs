//! One file for each harness: its payloads, its own files and its settings.

mod claude_code;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod openclaw;
mod opencode;
mod pi;
mod qwen;

use presence_core::{
    __private::{invalid_argument, one_of},
    Result,
};

use crate::{adapter::Adapter, payload::Payload};

/// In the order in which they are asked whether they sent a payload: the plainest shape is last.
/// A plugin always names its harness.
pub static ADAPTERS: &[&Adapter] = &[
    &qwen::ADAPTER,
    &cursor::ADAPTER,
    &gemini::ADAPTER,
    &copilot::ADAPTER,
    &codex::ADAPTER,
    &claude_code::ADAPTER,
    &openclaw::ADAPTER,
    &opencode::ADAPTER,
    &pi::ADAPTER,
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

/// The harness's id of the session that has this key.
pub(crate) fn id_in(key: &str) -> &str {
    key.split_once(':').map_or("", |(_, id)| id)
}

/// Whether a payload is from a harness that copies Claude Code's hooks and has no adapter. Taken for
/// ours, its events would be spread over rows with wrong names.
pub(crate) fn is_a_strangers(payload: &Payload, sender: &Adapter) -> bool {
    // Of ours, only Qwen's have a time as well as one of these.
    let is_mixed =
        payload.has("timestamp") && (payload.has("permission_mode") || payload.has("prompt_id"));
    is_mixed && sender.name != qwen::ADAPTER.name && !is_kept_in(payload, ".claude")
        || is_kept_in(payload, ".factory")
}

fn is_kept_in(payload: &Payload, folder: &str) -> bool {
    payload.word("transcript_path").split(['/', '\\']).any(|it| it == folder)
}

/// The harnesses' names, in alphabetical order.
pub fn names() -> Vec<&'static str> {
    let mut names: Vec<_> = ADAPTERS.iter().map(|adapter| adapter.name).collect();
    names.sort_unstable();
    names
}
