//! `presence jump`.

use std::{
    env,
    io::{self, IsTerminal},
};

use presence_host::{
    __private::{entry, full_ref},
    Dialect,
};

use super::flags::StoreArg;
use crate::{
    failure::{Failure, Outcome},
    jump::{Landing, jump_or_attach},
    sys::hand_over_to,
    term::screen::{self, Line},
};

const EXAMPLES: &str = "\
Examples:
  presence jump
  presence jump 3f9a1c

It goes to a pane of tmux, WezTerm, kitty or Zellij, and otherwise says where the agent is. Either \
way the session is marked as seen.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The session's ref, or its ID from `presence ls` [default: the most urgent]
    #[arg(value_name = "REF")]
    session: Option<String>,
    #[command(flatten)]
    store: StoreArg,
}

pub fn run(args: Args) -> Outcome {
    let table = args.store.open(Dialect::default())?;
    let entry = match args.session {
        Some(id) => entry(&table, &full_ref(&table, id)?)?,
        None => (table.board()?.into_iter().next())
            .ok_or_else(|| Failure::new("there is no session to jump to"))?,
    };
    let (Landing::Arrived(sentence) | Landing::Elsewhere(sentence), attach) =
        jump_or_attach(&table, &entry)?;
    screen::show(&[Line::plain(sentence)])?;
    let Some(mut attach) = attach.filter(|_| has_free_terminal()) else { return Ok(()) };
    table.close();
    hand_over_to(&mut attach).map_err(|error| Failure::new(format_args!("cannot attach: {error}")))
}

/// One multiplexer inside another is rarely what a person wants.
fn has_free_terminal() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    io::stdin().is_terminal() && io::stdout().is_terminal() && !is_set("TMUX") && !is_set("ZELLIJ")
}
