//! A scratch home, store and repository, and ways to run the built binary in them.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{
        LazyLock,
        mpsc::{self, Receiver},
    },
    thread,
    time::{Duration, Instant},
};

use presence_host::{
    __private::{HOME_VARIABLE, real_path},
    Options, Presence,
};
use serde_json::Value;
use tempfile::TempDir;

use crate::system;

/// How long a test waits for what should come at once.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// The built binary, as this system writes it, which under Wine is not how cargo does.
pub fn binary() -> &'static str {
    static REAL: LazyLock<PathBuf> =
        LazyLock::new(|| real_path(Path::new(env!("CARGO_BIN_EXE_presence"))).unwrap());
    REAL.to_str().unwrap()
}

/// A path with this system's separators.
pub fn native(path: impl AsRef<Path>) -> PathBuf {
    path.as_ref().components().collect()
}

/// A path in this project's source tree.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub struct Scratch {
    _folder: TempDir,
    pub variables: Vec<(&'static str, OsString)>,
    pub root: PathBuf,
    pub home: PathBuf,
    /// The default store of `home`. It is made on first use.
    pub store: PathBuf,
    /// A repository named `shop`, with one commit on `main`. Commands run in it.
    pub repo: PathBuf,
}

impl Scratch {
    /// With a repository that git itself has made, and git on `PATH`.
    pub fn with_git() -> Self {
        let mut scratch = Self::without_repository();
        scratch.admit_git();
        scratch.git(&["init", "-q", "-b", "main"]);
        scratch.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
        scratch
    }

    pub fn without_repository() -> Self {
        let folder = TempDir::new().unwrap();
        let root = real_path(folder.path()).unwrap();
        let home = root.join("home");
        let (store, repo) = (native(home.join(".arcane/presence")), home.join("shop"));
        fs::create_dir_all(&repo).unwrap();
        Self { _folder: folder, variables: system::environment(&root), root, home, store, repo }
    }

    /// The usual `PATH`, after this folder.
    pub fn path_with(&self, folder: &Path) -> OsString {
        let (_, usual) = self.variables.iter().find(|(name, _)| *name == "PATH").unwrap();
        env::join_paths([folder.to_owned()].into_iter().chain(env::split_paths(usual))).unwrap()
    }

    /// Any program, in `repo`, with only a home and a `PATH` that starts with the built binary.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env(HOME_VARIABLE, &self.home).envs(self.variables.iter().cloned());
        command.current_dir(&self.repo);
        command
    }

    /// `presence ARGS`, to adjust and then pass to [`run`] or [`Running::start`].
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(binary());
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
