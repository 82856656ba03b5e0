//! Reads the part of a report that a folder can tell: harness, agent, repository and checkout.

use std::{
    env,
    path::{Component, Path, PathBuf},
};

use presence_core::{
    __private::{discovery, invalid_argument, is_blank, one_line},
    Agent, Checkout, Discovery, Harness, Repository, Result,
};

use super::{
    config_values::GitConfig, files::real_folder, head::Tip, layout::Layout, remote, roster,
};
use crate::sys::real_path;

/// Describes the checkout that holds the folder `cwd`. Add a status and it is a valid report.
///
/// A folder outside version control is its own root and checkout. This reads a few small files and
/// starts no process, except in a reftable repository, where it asks `git` for the branch.
///
/// ```
/// use presence_host::{Status, discover};
///
/// let report = discover(".")?.report(Status::Working);
/// assert!(!report.repository.name.is_empty());
/// # Ok::<(), presence_host::Error>(())
/// ```
///
/// # Errors
/// `invalid_argument` on `cwd` when it is not a folder.
pub fn discover(cwd: impl AsRef<Path>) -> Result<Discovery> {
    discover_as(cwd, None, None)
}

/// As [`discover`], with a given `harness` and the roster entry whose id is `agent`.
///
/// Without them, the harness comes from the environment and the agent is the roster's
/// orchestrator. An agent that the roster lacks is anonymous.
///
/// # Errors
/// `invalid_argument` on `cwd` when it is not a folder.
pub fn discover_as(
    cwd: impl AsRef<Path>,
    harness: Option<Harness>,
    agent: Option<&str>,
) -> Result<Discovery> {
    let cwd = cwd.as_ref();
    let folder = real_folder(cwd).map_err(|cause| {
        let shown = one_line(&cwd.to_string_lossy());
        invalid_argument("cwd", format_args!("must be an existing folder; {shown:?}: {cause}"))
    })?;
    let layout = Layout::find(&folder);
    let (position, remote) = layout.git.as_ref().map_or_else(Default::default, |git| {
        let position = Tip::read(git);
        let settings = GitConfig::read(git, position.branch.as_deref(), &layout.checkout, cwd);
        (position.labelled(git, &settings), settings.origin().and_then(|url| remote::parse(&url)))
    });
    let repository = Repository { root: text(&layout.root), name: name(&layout.root), remote };
    let checkout = Checkout {
        path: text(&layout.checkout),
        branch: position.branch,
        linked_worktree: layout.is_linked(),
    };
    let harness = harness.unwrap_or_else(detect_harness);
    let agent = roster::find(&layout.checkout, agent).unwrap_or_default();
    Ok(discovery(harness, agent, repository, checkout, position.commit))
}

/// The warning for an `agent` that no roster has. `name_option` is how the caller gives a name.
pub fn unmatched_agent(cwd: &Path, agent: &str, name_option: &str) -> Option<String> {
    let found = discover_as(cwd, None, Some(agent)).ok()?;
    (found.agent == Agent::default()).then(|| {
        format!(
            "the agent is ignored, as no roster here has an entry with the id {:?}; to show a name \
             of your own, use {name_option}",
            one_line(agent)
        )
    })
}

/// The commit at HEAD, if this checkout is on this machine and on the branch that it names.
pub(crate) fn commit_of(checkout: &Checkout) -> Option<String> {
    discover(&checkout.path).ok().filter(|found| found.checkout == *checkout)?.commit
}

/// All that can be said of a folder that cannot be read.
pub(crate) fn unreadable(folder: &Path, harness: Harness) -> Discovery {
    let path = checkout_path(folder);
    let repository = Repository { root: path.clone(), name: name(path.as_ref()), remote: None };
    let checkout = Checkout { path, branch: None, linked_worktree: false };
    discovery(harness, Agent::default(), repository, checkout, None)
}

/// The `checkout.path` that [`discover`] gives; for a folder that is gone, its absolute path.
pub fn checkout_path(path: &Path) -> String {
    if let Ok(folder) = real_folder(path) {
        return text(&Layout::find(&folder).checkout);
    }
    // The session was stored under its real path, so resolve the part that is still there.
    let mut resolved = PathBuf::new();
    for step in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        match step {
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(step),
        }
        resolved = real_path(&resolved).unwrap_or(resolved);
    }
    text(&resolved)
}

fn detect_harness() -> Harness {
    [
        ("CLAUDECODE", Harness::ClaudeCode),
        ("CODEX_CI", Harness::Codex),
        ("COPILOT_AGENT", Harness::Copilot),
        ("COPILOT_CLI", Harness::Copilot),
    ]
    .into_iter()
    .find(|(variable, _)| env::var_os(variable).is_some_and(|value| value == "1"))
    .map_or(Harness::Other, |(_, harness)| harness)
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// The root's last component. The contract refuses a blank name, so that one is quoted.
fn name(root: &Path) -> String {
    let name = one_line(&root.file_name().unwrap_or(root.as_os_str()).to_string_lossy());
    if is_blank(&name) { one_line(&format!("\"{name}\"")) } else { name }
}
