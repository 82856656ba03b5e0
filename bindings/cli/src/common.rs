//! What the subcommands share: flags, failures and output.

use std::{
    borrow::Cow,
    fmt::Display,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    str::FromStr,
};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use presence_host::{Code, Dialect, Error, Options, Presence};
use serde::Serialize;

#[derive(Clone, clap::Args)]
pub struct StoreArg {
    /// The table's folder [default: $ARCANE_PRESENCE_STORE, else ~/.arcane/presence]
    #[arg(long, value_name = "FOLDER", value_hint = clap::ValueHint::DirPath, display_order = 903)]
    pub store: Option<PathBuf>,
}

impl StoreArg {
    pub fn open(&self, dialect: Dialect) -> Result<Presence, Error> {
        let options = Options::new().binding("cli").dialect(dialect);
        Presence::open(match &self.store {
            Some(folder) => options.store(folder),
            None => options,
        })
    }

    pub fn folder(&self) -> Result<PathBuf, Error> {
        presence_host::store_folder(self.store.as_deref())
    }
}

#[derive(Clone, clap::Args)]
pub struct CwdArg {
    /// Look at this folder's checkout, not the current one's
    #[arg(long, value_name = "FOLDER", value_hint = clap::ValueHint::DirPath, display_order = 900)]
    pub cwd: Option<PathBuf>,
}

impl CwdArg {
    pub fn path(&self) -> &Path {
        self.cwd.as_deref().unwrap_or(Path::new("."))
    }
}

#[derive(Clone, Copy, clap::Args)]
pub struct JsonArg {
    /// Print JSON
    #[arg(long, display_order = 901)]
    pub json: bool,
}

#[derive(Clone, Copy, clap::Args)]
pub struct DialectArg {
    /// Whose names JSON uses: v1.18 says needs_you, v1.23 says required_actions
    #[arg(long, default_value_t, value_parser = named(Dialect::ALL, Dialect::as_str))]
    #[arg(display_order = 902)]
    pub dialect: Dialect,
}

/// The flags of a subcommand that opens the table and prints.
#[derive(clap::Args)]
pub struct TableArgs {
    #[command(flatten)]
    json: JsonArg,
    #[command(flatten)]
    dialect: DialectArg,
    #[command(flatten)]
    pub store: StoreArg,
}

impl TableArgs {
    pub fn open(&self) -> Result<Presence, Error> {
        self.store.open(self.dialect())
    }

    pub fn json(&self) -> bool {
        self.json.json
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect.dialect
    }
}

/// Parses one of a vocabulary's names, and lists them in help and completions.
pub fn named<T>(values: &[T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: Copy + FromStr<Err = Error> + Send + Sync + 'static,
{
    PossibleValuesParser::new(values.iter().copied().map(name)).try_map(|text| text.parse::<T>())
}

/// How a subcommand ends.
pub type Outcome<T = ()> = Result<T, Failure>;

/// Why a subcommand stops early: an exit code, and what to say on stderr.
#[derive(Debug)]
pub struct Failure {
    code: u8,
    message: Option<String>,
}

impl Failure {
    /// Exit code 1: refused or failed.
    pub fn new(message: impl Display) -> Self {
        Self { code: 1, message: Some(message.to_string()) }
    }

    /// Exit code 2: the command line is wrong.
    pub fn usage(message: impl Display) -> Self {
        Self { code: 2, ..Self::new(message) }
    }

    /// Exit code 1, when the output has already said why.
    pub fn reported() -> Self {
        Self { code: 1, message: None }
    }

    pub fn exit(self) -> ExitCode {
        if let Some(message) = self.message {
            warn(message);
        }
        self.code.into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match error.code() {
            Code::InvalidArgument => 2,
            Code::SessionGone => 3,
            Code::Timeout => 124,
            _ => 1,
        };
        Self { code, ..Self::new(error) }
    }
}

/// Writes `text` to stdout as it is. A closed pipe stops the command quietly, with exit code 0.
pub fn print(text: impl AsRef<[u8]>) -> Outcome {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()).map_err(|error| {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Failure { code: 0, message: None },
            _ => Failure::new(format_args!("cannot write the output: {error}")),
        }
    })
}

/// Writes one line to stdout. Pass users' text through [`safe`] first.
pub fn print_line(line: impl Display) -> Outcome {
    print(format!("{line}\n"))
}

/// Writes a document as one line of JSON, with all that could steer a terminal escaped.
pub fn print_json(document: &impl Serialize) -> Outcome {
    let text = serde_json::to_string(document).map_err(Failure::new)?;
    print_line(replace_unsafe(&text, |c| format!("\\u{:04x}", u32::from(c))))
}

/// Writes one line to stderr, made safe.
pub fn warn(message: impl Display) {
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(io::stderr(), "presence: {}", safe(&message.to_string()));
}

/// Text that stays on its line and cannot steer a terminal or reorder what follows it.
pub fn safe(text: &str) -> Cow<'_, str> {
    replace_unsafe(text, |c| if c.is_whitespace() { " " } else { "\u{fffd}" }.to_owned())
}

fn replace_unsafe(text: &str, replacement: impl Fn(char) -> String) -> Cow<'_, str> {
    // Controls, line separators and the marks that change the direction of text.
    let is_unsafe = |c: char| {
        c.is_control()
            || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}')
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) { out.push_str(&replacement(c)) } else { out.push(c) }
    }
    out.into()
}
