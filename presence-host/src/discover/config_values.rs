//! Gathers the few settings that discovery needs from all of git's configuration files.

use std::{
    env,
    path::{Path, PathBuf},
};

use glob::{MatchOptions, Pattern};

use super::{
    config_syntax::{self, Assignment},
    layout::GitDirs,
};
use crate::sys::{SYSTEM_GIT_CONFIG, home, path_from, real_path};

/// Git's own limit.
const MAX_INCLUDE_DEPTH: usize = 10;
/// Files that include each other twice over would otherwise multiply.
const MAX_INCLUDES: usize = 64;
const MAX_CONDITIONS: usize = 256;
const MAX_REWRITES: usize = 1_024;
const MAX_PATTERN_BYTES: usize = 1_024;

#[derive(Default)]
pub(super) struct GitConfig {
    /// `core.abbrev`, unless it is automatic.
    pub abbrev: Option<usize>,
    origin: Option<Vec<u8>>,
    /// Each `insteadOf` prefix, with its replacement.
    rewrites: Vec<(Vec<u8>, Vec<u8>)>,
    /// The URLs of all remotes.
    urls: Vec<String>,
}

impl GitConfig {
    pub fn read(git: &GitDirs, branch: Option<&str>) -> Self {
        let load = |known_urls| {
            let mut loader = Loader {
                git,
                branch,
                known_urls,
                wants_urls: false,
                includes: 0,
                conditions: 0,
                settings: Self::default(),
            };
            loader.all_files();
            loader
        };
        // An include may depend on a remote that only a later file defines.
        let first = load(Vec::new());
        if first.wants_urls { load(first.settings.urls).settings } else { first.settings }
    }

    /// What `git remote get-url origin` prints. It may hold a credential.
    pub fn origin(&self) -> Option<Vec<u8>> {
        let url = self.origin.as_ref()?;
        // The longest prefix wins, and of equals the first.
        let matching = self.rewrites.iter().rev().filter(|(prefix, _)| url.starts_with(prefix));
        Some(match matching.max_by_key(|(prefix, _)| prefix.len()) {
            Some((prefix, base)) => [base, &url[prefix.len()..]].concat(),
            None => url.clone(),
        })
    }

    fn apply(&mut self, entry: &Assignment, value: &[u8]) {
        if let Some(remote) = entry.between("remote.", ".url") {
            if self.urls.len() < MAX_CONDITIONS {
                self.urls.push(String::from_utf8_lossy(value).into_owned());
            }
            // The first URL counts, and an empty one forgets those before it.
            if remote == b"origin" && (self.origin.is_none() || value.is_empty()) {
                self.origin = (!value.is_empty()).then(|| value.into());
            }
        } else if let Some(base) = entry.between("url.", ".insteadof") {
            if self.rewrites.len() < MAX_REWRITES {
                self.rewrites.push((value.into(), base.into()));
            }
        } else if entry.name == b"core.abbrev" {
            let digits = str::from_utf8(value).ok().and_then(|text| text.parse::<usize>().ok());
            self.abbrev = digits.map(|n| n.max(4)).or((!entry.is_true()).then_some(usize::MAX));
        }
    }
}

struct Loader<'a> {
    git: &'a GitDirs,
    branch: Option<&'a str>,
    known_urls: Vec<String>,
    wants_urls: bool,
    includes: usize,
    conditions: usize,
    settings: GitConfig,
}

