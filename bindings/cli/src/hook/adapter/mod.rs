//! From a payload's bytes to a session's next state. Nothing here does I/O.

mod event;
mod harnesses;
mod payload;
mod state;
mod version;

pub use event::{Event, Step};
pub use harnesses::{ADAPTERS, Adapter, find};
pub use payload::{Collector, Payload};
pub use state::{Memory, State};
pub use version::Version;

/// The event in a payload that was sent to the `named` harness's hook. The payload's own shape and
/// event name come first, because some harnesses run the hooks of others.
pub fn interpret(
    payload: &Payload,
    named: &'static Adapter,
    named_event: Option<&str>,
) -> Result<Option<Event>, &'static str> {
    let adapter = sender(payload, named);
    let name = payload.text(&["hook_event_name", "hookEventName"]).or(named_event);
    let Some(step) = (adapter.step)(name.unwrap_or_default(), payload) else {
        return name.map(|_| None).ok_or("the payload names no event; pass it as EVENT");
    };
    let session = payload.text(adapter.session_keys).ok_or("the payload has no session id")?;
    let root = payload.get("workspace_roots").and_then(|roots| roots.items().next()?.as_str());
    Ok(Some(Event {
        adapter,
        key: format!("{}:{session}", adapter.name),
        folder: root.or(payload.text(&["cwd"])).map(str::to_owned),
        subagent: payload.text(&["agent_id"]).map(presence_host::one_line),
        step,
    }))
}

/// The harness that a payload came from.
pub fn sender(payload: &Payload, named: &'static Adapter) -> &'static Adapter {
    ADAPTERS.iter().copied().find(|adapter| (adapter.sent)(payload, named.name)).unwrap_or(named)
}
