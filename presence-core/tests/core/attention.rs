//! The groups and the order of a list.

use presence_core::__private::attention::{Group::*, by_urgency, group};
use serde_json::json;

use crate::world::Fixture;

#[test]
fn needs_come_first_by_their_age_and_the_rest_keep_their_order() {
    let table = Fixture::new();
    let asks =
        |status| json!({ "status": status, "needs_you": [{ "action": "a", "reason": null }] });
    table.say("/silent", json!({ "status": "waiting" }));
    table.say("/asks later", json!({}));
    table.say("/asks and is silent", asks("waiting"));
    table.set_time(90_000);
    for (path, status) in [
        ("/idle", "idle"),
        ("/w1", "working"),
        ("/waits", "waiting"),
        ("/blocked", "blocked"),
        ("/w2", "working"),
    ] {
        table.say(path, json!({ "status": status }));
    }
    table.say("/asks later", asks("working"));

    let entries = by_urgency(table.entries().unwrap().into_iter());
    let listed: Vec<_> = entries.iter().map(|it| (&*it.record.checkout.path, group(it))).collect();
    let wanted = [
        ("/asks and is silent", NeedsYou),
        ("/asks later", NeedsYou),
        ("/waits", NeedsYou),
        ("/blocked", Blocked),
        ("/w1", Working),
        ("/w2", Working),
        ("/idle", Idle),
        ("/silent", Unknown),
    ];
    assert_eq!(listed, wanted);
}
