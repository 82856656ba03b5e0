//! OpenClaw, through `plugins/openclaw.mjs` in its gateway.

use presence_core::Harness;

use crate::{
    adapter::{Adapter, Program},
    payload::Payload,
    plugin::{PID_VARIABLE, Plugin, request},
    settings::{Form, Settings},
    step::{ANSWER, APPROVE, Failure, Step, need},
};

pub static ADAPTER: Adapter = Adapter {
    name: "openclaw",
    harness: Harness::Openclaw,
    sent: |_, _| false,
    session_keys: &["session_id"],
    step,
    refine: |told, payload| {
        told.happening.is_interruption = payload.is_true("aborted");
        // A subagent that is not yet known as anyone's.
        payload.word("kind") != "subagent"
    },
    evidence: None,
    tells_every_stop: true,
    titles: &[],
    reply: "",
    program: Program {
        name: "openclaw",
        package: None,
        server_arguments: &["gateway"],
        pid_variable: Some(PID_VARIABLE),
        is_unattended: |_, _| false,
        shared_server: None,
    },
    settings: Settings {
        folder: ".openclaw",
        moved_by: Some(("OPENCLAW_STATE_DIR", "")),
        file: "extensions/presence/index.mjs",
        events: &[
            "session_start",
            "lifecycle.start",
            "lifecycle.waiting-approval",
            "lifecycle.approval-resolved",
            "ask_user.start",
            "ask_user.result",
            "subagent_spawned",
            "subagent_ended",
            "lifecycle.end",
            "lifecycle.error",
            "session_end",
        ],
        form: Form::Plugin(Plugin {
            source: include_str!("../../plugins/openclaw.mjs"),
            manifests: &[("openclaw.plugin.json", MANIFEST)],
            leftover: Some(
                "If you enabled the plugin, run `openclaw config unset plugins.entries.presence`.",
            ),
        }),
        problems: crate::switches::openclaw::problems,
    },
};

const MANIFEST: &str = r#"{
  "id": "presence",
  "activation": { "onStartup": true, "onCapabilities": ["hook"] },
  "configSchema": { "type": "object" }
}
"#;

fn step(event: &str, payload: &Payload) -> Option<Step> {
    Some(match event {
        "session_start" => Step::Start,
        "lifecycle.start" => Step::Prompt,
        "subagent_spawned" => Step::ToolStart,
        "lifecycle.waiting-approval" => Step::Ask(request(payload), need(payload, APPROVE)),
        "ask_user.start" => Step::Ask(request(payload), need(payload, ANSWER)),
        "lifecycle.approval-resolved" | "ask_user.result" => Step::Answered(request(payload)),
        "lifecycle.error" if !payload.is_true("aborted") => Failure::OTHER.step(payload),
        "lifecycle.end" | "lifecycle.error" => Step::IDLE,
        "subagent_ended" => Step::SubagentStop { busy: None },
        "session_end" => Step::End,
        _ => return None,
    })
}
