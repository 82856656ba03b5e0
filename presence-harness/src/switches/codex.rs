//! Codex's switches, and the hooks that it has been told to trust.

use std::path::{Path, PathBuf};

use presence_core::__private::hex;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::{Cost, Handler, Problem, Setup};

const SYSTEM_FOLDERS: [&str; 2] = ["/etc/codex", r"C:\ProgramData\OpenAI\Codex"];
const ACCEPT: &str = "start Codex and accept them in /hooks";
/// The events that have nothing to match, so that Codex drops their matcher.
const UNMATCHED: [&str; 3] = ["UserPromptSubmit", "Stop", "Interrupt"];
/// The events for which it waits 1 s, or at most 3.
const HURRIED: [&str; 2] = ["SessionEnd", "Interrupt"];

pub(crate) fn problems(setup: &Setup) -> Vec<Problem> {
    let file = setup.folder.join("config.toml");
    let config = setup.machine.document(&file);
    let mut found = Vec::from_iter(switched_off(setup, &file));
    let state = |hook: &Handler| state(setup, &config["hooks"]["state"], hook);
    let mut add = |code, affected: &dyn Fn(&Handler) -> bool, say: &dyn Fn(&str) -> String| {
        if let Some((cost, hooks)) = setup.affected(affected) {
            found.push(Problem { code, cost, message: say(&hooks) });
        }
    };
    add("hooks_disabled", &|hook| state(hook)["enabled"] == false, &|hooks| {
        format!("enabled = false in {} switches off {hooks}; enable them in /hooks", file.display())
    });
    add("hooks_untrusted", &|hook| !state(hook)["trusted_hash"].is_string(), &|hooks| {
        format!("Codex has not been told to trust {hooks}, and skips them; {ACCEPT}")
    });
    let has_changed =
        |hook: &Handler| state(hook)["trusted_hash"].as_str().is_some_and(|it| it != hash(hook));
    add("hooks_untrusted", &has_changed, &|hooks| {
        format!("Codex trusted {hooks} with another command line, and now skips them; {ACCEPT}")
    });
    // Each hook may be skipped for a reason of its own.
    let runs = |hook| state(hook)["enabled"] != false && state(hook)["trusted_hash"] == hash(hook);
    if !setup.hooks.iter().any(runs) {
        found.iter_mut().for_each(|problem| problem.cost = Cost::All);
    }
    found
}

fn switched_off(setup: &Setup, own: &Path) -> Option<Problem> {
    let machine = setup.machine;
    let folder = SYSTEM_FOLDERS.map(Path::new).into_iter().find(|it| it.is_absolute())?;
    let system = |name| folder.join(name);
    let requirements = system("requirements.toml");
    if machine.document(&requirements)["allow_managed_hooks_only"] == true {
        return Some(Problem::policy("allow_managed_hooks_only = true", &requirements));
    }
    let folders = setup.cwd.ancestors().take_while(|folder| folder.starts_with(setup.checkout));
    let projects = folders.map(|folder| folder.join(".codex").join("config.toml"));
    let projects = projects.filter(|file| machine.real(file) != machine.real(own));
    // An earlier file outranks a later. One without a cost is the organisation's.
    let mut files = [(requirements, None), (system("managed_config.toml"), None)]
        .into_iter()
        .chain(projects.map(|file| (file, Some(Cost::Part))))
        .chain([own.to_owned(), system("config.toml")].map(|file| (file, Some(Cost::All))));
    let said = |(file, cost): (PathBuf, Option<Cost>)| {
        let config = machine.document(&file);
        let flag = |name| Some((name, config["features"][name].as_bool()?));
        Some((flag("hooks").or_else(|| flag("codex_hooks"))?, file, cost))
    };
    let ((name, false), file, cost) = files.find_map(said)? else { return None };
    let setting = format!("{name} = false under [features]");
    Some(match cost {
        Some(cost) => Problem::switch(cost, &setting, &file),
        None => Problem::policy(&setting, &file),
    })
}

/// What Codex has noted of a hook, which it knows by its file and its place there.
fn state<'a>(setup: &Setup, states: &'a Value, hook: &Handler) -> &'a Value {
    // It resolves the links in its variable, but not those in the default.
    let file = match setup.machine.variable("CODEX_HOME") {
        Some(_) => setup.machine.real(setup.folder).join("hooks.json"),
        None => setup.file.to_owned(),
    };
    let (event, (group, index)) = (snake_case(hook.event), hook.place);
    &states[format!("{}:{event}:{group}:{index}", file.display())]
}

/// What Codex notes when it trusts a hook: a hash of its definition, with the defaults filled in,
/// as compact JSON with sorted keys.
fn hash(hook: &Handler) -> String {
    let timeout = hook.members["timeout"].as_u64();
    let timeout = match HURRIED.contains(&hook.event) {
        true => timeout.unwrap_or(1).clamp(1, 3),
        false => timeout.unwrap_or(600).max(1),
    };
    let handler = present([
        ("async", json!(hook.members["async"] == true)),
        ("command", hook.members["command"].clone()),
        ("statusMessage", hook.members["statusMessage"].clone()),
        ("timeout", json!(timeout)),
        ("type", json!("command")),
    ]);
    let identity = present([
        ("event_name", json!(snake_case(hook.event))),
        ("hooks", json!([handler])),
        ("matcher", json!(hook.matcher.filter(|_| !UNMATCHED.contains(&hook.event)))),
    ]);
    format!("sha256:{}", hex(&Sha256::digest(identity.to_string())))
}

/// An object of the members that are not null.
fn present<const N: usize>(members: [(&str, Value); N]) -> Value {
    let members = members.into_iter().filter(|(_, value)| !value.is_null());
    members.map(|(name, value)| (name.to_owned(), value)).collect::<Map<_, _>>().into()
}

fn snake_case(event: &str) -> String {
    let mut name = String::new();
    for c in event.chars() {
        if c.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(c.to_ascii_lowercase());
    }
    name
}
