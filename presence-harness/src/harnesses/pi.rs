//! Pi, through `plugins/pi.mjs`. It asks nothing itself, but its extensions may.

use presence_core::Harness;

use crate::{
    adapter::{Adapter, Program},
    payload::Payload,
    plugin::{PID_VARIABLE, Plugin, failure},
    settings::{Form, Settings},
    step::{ANSWER, Step, need},
};

pub static ADAPTER: Adapter = Adapter {
    name: "pi",
    harness: Harness::Other,
    sent: |_, _| false,
    session_keys: &["session_id"],
    step,
    refine: |told, payload| {
        told.happening.is_interruption = payload.is_true("aborted");
        true
    },
    evidence: None,
    tells_every_stop: true,
    titles: &[],
    reply: "",
    program: Program {
        name: "pi",
        package: Some("/pi-coding-agent/"),
        server_arguments: &[],
        pid_variable: Some(PID_VARIABLE),
        is_unattended: |_, _| false,
        shared_server: None,
    },
    settings: Settings {
        folder: ".pi/agent",
        moved_by: Some(("PI_CODING_AGENT_DIR", "")),
        file: "extensions/presence.js",
        events: &[
            "session_start",
            "agent_start",
            "ui_prompt_start",
            "ui_prompt_end",
            "agent_settled",
            "session_shutdown",
        ],
        form: Form::Plugin(Plugin {
            source: include_str!("../../plugins/pi.mjs"),
            manifests: &[],
            leftover: None,
        }),
        problems: |_| Vec::new(),
    },
};

fn step(event: &str, payload: &Payload) -> Option<Step> {
    let has_failed = payload.word("stop_reason") == "error" && !payload.is_true("aborted");
    Some(match event {
        "session_start" => Step::Start,
        "agent_start" => Step::Prompt,
        // A dialog may open between turns, and then its answer begins none.
        "ui_prompt_start" => Step::Remind(need(payload, ANSWER)),
        "ui_prompt_end" => Step::Settled,
        "agent_settled" if has_failed => failure(payload).step(payload),
        "agent_settled" => Step::IDLE,
        "session_shutdown" if payload.word("reason") != "reload" => Step::End,
        _ => return None,
    })
}
