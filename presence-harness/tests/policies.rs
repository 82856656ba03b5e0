//! Switches in an administrator's files, which the command's tests may not write.
#![cfg(unix)]

use std::path::{Path, PathBuf};

use presence_harness::__private::{Cost, Machine, Setup, find};
use serde_json::{Value, json};

/// A machine with this one file.
struct OneFile(&'static str, Value);

impl Machine for OneFile {
    fn variable(&self, _: &str) -> Option<String> {
        None
    }

    fn document(&self, path: &Path) -> Value {
        if path == Path::new(self.0) { self.1.clone() } else { Value::Null }
    }

    fn files_in(&self, folder: &Path) -> Vec<PathBuf> {
        Vec::from_iter(Some(PathBuf::from(self.0)).filter(|it| it.parent() == Some(folder)))
    }

    fn real(&self, path: &Path) -> PathBuf {
        path.into()
    }
}

#[test]
fn an_administrators_switch_is_named_with_its_file() {
    let claude = "/etc/claude-code/managed-settings.json";
    let drop_in = "/etc/claude-code/managed-settings.d/10-hooks.json";
    let codex = "/etc/codex/requirements.toml";
    let off = json!({"enabled": false});
    for (harness, file, key, value, stops) in [
        ("claude-code", claude, "allowManagedHooksOnly", json!(true), true),
        ("claude-code", claude, "strictPluginOnlyCustomization", json!(true), true),
        ("claude-code", claude, "strictPluginOnlyCustomization", json!(["hooks"]), true),
        ("claude-code", claude, "strictPluginOnlyCustomization", json!(["skills"]), false),
        ("claude-code", drop_in, "disableAllHooks", json!(true), true),
        ("codex", codex, "allow_managed_hooks_only", json!(true), true),
        ("codex", codex, "features", json!({"hooks": false}), true),
        ("codex", "/etc/codex/config.toml", "allow_managed_hooks_only", json!(true), false),
        ("gemini", "/etc/gemini-cli/settings.json", "hooksConfig", off.clone(), true),
        ("gemini", "/etc/gemini-cli/system-defaults.json", "hooksConfig", off, true),
    ] {
        let (machine, cwd) = (&OneFile(file, json!({key: value})), Path::new("/shop"));
        let (folder, own) = (Path::new("/home/own"), Path::new("/home/own/settings.json"));
        let setup = Setup { machine, folder, file: own, cwd, checkout: cwd, hooks: &[] };
        let mut found = (find(harness).unwrap().settings.problems)(&setup);
        found.retain(|problem| problem.cost == Cost::All);
        assert_eq!(found.len(), usize::from(stops), "{key} in {file}");
        assert!(found.iter().all(|it| it.message.contains(key) && it.message.contains(file)));
    }
}
