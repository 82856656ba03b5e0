//! Claude Code's switches.

use std::path::Path;

use super::{DISABLE_ALL, Problem, Setup, lists};

const MANAGED_FOLDERS: [&str; 3] =
    ["/etc/claude-code", "/Library/Application Support/ClaudeCode", r"C:\Program Files\ClaudeCode"];

pub(crate) fn problems(setup: &Setup) -> Vec<Problem> {
    let machine = setup.machine;
    // A `false` in a project's file does not undo a `true` in the person's.
    let project = ["settings.json", "settings.local.json"];
    let mut found = setup.disabled_in(project.map(|name| setup.cwd.join(".claude").join(name)));
    for folder in MANAGED_FOLDERS.map(Path::new).into_iter().filter(|it| it.is_absolute()) {
        let mut files = machine.files_in(&folder.join("managed-settings.d"));
        files.retain(|file| file.extension().is_some_and(|it| it == "json"));
        files.push(folder.join("managed-settings.json"));
        found.extend(files.iter().filter_map(|file| policy(setup, file)));
    }
    found.extend(setup.switched_on(["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"]));
    found
}

fn policy(setup: &Setup, file: &Path) -> Option<Problem> {
    let settings = setup.machine.document(file);
    let plugins_only = &settings["strictPluginOnlyCustomization"];
    let switches = [
        (settings["disableAllHooks"] == true, DISABLE_ALL),
        (settings["allowManagedHooksOnly"] == true, r#""allowManagedHooksOnly": true"#),
        (plugins_only == true || lists(plugins_only, "hooks"), "strictPluginOnlyCustomization"),
    ];
    switches.into_iter().find(|(is_on, _)| *is_on).map(|(_, name)| Problem::policy(name, file))
}
