//! Hook payloads, one a line: however they are cut up, each leads to a state that can be reported.
#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../bindings/cli/src/hook/adapter/mod.rs"]
mod adapter;

use adapter::{ADAPTERS, Collector, Memory, State, interpret};
use libfuzzer_sys::fuzz_target;
use presence_host::{Dialect, Report, validate_report};

const REPORT: &str = include_str!("../../tests/conformance/bench-report.json");

fuzz_target!(|bytes: &[u8]| {
    let [harness, piece, lines @ ..] = bytes else { return };
    let named = ADAPTERS[usize::from(*harness) % ADAPTERS.len()];
    let base = validate_report(REPORT, Dialect::default()).unwrap();
    let mut state = State::new(None, Memory::default());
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
        let Ok(Some(event)) = interpret(&payload, named, name) else { continue };
        state.apply(&event, |bytes| format!("{bytes:?}"));
        let (needs, message) = (Some(state.needs.clone()), Some(state.message.clone()));
        let report = Report { status: state.status, needs, message, ..base.clone() };
        assert_eq!(validate_report(&report, Dialect::default()).as_ref(), Ok(&report));
        let stored: Memory = serde_json::from_value(serde_json::json!(state.memory)).unwrap();
        assert!(stored == state.memory);
    }
});
