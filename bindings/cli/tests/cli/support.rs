//! A scratch home, store and repository, and ways to run the built binary in them.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

use presence_host::{Options, Presence};
use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_presence");
/// How long a test waits for what should come at once.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A path in this project's source tree.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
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
            std::os::unix::fs::symlink(file.path(), mirror.join(file.file_name())).unwrap();
        }
        mirror
    };
    let inherited = env::var_os("PATH").unwrap();
    let built = Path::new(BINARY).parent().unwrap().to_owned();
    let others = env::split_paths(&inherited).enumerate().map(without_claude);
    env::join_paths([built].into_iter().chain(others)).unwrap()
}

pub struct Scratch {
    _folder: TempDir,
    path: OsString,
    pub root: PathBuf,
    pub home: PathBuf,
    /// The default store of `home`. It is made on first use.
    pub store: PathBuf,
    /// A repository named `shop`, with one commit on `main`. Commands run in it.
    pub repo: PathBuf,
}

impl Scratch {
    pub fn new() -> Self {
        // Under `nohup` or `&` these are ignored, and every child would inherit that.
        for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT] {
            // SAFETY: the default action runs none of our code.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let home = root.join("home");
        let (store, repo) = (home.join(".arcane/presence"), home.join("shop"));
        fs::create_dir_all(&repo).unwrap();
        let scratch = Self { _folder: folder, path: search_path(&root), root, home, store, repo };
        scratch.git(&["init", "-q", "-b", "main"]);
        scratch.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
        scratch
    }

    /// Any program, in `repo`, with only `HOME` and a `PATH` that starts with the built binary.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", &self.home).env("PATH", &self.path);
        command.current_dir(&self.repo);
        command
    }

    /// `presence ARGS`, to adjust and then pass to [`run`] or [`Running::start`].
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(args);
        command
    }

    /// Runs `presence ARGS` to its end with an empty stdin.
    pub fn run(&self, args: &[&str]) -> Ran {
        run(&mut self.command(args), b"")
    }

    /// The stdout of `presence ARGS`, which must succeed.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        self.run(args).ok()
    }

    /// The same, parsed.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(args)).unwrap()
    }

    /// Runs git in `repo`; gives its trimmed stdout.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let mut git = self.program("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.test"]).args(args);
        run(&mut git, b"").ok().trim().to_owned()
    }

    /// Adds the worktree `home/NAME` on a new branch `NAME`.
    pub fn worktree(&self, name: &str) -> PathBuf {
        let path = self.home.join(name);
        self.git(&["worktree", "add", "-q", "-b", name, path.to_str().unwrap()]);
        path
    }

    /// The same table, through the library.
    pub fn table(&self) -> Presence {
        Presence::open(Options::new().store(&self.store)).unwrap()
    }
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    /// None when a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// Asserts exit code 0; gives stdout.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self.stdout
    }

    /// Asserts the exit code and a part of stderr.
    #[track_caller]
    pub fn fails(&self, code: i32, message: &str) {
        assert!(self.code == Some(code) && self.stderr.contains(message), "{message}: {self:#?}");
    }
}

/// Runs a command to its end with `input` on stdin.
pub fn run(command: &mut Command, input: &[u8]) -> Ran {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = thread::scope(|scope| {
        // A command may end without reading all of it.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// A command in the background, with stdin and stdout piped. It is killed on drop.
pub struct Running {
    pub child: Child,
    lines: Receiver<String>,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            stdout.lines().map_while(Result::ok).try_for_each(|l| sender.send(l))
        });
        Self { child, lines }
    }

    /// The next line of stdout.
    #[track_caller]
    pub fn line(&self) -> String {
        self.lines.recv_timeout(PATIENCE).expect("no further line came")
    }

    /// Waits for the end; gives the exit code.
    #[track_caller]
    pub fn exit_code(&mut self) -> Option<i32> {
        eventually("the command ends", || self.child.try_wait().unwrap()).code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Asks until there is an answer.
#[track_caller]
pub fn eventually<T>(what: &str, mut ask: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(answer) = ask() {
            return answer;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// Lets a process open no further file while `meanwhile` runs.
pub fn without_descriptors(child: &Child, meanwhile: impl FnOnce()) {
    use rustix::process::{Pid, Resource::Nofile, Rlimit, getrlimit, prlimit};
    let (pid, usual) = (Some(Pid::from_child(child)), getrlimit(Nofile));
    prlimit(pid, Nofile, Rlimit { current: Some(3), ..usual }).unwrap();
    meanwhile();
    prlimit(pid, Nofile, usual).unwrap();
}
