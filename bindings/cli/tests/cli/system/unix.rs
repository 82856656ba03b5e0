//! Programs, links and checkouts on Linux and macOS.

use std::{
    env,
    ffi::OsString,
    fs::{self, Permissions},
    os::unix::{
        ffi::OsStringExt,
        fs::{PermissionsExt, symlink},
    },
    path::{Path, PathBuf},
};

use crate::support::{Scratch, binary, run};

/// Runs the line that follows.
pub const SHELL: [&str; 2] = ["sh", "-c"];
/// What a stand-in for a harness links to. macOS's `sh` only starts another shell.
pub const REAL_SHELL: &str = if cfg!(target_os = "macos") { "/bin/bash" } else { "/bin/sh" };
/// Waits for its input to end.
pub const IDLE: &[&str] = &["cat"];
/// Prints the variable that follows.
pub const PRINT_VARIABLE: &[&str] = &["printenv"];

/// The variables of every program that a test runs, but for its home.
pub fn environment(root: &Path) -> Vec<(&'static str, OsString)> {
    // Under `nohup` or `&` these are ignored, and every child would inherit that.
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT] {
        // SAFETY: the default action runs none of our code.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    vec![("PATH", search_path(root))]
}

/// The built binary's folder, then our own `PATH` without this machine's Claude Code, which the
/// installer would run to learn its version.
fn search_path(root: &Path) -> OsString {
    let without_claude = |(index, folder): (usize, PathBuf)| {
        if !folder.join("claude").exists() {
            return folder;
        }
        let mirror = root.join(format!("bin{index}"));
        fs::create_dir(&mirror).unwrap();
        for file in fs::read_dir(folder).unwrap().flatten().filter(|it| it.file_name() != "claude")
        {
            symlink(file.path(), mirror.join(file.file_name())).unwrap();
        }
        mirror
    };
    let inherited = env::var_os("PATH").unwrap();
    let built = Path::new(binary()).parent().unwrap().to_owned();
    let others = env::split_paths(&inherited).enumerate().map(without_claude);
    env::join_paths([built].into_iter().chain(others)).unwrap()
}

/// The text, and then half an emoji.
pub fn with_half_an_emoji(text: &str) -> OsString {
    OsString::from_vec([text.as_bytes(), b"\xf0\x9f"].concat())
}

/// As much of the text as a file's name can hold.
pub fn file_name(text: &str) -> String {
    text.to_owned()
}

/// A plain path as a POSIX hook line has it.
pub fn in_posix_line(path: &str) -> String {
    path.to_owned()
}

impl Scratch {
    pub fn new() -> Self {
        Self::with_git()
    }

    /// Adds the worktree `home/NAME` on a new branch `NAME`.
    pub fn worktree(&self, name: &str) -> PathBuf {
        let path = self.home.join(name);
        self.git(&["worktree", "add", "-q", "-b", name, path.to_str().unwrap()]);
        path
    }

    pub fn remove_worktree(&self, name: &str) {
        self.git(&["worktree", "remove", self.home.join(name).to_str().unwrap()]);
    }

    /// Does nothing, as git is on `PATH` already.
    pub fn admit_git(&mut self) {}

    /// Makes a program of these lines, at `path` in the home folder.
    pub fn script(&self, path: &str, lines: &str) -> PathBuf {
        let (path, draft) = (self.home.join(path), self.root.join("draft"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&draft, format!("#!/bin/sh\n{lines}\n")).unwrap();
        fs::set_permissions(&draft, Permissions::from_mode(0o755)).unwrap();
        self.copy_program(&draft, &path)
    }

    /// By `cp`, as a file that this process has open for writing cannot be run by a child.
    pub fn copy_program(&self, from: impl AsRef<Path>, to: &Path) -> PathBuf {
        run(self.program("cp").arg(from.as_ref()).arg(to), b"").ok();
        to.to_owned()
    }

    /// Gives a program another name.
    pub fn link_program(&self, from: impl AsRef<Path>, to: &Path) {
        symlink(from, to).unwrap();
    }
}

/// Lets a process open no further file while `meanwhile` runs. Only Linux can do that to another.
#[cfg(target_os = "linux")]
pub fn without_descriptors(child: &std::process::Child, meanwhile: impl FnOnce()) {
    use rustix::process::{Pid, Resource::Nofile, Rlimit, getrlimit, prlimit};
    let (pid, usual) = (Some(Pid::from_child(child)), getrlimit(Nofile));
    prlimit(pid, Nofile, Rlimit { current: Some(3), ..usual }).unwrap();
    meanwhile();
    prlimit(pid, Nofile, usual).unwrap();
}
