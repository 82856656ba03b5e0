//! A report's result as one flat JSON array, which `lib/flat.js` turns back into the document.
//!
//! V8 parses this three times as fast as the nested form, and reporting is the hot call.

use presence_host::Reported;
use serde::{Serialize, Serializer, ser::SerializeSeq};

pub struct Flat(pub Reported);

impl Serialize for Flat {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = serializer.serialize_seq(None)?;
        macro_rules! put {
            ($($value:expr),+) => {$(out.serialize_element(&$value)?;)+};
        }
        let record = &*self.0.record;
        let (agent, repository, checkout) = (&record.agent, &record.repository, &record.checkout);
        put!(record.session);
        put!(agent.reference, agent.slug, agent.name, agent.origin, agent.definition_revision);
        put!(agent.aliases.len());
        for alias in &agent.aliases {
            put!(alias.value, alias.context);
        }
        put!(record.harness, repository.root, repository.name, repository.remote.is_some());
        if let Some(remote) = &repository.remote {
            put!(remote.provider, remote.url);
        }
        put!(checkout.path, checkout.branch, checkout.linked_worktree);
        put!(record.spell, record.task, record.message, record.status);
        put!(record.dialect.needs_key(), record.needs.len());
        for need in &record.needs {
            put!(need.action, need.reason);
        }
        put!(record.started_at, record.reported_at, record.ended_at, record.stale);
        put!(self.0.created, self.0.event);
        out.end()
    }
}