impl Loader<'_> {
    fn all_files(&mut self) {
        let home = home();
        let xdg = env::var_os("XDG_CONFIG_HOME")
            .map(PathBuf::from)
            .filter(|folder| folder.is_absolute())
            .or_else(|| Some(home.as_ref()?.join(".config")));
        let outside = [
            SYSTEM_GIT_CONFIG.map(PathBuf::from),
            xdg.map(|folder| folder.join("git/config")),
            home.map(|folder| folder.join(".gitconfig")),
        ];
        for path in outside.into_iter().flatten() {
            self.file(&config_syntax::read(&path), &path, 0);
        }
        let git = self.git;
        self.file(&git.config, &git.common.join("config"), 0);
        self.file(&git.own_config, &git.dir.join("config.worktree"), 0);
    }

    fn file(&mut self, bytes: &[u8], path: &Path, depth: usize) {
        for entry in config_syntax::entries(bytes) {
            let Some(value) = &entry.value else { continue };
            let include = match entry.between("includeif.", ".path") {
                Some(condition) => self.holds(&String::from_utf8_lossy(condition), path),
                None => entry.name == b"include.path",
            };
            if !include {
                self.settings.apply(&entry, value);
            } else if depth < MAX_INCLUDE_DEPTH && self.includes < MAX_INCLUDES {
                self.includes += 1;
                let included = match (value.strip_prefix(b"~/"), home()) {
                    (Some(rest), Some(home)) => home.join(path_from(rest)),
                    _ => path.with_file_name("").join(path_from(value)),
                };
                self.file(&config_syntax::read(&included), &included, depth + 1);
            }
        }
    }

    /// Whether the condition of an `includeIf` in the file `path` is met.
    fn holds(&mut self, condition: &str, path: &Path) -> bool {
        self.conditions += 1;
        let Some((kind, pattern)) = condition.split_once(':') else { return false };
        let subtree = if pattern.ends_with('/') { "**" } else { "" };
        match kind {
            _ if self.conditions > MAX_CONDITIONS => false,
            "gitdir" | "gitdir/i" => anchored(pattern, path).is_some_and(|pattern| {
                matches(&(pattern + subtree), &self.git.dir.to_string_lossy(), kind == "gitdir")
            }),
            "onbranch" => {
                self.branch.is_some_and(|name| matches(&format!("{pattern}{subtree}"), name, true))
            }
            "hasconfig" => pattern.strip_prefix("remote.*.url:").is_some_and(|pattern| {
                self.wants_urls = true;
                self.known_urls.iter().any(|url| matches(pattern, url, true))
            }),
            _ => false,
        }
    }
}

/// A `gitdir:` pattern from the file `path`, made to match a whole absolute path.
fn anchored(pattern: &str, path: &Path) -> Option<String> {
    let (base, rest) = match pattern.split_once('/') {
        Some(("~", rest)) => (real_path(&home()?).ok()?, rest),
        Some((".", rest)) => (real_path(path).ok()?.parent()?.into(), rest),
        _ if Path::new(pattern).is_absolute() => return Some(pattern.into()),
        _ => return Some(format!("**/{pattern}")),
    };
    Some(format!("{}/{rest}", Pattern::escape(base.to_string_lossy().trim_end_matches('/'))))
}

/// Git's wildcards: `*` stays within a component and `**` crosses them.
pub fn matches(pattern: &str, text: &str, case_sensitive: bool) -> bool {
    if pattern.len() > MAX_PATTERN_BYTES {
        return false;
    }
    // Across a separator `glob` backtracks exponentially, so it gets one component at a time.
    let options = MatchOptions { case_sensitive, ..MatchOptions::new() };
    let components: Vec<_> = text.split('/').collect();
    // A final `**` stands for at least one component.
    let last = pattern.ends_with("/**").then_some("*");
    // Every number of components that the pattern so far can match, in rising order.
    let mut matched = vec![0];
    for part in pattern.split('/').chain(last) {
        if part == "**" {
            let Some(&fewest) = matched.first() else { return false };
            matched = (fewest..=components.len()).collect();
        } else {
            let Ok(part) = Pattern::new(part) else { return false };
            matched.retain(|&at| components.get(at).is_some_and(|c| part.matches_with(c, options)));
            matched.iter_mut().for_each(|count| *count += 1);
        }
    }
    matched.last() == Some(&components.len())
}
