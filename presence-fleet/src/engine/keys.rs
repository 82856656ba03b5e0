//! The keys, and who may use them. No key is shared, since whoever may add to one can forge it.

use presence_core::Result;

use crate::{names, settings::digest};

/// The braces keep a fleet in one slot of a cluster.
const NODES: &str = "presence:{fleet}:n:";
/// The name of a node that has written. It is only a hint.
pub const BELL: &str = "presence:{fleet}:bell";

const TO_WRITE: &str = "+ping +cluster|slots +script|load +evalsha +time +hmget +hset +hdel +del \
                        +xadd +pexpire +publish";
const TO_READ: &str = "+evalsha_ro +scan +subscribe +hget +hlen +hkeys +hstrlen +xrange";

/// A node's head, rows and log.
pub fn of(node: &str) -> [String; 3] {
    ["head", "rows", "log"].map(|part| format!("{NODES}{node}:{part}"))
}

/// The node that a head belongs to.
pub fn node_of(head: &str) -> Option<&str> {
    head.strip_prefix(NODES)?.strip_suffix(":head")
}

/// The command that lets `user` publish under its own name, and if it `reads`, see every machine.
/// It holds a password's hash, never the password.
pub fn grant(user: &str, reads: bool, password: Option<&str>) -> Result<String> {
    names::check("user", user)?;
    let login = password.map(|it| format!(" resetpass #{}", digest(it))).unwrap_or_default();
    let (keys, commands) = match reads {
        true => (format!(" %R~{NODES}*"), format!(" {TO_READ}")),
        false => Default::default(),
    };
    Ok(format!(
        "ACL SETUSER {user} on{login} resetkeys ~{NODES}{user}:*{keys} resetchannels &{BELL} \
         -@all {TO_WRITE}{commands}"
    ))
}
