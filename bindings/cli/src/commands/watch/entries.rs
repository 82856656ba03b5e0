//! `presence watch --entries`.

use std::time::Duration;

use presence_fleet::__private::{Lines, Remotes};
use presence_host::{
    __private::{Sight, outage::outlast, publisher},
    Presence,
};

use super::until_closed;
use crate::{
    failure::Outcome,
    sys::when_stdout_closes,
    term::output::{print_json, warn_of_outage},
};

pub fn run(table: &Presence, remotes: Option<&Remotes>, redact: bool, beats: bool) -> Outcome {
    let sight = Sight::of(redact);
    let mut publisher = publisher(table, sight)?;
    remotes.inspect(|remotes| remotes.wake(&publisher.signal()));
    let closing = table.clone();
    when_stdout_closes(move || closing.close());
    let mut lines = Lines::new(beats);
    while let Some(mut publication) =
        outlast(|| until_closed(publisher.next(Duration::MAX)), warn_of_outage)?
    {
        remotes.inspect(|remotes| remotes.add_to(&mut publication.board, sight, |_| true));
        if let Some(line) = lines.of(publication, remotes.map(|it| it.missing(redact))) {
            print_json(&line)?;
        }
    }
    Ok(())
}
