//! `presence end`.

use std::{
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

use presence_host::{
    __private::{
        Parting, checkout_path, end_in, end_target, full_ref, optional_target, sessions_in,
        short_id,
    },
    Code, Presence, Record,
};

use super::{
    flags::{CwdArg, TableArgs, named},
    report::line,
};
use crate::{
    failure::{Failure, Outcome},
    term::output::print_json,
};

const EXAMPLES: &str = "\
Examples:
  presence end
  presence end --key nightly
  presence end --key nightly --outcome failed --message 'The disk is full'
  presence end --session 3f9a1c
  presence end --cwd ~/deleted-worktree

With neither --key nor --session, it ends the session of the agent that runs it, and else the \
checkout's.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// End the session with this key
    #[arg(long, conflicts_with = "session")]
    key: Option<String>,
    /// End the session with this ref, or with this ID from `presence ls`
    #[arg(long, value_name = "REF")]
    session: Option<String>,
    /// How it went [default: ok]
    #[arg(long, value_parser = named(presence_host::Outcome::ALL, presence_host::Outcome::as_str))]
    outcome: Option<presence_host::Outcome>,
    /// A last note, such as why it failed
    #[arg(long, value_name = "LINE", value_parser = line(), allow_hyphen_values = true)]
    message: Option<String>,
    #[command(flatten)]
    cwd: CwdArg,
    #[command(flatten)]
    table: TableArgs,
}

pub fn run(args: Args) -> Outcome {
    let table = args.table.open()?;
    let session = args.session.map(|id| full_ref(&table, id)).transpose()?;
    let parting = Parting { outcome: args.outcome, message: args.message.as_deref() };
    let ended = match optional_target(session.as_deref(), args.key.as_deref(), None)? {
        Some(target) => end_target(&table, target, None, parting)?,
        None => end_here(&table, &args.cwd, parting)?,
    };
    if args.table.json() { print_json(&ended) } else { Ok(()) }
}

fn end_here(table: &Presence, cwd: &CwdArg, parting: Parting<'_>) -> Outcome<Arc<Record>> {
    // Only the shell still knows the name of a working folder that has been deleted.
    let deleted = env::var_os("PWD").filter(|_| cwd.cwd.is_none() && env::current_dir().is_err());
    let folder = deleted.map_or_else(|| cwd.path().to_owned(), PathBuf::from);
    match end_in(table, &folder, cwd.cwd.is_some(), parting) {
        Err(error) if error.code() == Code::NotFound => Err(nothing_to_end(table, &folder)?),
        ended => Ok(ended?),
    }
}

fn nothing_to_end(table: &Presence, folder: &Path) -> Outcome<Failure> {
    let checkout = checkout_path(folder);
    let sessions = sessions_in(table, &checkout)?;
    let ids: Vec<_> = sessions.iter().map(|session| short_id(session)).collect();
    Ok(Failure::new(if ids.is_empty() {
        format!("there is no session in {checkout}")
    } else {
        let ids = ids.join(", ");
        format!("every session in {checkout} has a key; choose one with --session: {ids}")
    }))
}
