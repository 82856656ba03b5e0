//! One run of a hook: which harness and session it is from, and what it means.

use presence_core::{
    __private::{invalid_argument, one_line},
    Code, Error, Result,
};

use crate::{
    adapter::Adapter,
    harnesses::{ADAPTERS, is_a_strangers},
    payload::Payload,
    step::{Happening, Step, Told},
};

/// A payload that matters to a session.
pub struct Hook {
    /// The harness that sent it.
    pub adapter: &'static Adapter,
    /// The session's key: the harness's name and its session id.
    pub key: String,
    /// Where the agent works, if the payload says.
    pub folder: Option<String>,
    pub(crate) happening: Happening,
    pub(crate) transcript: Option<String>,
    /// Whether it is the first of a session that was not resumed.
    pub(crate) is_fresh: bool,
    pub(crate) is_abrupt: bool,
}

impl Hook {
    /// Reads a payload that was sent to the `named` harness's hook; none if it is to be ignored.
    /// Its own shape and event name come first, because some harnesses run the hooks of others.
    pub fn read(
        payload: &Payload,
        named: &'static Adapter,
        named_event: Option<&str>,
    ) -> Result<Option<Self>> {
        let adapter = sender(payload, named);
        if is_a_strangers(payload, adapter) {
            return Ok(None);
        }
        let name = payload.text(&["hook_event_name", "hookEventName"]).or(named_event);
        let Some(step) = (adapter.step)(name.unwrap_or_default(), payload) else {
            let problem = "must be given, as the payload names no event";
            return name.map(|_| None).ok_or_else(|| invalid_argument("event", problem));
        };
        let session = payload.text(adapter.session_keys).ok_or_else(|| {
            let field = adapter.session_keys.first().copied();
            Error::new(Code::MissingField, field, "the payload has no session id")
        })?;
        let subagent = payload.text(&["agent_id"]).map(one_line);
        let happening =
            Happening { subagent, step, running: None, replaces: false, is_interruption: false };
        // `other` is what a signal gives, and the rest are the words for an error.
        let is_abrupt = matches!(payload.word("reason"), "other" | "error" | "timeout");
        let mut told = Told { session: session.to_owned(), happening, is_fresh: false };
        if !(adapter.refine)(&mut told, payload) {
            return Ok(None);
        }
        let Told { session, happening, is_fresh } = told;
        // The reader has mended it, so two different ids may have become the same.
        if session.contains(char::REPLACEMENT_CHARACTER) {
            let problem = "must not come from a session id with invalid Unicode or U+FFFD";
            return Err(invalid_argument("key", problem));
        }
        let root = payload.get("workspace_roots").and_then(|roots| roots.items().next()?.as_str());
        Ok(Some(Self {
            adapter,
            key: format!("{}:{session}", adapter.name),
            folder: root.map(without_url_slash).or(payload.text(&["cwd"])).map(str::to_owned),
            happening,
            transcript: payload.text(&["transcript_path", "transcriptPath"]).map(str::to_owned),
            is_fresh,
            is_abrupt,
        }))
    }

    /// Whether a person has spoken.
    pub fn is_prompt(&self) -> bool {
        matches!(self.happening, Happening { step: Step::Prompt, subagent: None, .. })
    }

    /// Whether it ends its session, for which no place is needed.
    pub fn ends_session(&self) -> bool {
        matches!(self.happening, Happening { step: Step::End, subagent: None, .. })
    }
}

/// The harness that a payload came from.
pub fn sender(payload: &Payload, named: &'static Adapter) -> &'static Adapter {
    ADAPTERS.iter().copied().find(|adapter| (adapter.sent)(payload, named.name)).unwrap_or(named)
}

/// On Windows, Cursor writes a folder as a URL's path: `/c:/work`.
fn without_url_slash(root: &str) -> &str {
    root.strip_prefix('/').filter(|path| path.get(1..3) == Some(":/")).unwrap_or(root)
}
