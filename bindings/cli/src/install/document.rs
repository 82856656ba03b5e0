//! Settings files as values, for looking at them.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use presence_harness::__private::{Handler, Machine};
use presence_host::__private::real_path;
use serde_json::Value;

use super::{file::SettingsFile, jsonc, shell::Shell};

/// This machine, as a harness that was started from our shell would find it.
pub struct ThisMachine;

impl Machine for ThisMachine {
    fn variable(&self, name: &str) -> Option<String> {
        env::var(name).ok().filter(|value| !value.is_empty())
    }

    fn document(&self, path: &Path) -> Value {
        let read = |file: SettingsFile| match path.extension().is_some_and(|it| it == "toml") {
            true => toml::from_slice(file.bytes()).ok(),
            false => jsonc::value(file.bytes(), true).ok(),
        };
        SettingsFile::read(path).ok().and_then(read).unwrap_or_default()
    }

    fn files_in(&self, folder: &Path) -> Vec<PathBuf> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
        files.sort();
        files
    }

    fn real(&self, path: &Path) -> PathBuf {
        real_path(path).unwrap_or_else(|_| path.to_owned())
    }
}

/// Every hook in a settings file, whether it stands in an event's list or in a group's.
pub fn handlers(settings: &Value) -> Vec<Handler<'_>> {
    let mut found = Vec::new();
    for (event, list) in settings["hooks"].as_object().into_iter().flatten() {
        for (group, item) in list.as_array().into_iter().flatten().enumerate() {
            let all = item["hooks"].as_array().map_or(std::slice::from_ref(item), Vec::as_slice);
            let matcher = item["matcher"].as_str();
            let handler =
                |(index, members)| Handler { event, place: (group, index), matcher, members };
            found.extend(all.iter().enumerate().map(handler));
        }
    }
    found
}

/// What a hook runs, as a shell line.
pub fn line(handler: &Handler, shell: Shell) -> Option<String> {
    let members = handler.members;
    let program = shell.keys().into_iter().chain(["exec"]).find_map(|key| members[key].as_str())?;
    match members["args"].as_array() {
        Some(args) => {
            let words = [program].into_iter().chain(args.iter().filter_map(Value::as_str));
            Some(Vec::from_iter(words.map(|word| shell.quote(word))).join(" "))
        }
        None => Some(program.to_owned()),
    }
}
