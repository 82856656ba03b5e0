//! Joining a fleet, leaving it, and how the link to it is.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::mpsc,
    thread,
    time::Duration,
};

use presence_core::{__private::invalid_argument, Code, Error, Result};
use presence_host::{
    __private::{FORMAT, files, is_exposed, warning},
    Warning,
};
use redis::RedisResult;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use serde::Serialize;

use crate::{
    engine::{
        address,
        link::{HASTE, HUNG_UP, PATIENCE, Servers},
        reader,
        writer::{self, Push, Writer},
    },
    limits::LEASES,
    mirror::seat::{self, CONNECTING, MirrorState, Seat},
    names,
    news::{Trouble, wall_clock},
    settings::{self, Settings, owner},
};

/// A mirror that is stuck on the network needs this long to notice that it must leave.
const MIRROR_PATIENCE: Duration = Duration::from_secs(15);

/// What `fleet join` is given.
pub struct Application<'a> {
    /// The engine.
    pub url: &'a str,
    /// This machine's name.
    pub name: &'a str,
    /// That of the URL's user.
    pub password: Option<String>,
    /// Certificates in PEM, to trust in place of the system's.
    pub authority: Option<String>,
    /// Whether the harnesses' titles leave this machine.
    pub titles: bool,
    /// How long a silence makes this machine offline.
    pub lease: Duration,
}

/// A store's place in its fleet.
#[derive(Serialize)]
pub struct FleetStatus {
    /// The engine.
    pub url: String,
    /// What other machines call this one.
    pub machine: String,
    /// Whether titles are published.
    pub titles: bool,
    /// Whether its user may publish.
    pub publishes: bool,
    /// Whether its user may see other machines.
    pub reads: bool,
    /// Whether the engine answers now.
    pub link: Link,
    /// None if no mirror runs.
    pub mirror: Option<MirrorState>,
    /// The settings, if other users can read them.
    #[serde(skip)]
    exposed: Option<PathBuf>,
}

impl FleetStatus {
    /// What keeps other machines from seeing this one as it is, with the fix.
    pub fn warnings(&self, has_sessions: bool) -> Vec<Warning> {
        let down =
            self.link.error.as_ref().or(self.mirror.as_ref().and_then(|it| it.error.as_ref()));
        let down = down.filter(|cause| *cause != CONNECTING).map(|cause| {
            warning(
                "fleet_link",
                format!("the fleet is out of reach: {cause}; local sessions are not affected"),
            )
        });
        let unmirrored = (has_sessions && self.publishes && self.mirror.is_none()).then(|| {
            let fix = "run `presence fleet mirror` if only the library reports here";
            warning("fleet_mirror", format!("no mirror publishes these sessions; {fix}"))
        });
        let exposed = self.exposed.as_ref().map(|path| {
            let fix = "make it private with chmod 600, and change the password";
            warning("fleet_settings", format!("other users can read {}; {fix}", path.display()))
        });
        [down, unmirrored, exposed].into_iter().flatten().collect()
    }
}

/// The outcome of one try to reach the engine.
#[derive(Serialize)]
pub struct Link {
    /// Whether it answered.
    pub up: bool,
    /// Why not.
    pub error: Option<String>,
}

/// Checks the engine and saves the settings. If it fails, nothing has changed.
pub fn join(folder: &Path, application: Application<'_>) -> Result<FleetStatus> {
    let mut servers = Servers { settings: application.settings()? };
    let (node, owner) = (servers.settings.node(), owner(folder));
    let is_plain = !servers.settings.tls;
    let refuse = |cause: Trouble| {
        let hint = if is_plain && cause.starts_with(HUNG_UP) {
            "; if it has TLS, use rediss://"
        } else {
            ""
        };
        Error::new(Code::StoreUnavailable, None, format!("cannot join: {cause}{hint}"))
    };
    let (mut connection, (verdict, reads)) = servers
        .connect(PATIENCE, |connection| {
            let verdict = writer::check(connection, &node, &owner);
            match (verdict, permitted(reader::check(connection))?) {
                (verdict, None) => Ok((Some(verdict?), false)),
                (verdict, Some(())) => Ok((permitted(verdict)?, true)),
            }
        })
        .map_err(refuse)?;
    if let Some(cause) =
        verdict.as_ref().and_then(|it| writer::refusal(&it.0, &servers.settings.name))
    {
        return Err(refuse(cause));
    }
    servers.learn_cluster(&mut connection);
    let settings = Settings { publishes: verdict.is_some(), reads, ..servers.settings };
    let old = Settings::load(folder).ok().flatten();
    settings.save(folder)?;
    seat::provide(folder)?;
    if let Some(old) = old.filter(|old| *old != settings) {
        // Rows under the same name are replaced in one step, so that no reader sees them go.
        let is_elsewhere =
            |old: &Settings| (&old.url, old.node()) != (&settings.url, settings.node());
        // Any that cannot be taken back show as offline, which is true.
        _ = withdraw(folder, Some(old).filter(is_elsewhere))?;
    }
    Ok(describe(folder, settings, None))
}

