//! How a harness tells the programs that it runs which session they serve.

use presence_core::Harness;
use serde_json::{Map, Value};

struct Naming {
    /// The harness's name in keys.
    harness: &'static str,
    /// The environment variables that may hold a session's id.
    variables: &'static [&'static str],
    /// The same among the members of an MCP call's `_meta`.
    meta: &'static [&'static str],
    /// Whether it names the session afresh for each command and call. Otherwise a program that
    /// outlives a `/clear` still has the old name.
    is_fresh: bool,
}

const NAMINGS: &[Naming] = &[
    Naming {
        harness: "codex",
        // A subagent has a thread of its own, and its parent's session.
        variables: &["CODEX_SESSION_ID", "CODEX_THREAD_ID"],
        meta: &["sessionId", "threadId"],
        is_fresh: true,
    },
    Naming {
        harness: "claude-code",
        variables: &["CLAUDE_CODE_SESSION_ID"],
        meta: &[],
        is_fresh: false,
    },
    Naming {
        harness: "copilot",
        variables: &["COPILOT_AGENT_SESSION_ID"],
        meta: &[],
        is_fresh: false,
    },
    // Only its hooks get this. Its commands get no name.
    Naming { harness: "gemini", variables: &["GEMINI_SESSION_ID"], meta: &[], is_fresh: false },
];

/// The sessions that harnesses have named to a caller. A nested harness passes on the names that
/// it was given, so there may be several.
#[derive(Default)]
pub struct Names {
    /// Their keys, as hooks spell them.
    pub keys: Vec<String>,
    /// A harness that has given its pid, which means nothing more inside a pid namespace.
    pub process: Option<(Harness, u32)>,
}

impl Names {
    /// Reads the environment, and the `_meta` of the MCP call that is being served.
    pub fn read(
        variable: impl Fn(&str) -> Option<String>,
        meta: Option<&Map<String, Value>>,
    ) -> Self {
        let mut keys = Vec::new();
        for naming in NAMINGS {
            let in_call = naming.meta.iter().filter_map(|name| meta?.get(*name)?.as_str());
            let mut ids: Vec<_> = in_call.map(str::to_owned).collect();
            if ids.is_empty() {
                ids.extend(naming.variables.iter().copied().filter_map(&variable));
            }
            ids.retain(|id| !id.is_empty());
            ids.dedup();
            keys.extend(ids.iter().map(|id| format!("{}:{id}", naming.harness)));
        }
        let pid = variable("CLAUDE_PID").and_then(|pid| pid.parse().ok());
        Self { keys, process: pid.map(|pid| (Harness::ClaudeCode, pid)) }
    }

    /// The names that say that the session with this key is not the caller's, though its process
    /// may be: a shared server runs many.
    pub fn rivals<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        let harness = |key: &'a str| key.split_once(':').map(|(harness, _)| harness);
        let is_fresh = NAMINGS.iter().any(|it| it.is_fresh && harness(key) == Some(it.harness));
        let names = self.keys.iter().map(String::as_str);
        names.filter(move |&name| is_fresh && name != key && harness(name) == harness(key))
    }
}

/// Whether the commands of the session with this key may run in a sandbox that its hooks do not.
pub fn is_sandboxed(key: &str) -> bool {
    key.starts_with("codex:")
}

/// Whether a process with these variables may be such a command.
pub fn may_be_sandbox(is_set: impl Fn(&str) -> bool) -> bool {
    ["CODEX_SANDBOX", "CODEX_SESSION_ID", "CODEX_THREAD_ID"].into_iter().any(is_set)
}

/// What to do about a store that cannot be written, if this may be a harness's sandbox.
pub fn sandbox_advice(is_set: impl Fn(&str) -> bool) -> Option<&'static str> {
    may_be_sandbox(is_set).then_some(
        "if this is Codex's sandbox, add the store's folder to writable_roots under \
         [sandbox_workspace_write] in Codex's config.toml, or report through `presence mcp`, \
         which runs outside it",
    )
}
