//! `presence report`.

use std::path::{Path, PathBuf};

use clap::builder::{OsStringValueParser, PossibleValue, PossibleValuesParser, TypedValueParser};
use presence_host::{
    __private::{Reporting, full_ref, report_all, unmatched_agent},
    BodyKind, Harness, Need, Report, Status, discover_as, validate_report,
};

use super::flags::{CwdArg, TableArgs, named};
use crate::{
    body_file::BodyFile,
    failure::{Failure, Outcome},
    mirroring,
    term::output::{print_json, warn},
};

const EXAMPLES: &str = "\
Examples:
  presence report --status working --task 'Migrate the orders table'
  presence report --status waiting --needs-you 'Approve the plan — it drops a column'
  presence report --status working --key nightly --pid $$
  presence report --status working --key lint --name 'Lint the docs' --parent 3f9a1c
  presence report --file report.json

Without --key, a report joins the session of the agent that runs it, and else uses the checkout. \
To finish a session, run `presence end`.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What the session is doing
    #[arg(long, required_unless_present = "file")]
    #[arg(value_parser = status())]
    status: Option<Status>,
    /// The task, in one line [default: as last reported]
    #[arg(long, value_name = "LINE", value_parser = line())]
    #[arg(allow_hyphen_values = true)]
    task: Option<String>,
    /// The spell that is running [default: as last reported]
    #[arg(long, value_name = "ID", value_parser = line())]
    spell: Option<String>,
    /// A free note; an empty one clears it [default: as last reported]
    #[arg(long, value_name = "LINE", value_parser = line())]
    #[arg(allow_hyphen_values = true)]
    message: Option<String>,
    /// What only you can do, as 'ACTION' or 'ACTION — REASON'; repeat it for several
    #[arg(long, visible_alias = "required-action", value_name = "LINE", value_parser = line())]
    #[arg(allow_hyphen_values = true)]
    needs_you: Vec<String>,
    /// What lists call the session [default: as last reported, else $ARCANE_PRESENCE_NAME]
    #[arg(long, value_parser = line())]
    name: Option<String>,
    /// List it under the session with this ref, or with this ID from `presence ls`
    #[arg(long, value_name = "REF")]
    parent: Option<String>,
    /// The id of the agent's entry in the roster; for any other name, use --name
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// Where the agent runs [default: as last reported with this key, else read from the environment]
    #[arg(long, value_parser = named(Harness::ALL, Harness::as_str))]
    harness: Option<Harness>,
    /// Report the JSON body in this file (- is stdin), or each body of JSON Lines
    #[arg(long, conflicts_with_all = [
        "status", "task", "spell", "message", "needs_you", "agent", "harness", "cwd",
    ])]
    file: Option<PathBuf>,
    /// A key of your own for the session, so that several can share a checkout
    #[arg(long)]
    key: Option<String>,
    /// End the session when this process exits
    #[arg(long)]
    pid: Option<u32>,
    #[command(flatten)]
    cwd: CwdArg,
    #[command(flatten)]
    table: TableArgs,
}

/// Lets `done` through unlisted, so that the refusal can name `presence end`.
fn status() -> impl TypedValueParser<Value = Status> {
    let value = |status: &Status| PossibleValue::new(status.as_str()).hide(*status == Status::Done);
    PossibleValuesParser::new(Status::ALL.iter().map(value)).try_map(|name| match name.parse() {
        Ok(Status::Done) | Err(_) => Err("to finish a session, run `presence end`"),
        Ok(status) => Ok(status),
    })
}

/// Half an emoji must not lose a report.
pub fn line() -> impl TypedValueParser<Value = String> {
    OsStringValueParser::new().map(|text| text.to_string_lossy().into_owned())
}

pub fn run(args: Args) -> Outcome {
    let reports = match (&args.file, args.status) {
        (Some(file), _) => args.read(file)?,
        (None, Some(status)) => vec![args.compose(status)?],
        (None, None) => return Err(Failure::usage("give --status or --file")),
    };
    let table = args.table.open()?;
    let parent = args.parent.clone().map(|id| full_ref(&table, id)).transpose()?;
    let reporting = Reporting {
        key: args.key.as_deref(),
        pid: args.pid,
        name: args.name.as_deref(),
        parent: parent.as_deref(),
        // A body always gives both.
        keep_harness: args.file.is_none() && args.harness.is_none(),
        keep_agent: args.file.is_none() && args.agent.is_none(),
    };
    // Printing comes last, so that a closed pipe cannot stop a file halfway.
    let reported = report_all(&table, &reports, reporting)?;
    mirroring::ensure(&args.table.store.folder()?);
    if args.table.json() { reported.iter().try_for_each(print_json) } else { Ok(()) }
}

impl Args {
    fn compose(&self, status: Status) -> Outcome<Report> {
        let found = discover_as(self.cwd.path(), self.harness, self.agent.as_deref())?;
        let unmatched = |id| unmatched_agent(self.cwd.path(), id, "--name");
        if let Some(warning) = self.agent.as_deref().and_then(unmatched) {
            warn(format_args!("warning: {warning}"));
        }
        let report = Report {
            task: self.task.clone().map(Some),
            spell: self.spell.clone().map(Some),
            message: self.message.clone().map(|text| Some(text).filter(|text| !text.is_empty())),
            needs: Some(self.needs_you.iter().map(|line| Need::from(line.as_str())).collect()),
            ..found.report(status)
        };
        Ok(validate_report(report, self.table.dialect())?)
    }

    /// Checks every body before any is reported.
    fn read(&self, file: &Path) -> Outcome<Vec<Report>> {
        let input = BodyFile::read(file).map_err(Failure::new)?;
        input.warnings.iter().for_each(warn);
        let dialect = self.table.dialect();
        let mut reports = Vec::new();
        for body in input.bodies() {
            if let Some(fault) = body.faults(BodyKind::Report, dialect).first() {
                return Err(Failure::new(format_args!(
                    "{}: {}",
                    input.place(fault),
                    fault.message
                )));
            }
            reports.push(validate_report(body.text, dialect)?);
        }
        Ok(reports)
    }
}
