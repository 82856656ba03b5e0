//! Gathers the few settings that discovery needs from all of git's configuration files.

use std::{
    cell::LazyCell,
    env,
    path::{MAIN_SEPARATOR, Path, PathBuf},
};

use super::{
    config_syntax::{self, Assignment},
    layout::GitDirs,
    wildcards::matches,
};
use crate::sys::{SYSTEM_GIT_CONFIG, home, path_from, real_path};

/// Git's own limit.
const MAX_INCLUDE_DEPTH: usize = 10;
/// Files that include each other twice over would otherwise multiply.
const MAX_INCLUDES: usize = 64;
const MAX_CONDITIONS: usize = 256;
const MAX_REWRITES: usize = 1_024;

#[derive(Default)]
pub(super) struct GitConfig {
    /// `core.abbrev`, unless it is automatic.
    pub abbrev: Option<usize>,
    origin: Option<Vec<u8>>,
    /// Whether the repository's own files say anything of `origin`. Git knows no other remote.
    has_origin: bool,
    /// Each `insteadOf` prefix, with its replacement.
    rewrites: Vec<(Vec<u8>, Vec<u8>)>,
    /// The URLs of all remotes.
    urls: Vec<String>,
}

impl GitConfig {
    pub fn read(git: &GitDirs, branch: Option<&str>, checkout: &Path, cwd: &Path) -> Self {
        let names = LazyCell::new(|| names_of(git, checkout, cwd));
        let names = || &names[..];
        let load = |known_urls| {
            let mut loader = Loader {
                git,
                names: &names,
                branch,
                is_local: false,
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
        let url = self.origin.as_ref().filter(|_| self.has_origin)?;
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
    /// The paths of the git directory, which few files ask for.
    names: &'a dyn Fn() -> &'a [String],
    branch: Option<&'a str>,
    /// Whether it has come to the repository's own files.
    is_local: bool,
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
        self.is_local = true;
        self.file(&git.config, &git.common.join("config"), 0);
        self.file(&git.own_config, &git.dir.join("config.worktree"), 0);
    }

    fn file(&mut self, bytes: &[u8], path: &Path, depth: usize) {
        for entry in config_syntax::entries(bytes) {
            let of_origin = entry.name.strip_prefix(b"remote.origin.");
            self.settings.has_origin |=
                self.is_local && of_origin.is_some_and(|key| !key.contains(&b'.'));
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
        match kind {
            _ if self.conditions > MAX_CONDITIONS => false,
            "gitdir" | "gitdir/i" => {
                anchored(pattern, path).map(with_subtree).is_some_and(|pattern| {
                    (self.names)().iter().any(|name| matches(&pattern, name, kind == "gitdir"))
                })
            }
            "onbranch" => {
                self.branch.is_some_and(|name| matches(&with_subtree(pattern.into()), name, true))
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
    let folder = |path: &Path| slashed(path).trim_end_matches('/').to_owned();
    Some(match pattern.split_once('/') {
        Some(("~", rest)) => format!("{}/{rest}", folder(&real_path(&home()?).ok()?)),
        Some((".", rest)) => {
            let base = folder(real_path(path).ok()?.parent()?);
            let literal = |c| "*?[\\".contains(c).then_some('\\').into_iter().chain([c]);
            format!("{}/{rest}", base.chars().flat_map(literal).collect::<String>())
        }
        _ if Path::new(pattern).has_root() => pattern.into(),
        _ => format!("**/{pattern}"),
    })
}

/// A pattern that ends in a slash stands for all that is below.
fn with_subtree(pattern: String) -> String {
    if pattern.ends_with('/') { pattern + "**" } else { pattern }
}

/// A path as git spells it on every system.
fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// The paths by which git would know its directory when run in `cwd`: the real one, and that of a
/// `.git` folder as a shell that stands at the top of the checkout spells it.
fn names_of(git: &GitDirs, checkout: &Path, cwd: &Path) -> Vec<String> {
    let leads_to = |path: &Path, real: &Path| real_path(path).is_ok_and(|it| it == real);
    let spelled = env::var_os("PWD").map(PathBuf::from).unwrap_or_default().join(cwd);
    let spelled: PathBuf = spelled.components().collect();
    let is_top = spelled.is_absolute() && leads_to(&spelled, checkout);
    let dot_git = if is_top { &spelled } else { checkout }.join(".git");
    let other = leads_to(&dot_git, &git.dir).then_some(&dot_git);
    [&git.dir].into_iter().chain(other).map(|path| slashed(path)).collect()
}
