//! Every fault of a body, placed in its text.

use super::{
    json::{Json, decode},
    place::{Locator, Place},
    validate::{Finding, findings},
};
use crate::{BodyKind, Code, Dialect, Error, Fault, limits::MAX_BODY_BYTES};

/// Lists every fault in a body's text; a valid body has none. The first is the one that
/// validation gives. Text that is not JSON has one fault, where reading stopped.
pub fn diagnose(text: impl AsRef<[u8]>, kind: BodyKind, dialect: Dialect) -> Vec<Fault> {
    let whole = |error, at| vec![Finding { error, pointer: String::new(), at }];
    let text = match decode(text.as_ref(), MAX_BODY_BYTES) {
        Ok(text) => text,
        Err(error) => return place(whole(error, 0), ""),
    };
    let found = match Json::parse_text(&text) {
        Ok(json) => findings(json.root(), kind, dialect),
        Err(syntax) => whole(Error::new(Code::InvalidJson, None, syntax.message()), syntax.at),
    };
    place(found, &text)
}

fn place(findings: Vec<Finding>, text: &str) -> Vec<Fault> {
    let locator = Locator::new(text);
    let fault = |Finding { error, pointer, at }| {
        let Place { line, column, offset } = locator.find(at);
        let (field, message) = (error.field().map(str::to_owned), error.message().to_owned());
        Fault { code: error.code(), field, pointer, line, column, offset, message }
    };
    findings.into_iter().map(fault).collect()
}
