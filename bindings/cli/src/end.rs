//! `presence end`.

use std::{
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

use presence_host::{Code, Error, Presence, Record, Target, checkout_path};

use crate::{
    common::{CwdArg, Failure, Outcome, TableArgs, print_json},
    describe, join,
};

const EXAMPLES: &str = "\
Examples:
  presence end
  presence end --key nightly
  presence end --session 3f9a1c
  presence end --cwd ~/deleted-worktree

With neither --key nor --session, it ends the session that is tied to the nearest ancestor \
process, if there is exactly one, and else the checkout's.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// End the session with this key
    #[arg(long, conflicts_with = "session")]
    key: Option<String>,
    /// End the session with this ref, or with this ID from `presence ls`
    #[arg(long, value_name = "REF")]
    session: Option<String>,
    #[command(flatten)]
    cwd: CwdArg,
    #[command(flatten)]
    table: TableArgs,
}

pub fn run(args: Args) -> Outcome {
    let table = args.table.open()?;
    let session = args.session.map(|id| describe::full_ref(&table, id)).transpose()?;
    let ended = match Target::choose(session.as_deref(), args.key.as_deref(), None)? {
        Some(target) => table.end_session(target, None)?,
        None => end_here(&table, &args.cwd)?,
    };
    if args.table.json() { print_json(&ended) } else { Ok(()) }
}

fn end_here(table: &Presence, cwd: &CwdArg) -> Outcome<Arc<Record>> {
    let missing = |error: &Error| error.code() == Code::NotFound;
    // An agent that names a folder with a session of its own means that one.
    if let Some(folder) = &cwd.cwd {
        match table.end_session(Target::Checkout(folder), None) {
            Err(error) if missing(&error) => {}
            ended => return Ok(ended?),
        }
        // Nobody works in a deleted folder, so there a key need not protect its session.
        if let (Ok(false), [only]) = (folder.try_exists(), &sessions_in(table, folder)?[..]) {
            return Ok(table.end_session(Target::Session(only), None)?);
        }
    }
    // Only the shell still knows the name of a working folder that has been deleted.
    let deleted = env::var_os("PWD").filter(|_| cwd.cwd.is_none() && env::current_dir().is_err());
    let folder = deleted.map_or_else(|| cwd.path().to_owned(), PathBuf::from);
    match join::end(table, &folder) {
        Err(error) if missing(&error) => Err(nothing_to_end(table, &folder)?),
        ended => Ok(ended?),
    }
}

fn sessions_in(table: &Presence, folder: &Path) -> Outcome<Vec<String>> {
    let (sessions, checkout) = (table.snapshot()?.sessions, checkout_path(folder));
    let here = sessions.iter().filter(|record| record.checkout.path == checkout);
    Ok(here.map(|record| record.session.clone()).collect())
}

fn nothing_to_end(table: &Presence, folder: &Path) -> Outcome<Failure> {
    let (sessions, checkout) = (sessions_in(table, folder)?, checkout_path(folder));
    let ids: Vec<_> = sessions.iter().map(|session| describe::id(session)).collect();
    Ok(Failure::new(if ids.is_empty() {
        format!("there is no session in {checkout}")
    } else {
        let ids = ids.join(", ");
        format!("every session in {checkout} has a key; choose one with --session: {ids}")
    }))
}
