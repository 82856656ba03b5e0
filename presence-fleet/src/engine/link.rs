//! One connection, to whichever server holds the fleet's keys.

use std::{mem, time::Duration};

use presence_core::__private::one_line;
use redis::{
    Client, Connection, ConnectionAddr, ErrorKind, IntoConnectionInfo, RedisConnectionInfo,
    RedisError, RedisResult, TlsCertificates, Value, io::tcp::TcpSettings,
};

use super::address::is_loopback;
use crate::{
    names::DEFAULT_USER,
    news::Trouble,
    settings::{Address, Settings},
};

/// How long an answer may take.
pub const PATIENCE: Duration = Duration::from_secs(3);
/// How long a first try may take to log in, while a person waits.
pub const HASTE: Duration = Duration::from_millis(1_500);
pub const HUNG_UP: &str = "the server closed the connection";
const MOST_SERVERS: usize = 32;
const MOST_REDIRECTS: usize = 3;

/// The servers of a fleet, the one that last answered first.
pub struct Servers {
    pub settings: Settings,
}

impl Servers {
    /// Finds the server at which `greet`, a command on one of our keys, is not sent elsewhere.
    pub fn connect<T>(
        &mut self,
        patience: Duration,
        greet: impl Fn(&mut Connection) -> RedisResult<T>,
    ) -> Result<(Connection, T), Trouble> {
        let mut first_trouble = None;
        for mut server in self.settings.servers.clone() {
            for _ in 0..MOST_REDIRECTS {
                let greeted = self.open(&server, patience).and_then(|mut connection| {
                    greet(&mut connection).map(|greeting| (connection, greeting))
                });
                let error = match greeted {
                    Ok(greeted) => {
                        self.settings.servers.retain(|known| *known != server);
                        self.settings.servers.insert(0, server);
                        self.settings.servers.truncate(MOST_SERVERS);
                        return Ok(greeted);
                    }
                    Err(error) => error,
                };
                let Some(next) = redirect(&error, &server) else {
                    let place = one_line(&format!("{}:{}", server.host, server.port));
                    first_trouble
                        .get_or_insert_with(|| format!("{} ({place})", self.explain(&error)));
                    break;
                };
                server = next;
            }
        }
        Err(first_trouble.unwrap_or_else(|| "the cluster's servers point at each other".into()))
    }

    /// A second connection to the server that last answered.
    pub fn again(&self) -> RedisResult<Connection> {
        self.open(&self.settings.servers[0], PATIENCE)
    }

    /// Remembers a cluster's other servers, for when this one fails. A lone server has none.
    pub fn learn_cluster(&mut self, connection: &mut Connection) {
        let slots: Vec<Vec<Value>> =
            redis::cmd("CLUSTER").arg("SLOTS").query(connection).unwrap_or_default();
        let servers = &mut self.settings.servers;
        for node in slots.iter().flat_map(|range| range.iter().skip(2)) {
            if let Some([Value::BulkString(host), Value::Int(port), ..]) = node.as_sequence()
                && let (Ok(host), Ok(port)) = (str::from_utf8(host), u16::try_from(*port))
            {
                let server = beside(&servers[0], host, port);
                if !servers.contains(&server) && servers.len() < MOST_SERVERS {
                    servers.push(server);
                }
            }
        }
    }

    fn open(&self, server: &Address, patience: Duration) -> RedisResult<Connection> {
        let (Address { host, port }, settings) = (server.clone(), &self.settings);
        let address = match settings.tls {
            true => ConnectionAddr::TcpTls { host, port, insecure: false, tls_params: None },
            // The name is not left to a resolver.
            false if host == "localhost" => ConnectionAddr::Tcp("127.0.0.1".into(), port),
            false if is_loopback(&host) => ConnectionAddr::Tcp(host, port),
            false => {
                let problem = "a server off loopback needs TLS";
                return Err((ErrorKind::InvalidClientConfig, problem, host).into());
            }
        };
        let mut login = RedisConnectionInfo::default().set_skip_set_lib_name();
        if settings.password.is_some() || settings.user != DEFAULT_USER {
            let password = settings.password.as_deref().unwrap_or_default();
            login = login.set_username(&settings.user).set_password(password);
        }
        let info = address
            .into_connection_info()?
            .set_redis_settings(login.set_db(settings.database.into()))
            .set_tcp_settings(TcpSettings::default().set_nodelay(true));
        let client = match &settings.authority {
            Some(pem) => {
                let root_cert = Some(pem.clone().into_bytes());
                Client::build_with_tls(info, TlsCertificates { client_tls: None, root_cert })
            }
            None => Client::open(info),
        };
        let connection = client?.get_connection_with_timeout(patience)?;
        be_patient(&connection, patience)?;
        Ok(connection)
    }

    /// A server may quote the command that it refuses, and so the password.
    pub fn explain(&self, error: &RedisError) -> Trouble {
        let Settings { user, password, tls, .. } = &self.settings;
        let mut said = error.to_string();
        if let Some(password) = password {
            said = said.replace(password, "…");
        }
        let said = one_line(&said);
        match error.code() {
            _ if error.kind() == ErrorKind::AuthenticationFailed => match password {
                Some(_) => format!(
                    "the server refuses the user {user} or its password: join with the right ones"
                ),
                None => {
                    format!("the server wants a password for {user}: join with --password-file")
                }
            },
            Some("NOAUTH") => "the server wants a password: join with --password-file".into(),
            Some("NOPERM") => format!("{user} lacks a permission: see `presence fleet grant`"),
            _ if error.is_timeout() && *tls => "the server does not answer over TLS".into(),
            _ if error.is_timeout() => "the server does not answer".into(),
            _ if said.contains("UnknownIssuer") => {
                "the server's certificate is not trusted: join with --ca-file".into()
            }
            _ if error.is_connection_refusal() => "the connection was refused".into(),
            _ if error.is_connection_dropped() => HUNG_UP.into(),
            _ => said,
        }
    }
}

pub fn be_patient(connection: &Connection, patience: Duration) -> RedisResult<()> {
    connection.set_read_timeout(Some(patience))?;
    connection.set_write_timeout(Some(patience))
}

/// Fails if the server has hung up. It sends nothing, since some hosts bill each command.
pub fn check_open(connection: &mut Connection) -> RedisResult<()> {
    connection.set_read_timeout(Some(Duration::from_micros(1)))?;
    // Only this way of reading expects no answer. Dropping it would send an UNSUBSCRIBE.
    let mut listener = connection.as_pubsub();
    let heard = listener.get_message().err().filter(|error| !error.is_timeout());
    mem::forget(listener);
    heard.map_or(Ok(()), Err)
}

fn redirect(error: &RedisError, from: &Address) -> Option<Address> {
    let (target, _) = error.redirect_node().filter(|_| error.code() == Some("MOVED"))?;
    let (host, port) = target.rsplit_once(':')?;
    Some(beside(from, host, port.parse().ok()?))
}

/// A cluster leaves out a host that is the same as the one asked.
fn beside(asked: &Address, host: &str, port: u16) -> Address {
    Address { host: if host.is_empty() { asked.host.clone() } else { host.into() }, port }
}
