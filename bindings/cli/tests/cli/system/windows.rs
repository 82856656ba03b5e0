//! Programs and checkouts on Windows. Wine has no git, PowerShell or Git Bash, so the tests that
//! need one are ignored unless they are asked for.

use std::{
    env,
    ffi::OsString,
    fs,
    os::windows::ffi::OsStringExt,
    path::{Path, PathBuf},
};

use crate::support::{Scratch, binary};

/// Runs the line that follows.
pub const SHELL: [&str; 2] = ["cmd", "/c"];
/// Waits for its input to end.
pub const IDLE: &[&str] = &["presence", "validate", "-"];
/// Prints the variable that follows.
pub const PRINT_VARIABLE: &[&str] = &["cmd", "/c", "set"];
pub const GIT_BASH_VARIABLE: &str = "CLAUDE_CODE_GIT_BASH_PATH";

/// The variables of every program that a test runs, but for its home.
pub fn environment(root: &Path) -> Vec<(&'static str, OsString)> {
    let system = cmd().parent().unwrap().to_owned();
    let built = Path::new(binary()).parent().unwrap().to_owned();
    let path = env::join_paths([built, system.join(r"WindowsPowerShell\v1.0"), system]).unwrap();
    // Most people have Git Bash. The installer only looks whether the file is there.
    let own = [("PATH", path), ("TEMP", root.into()), (GIT_BASH_VARIABLE, binary().into())];
    let kept = ["SystemRoot", "ComSpec", "PATHEXT"].map(|name| (name, env::var_os(name).unwrap()));
    own.into_iter().chain(kept).collect()
}

pub fn cmd() -> PathBuf {
    env::var_os("ComSpec").unwrap().into()
}

/// The text, and then half an emoji.
pub fn with_half_an_emoji(text: &str) -> OsString {
    OsString::from_wide(&Vec::from_iter(text.encode_utf16().chain([0xd83d])))
}

/// As much of the text as a file's name can hold.
pub fn file_name(text: &str) -> String {
    text.replace(|c| c < ' ' || r#"<>:"/\|?*"#.contains(c), " ").trim_end().to_owned()
}

/// A plain path as a POSIX hook line has it.
pub fn in_posix_line(path: &str) -> String {
    format!("'{}'", path.replace('\\', "/"))
}

fn lay_out(folder: &Path, files: &[(&str, &str)]) {
    for (file, line) in files {
        let path = folder.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("{line}\n")).unwrap();
    }
}

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

impl Scratch {
    /// Its repository is laid out by hand, and its commit is made up.
    pub fn new() -> Self {
        let scratch = Self::without_repository();
        let files = [
            ("HEAD", "ref: refs/heads/main"),
            ("config", "[core]\n\tbare = false"),
            ("objects/info/packs", ""),
            ("refs/heads/main", COMMIT),
        ];
        lay_out(&scratch.repo.join(".git"), &files);
        scratch
    }

    /// Adds the worktree `home/NAME` on a new branch `NAME`, as Git for Windows writes one.
    pub fn worktree(&self, name: &str) -> PathBuf {
        let (path, git) = (self.home.join(name), self.repo.join(".git"));
        let own = git.join("worktrees").join(name);
        let text = |path: &Path| path.to_str().unwrap().replace('\\', "/");
        let commit = fs::read_to_string(git.join("refs/heads/main")).unwrap();
        let (branch, back) = (format!("refs/heads/{name}"), text(&path.join(".git")));
        lay_out(&git, &[(&branch, commit.trim())]);
        lay_out(
            &own,
            &[("HEAD", &format!("ref: {branch}")), ("commondir", "../.."), ("gitdir", &back)],
        );
        lay_out(&path, &[(".git", &format!("gitdir: {}", text(&own)))]);
        path
    }

    pub fn remove_worktree(&self, name: &str) {
        fs::remove_dir_all(self.home.join(name)).unwrap();
        fs::remove_dir_all(self.repo.join(".git/worktrees").join(name)).unwrap();
    }

    /// Puts this machine's git on `PATH`.
    pub fn admit_git(&mut self) {
        let (_, path) = self.variables.iter_mut().find(|(name, _)| *name == "PATH").unwrap();
        path.push(";");
        path.push(which::which("git").unwrap().parent().unwrap());
    }

    /// Makes a program of these lines, at `path` in the home folder. It is a `.cmd`, as npm's are.
    pub fn script(&self, path: &str, lines: &str) -> PathBuf {
        let file = format!("{path}.cmd").replace('/', r"\");
        lay_out(&self.home, &[(&file, &format!("@echo off\n{lines}\n").replace('\n', "\r\n"))]);
        self.home.join(file)
    }

    /// The copy's name ends in `.exe`.
    pub fn copy_program(&self, from: impl AsRef<Path>, to: &Path) -> PathBuf {
        let to = to.with_added_extension("exe");
        fs::copy(from, &to).unwrap();
        to
    }

    /// Gives a program another name. A symbolic link would need a privilege.
    pub fn link_program(&self, from: impl AsRef<Path>, to: &Path) {
        self.copy_program(from, to);
    }
}
