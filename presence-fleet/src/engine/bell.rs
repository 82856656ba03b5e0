//! Listens for the names of nodes that have written, on a thread and a connection of its own.

use std::{
    collections::HashSet,
    mem,
    sync::{Arc, Weak},
    thread,
    time::Duration,
};

use parking_lot::{Condvar, Mutex};
use redis::{Connection, PubSub, RedisError, RedisResult};

use super::{keys::BELL, link::PATIENCE};
use crate::{limits::MACHINES, names};

/// After so much quiet, the link is tested.
const QUIET: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Bell {
    rung: Mutex<Rung>,
    changed: Condvar,
}

#[derive(Default)]
struct Rung {
    nodes: HashSet<String>,
    failure: Option<RedisError>,
}

impl Bell {
    /// Nothing is missed from its return on. The thread ends soon after it is dropped.
    pub fn subscribe(mut connection: Connection) -> RedisResult<Arc<Self>> {
        redis::cmd("SUBSCRIBE").arg(BELL).exec(&mut connection)?;
        let bell = Arc::new(Self::default());
        let weak = Arc::downgrade(&bell);
        thread::Builder::new().name("presence-bell".into()).spawn(move || {
            let mut messages = connection.as_pubsub();
            if let (Err(error), Some(bell)) = (listen(&mut messages, &weak), weak.upgrade()) {
                bell.rung.lock().failure = Some(error);
                bell.changed.notify_one();
            }
            // Its drop would wait for a server that may be frozen.
            mem::forget(messages);
        })?;
        Ok(bell)
    }

    /// The nodes that have rung, after waiting up to `longest` for one.
    pub fn take(&self, longest: Duration) -> RedisResult<HashSet<String>> {
        let mut rung = self.rung.lock();
        self.changed.wait_while_for(
            &mut rung,
            |it| it.nodes.is_empty() && it.failure.is_none(),
            longest,
        );
        rung.failure.take().map_or_else(|| Ok(mem::take(&mut rung.nodes)), Err)
    }
}

fn listen(messages: &mut PubSub<'_>, bell: &Weak<Bell>) -> RedisResult<()> {
    messages.set_read_timeout(Some(QUIET))?;
    while bell.strong_count() > 0 {
        match (messages.get_message(), bell.upgrade()) {
            (Ok(message), Some(bell)) => {
                let node = str::from_utf8(message.get_payload_bytes()).unwrap_or_default();
                let mut rung = bell.rung.lock();
                if names::label(node).is_some() && rung.nodes.len() < 2 * MACHINES {
                    rung.nodes.insert(node.to_owned());
                    drop(rung);
                    bell.changed.notify_one();
                }
            }
            (Err(error), Some(_)) if error.is_timeout() => {
                messages.set_read_timeout(Some(PATIENCE))?;
                messages.ping::<redis::Value>()?.extract_error()?;
                messages.set_read_timeout(Some(QUIET))?;
            }
            (heard, _) => drop(heard?),
        }
    }
    Ok(())
}
