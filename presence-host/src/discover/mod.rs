//! Reads the part of a report that a folder can tell: harness, agent, repository and checkout.

mod config;
mod files;
pub(crate) mod git;
mod head;
mod layout;
mod remote;
mod roster;
mod settings;

use std::{
    env,
    path::{Component, Path, PathBuf},
};

use presence_core::{Checkout, Discovery, Error, Harness, Repository, Result, is_blank, one_line};

use self::settings::Settings;
pub(crate) use self::{files::real_folder, head::Position, layout::Layout};

/// The parsers of git's files and the roster, for fuzzing.
#[doc(hidden)]
pub mod parsers {
    pub use super::{
        config::entries as config_entries,
        head::{Reference, find_packed},
        layout::parse_gitfile,
        remote::parse as parse_remote,
        roster::parse as parse_roster,
        settings::matches as matches_pattern,
    };
}

/// Describes the checkout that holds the folder `cwd`. Add a status and it is a valid report.
///
/// A folder outside git is its own root and checkout. This reads a few small files and starts no
/// process, except in a reftable repository, where it asks `git` for the branch.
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
        Error::argument("cwd", format_args!("must be an existing folder; {shown:?}: {cause}"))
    })?;
    let layout = Layout::find(&folder);
    let (position, remote) = layout.git.as_ref().map_or_else(Default::default, |git| {
        let position = Position::read(git);
        let settings = Settings::read(git, position.branch.as_deref());
        (position.labelled(git, &settings), settings.origin().and_then(|url| remote::parse(&url)))
    });
    let repository = Repository { root: text(&layout.root), name: name(&layout.root), remote };
    let checkout = Checkout {
        path: text(&layout.checkout),
        branch: position.branch,
        linked_worktree: layout.git.as_ref().is_some_and(|git| git.dir != git.common),
    };
    let harness = harness.unwrap_or_else(detect_harness);
    let agent = roster::find(&layout.checkout, agent).unwrap_or_default();
    let mut discovery = Discovery::new(harness, agent, repository, checkout);
    discovery.commit = position.commit;
    Ok(discovery)
}

/// The `checkout.path` that [`discover`] gives; for a folder that is gone, its absolute path.
#[doc(hidden)]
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
        resolved = files::real(&resolved).unwrap_or(resolved);
    }
    text(&resolved)
}

/// The branch, as `discover` names it, and the commit that are checked out now.
pub(crate) fn current_position(git: &layout::GitDirs) -> Position {
    let position = Position::read(git);
    let settings = Settings::read(git, position.branch.as_deref());
    position.labelled(git, &settings)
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
