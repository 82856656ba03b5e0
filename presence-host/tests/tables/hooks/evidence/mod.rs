//! What harnesses' own files correct, and what they must not. `tests/agents` replays real sessions.

mod growing;
mod harnesses;
mod odd;
mod readers;
mod titles;

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    sync::atomic::Ordering::SeqCst,
    time::{Duration, UNIX_EPOCH},
};

use presence_host::Timestamp;
use serde_json::{Value, json};

use super::Hooked;
use crate::support::Rig;

const HARNESSES: [&str; 4] = ["claude-code", "codex", "copilot", "gemini"];

/// A harness's session and its file, which is written by the table's clock.
struct Witness<'a> {
    rig: &'a Rig,
    harness: &'a str,
    transcript: PathBuf,
    file: PathBuf,
}

impl<'a> Witness<'a> {
    fn new(rig: &'a Rig, harness: &'a str) -> Self {
        let folder = rig.scratch.path().join(harness);
        let transcript = folder.join(match harness {
            "claude-code" => "projects/shop/a.jsonl",
            "codex" => "sessions/rollout-a.jsonl",
            "copilot" => "session-state/a/events.jsonl",
            _ => "chats/a.jsonl",
        });
        let file = match harness {
            "claude-code" => folder.join(format!("sessions/{}.json", std::process::id())),
            _ => transcript.clone(),
        };
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        Self { rig, harness, transcript, file }
    }

    fn agent(&self) -> Hooked<'_> {
        Hooked {
            harness: self.harness,
            transcript: Some(&self.transcript),
            ..Hooked::new(self.rig)
        }
    }

    fn now(&self) -> i64 {
        self.rig.clock.load(SeqCst)
    }

    fn prompt(&self) {
        self.rig.advance(10);
        self.agent().on(if self.harness == "gemini" { "BeforeAgent" } else { "UserPromptSubmit" });
    }

    /// Opens a dialog by a hook alone.
    fn ask(&self) {
        self.rig.advance(10);
        let kind = if self.harness == "gemini" { "ToolPermission" } else { "permission_prompt" };
        match self.harness {
            "codex" => self.agent().on("PermissionRequest"),
            _ => self.agent().send("Notification", json!({"notification_type": kind})),
        };
    }

    /// The line with which this harness starts a turn.
    fn start(&self, at: i64) -> String {
        self.line(at, ["busy", "task_started", "assistant.turn_start", "user"])
    }

    /// The one that it writes for Esc.
    fn interruption(&self, at: i64) -> String {
        self.line(at, ["idle", "turn_aborted", "abort", "info"])
    }

    fn line(&self, at: i64, [claude, codex, copilot, gemini]: [&str; 4]) -> String {
        let content =
            if gemini == "user" { json!([{"text": "Go"}]) } else { json!("Request cancelled.") };
        match self.harness {
            "claude-code" => {
                json!({"sessionId": "a", "status": claude, "statusUpdatedAt": at}).to_string()
            }
            "codex" => stamped(at, json!({"type": "event_msg", "payload": {"type": codex}})),
            "copilot" => stamped(at, json!({"type": copilot, "data": {}})),
            _ => stamped(at, json!({"type": gemini, "content": content})),
        }
    }

    /// Adds to a log, or replaces a status, a moment later.
    fn write(&self, text: impl FnOnce(i64) -> String) {
        self.rig.advance(10);
        if self.harness == "claude-code" {
            fs::write(&self.file, "").unwrap();
        }
        append(&self.file, &text(self.now()), self.now());
    }

    fn log(&self, line: Value) {
        self.write(|at| stamped(at, line));
    }
}

fn stamped(at: i64, mut line: Value) -> String {
    line["timestamp"] = json!(Timestamp::from_millis(at));
    format!("{line}\n")
}

fn append(path: &Path, text: &str, at: i64) {
    let mut file = File::options().create(true).append(true).open(path).unwrap();
    file.write_all(text.as_bytes()).unwrap();
    file.set_modified(UNIX_EPOCH + Duration::from_millis(at as u64)).unwrap();
}
