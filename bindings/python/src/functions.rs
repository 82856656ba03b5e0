//! The module's functions, which need no table.

use std::path::Path;

use presence_host::{
    self as host, __private::unmatched_agent, BodyKind, Dialect, limits::MAX_BODY_BYTES,
};
use pyo3::prelude::*;

use crate::{
    arguments::{Given, OMITTED, choice, optional, path, text, wrong_type},
    body::{json_text, with_body},
    calls::{Object, Outcome, run},
    documents::to_python,
    reenter::call_in,
};

/// Checks a report and returns it normalized, or raises ValidationError for its first fault.
#[pyfunction]
#[pyo3(signature = (body, *, dialect=OMITTED), text_signature = "(body, *, dialect='v1.18')")]
pub(crate) fn validate_report<'py>(
    body: &Object<'py>,
    dialect: Given<'py>,
) -> Outcome<Object<'py>> {
    let (py, dialect) = (body.py(), dialect.choice("dialect", Dialect::default())?);
    let report = with_body(body, |json| run(py, false, || host::validate_report(json, dialect)))?;
    to_python(py, &report)
}

/// Checks an end request and returns it normalized, or raises ValidationError.
#[pyfunction]
pub(crate) fn validate_end<'py>(body: &Object<'py>) -> Outcome<Object<'py>> {
    let py = body.py();
    to_python(py, &with_body(body, |json| run(py, false, || host::validate_end(json)))?)
}

/// Reads the harness, agent, repository and checkout of a folder, by default the current one.
///
/// Add a status and the result is a report.
#[pyfunction]
#[pyo3(signature = (cwd=None, *, harness=None, agent=None))]
pub(crate) fn discover<'py>(
    py: Python<'py>,
    cwd: Option<&Object<'py>>,
    harness: Option<&Object<'py>>,
    agent: Option<&Object<'py>>,
) -> Outcome<Object<'py>> {
    let cwd = optional("cwd", cwd, path)?.unwrap_or_else(|| ".".into());
    let (harness, agent) = (optional("harness", harness, choice)?, optional("agent", agent, text)?);
    let found = run(py, true, || host::discover_as(&cwd, harness, agent))?;
    warn_of_unmatched(py, &cwd, agent)?;
    to_python(py, &found)
}

/// Warns at the caller's line if no roster entry has the id `agent`.
pub(crate) fn warn_of_unmatched(py: Python<'_>, cwd: &Path, agent: Option<&str>) -> Outcome<()> {
    let Some(agent) = agent else { return Ok(()) };
    if let Some(warning) = run(py, true, || Ok(unmatched_agent(cwd, agent, "name=")))? {
        call_in(py, "warnings", "warn", (warning,))?;
    }
    Ok(())
}

/// Lists every fault in a body's JSON text, each with its line and column.
#[pyfunction]
#[pyo3(signature = (text, *, kind=OMITTED, dialect=OMITTED))]
#[pyo3(text_signature = "(text, *, kind='report', dialect='v1.18')")]
pub(crate) fn diagnose<'py>(
    text: &Object<'py>,
    kind: Given<'py>,
    dialect: Given<'py>,
) -> Outcome<Object<'py>> {
    let (py, kind) = (text.py(), kind.choice("kind", BodyKind::Report)?);
    let dialect = dialect.choice("dialect", Dialect::default())?;
    let text = json_text(text, MAX_BODY_BYTES)?
        .ok_or_else(|| wrong_type("text", "a str or bytes", text))?;
    to_python(py, &run(py, false, || Ok(host::diagnose(text, kind, dialect)))?)
}
