//! A record as JSON text, for the paths on which every report is written. It gives serde's bytes,
//! but spares the keys, which are half of them, the search for what needs escaping.

use crate::{Alias, Dialect, Need, Record, Remote, Timestamp, body::json::plain_length};

trait Write {
    fn write(&self, out: &mut Vec<u8>);
}

/// Alternates fixed text with values.
macro_rules! put {
    ($out:ident $(, $fixed:literal $($value:expr)?)+) => {{$(
        $out.extend_from_slice($fixed.as_bytes());
        $($value.write($out);)?
    )+}};
}

/// Appends the record as JSON in this dialect.
#[rustfmt::skip]
pub fn write_record(record: &Record, dialect: Dialect, out: &mut Vec<u8>) {
    let Record { agent, repository, checkout, .. } = record;
    put!(out,
        r#"{"session":"# record.session,
        r#","agent":{"ref":"# agent.reference,
        r#","slug":"# agent.slug,
        r#","name":"# agent.name,
        r#","origin":"# agent.origin.map(|origin| origin.as_str()),
        r#","definition_revision":"# agent.definition_revision,
        r#","aliases":"# agent.aliases,
        r#"},"harness":"# record.harness.as_str(),
        r#","repository":{"root":"# repository.root,
        r#","name":"# repository.name,
        r#","remote":"# repository.remote,
        r#"},"checkout":{"path":"# checkout.path,
        r#","branch":"# checkout.branch,
        r#","linked_worktree":"# checkout.linked_worktree,
        r#"},"spell":"# record.spell,
        r#","task":"# record.task,
        r#","message":"# record.message,
        r#","status":"# record.status.as_str(),
        "," dialect.needs_key(), ":" record.needs,
        r#","started_at":"# record.started_at,
        r#","reported_at":"# record.reported_at,
        r#","ended_at":"# record.ended_at,
        r#","stale":"# record.stale,
        "}"
    );
}

impl Write for Alias {
    fn write(&self, out: &mut Vec<u8>) {
        put!(out, r#"{"value":"# self.value, r#","context":"# self.context.as_str(), "}");
    }
}

impl Write for Remote {
    fn write(&self, out: &mut Vec<u8>) {
        put!(out, r#"{"provider":"# self.provider.as_str(), r#","url":"# self.url, "}");
    }
}

impl Write for Need {
    fn write(&self, out: &mut Vec<u8>) {
        put!(out, r#"{"action":"# self.action, r#","reason":"# self.reason, "}");
    }
}

impl Write for &str {
    fn write(&self, out: &mut Vec<u8>) {
        if plain_length(self.as_bytes()) < self.len() {
            // Writing to memory cannot fail.
            return drop(serde_json::to_writer(out, self));
        }
        out.push(b'"');
        out.extend_from_slice(self.as_bytes());
        out.push(b'"');
    }
}

impl Write for String {
    fn write(&self, out: &mut Vec<u8>) {
        self.as_str().write(out);
    }
}

impl Write for Timestamp {
    fn write(&self, out: &mut Vec<u8>) {
        self.with_text(|text| text.write(out));
    }
}

impl Write for bool {
    fn write(&self, out: &mut Vec<u8>) {
        if *self { put!(out, "true") } else { put!(out, "false") }
    }
}

impl<T: Write> Write for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Some(value) => value.write(out),
            None => put!(out, "null"),
        }
    }
}

impl<T: Write> Write for Vec<T> {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(b'[');
        for (index, item) in self.iter().enumerate() {
            out.extend((index > 0).then_some(b','));
            item.write(out);
        }
        out.push(b']');
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use crate::{Dialect, Record};

    #[test]
    fn gives_the_same_bytes_as_serde() {
        let transcripts = include_str!("../../../tests/conformance/transcripts.jsonl");
        let mut compared = 0;
        for scenario in serde_json::Deserializer::from_str(transcripts).into_iter::<Value>() {
            let scenario = scenario.unwrap();
            let steps = scenario["steps"].as_array().unwrap().iter();
            for event in steps.flat_map(|step| step["expect"]["events"].as_array().unwrap()) {
                let mut record: Record = serde_json::from_value(event["data"].clone()).unwrap();
                record.dialect = Dialect::ALL[compared % 2];
                record.checkout.path.push(char::from(compared as u8));
                let mut text = Vec::new();
                super::write_record(&record, record.dialect, &mut text);
                assert_eq!(
                    String::from_utf8(text).unwrap(),
                    serde_json::to_string(&record).unwrap()
                );
                compared += 1;
            }
        }
        assert!(compared > 256);
    }
}
