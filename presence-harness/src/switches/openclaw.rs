//! OpenClaw's switches. It starts no plugin that its owner has not enabled.

use std::path::PathBuf;

use super::{Cost, Problem, Setup, lists};

const ID: &str = "presence";

pub(crate) fn problems(setup: &Setup) -> Vec<Problem> {
    let named = setup.machine.variable("OPENCLAW_CONFIG_PATH").map(PathBuf::from);
    let file = named.unwrap_or_else(|| setup.folder.join("openclaw.json"));
    let settings = setup.machine.document(&file);
    let plugins = &settings["plugins"];
    let (entry, allowed) = (&plugins["entries"][ID]["enabled"], &plugins["allow"]);
    if plugins["enabled"] == false {
        return vec![Problem::switch(Cost::All, r#""enabled": false under "plugins""#, &file)];
    }
    if lists(&plugins["deny"], ID) {
        return vec![Problem::switch(Cost::All, r#""presence" under "deny""#, &file)];
    }
    let is_enabled = match allowed.as_array().is_some_and(|all| !all.is_empty()) {
        true => lists(allowed, ID) && *entry != false,
        false => *entry == true,
    };
    // It may be JSON5 or have parts in other files, and we read neither.
    let is_unread = settings.is_null()
        && file.parent().is_some_and(|folder| setup.machine.files_in(folder).contains(&file))
        || [&settings, plugins].iter().any(|it| it.get("$include").is_some());
    let doubt = if is_unread { ", which cannot be told from here" } else { "" };
    let problem = Problem {
        code: "hooks_untrusted",
        cost: if is_unread { Cost::Nothing } else { Cost::All },
        message: format!(
            "OpenClaw runs the plugin only if {} enables it{doubt}; run `openclaw plugins enable {ID}`",
            file.display()
        ),
    };
    Vec::from_iter((!is_enabled).then_some(problem))
}
