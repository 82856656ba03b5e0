//! `token` and `server.json`, by which clients find and reach the server.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    net::{Ipv4Addr, TcpStream},
    num::{NonZeroU16, NonZeroU32},
    path::{Path, PathBuf},
    process,
    time::Duration,
};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use presence_host::{__private::files::write_text, Generator, Timestamp};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::{
    failure::{Failure, Outcome},
    sys::{may_be_running, open_turnstile},
};

const TOKEN: &str = "token";
const SERVER: &str = "server.json";

/// The contents of `server.json`.
#[derive(Serialize, Deserialize)]
struct ServerFile {
    url: String,
    pid: NonZeroU32,
    port: NonZeroU16,
    started_at: String,
    generator: ServerProgram,
}

#[derive(Serialize, Deserialize)]
struct ServerProgram {
    name: String,
    version: String,
}

impl ServerFile {
    fn read(path: &Path) -> Option<Self> {
        let file: Self = serde_json::from_str(&read_small(path).ok()?).ok()?;
        (file.generator.name == "arcane-cli").then_some(file)
    }
}

/// A server that answers: ours, or arcane-cli's daemon.
#[derive(Clone, Debug, Serialize)]
pub struct Running {
    pub url: String,
    pub pid: u32,
}

/// The server recorded in a store's folder, if it is alive and answers.
pub fn running(folder: &Path) -> Option<Running> {
    probe(folder, "/v0/health", |status| matches!(status, b"401" | [b'2', ..]))
}

/// That server's URL, if it shows the page.
pub fn page(folder: &Path) -> Option<String> {
    probe(folder, "/", |status| status == b"200").map(|server| server.url)
}

/// It carries no token, since anything may have taken the port since.
fn probe(folder: &Path, path: &str, accepts: fn(&[u8; 3]) -> bool) -> Option<Running> {
    let file = ServerFile::read(&folder.join(SERVER))?;
    let (pid, port) = (file.pid.get(), file.port.get());
    (may_be_running(pid) && accepts(&status(port, path)?)).then(|| Running { url: url(port), pid })
}

fn url(port: u16) -> String {
    format!("http://127.0.0.1:{port}")
}

/// The three digits with which a port answers a `GET`.
fn status(port: u16, path: &str) -> Option<[u8; 3]> {
    let address = (Ipv4Addr::LOCALHOST, port).into();
    let mut stream = TcpStream::connect_timeout(&address, Duration::from_secs(1)).ok()?;
    stream.set_read_timeout(Some(Duration::from_millis(1_500))).ok()?;
    let request = format!("GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n");
    stream.write_all(request.as_bytes()).ok()?;
    let mut start = [0; b"HTTP/1.1 401".len()];
    stream.read_exact(&mut start).ok()?;
    start.last_chunk().copied().filter(|_| start.starts_with(b"HTTP/1."))
}

/// The digest of the one `Authorization` value that is accepted.
pub struct Token([u8; 32]);

impl Token {
    fn new(secret: &str) -> Self {
        Self(Sha256::digest(format!("Bearer {secret}")).into())
    }

    /// Comparing digests hides the token's length as well as its bytes.
    pub fn admits(&self, authorization: &[u8]) -> bool {
        Sha256::digest(authorization)[..].ct_eq(&self.0).into()
    }
}

/// A store's folder in which no other server runs or is starting.
pub struct Claim {
    path: PathBuf,
    _starting: Option<File>,
}

impl Claim {
    pub fn take(path: PathBuf) -> Outcome<Self> {
        if path.ends_with(".arcane/presence") {
            refuse_link(&path)?;
        }
        // Servers that start together take turns, where the file system has locks.
        let lock = open_turnstile(&path).ok().filter(|it| it.lock().is_ok());
        match running(&path) {
            Some(Running { url, pid }) => Err(Failure::new(format_args!(
                "a server for this store is already running at {url} (pid {pid})"
            ))),
            None => Ok(Self { path, _starting: lock }),
        }
    }

    /// The saved token, or a new one when there is none or `rotate` is set.
    pub fn token(&self, rotate: bool) -> Outcome<Token> {
        let path = self.path.join(TOKEN);
        refuse_link(&path)?;
        let mut secret = match (!rotate).then(|| read_small(&path)) {
            Some(Ok(text)) => text.trim().to_owned(),
            Some(Err(error)) if error.kind() != io::ErrorKind::NotFound => {
                return Err(failed("read", &path, format_args!("{error}; --rotate replaces it")));
            }
            _ => String::new(),
        };
        if secret.is_empty() {
            let mut bytes = [0; 32];
            getrandom::fill(&mut bytes).map_err(|error| failed("make", &path, error))?;
            secret = URL_SAFE_NO_PAD.encode(bytes);
        }
        // A kept token is written again too, which mends its permissions.
        write_text(&path, &secret).map_err(|error| failed("write", &path, error))?;
        Ok(Token::new(&secret))
    }

    /// Writes `server.json`.
    pub fn announce(self, port: u16, at: Timestamp, generator: Generator) -> Outcome<Announcement> {
        let path = self.path.join(SERVER);
        let file = ServerFile {
            url: url(port),
            pid: process::id().try_into().map_err(Failure::new)?,
            port: port.try_into().map_err(Failure::new)?,
            started_at: at.to_string(),
            generator: ServerProgram { name: generator.name.into(), version: generator.version },
        };
        let text = serde_json::to_string_pretty(&file).map_err(Failure::new)?;
        write_text(&path, &text).map_err(|error| failed("write", &path, error))?;
        Ok(Announcement { url: file.url, path })
    }
}

/// Our `server.json`, which is removed on drop unless another server has replaced it.
pub struct Announcement {
    pub url: String,
    path: PathBuf,
}

impl Drop for Announcement {
    fn drop(&mut self) {
        if ServerFile::read(&self.path).is_some_and(|file| file.pid.get() == process::id()) {
            // Readers check the pid, so a file that cannot be removed misleads nobody.
            let _ = fs::remove_file(&self.path);
        }
    }
}

fn failed(action: &str, path: &Path, cause: impl std::fmt::Display) -> Failure {
    Failure::new(format_args!("cannot {action} {}: {cause}", path.display()))
}

fn refuse_link(path: &Path) -> Outcome {
    if path.is_symlink() {
        return Err(failed("use", path, "it is a symbolic link, which could expose the token"));
    }
    Ok(())
}

/// Reads a regular file of a few lines; a pipe would block, and a huge file fill the memory.
fn read_small(path: &Path) -> io::Result<String> {
    match fs::metadata(path)? {
        found if found.is_file() && found.len() <= 4_096 => fs::read_to_string(path),
        _ => Err(io::Error::other("it is not a regular file of at most 4096 bytes")),
    }
}
