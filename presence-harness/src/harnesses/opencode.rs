//! OpenCode 1 and 2, through `plugins/opencode.mjs`.

use presence_core::Harness;

use crate::{
    adapter::{Adapter, Program, SharedServer},
    payload::Payload,
    plugin::{PID_VARIABLE, Plugin, failure, request},
    settings::{Form, Settings},
    step::{ANSWER, Step, Told, approval, need},
};

pub static ADAPTER: Adapter = Adapter {
    name: "opencode",
    harness: Harness::Other,
    sent: |_, _| false,
    session_keys: &["session_id"],
    step,
    refine,
    evidence: None,
    tells_every_stop: true,
    titles: &[],
    reply: "",
    program: Program {
        name: "opencode",
        package: Some("/opencode-ai/"),
        server_arguments: &["serve", "web", "acp"],
        pid_variable: Some(PID_VARIABLE),
        // `opencode run` refuses by itself, and tells of that too.
        is_unattended: |_, _| false,
        shared_server: Some(SharedServer {
            arguments: &["--service"],
            apart: &["--standalone", "--server"],
            elsewhere: &[],
        }),
    },
    settings: Settings {
        folder: ".config/opencode",
        moved_by: Some(("XDG_CONFIG_HOME", "opencode")),
        file: "plugins/presence.js",
        events: &[
            "session.created",
            "session.deleted",
            "permission.asked",
            "permission.replied",
            // Version 1.
            "session.status",
            "session.error",
            "question.asked",
            "question.replied",
            "question.rejected",
            // Version 2.
            "session.execution.started",
            "session.execution.succeeded",
            "session.execution.interrupted",
            "session.execution.failed",
            "form.created",
            "form.replied",
            "form.cancelled",
        ],
        form: Form::Plugin(Plugin {
            source: include_str!("../../plugins/opencode.mjs"),
            manifests: &[],
            leftover: None,
        }),
        problems: |_| Vec::new(),
    },
};

fn step(event: &str, payload: &Payload) -> Option<Step> {
    Some(match event {
        "session.created" => Step::Start,
        "session.execution.started" => Step::Prompt,
        "session.status" if payload.is_true("prompted") => Step::Prompt,
        "session.status" if payload.word("status") != "idle" => Step::ToolStart,
        "permission.asked" => Step::Ask(request(payload), approval(payload)),
        "question.asked" | "form.created" => Step::Ask(request(payload), need(payload, ANSWER)),
        "permission.replied" | "question.replied" | "question.rejected" | "form.replied"
        | "form.cancelled" => Step::Answered(request(payload)),
        _ if is_interruption(event, payload) => Step::IDLE,
        "session.status" | "session.execution.succeeded" => Step::IDLE,
        "session.error" | "session.execution.failed" => failure(payload).step(payload),
        "session.deleted" => Step::End,
        _ => return None,
    })
}

fn is_interruption(event: &str, payload: &Payload) -> bool {
    event == "session.execution.interrupted" || payload.word("error") == "MessageAbortedError"
}

/// `/new` does not end the session that it leaves.
fn refine(told: &mut Told, payload: &Payload) -> bool {
    let happening = &mut told.happening;
    happening.is_interruption = is_interruption(payload.word("hook_event_name"), payload);
    happening.replaces = matches!(happening.step, Step::Start) && happening.subagent.is_none();
    true
}
