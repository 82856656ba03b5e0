//! A harness's own title for a session, and what its files say of how a turn ended.

use std::fs;

use presence_host::Attention;
use serde_json::json;

use super::{HARNESSES, Witness};
use crate::support::*;

const TITLED: [&str; 3] = ["claude-code", "codex", "copilot"];

impl Witness<'_> {
    fn call_it(&self, title: &str) {
        match self.harness {
            "claude-code" => self.write(|_| {
                json!({"sessionId": "a", "name": title, "nameSource": "auto"}).to_string()
            }),
            "copilot" => {
                let text = format!("id: a\ncwd: name\nname: >-\n  {title}\nuser_named: false\n");
                fs::write(self.file.with_file_name("workspace.yaml"), text).unwrap();
            }
            _ => {
                let index = self.rig.scratch.path().join("codex/session_index.jsonl");
                for (id, name) in [("a", title), ("another", "a")] {
                    super::append(
                        &index,
                        &format!("{}\n", json!({"id": id, "thread_name": name})),
                        self.now(),
                    );
                }
            }
        }
    }

    fn name(&self) -> Option<String> {
        self.agent().entry().unwrap().name
    }
}

#[test]
fn a_title_is_read_when_asked_for_and_never_stored_or_shown_redacted() {
    for harness in TITLED {
        let rig = Rig::shared();
        let witness = Witness::new(&rig, harness);
        witness.prompt();
        assert_eq!(witness.name(), None);
        witness.call_it("An early title");
        assert_eq!(witness.name().as_deref(), Some("An early title"), "{harness}");
        witness.call_it("A \"later\" title");
        witness.prompt();
        assert_eq!(witness.name().as_deref(), Some("A \"later\" title"));
        assert_eq!(rig.table.redacted().board().unwrap()[0].name, None);
        assert_eq!(rig.open(|it| it.evidence(false)).unwrap().board().unwrap()[0].name, None);

        let session = witness.agent().entry().unwrap().record.session.clone();
        rig.table.rename(&session, Some("Wren")).unwrap();
        witness.prompt();
        assert_eq!(witness.name().as_deref(), Some("Wren"));
        rig.table.rename(&session, None).unwrap();
        witness.agent().on("SessionEnd");
        assert_eq!(rig.table.history(None).unwrap()[0].name.as_deref(), Some("A \"later\" title"));
        assert_eq!(rig.table.redacted().history(None).unwrap()[0].name, None);
        assert!(!rig.stores("early") && !rig.stores("later"));
    }
}

#[test]
fn claude_s_title_is_in_its_transcript_when_its_status_has_none() {
    both(|rig| {
        let witness = Witness::new(&rig, "claude-code");
        witness.prompt();
        for (id, source) in [("a", "derived"), ("before /clear", "auto")] {
            witness.write(|_| {
                json!({"sessionId": id, "name": "shop-21", "nameSource": source}).to_string()
            });
            assert_eq!(witness.name(), None);
        }
        fs::create_dir_all(witness.transcript.parent().unwrap()).unwrap();
        for (line, name) in [
            (json!({"type": "ai-title", "aiTitle": "The model's"}), "The model's"),
            (json!({"type": "user", "input": {"aiTitle": "A tool's"}}), "The model's"),
            (json!({"type": "custom-title", "customTitle": "Mine"}), "Mine"),
        ] {
            super::append(&witness.transcript, &format!("{line}\n"), witness.now());
            assert_eq!(witness.name().as_deref(), Some(name));
        }
    });
}

#[test]
fn a_turn_that_the_person_stopped_has_not_finished_and_one_that_ran_out_has() {
    both(|rig| {
        for harness in HARNESSES {
            let witness = Witness::new(&rig, harness);
            witness.prompt();
            witness.write(|at| witness.interruption(at));
            let entry = witness.agent().entry().unwrap();
            assert_eq!(
                (entry.record.status.as_str(), entry.attention),
                ("idle", None),
                "{harness}"
            );
        }
        let codex = Witness::new(&rig, "codex");
        codex.prompt();
        codex.log(json!({"type": "event_msg", "payload": {"type": "task_complete"}}));
        assert_eq!(codex.agent().entry().unwrap().attention, Some(Attention::Finished));
    });
}
