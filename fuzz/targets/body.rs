//! Bodies: validation and `diagnose` agree, and the reader agrees with `serde_json`.
#![no_main]

use libfuzzer_sys::fuzz_target;
use presence_host::{
    BodyKind, Code, Dialect, Error, diagnose, limits::MAX_BODY_BYTES, validate_end, validate_report,
};

fuzz_target!(|bytes: &[u8]| {
    let end = validate_end(bytes);
    check_faults(bytes, BodyKind::End, Dialect::default(), end.as_ref().err());
    for &dialect in Dialect::ALL {
        let report = validate_report(bytes, dialect);
        check_faults(bytes, BodyKind::Report, dialect, report.as_ref().err());
        if let Ok(report) = &report {
            assert_eq!(validate_report(report, dialect).as_ref(), Ok(report), "normalized twice");
        }
        // A value's keys are sorted, so of several faults another may come first.
        if let Ok(value) = serde_json::from_slice::<serde_json::Value>(bytes) {
            assert_ne!(report.as_ref().err().map(Error::code), Some(Code::InvalidJson));
            assert_eq!(validate_report(value, dialect).ok(), report.ok());
        }
    }
    if let Ok(text) = str::from_utf8(bytes) {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let is_json = serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
        let refused = end.is_err_and(|error| error.code() == Code::InvalidJson);
        assert!(is_json != refused || bytes.len() > MAX_BODY_BYTES);
    }
});

fn check_faults(bytes: &[u8], kind: BodyKind, dialect: Dialect, error: Option<&Error>) {
    let faults = diagnose(bytes, kind, dialect);
    assert_eq!(faults.is_empty(), error.is_none());
    if let (Some(first), Some(error)) = (faults.first(), error) {
        assert_eq!((first.code, first.field.as_deref()), (error.code(), error.field()));
        // An error adds the line and column, which a fault has as fields.
        assert!(error.message().starts_with(&first.message));
    }
    let length = String::from_utf8_lossy(bytes).chars().count();
    for fault in faults {
        assert!(fault.offset <= length && fault.line >= 1);
        assert!((1..=fault.offset + 1).contains(&fault.column));
        assert!(!fault.message.contains(char::is_control));
    }
}
