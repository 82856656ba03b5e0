//! `presence run`.

use std::{env, ffi::OsString, path::Path};

use presence_harness::__private::ADAPTERS;
use presence_host::{
    __private::{NAME_VARIABLE, STORE_VARIABLE, check_key, with_harness_name},
    Harness, SessionOptions, Status, Update,
};

use super::{filter::harnesses, flags::StoreArg, report::line};
use crate::{
    failure::Outcome,
    job::{self, Listing},
    mirroring,
    sys::command_for,
};

const EXAMPLES: &str = "\
Examples:
  presence run -- make test
  presence run --name 'Nightly backup' --key backup -- ./backup.sh --full
  presence run --task 'Migrate the orders table' -- claude

The program gets the terminal and the signals, and its exit status is passed on and becomes the \
session's outcome. It runs even if the store cannot be used. Its arguments are never stored.
Exit codes: the program's own; 126 if it cannot be run, 127 if it is not found.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What lists call it [default: $ARCANE_PRESENCE_NAME, else the program's name or its agent's title]
    #[arg(long, value_parser = line())]
    name: Option<String>,
    /// The task, in one line
    #[arg(long, value_name = "LINE", value_parser = line(), allow_hyphen_values = true)]
    task: Option<String>,
    /// A key for the session, by which `wait`, `report` and `end` can name it
    #[arg(long)]
    key: Option<String>,
    /// Where the agent runs [default: read from the program's name or the environment]
    #[arg(long, value_parser = harnesses())]
    harness: Option<String>,
    /// The program and its arguments; no shell is involved
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    #[arg(value_hint = clap::ValueHint::CommandWithArguments)]
    program: Vec<OsString>,
    #[command(flatten)]
    store: StoreArg,
}

pub fn run(args: Args) -> Outcome {
    args.key.as_deref().map(check_key).transpose()?;
    let mut command = command_for(&args.program[0]);
    command.args(&args.program[1..]);
    if let Some(given) = &args.store.store {
        // Absolute if it can be, since the program may change directory.
        command.env(STORE_VARIABLE, args.store.folder().unwrap_or_else(|_| given.clone()));
    }
    args.store.folder().iter().for_each(|folder| mirroring::ensure(folder));
    job::run(command, args.listing())
}

impl Args {
    fn listing(self) -> Listing {
        let file = Path::new(&self.program[0]).file_name().unwrap_or_default().to_string_lossy();
        let adapter = ADAPTERS.iter().find(|adapter| adapter.program.is_called(&file));
        // The library reads the variable, and an agent's own title says more than `claude`.
        let is_named = env::var(NAME_VARIABLE).is_ok_and(|name| !name.trim().is_empty());
        let name = self.name.or((!is_named && adapter.is_none()).then(|| file.into_owned()));
        let harness = self.harness.as_deref().or(adapter.map(|adapter| adapter.name));
        let adapter = ADAPTERS.iter().find(|adapter| Some(adapter.name) == harness);
        let harness = harness.map(|name| name.parse().unwrap_or(Harness::Other));

        let session = name.into_iter().fold(SessionOptions::new(), SessionOptions::name);
        let session = self.key.into_iter().fold(session, SessionOptions::key);
        let session = harness.into_iter().fold(session, SessionOptions::harness);
        let session = adapter.map(|it| it.name).into_iter().fold(session, with_harness_name);
        let first = Update::new().status(Status::Working);
        let first = self.task.as_deref().into_iter().fold(first, Update::task);
        Listing { table: self.store.options(), folder: self.store.folder().ok(), session, first }
    }
}
