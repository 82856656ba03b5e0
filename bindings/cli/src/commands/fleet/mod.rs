//! `presence fleet`.

mod mirror;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use presence_fleet::__private::{Application, grant, join, leave};
use presence_host::Dialect;

use super::flags::{StoreArg, parse_span};
use crate::{
    body_file,
    failure::{Failure, Outcome},
    mirroring,
    term::{
        output::{print_line, warn},
        screen::{self, Line},
    },
};

const MAX_PASSWORD_BYTES: usize = 4 << 10;
const MAX_CERTIFICATE_BYTES: usize = 1 << 20;

const EXAMPLES: &str = "\
Examples:
  presence fleet grant ada --reader --password-file ada.password
  presence fleet join rediss://ada@engine.example --name laptop --password-file ada.password
  presence ls --fleet
  presence fleet mirror -- ./ci.sh

A fleet is one list for many machines, kept on a Valkey or Redis server. For machines that you can \
log in to, `presence ls --ssh HOST` needs no server.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Check a server, and publish this machine's sessions there from now on
    Join(JoinArgs),
    /// Stop publishing, and take this machine's sessions off the server
    Leave(StoreArg),
    /// Print the server command that gives a user its permissions
    Grant(GrantArgs),
    /// Publish from the foreground: as a service, or while a program runs
    Mirror(mirror::Args),
}

#[derive(clap::Args)]
struct JoinArgs {
    /// The server, as rediss://USER@HOST:PORT; redis:// has no TLS, and is for loopback only
    url: String,
    /// What lists call this machine
    #[arg(long)]
    name: String,
    /// Read the user's password from this file; - is stdin
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    password_file: Option<PathBuf>,
    /// Also publish the harnesses' titles, which come from prompts
    #[arg(long)]
    titles: bool,
    /// Trust the certificates in this PEM file, not the system's
    #[arg(long, value_name = "FILE", env = "SSL_CERT_FILE", value_hint = clap::ValueHint::FilePath)]
    #[arg(hide_env_values = true)]
    ca_file: Option<PathBuf>,
    /// The silence after which this machine shows as offline, from 2s to 10m
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = parse_span)]
    lease: Duration,
    #[command(flatten)]
    store: StoreArg,
}

#[derive(clap::Args)]
struct GrantArgs {
    /// A person, a machine or a CI system; it may publish under this name alone
    user: String,
    /// Also let it see every machine
    #[arg(long)]
    reader: bool,
    /// Set its password to this file's, by its hash; - is stdin
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    password_file: Option<PathBuf>,
}

pub fn run(args: Args) -> Outcome {
    match args.action {
        Action::Join(args) => run_join(args),
        Action::Leave(store) => run_leave(&store),
        Action::Grant(GrantArgs { user, reader, password_file }) => {
            let password = password_file.as_deref().map(password).transpose()?;
            print_line(grant(&user, reader, password.as_deref())?)
        }
        Action::Mirror(args) => mirror::run(args),
    }
}

fn run_join(args: JoinArgs) -> Outcome {
    let certificates =
        |path| body_file::read_text(path, MAX_CERTIFICATE_BYTES).map_err(Failure::new);
    let application = Application {
        url: &args.url,
        name: &args.name,
        password: args.password_file.as_deref().map(password).transpose()?,
        authority: args.ca_file.as_deref().map(certificates).transpose()?,
        titles: args.titles,
        lease: args.lease,
    };
    // Opening it makes the folder, and refuses one that others could write.
    let (table, folder) = (args.store.open(Dialect::default())?, args.store.folder()?);
    let joined = join(&folder, application)?;
    if !table.board()?.is_empty() {
        mirroring::ensure(&folder);
    }
    let role = match (joined.publishes, joined.reads) {
        (true, true) => {
            "It publishes its sessions, and `presence ls --fleet` lists every machine's."
        }
        (true, false) => "It publishes its sessions. Its user may not see other machines.",
        (false, _) => "Its user may not publish. `presence ls --fleet` lists the other machines.",
    };
    screen::show(&[Line::plain(format!("Joined as {}. {role}", joined.machine))])
}

fn run_leave(store: &StoreArg) -> Outcome {
    match leave(&store.folder()?)? {
        None => return print_line("This store is in no fleet."),
        Some(Ok(())) => {}
        Some(Err(cause)) => warn(format_args!(
            "warning: the server may list this machine as offline for a day: {cause}"
        )),
    }
    print_line("Left the fleet.")
}

/// The file's one line, without the line breaks that editors add.
fn password(path: &Path) -> Outcome<String> {
    let text = body_file::read_text(path, MAX_PASSWORD_BYTES).map_err(Failure::new)?;
    match text.trim() {
        line if line.is_empty() || line.contains(['\n', '\r']) => Err(Failure::new(format_args!(
            "{}: it must hold one line, which is the password",
            body_file::name(path)
        ))),
        line => Ok(line.to_owned()),
    }
}
