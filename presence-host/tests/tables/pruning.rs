//! Listing and ending abandoned sessions.

use presence_host::{__private::apply_pruning, Cause, PruneOutcome::*, PruneReason::*, Target};

use crate::support::*;

#[test]
fn a_preview_ends_nothing_and_applying_spares_the_living() {
    both(|rig| {
        let (agent, here) = (Agent::start(), rig.scratch.path().to_str().unwrap());
        rig.report(here, "working");
        rig.report("/no/such/checkout", "working");
        rig.table.report_as(body("/no/such/other", "idle"), None, agent.pid()).unwrap();
        rig.advance(HOUR);
        let watcher = rig.watch();
        let prune = |stale_for_ms, apply| -> Vec<_> {
            let sessions = rig.table.prune(stale_for_ms as u64, apply).unwrap().sessions;
            sessions.into_iter().map(|it| (it.reasons, it.outcome)).collect()
        };
        assert_eq!(prune(HOUR, false), [(vec![CheckoutGone], Previewed)]);
        assert!(drain(&watcher).is_empty());
        assert_eq!(
            prune(HOUR - 1, true),
            [(vec![Silent], Ended), (vec![Silent, CheckoutGone], Ended)]
        );
        let causes: Vec<_> = drain(&watcher).iter().map(|change| change.cause).collect();
        assert_eq!(causes, [Some(Cause::Prune); 2]);
        assert_eq!(rig.table.entries().unwrap()[0].pid, agent.pid());
    });
}

#[test]
fn what_happened_since_the_preview_is_respected() {
    both(|rig| {
        let [_, ends, _] = ["/reports", "/ends", "/stays silent"].map(|it| rig.report(it, "idle"));
        rig.advance(HOUR);
        let mut pruning = rig.table.prune(0, false).unwrap();
        rig.report("/reports", "idle");
        rig.table.end_session(Target::Session(&ends.session), None).unwrap();
        apply_pruning(&rig.table, &mut pruning).unwrap();
        let outcomes: Vec<_> = pruning.sessions.iter().map(|it| it.outcome).collect();
        assert_eq!(outcomes, [ReportedSince, AlreadyGone, Ended]);
    });
}
