//! `presence hooks`, always in a scratch home.

mod commands;
mod editing;
mod files;
mod versions;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::support::Scratch;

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
    let path = scratch.home.join(file);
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
