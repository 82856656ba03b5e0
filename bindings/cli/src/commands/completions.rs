//! `presence completions`.

use clap_complete::Shell;

use crate::{failure::Outcome, term::output::print};

const EXAMPLES: &str = "\
Examples:
  presence completions bash > ~/.local/share/bash-completion/completions/presence
  presence completions zsh > ~/.zfunc/_presence
  presence completions fish > ~/.config/fish/completions/presence.fish";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell that will load them
    shell: Shell,
}

pub fn run(args: Args, mut command: clap::Command) -> Outcome {
    // The generator panics on a closed pipe, so it does not get stdout.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "presence", &mut script);
    print(script)
}
