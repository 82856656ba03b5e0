//! Finds a folder's checkout, repository root and git directories.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{
    config_syntax,
    files::{self, LINE_BYTES, real_folder},
    other_systems::{is_top, jujutsu_root},
    reference::Reference,
};
use crate::sys::{identify, path_from, real_path};

/// Where a folder stands. Every path is real.
pub(super) struct Layout {
    pub checkout: PathBuf,
    pub root: PathBuf,
    /// None outside git.
    pub git: Option<GitDirs>,
}

pub(super) struct GitDirs {
    /// This checkout's own git directory.
    pub(super) dir: PathBuf,
    /// The one that all worktrees share.
    pub(super) common: PathBuf,
    pub(super) head: Reference,
    /// The bytes of the shared `config`.
    pub(super) config: Vec<u8>,
    /// The bytes of this checkout's `config.worktree`, where that is in use.
    pub(super) own_config: Vec<u8>,
}

/// The settings that say where the working tree is. Git follows no includes for these.
#[derive(Default)]
struct CoreSection {
    bare: bool,
    worktree: Option<PathBuf>,
    per_worktree: bool,
}

impl CoreSection {
    fn apply(&mut self, config: &[u8], dir: &Path) {
        for entry in config_syntax::entries(config) {
            match &entry.name[..] {
                b"core.bare" => self.bare = entry.is_true(),
                b"extensions.worktreeconfig" => self.per_worktree = entry.is_true(),
                b"core.worktree" => self.worktree = entry.value.map(|v| dir.join(path_from(&v))),
                _ => {}
            }
        }
    }

    fn worktree(&self) -> Option<PathBuf> {
        real_folder(self.worktree.as_ref().filter(|_| !self.bare)?).ok()
    }
}

impl Layout {
    /// Searches upwards from a real folder as git does, but blind to git's environment variables.
    pub fn find(folder: &Path) -> Self {
        let nearest = |at: fn(&Path) -> Option<Self>| {
            let (place, layout) = folder.ancestors().find_map(|it| Some((it, at(it)?)))?;
            (place == folder || same_device(place, folder)).then_some(layout)
        };
        // Jujutsu's workspaces are often made inside a git checkout; the others are vendored there.
        nearest(|place| Self::at(place).or_else(|| Self::jujutsu(place)))
            .or_else(|| nearest(|place| is_top(place).then(|| Self::plain(place))))
            .unwrap_or_else(|| Self::plain(folder))
    }

    /// Whether the checkout is not its repository's main one.
    pub fn is_linked(&self) -> bool {
        self.git.as_ref().map_or(self.root != self.checkout, |git| git.dir != git.common)
    }

    fn jujutsu(place: &Path) -> Option<Self> {
        Some(Self { root: jujutsu_root(place)?, ..Self::plain(place) })
    }

    fn plain(folder: &Path) -> Self {
        Self { checkout: folder.into(), root: folder.into(), git: None }
    }

    fn at(place: &Path) -> Option<Self> {
        let dot_git = place.join(".git");
        let git = match fs::symlink_metadata(&dot_git) {
            Ok(metadata) if metadata.is_dir() => GitDirs::open(&dot_git),
            Ok(_) => match follow(&dot_git).and_then(|dir| GitDirs::open(&dir)) {
                // A worktree that has lost its repository is no part of the one around it.
                None if dot_git.is_file() => return Some(Self::plain(place)),
                git => git,
            },
            Err(_) => None,
        };
        match git {
            Some(git) => Some(Self::of(git, Some(place))),
            None => Some(Self::of(GitDirs::open(place)?, None)),
        }
    }

    /// `holder` is the folder whose `.git` led here; there is none from inside a git directory.
    fn of(mut git: GitDirs, holder: Option<&Path>) -> Self {
        let linked = git.dir != git.common;
        let (mut main, mut own) = (CoreSection::default(), CoreSection::default());
        main.apply(&git.config, &git.common);
        if main.per_worktree {
            git.own_config = config_syntax::read(&git.dir.join("config.worktree"));
            own.apply(&git.own_config, &git.dir);
            main.apply(&config_syntax::read(&git.common.join("config.worktree")), &git.common);
        }
        let main_worktree = main.worktree();
        let checkout = (if linked { own.worktree() } else { main_worktree.clone() })
            .or_else(|| holder.map(PathBuf::from))
            .or_else(|| linked.then(|| registered_worktree(&git.dir))?)
            .or_else(|| owner(&git.common))
            .unwrap_or_else(|| git.common.clone());
        let root = if git.common.ends_with(".git") {
            owner(&git.common)
        } else if main.bare {
            owner(&git.common).or_else(|| Some(git.common.clone()))
        } else if linked {
            main_worktree.or_else(|| owner(&git.common))
        } else {
            None
        };
        Self { root: root.unwrap_or_else(|| checkout.clone()), checkout, git: Some(git) }
    }
}

impl GitDirs {
    /// Opens a real path if it has what git asks of a git directory.
    fn open(dir: &Path) -> Option<Self> {
        let head = Reference::read(&dir.join("HEAD"))?;
        let common = match files::read(&dir.join("commondir"), LINE_BYTES) {
            Some(line) => real_path(&dir.join(path_from(without_newline(&line)))).ok()?,
            None => dir.into(),
        };
        (common.join("objects").is_dir() && common.join("refs").is_dir()).then(|| Self {
            dir: dir.into(),
            config: config_syntax::read(&common.join("config")),
            own_config: Vec::new(),
            common,
            head,
        })
    }
}

/// The path in a `.git` file.
pub fn parse_gitfile(bytes: &[u8]) -> Option<&[u8]> {
    without_newline(bytes).strip_prefix(b"gitdir: ").filter(|path| !path.is_empty())
}

fn without_newline(mut line: &[u8]) -> &[u8] {
    while let [rest @ .., b'\n' | b'\r'] = line {
        line = rest;
    }
    line
}

/// Where a `.git` that is a file or a symbolic link leads.
fn follow(dot_git: &Path) -> Option<PathBuf> {
    match files::read(dot_git, LINE_BYTES) {
        Some(bytes) => {
            real_path(&dot_git.with_file_name("").join(path_from(parse_gitfile(&bytes)?)))
        }
        None => real_path(dot_git),
    }
    .ok()
}

/// The folder around a git directory, if the directory is that folder's own.
fn owner(common: &Path) -> Option<PathBuf> {
    let parent = common.parent()?;
    let owned = common.ends_with(".git")
        || common.ends_with(".bare")
        || follow(&parent.join(".git")).is_some_and(|dir| dir == common);
    owned.then(|| parent.into())
}

/// The linked worktree that a directory under `worktrees/` serves.
fn registered_worktree(dir: &Path) -> Option<PathBuf> {
    let line = files::read(&dir.join("gitdir"), LINE_BYTES)?;
    real_folder(dir.join(path_from(without_newline(&line))).parent()?).ok()
}

/// Git's search stops at a mount point.
fn same_device(a: &Path, b: &Path) -> bool {
    let device = |path| identify(path).map(|((device, _), _)| device).ok();
    device(a) == device(b)
}
