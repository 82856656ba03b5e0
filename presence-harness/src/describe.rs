//! What is looked up about a hooked row when its entry is asked for, so that it is never stored.

use std::path::Path;

use presence_core::{
    __private::{Description, store::Row},
    Liveness, Terminal,
};

use crate::{
    harnesses::{id_in, of_key},
    introduce::{Subject, introduce},
    state::trail_of,
    trail::Trail,
    world::World,
};

/// Without a `world`, it reads nothing. `peers` are the table's live rows.
pub fn describe(row: &Row, peers: &[Row], world: Option<&impl World>) -> Description {
    let Some((key, adapter)) = row.hooks_key().and_then(|key| Some((key, of_key(key)?))) else {
        return Description::default();
    };
    let mut description = Description { harness: Some(adapter.name), ..Description::default() };
    let Some((world, trail)) = world.zip(trail_of(row)) else { return description };
    let session = id_in(key);
    description.title = adapter.titles.iter().find_map(|title| {
        let file = (title.file)(
            Path::new(trail.file.as_ref()?),
            trail.transcript.as_deref().map(Path::new),
        )?;
        (title.read)(&world.tail(&file, title.most)?, session)
    });
    if trail.is_served && row.record.ended_at.is_none() {
        description.terminal = client_terminal(row, trail, peers, world);
    }
    description
}

/// That of the one client which can be talking to this session. A client shows one session, so
/// another's only client is ruled out.
fn client_terminal(row: &Row, trail: Trail, peers: &[Row], world: &impl World) -> Option<Terminal> {
    let mut clients = trail.clients;
    clients.retain(|&client| world.liveness(client) == Liveness::Alive);
    if clients.len() > 1 {
        let others = peers.iter().filter(|it| it.id != row.id && it.tie == row.tie);
        for other in others.filter_map(trail_of).filter(|other| other.clients.len() == 1) {
            clients.retain(|client| *client != other.clients[0]);
        }
    }
    let [client] = clients[..] else { return None };
    introduce(Subject::Far(client.pid), world).given.terminal
}
