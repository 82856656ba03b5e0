//! The flags that several subcommands share.

use std::{
    path::{Path, PathBuf},
    str::FromStr,
    time::Duration,
};

use clap::{
    ArgMatches, Args, Command, FromArgMatches,
    builder::{PossibleValuesParser, TypedValueParser},
    parser::ValueSource,
};
use presence_host::{
    __private::{BindingOptions, store_folder},
    Dialect, Error, Options, Presence,
};

use crate::dialects::Dialects;

#[derive(Clone, Default, clap::Args)]
pub struct StoreArg {
    /// The table's folder [default: $ARCANE_PRESENCE_STORE, else ~/.arcane/presence]
    #[arg(long, value_name = "FOLDER", value_hint = clap::ValueHint::DirPath, display_order = 903)]
    pub store: Option<PathBuf>,
}

impl StoreArg {
    pub fn options(&self) -> Options {
        self.store.iter().fold(Options::new().binding("cli"), Options::store)
    }

    pub fn open(&self, dialect: Dialect) -> Result<Presence, Error> {
        Presence::open(self.options().dialect(dialect))
    }

    pub fn folder(&self) -> Result<PathBuf, Error> {
        store_folder(self.store.as_deref())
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

/// The same flag for a server, which without it also takes the other dialect's reports.
pub struct ServerDialectArg(pub Dialects);

impl Args for ServerDialectArg {
    fn augment_args(command: Command) -> Command {
        let help = "Use only this dialect's names: v1.18 says needs_you, v1.23 says \
            required_actions. Without the flag, a report may use either";
        DialectArg::augment_args(command).mut_arg("dialect", |arg| arg.help(help))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ServerDialectArg {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let takes_either = matches.value_source("dialect") == Some(ValueSource::DefaultValue);
        Ok(Self(Dialects { usual: DialectArg::from_arg_matches(matches)?.dialect, takes_either }))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

#[derive(clap::Args)]
pub struct ViewArgs {
    /// Hide local paths and remotes, for a screen share or a phone
    #[arg(long, display_order = 900)]
    pub redact: bool,
    #[command(flatten)]
    pub store: StoreArg,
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

/// Reads `500ms`, `2s`, `1h30m` or a bare number of seconds.
pub fn parse_span(text: &str) -> Result<Duration, &'static str> {
    // Longer ones would overflow a deadline.
    const CENTURY: Duration = Duration::from_secs(100 * 365 * 86_400);
    let span = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    span.map(|span| span.min(CENTURY)).ok_or("expected a time such as 500ms, 2s, 10m or 1h30m")
}
