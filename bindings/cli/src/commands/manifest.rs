//! `presence manifest`.

use crate::{failure::Outcome, term::output::print};

const EXAMPLES: &str = "\
Examples:
  presence manifest | jq .supported_majors
  presence manifest > manifest.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

pub fn run(_: Args) -> Outcome {
    print(include_str!("../../../../schemas/manifest.json"))
}
