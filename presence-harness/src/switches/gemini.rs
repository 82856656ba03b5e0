//! Gemini CLI's switches, and the folders that it trusts.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Cost, Handler, Problem, Setup, lists};

const SYSTEM_FOLDERS: [&str; 3] =
    ["/etc/gemini-cli", "/Library/Application Support/GeminiCli", r"C:\ProgramData\gemini-cli"];
const TRUST: &str = "use /permissions in Gemini there to trust it";

/// A settings file.
struct Layer {
    file: PathBuf,
    settings: Value,
    /// What a switch in it costs.
    cost: Cost,
}

pub(crate) fn problems(setup: &Setup) -> Vec<Problem> {
    let layers = layers(setup);
    let mut found = Vec::new();
    if let Some(layer) = turned_off(&layers, "/hooksConfig/enabled") {
        found.push(Problem::switch(layer.cost, "hooksConfig.enabled: false", &layer.file));
    }
    for Layer { file, settings, cost } in &layers {
        let is_listed = |hook: &Handler| {
            let name = hook.members["name"].as_str().or(hook.members["command"].as_str());
            name.is_some_and(|name| lists(&settings["hooksConfig"]["disabled"], name))
        };
        if let Some((share, hooks)) = setup.affected(is_listed) {
            let file = file.display();
            let message =
                format!("hooksConfig.disabled in {file} lists {hooks}; take them off that list");
            found.push(Problem { code: "hooks_disabled", cost: share.min(*cost), message });
        }
    }
    found.extend(distrust(setup, &layers));
    found
}

/// The settings files, of which an earlier one outranks a later.
fn layers(setup: &Setup) -> Vec<Layer> {
    let machine = setup.machine;
    let system = |variable, name| match machine.variable(variable) {
        Some(file) => vec![PathBuf::from(file)],
        None => SYSTEM_FOLDERS.map(|folder| Path::new(folder).join(name)).into(),
    };
    let everywhere = |files: Vec<PathBuf>| {
        files.into_iter().filter(|file| file.is_absolute()).map(|file| (file, Cost::All))
    };
    let project = Some(setup.cwd.join(".gemini").join("settings.json"))
        .filter(|file| machine.real(file) != machine.real(setup.file));
    everywhere(system("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "settings.json"))
        .chain(project.map(|file| (file, Cost::Part)))
        .chain([(setup.file.to_owned(), Cost::All)])
        .chain(everywhere(system("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", "system-defaults.json")))
        .map(|(file, cost)| Layer { settings: machine.document(&file), file, cost })
        .collect()
}

/// The layer that decides a setting, if it says `false`.
fn turned_off<'a>(layers: impl IntoIterator<Item = &'a Layer>, setting: &str) -> Option<&'a Layer> {
    let said = |layer: &'a Layer| Some((layer, layer.settings.pointer(setting)?.as_bool()?));
    layers.into_iter().find_map(said).filter(|(_, is_on)| !is_on).map(|(layer, _)| layer)
}

/// In a folder that it does not trust, Gemini runs no hook, not even the person's own.
fn distrust(setup: &Setup, layers: &[Layer]) -> Option<Problem> {
    let machine = setup.machine;
    let is = |name, value| machine.variable(name).is_some_and(|it| it == value);
    let refusals = [("GEMINI_RESTRICTED_MODE", "true"), ("GEMINI_CLI_TRUST_WORKSPACE", "false")];
    if let Some((name, value)) = refusals.into_iter().find(|&(name, value)| is(name, value)) {
        return Some(Problem::variable(name, value));
    }
    // A project cannot vouch for itself.
    let own = layers.iter().filter(|layer| layer.cost == Cost::All);
    if is("GEMINI_CLI_TRUST_WORKSPACE", "true")
        || turned_off(own, "/security/folderTrust/enabled").is_some()
    {
        return None;
    }
    let file = machine.variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH").map(PathBuf::from);
    let file = file.unwrap_or_else(|| setup.folder.join("trustedFolders.json"));
    let rules = machine.document(&file);
    let rules = || rules.as_object().into_iter().flatten();
    let covers = |(rule, level): &(&String, &Value)| {
        let rule = Path::new(rule);
        let folder = rule.parent().filter(|_| *level == "TRUST_PARENT").unwrap_or(rule);
        setup.cwd.starts_with(machine.real(folder))
    };
    let is_refusal = |(_, level): &(&String, &Value)| *level == "DO_NOT_TRUST";
    let (cwd, file) = (setup.cwd.display(), file.display());
    let (cost, why) = match rules().filter(covers).max_by_key(|(rule, _)| rule.len()) {
        Some(rule) if is_refusal(&rule) => (Cost::Part, format!("{file} says so of {cwd}")),
        None => (Cost::Nothing, format!("{file} does not yet name {cwd}")),
        Some(_) => {
            let others: Vec<_> = rules().filter(is_refusal).map(|(rule, _)| &**rule).collect();
            let some = (!others.is_empty()).then(|| others.join(", "))?;
            (Cost::Nothing, format!("{file} says so of {some}"))
        }
    };
    let message = format!("no hook runs in a folder that is not trusted, and {why}; {TRUST}");
    Some(Problem { code: "folder_untrusted", cost, message })
}
