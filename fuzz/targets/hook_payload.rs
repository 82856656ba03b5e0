//! Hook payloads, one a line: however they are cut up, each leads to a state that can be reported.
#![no_main]

use libfuzzer_sys::fuzz_target;
use presence_core::__private::{discovery, store::Lookup};
use presence_harness::__private::{ADAPTERS, Collector, Hook, Whereabouts, decide};
use presence_host::{__private::engine, Dialect, Options, Presence, Report, validate_report};

const REPORT: &str = include_str!("../../tests/conformance/bench-report.json");

fuzz_target!(|bytes: &[u8]| {
    let [harness, piece, lines @ ..] = bytes else { return };
    let named = ADAPTERS[usize::from(*harness) % ADAPTERS.len()];
    // A fixed place, so that no folder that a payload names is read.
    let Report { harness, agent, repository, checkout, .. } =
        validate_report(REPORT, Dialect::default()).unwrap();
    let place = discovery(harness, agent, repository, checkout, None);
    let whereabouts = Whereabouts { place, is_certain: true, clues: Default::default() };
    let table = Presence::new(Options::new()).unwrap();
    for line in lines.split(|byte| *byte == b'\n') {
        // The event's name on the command line may stand before the payload.
        let start = line.iter().position(|byte| !byte.is_ascii_alphabetic()).unwrap_or(0);
        let (name, line) = line.split_at(start);
        let name = str::from_utf8(name).ok().filter(|name| !name.is_empty());

        let (mut whole, mut pieces) = (Collector::default(), Collector::default());
        let complete = whole.push(line);
        assert_eq!(line.chunks(1 + usize::from(*piece)).any(|piece| pieces.push(piece)), complete);
        let payload = whole.finish();
        assert_eq!(payload.as_ref().err(), pieces.finish().as_ref().err());
        if serde_json::from_slice::<serde_json::Map<_, _>>(line).is_ok() {
            assert!(complete && payload.is_ok());
        }

        let Ok(payload) = payload else { continue };
        let Ok(Some(hook)) = Hook::read(&payload, named, name) else { continue };
        // One key, so that every line meets the state that the ones before it left.
        let apply = engine(&table)
            .unwrap()
            .modify(Lookup::Key("k"), None, |current| decide(&hook, Some(&whereabouts), current));
        apply.expect("the table takes whatever a hook decides");
    }
});
