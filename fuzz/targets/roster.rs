//! Rosters: any text is survived, and a pick is the agent that was asked for.
#![no_main]

use libfuzzer_sys::fuzz_target;
use presence_host::__private::parsers::parse_roster;

fuzz_target!(|bytes: &[u8]| {
    if let Some(lead) = parse_roster(bytes, None) {
        assert_eq!(lead.definition, "orchestrator");
        // Another entry may have the same id, and then neither is picked.
        assert!(parse_roster(bytes, Some(&lead.id)).is_none_or(|same| same == lead));
    }
});
