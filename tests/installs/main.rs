//! A user's program: it reports its checkout to the shared table and leaves the session there.

use presence_host::{Options, Presence, Result, Status, discover};

fn main() -> Result<()> {
    let mut report = discover(".")?.report(Status::Waiting);
    report.needs = Some(vec!["Approve the plan — it drops a column".into()]);
    println!("{}", Presence::open(Options::new())?.report(report)?.event);
    Ok(())
}