/// None if the ACL forbids it.
fn permitted<T>(answer: RedisResult<T>) -> RedisResult<Option<T>> {
    match answer {
        Err(error) if error.code() == Some("NOPERM") => Ok(None),
        answer => answer.map(Some),
    }
}

impl Application<'_> {
    fn settings(self) -> Result<Settings> {
        let place = address::parse(self.url)?;
        names::check("name", self.name)?;
        if !LEASES.contains(&self.lease) {
            return Err(invalid_argument("lease", "must be from 2s to 10m"));
        }
        let authority = self.authority.filter(|_| place.tls);
        if let Some(pem) = &authority {
            let found =
                CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>();
            if !found.is_ok_and(|found| !found.is_empty()) {
                return Err(invalid_argument("ca-file", "must hold certificates in PEM"));
            }
        }
        Ok(Settings {
            format: FORMAT.into(),
            url: self.url.into(),
            servers: vec![place.server],
            tls: place.tls,
            authority,
            database: place.database,
            user: place.user,
            password: self.password,
            name: self.name.into(),
            titles: self.titles,
            lease_ms: self.lease.as_millis() as u64,
            publishes: false,
            reads: false,
        })
    }
}

/// Forgets the fleet; none if there was none. It gives the trouble that kept the rows on the engine.
pub fn leave(folder: &Path) -> Result<Option<Result<(), Trouble>>> {
    let (path, old) = (settings::path(folder), Settings::load(folder).ok().flatten());
    match fs::remove_file(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(files::failure("remove", &path, error)),
        Ok(()) => withdraw(folder, old).inspect(|_| seat::remove(folder)).map(Some),
    }
}

/// Waits for the mirror to notice that its settings have gone, and then takes its rows back.
fn withdraw(folder: &Path, old: Option<Settings>) -> Result<Result<(), Trouble>> {
    let Some(seat) = Seat::take(folder, MIRROR_PATIENCE)? else {
        return Ok(Err("the mirror has not stopped".into()));
    };
    let withdrawn = old.filter(|old| old.publishes).map_or(Ok(()), |settings| {
        let (now, lease) = (wall_clock(), Duration::ZERO);
        let nothing = Push { is_whole: true, now, entries: &[], removed: &[], lease };
        Writer::connect(&mut Servers { settings }, &owner(folder))?.push(&nothing)
    });
    seat.vacate();
    Ok(withdrawn)
}

/// None if the store has joined no fleet. It tries the engine, for a few seconds at most.
pub fn status(folder: &Path) -> Result<Option<FleetStatus>> {
    let Some(settings) = Settings::load(folder)? else { return Ok(None) };
    let (mut servers, owner) = (Servers { settings: settings.clone() }, owner(folder));
    let (node, publishes) = (settings.node(), settings.publishes);
    let (sender, answer) = mpsc::channel();
    // A resolver has no time limit of ours.
    _ = thread::Builder::new().spawn(move || {
        let tried = servers.connect(HASTE, |connection| match publishes {
            true => writer::check(connection, &node, &owner).map(drop),
            false => reader::check(connection),
        });
        sender.send(tried.err())
    });
    let trouble =
        answer.recv_timeout(PATIENCE).unwrap_or(Some("the server does not answer".into()));
    Ok(Some(describe(folder, settings, trouble)))
}

fn describe(folder: &Path, settings: Settings, error: Option<Trouble>) -> FleetStatus {
    let node = settings.node();
    FleetStatus {
        machine: names::label(&node).unwrap_or(&node).to_owned(),
        url: settings.url,
        titles: settings.titles,
        publishes: settings.publishes,
        reads: settings.reads,
        link: Link { up: error.is_none(), error },
        mirror: seat::running(folder),
        exposed: Some(settings::path(folder)).filter(|path| is_exposed(path)),
    }
}
