//! `presence fleet mirror`.

use std::{
    ffi::OsString,
    pin::pin,
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use presence_fleet::__private::{Mirror, Stay};
use presence_host::{
    __private::{BindingOptions, STORE_VARIABLE, spawn_thread},
    Presence,
};

use crate::{
    commands::flags::StoreArg,
    failure::{Failure, Outcome},
    job,
    runtime::{self, blocking},
    sys::command_for,
    term::output::warn,
};

/// How long the last push may hold up a program's exit.
const LAST_WAIT: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
#[command(after_help = "\
A hook, `presence report` or `presence run` starts a mirror by itself. Run this one where only the \
library reports, or in CI, where the last change must be sent before the machine goes.")]
pub struct Args {
    /// Leave once the board has been empty for a while, as the detached mirror does
    #[arg(long, hide = true, conflicts_with = "program")]
    until_idle: bool,
    /// Mirror while this program runs, send the last changes, and exit as it did
    #[arg(trailing_var_arg = true, value_name = "PROGRAM")]
    #[arg(value_hint = clap::ValueHint::CommandWithArguments)]
    program: Vec<OsString>,
    #[command(flatten)]
    store: StoreArg,
}

pub fn run(args: Args) -> Outcome {
    // It must not bring back a store that has been deleted.
    let table = Presence::open(args.store.options().create(false).lazy())?;
    let mirror = Arc::new(Mirror::new(&table, &args.store.folder()?)?);
    let Some((name, rest)) = args.program.split_first() else {
        return alone(mirror, if args.until_idle { Stay::UntilIdle } else { Stay::Always });
    };
    let mut command = command_for(name);
    command.args(rest).env(STORE_VARIABLE, args.store.folder()?);
    let ((running, done), beside) = (mpsc::channel::<()>(), mirror.clone());
    let work = move || {
        let _running = running;
        _ = beside.run(Stay::InReserve, &tell).inspect_err(|error| warn(error));
    };
    spawn_thread(thread::Builder::new().name("presence-mirror".into()), work)
        .map_err(Failure::new)?;
    job::stand_by(
        command,
        |_| {},
        |_| {
            mirror.stop();
            if done.recv_timeout(LAST_WAIT) == Err(mpsc::RecvTimeoutError::Timeout) {
                tell(Some("the server does not answer"));
            }
        },
    )
}

fn alone(mirror: Arc<Mirror>, stay: Stay) -> Outcome {
    runtime::run(async {
        let (stop, beside) = (runtime::stop_signal()?, mirror.clone());
        let mut running = pin!(blocking(move || beside.run(stay, &tell)));
        let has_run = tokio::select! {
            has_run = &mut running => has_run,
            () = stop => {
                mirror.stop();
                running.await
            }
        };
        if !has_run? {
            warn("a mirror of this store is already running");
        }
        Ok(())
    })
}

fn tell(trouble: Option<&str>) {
    match trouble {
        Some(cause) => warn(format_args!("cannot publish to the fleet: {cause}")),
        None => warn("publishing to the fleet again"),
    }
}
