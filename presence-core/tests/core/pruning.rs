//! Which sessions count as abandoned.

use presence_core::{
    __private::prune::choose,
    Dialect, Liveness,
    PruneReason::{self, *},
};

use crate::{
    schema::Schema,
    support::at,
    world::{Fixture, START},
};

#[test]
fn only_a_stale_session_without_a_live_process_is_chosen() {
    let table = Fixture::new();
    table.set_process(2, Liveness::Unknown);
    table.start("/here");
    table.start("/gone");
    table.start_tied("/gone, but alive", 1);
    table.start_tied("/unseen", 2);
    let chosen = |millis, stale_for_ms| -> Vec<(String, Vec<PruneReason>)> {
        table.set_time(millis);
        let is_gone = |path: &str| path.starts_with("/gone");
        let pruning = choose(table.entries().unwrap(), at(START + millis), stale_for_ms, is_gone);
        Schema::own(Dialect::V1_18, "pruning").check(&pruning);
        assert!(pruning.sessions.iter().all(|it| it.silent_ms == millis as u64));
        pruning
            .sessions
            .into_iter()
            .map(|it| (it.record.checkout.path.clone(), it.reasons))
            .collect()
    };
    assert_eq!(chosen(89_999, 0), []);
    assert_eq!(chosen(100_000, 100_000), [("/gone".into(), vec![CheckoutGone])]);
    let wanted =
        [("/here", vec![Silent]), ("/gone", vec![Silent, CheckoutGone]), ("/unseen", vec![Silent])];
    assert_eq!(chosen(100_001, 100_000), wanted.map(|(path, reasons)| (path.into(), reasons)));
}
