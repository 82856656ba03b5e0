//! `presence watch --entries`.

use presence_host::{
    __private::{
        board::{Differences, Readings},
        outage::outlast,
        view,
    },
    Presence,
};

use crate::{
    commands::filter::Filter,
    failure::Outcome,
    sys::when_stdout_closes,
    term::output::{print_json, warn_of_outage},
};

pub fn run(table: &Presence, redact: bool) -> Outcome {
    let watcher = view(table, false).watch(None)?;
    let closing = table.clone();
    when_stdout_closes(move || closing.close());
    let mut readings = Readings::new(watcher, || Filter::default().read(table, redact));
    let mut differences = Differences::default();
    while let Some(reading) = outlast(|| readings.next().transpose(), warn_of_outage)? {
        if let Some(change) = differences.of(reading) {
            print_json(&change)?;
        }
    }
    Ok(())
}
