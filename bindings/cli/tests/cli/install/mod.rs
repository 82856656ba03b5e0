//! `presence hooks`, always in a scratch home.

mod commands;
mod editing;
mod files;
mod health;
mod own_copy;
mod plugins;
mod shells;
mod switches;
mod versions;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;

use crate::{
    checks::conforms,
    support::{Scratch, native, run},
};

const CLAUDE: &str = ".claude/settings.json";
const CURSOR: &str = ".cursor/hooks.json";
const GEMINI: &str = ".gemini/settings.json";
const FILES: [(&str, &str); 5] = [
    ("claude-code", CLAUDE),
    ("codex", ".codex/hooks.json"),
    ("copilot", ".copilot/hooks/presence.json"),
    ("cursor", CURSOR),
    ("gemini", GEMINI),
];

fn write(scratch: &Scratch, file: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = native(scratch.home.join(file));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

fn text(scratch: &Scratch, file: &str) -> String {
    fs::read_to_string(scratch.home.join(file)).unwrap()
}

fn settings(scratch: &Scratch, file: &str) -> Value {
    serde_json::from_str(&text(scratch, file)).unwrap()
}

fn install_all(scratch: &Scratch) -> String {
    scratch.ok(&[&["hooks", "install"], &FILES.map(|(name, _)| name)[..]].concat())
}

/// Every file and folder below `folder`, with a file's bytes.
fn tree(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() && !path.ends_with(".git") {
            found.extend(tree(&path));
        }
        found.insert(path.clone(), fs::read(path).ok());
    }
    found
}

/// What `presence status --json` says of one harness.
struct Health(Value);

fn health(scratch: &Scratch, harness: &str) -> Health {
    Health::of(&mut scratch.command(&[]), harness)
}

impl Health {
    /// Also checks that each problem that warns is among the warnings, and no other.
    fn of(presence: &mut Command, harness: &str) -> Self {
        let said = run(presence.args(["status", "--json"]), b"").ok();
        let status: Value = serde_json::from_str(&said).unwrap();
        conforms(&status, "command-status");
        let list = |value: &Value| value.as_array().unwrap().clone();
        let found =
            list(&status["harnesses"]).into_iter().find(|it| it["harness"] == harness).unwrap();
        for problem in list(&found["problems"]) {
            let message = format!("{harness}: {}", problem["message"].as_str().unwrap());
            let is_warning = list(&status["warnings"]).iter().any(|it| it["message"] == message);
            assert_eq!(problem["warns"], is_warning, "{said}");
        }
        Self(found)
    }

    #[track_caller]
    fn is(&self, state: &str, warnings: &[&str]) -> &Self {
        let problems =
            self.0["problems"].as_array().unwrap().iter().filter(|it| it["warns"] == true);
        let codes: Vec<_> = problems.map(|it| it["code"].as_str().unwrap()).collect();
        assert_eq!(
            (self.0["state"].as_str().unwrap(), &codes[..]),
            (state, warnings),
            "{}",
            self.0
        );
        self
    }

    #[track_caller]
    fn says(&self, words: &str) -> &Self {
        let mut problems = self.0["problems"].as_array().unwrap().iter();
        assert!(
            problems.any(|it| it["message"].as_str().unwrap().contains(words)),
            "{words}: {}",
            self.0
        );
        self
    }
}
