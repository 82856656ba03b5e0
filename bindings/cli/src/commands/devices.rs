//! `presence devices`.

use presence_devices::__private::{Base, Device, Refusal, Registry, Scope};
use presence_host::{__private::now, Dialect, Timestamp};
use unicode_width::UnicodeWidthStr;

use super::flags::{JsonArg, StoreArg, named};
use crate::{
    failure::{Failure, Outcome},
    http::announce,
    term::{
        output::{print_json, print_line, safe, warn},
        qr,
        screen::{self, DIM, Line, PLAIN},
    },
};

/// What the page needs for all that it does, but for titles.
const PAGE_SCOPES: [Scope; 2] = [Scope::Read, Scope::Seen];

const EXAMPLES: &str = "\
Examples:
  presence devices pair
  presence devices pair --url https://desk.example --scopes read,seen,titles
  presence devices ls
  presence devices revoke 3f9a1cb27e04d581

A device is a browser or a program that may read the board through `presence serve --web`. It never \
sees a path or a remote.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print a link that pairs one browser within two minutes
    Pair(PairArgs),
    /// Enrol a program by its public key
    Add(AddArgs),
    /// List the devices
    Ls(Common),
    /// Remove a device, and end its open streams
    Revoke(RevokeArgs),
}

#[derive(clap::Args)]
struct Common {
    #[command(flatten)]
    json: JsonArg,
    #[command(flatten)]
    store: StoreArg,
}

#[derive(clap::Args)]
struct PairArgs {
    /// The page's HTTPS address for a phone, which also gets a QR code [default: the server's own]
    #[arg(long, value_name = "BASE", value_hint = clap::ValueHint::Url)]
    url: Option<String>,
    /// What it may do; titles come from prompts [default: read,seen]
    #[arg(long, value_name = "SCOPE,…", value_delimiter = ',')]
    #[arg(value_parser = named(Scope::ALL, Scope::as_str))]
    scopes: Option<Vec<Scope>>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct AddArgs {
    /// What `presence devices ls` calls it
    #[arg(long)]
    name: String,
    /// Its Ed25519 public key: 32 bytes in base64url
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    public_key: String,
    /// What it may do; titles come from prompts
    #[arg(long, value_name = "SCOPE,…", value_delimiter = ',', default_value = "read")]
    #[arg(value_parser = named(Scope::ALL, Scope::as_str))]
    scopes: Vec<Scope>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct RevokeArgs {
    /// Its ID from `presence devices ls`
    id: String,
    #[command(flatten)]
    common: Common,
}

pub fn run(args: Args) -> Outcome {
    match args.action {
        Action::Pair(args) => pair(args),
        Action::Add(AddArgs { name, public_key, scopes, common }) => {
            let (registry, now) = open(&common.store)?;
            match registry.add(&name, &public_key, &scopes, now) {
                Ok(device) => common.tell("Added", &device),
                Err(Refusal::Failed(error)) => Err(error.into()),
                Err(refusal) => Err(Failure::new(refusal)),
            }
        }
        Action::Ls(common) => list(&common),
        Action::Revoke(RevokeArgs { id, common }) => {
            common.tell("Revoked", &open(&common.store)?.0.revoke(&id)?)
        }
    }
}

/// What `serve --web` prints once it listens.
pub fn greet(store: &StoreArg, url: &str) -> Outcome {
    let (registry, now) = open(store)?;
    let link = registry.invite(&url.parse()?, &PAGE_SCOPES, now)?.url;
    let printed = print_line(format_args!(
        "The board is at {url}/. To pair this machine's browser, open this link within two minutes:\n\
         {link}\n`presence devices pair` prints another."
    ));
    // A server goes on when nobody reads its output.
    printed.or_else(|failure| if failure.code == 0 { Ok(()) } else { Err(failure) })
}

/// Opening the table makes its folder, and refuses one that others could write.
fn open(store: &StoreArg) -> Outcome<(Registry, Timestamp)> {
    let table = store.open(Dialect::default())?;
    Ok((Registry::new(store.folder()?), now(&table)?))
}

fn pair(PairArgs { url, scopes, common }: PairArgs) -> Outcome {
    const NO_SERVER: &str =
        "no server shows the page for this store: start or restart `presence serve --web`";
    let given = url.as_deref().map(str::parse::<Base>).transpose()?;
    let base = match (given, announce::page(&common.store.folder()?)) {
        (Some(base), server) => {
            server.is_none().then(|| warn(format_args!("warning: {NO_SERVER}")));
            base
        }
        (None, server) => server.ok_or_else(|| Failure::new(NO_SERVER))?.parse()?,
    };
    let (registry, now) = open(&common.store)?;
    let pairing = registry.invite(&base, scopes.as_deref().unwrap_or(&PAGE_SCOPES), now)?;
    if !pairing.scopes.contains(&Scope::Read) {
        warn("warning: without read among --scopes, the page will show nothing");
    }
    if common.json.json {
        return print_json(&pairing);
    }
    let mut lines = if url.is_some() { qr::draw(&pairing.url)? } else { Vec::new() };
    let verb = if url.is_some() { "Scan this code or open" } else { "Open" };
    lines.push(Line::plain(format!("{verb} this link within two minutes. It works once:")));
    lines.push(Line::plain(&pairing.url));
    screen::show(&lines)
}

fn list(common: &Common) -> Outcome {
    let devices = Registry::new(common.store.folder()?).devices()?;
    if common.json.json {
        return print_json(&devices);
    }
    if devices.is_empty() {
        return print_line("no devices; `presence devices pair` adds a browser");
    }
    let width = devices.iter().map(|it| safe(&it.name).width()).fold("NAME".len(), usize::max);
    let line = |style, id: &str, name: &str, scopes: &str, added: &str| {
        let name = Line::new(style, name).padded(width);
        Line::new(style, format!("{id:16}  "))
            .then(&name)
            .and(style, format!("  {scopes:16}  {added}"))
    };
    let rows = devices
        .iter()
        .map(|it| line(PLAIN, &it.id, &it.name, &scopes(it), &it.added_at.to_string()));
    screen::show(
        &[line(DIM, "ID", "NAME", "SCOPES", "ADDED")].into_iter().chain(rows).collect::<Vec<_>>(),
    )
}

fn scopes(device: &Device) -> String {
    device.scopes.iter().map(|scope| scope.as_str()).collect::<Vec<_>>().join(",")
}

impl Common {
    fn tell(&self, verb: &str, device: &Device) -> Outcome {
        if self.json.json {
            return print_json(device);
        }
        let Device { id, name, .. } = device;
        screen::show(&[Line::plain(format!("{verb} {id}: {name} ({})", scopes(device)))])
    }
}
