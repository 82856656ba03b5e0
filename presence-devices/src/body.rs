//! The two bodies that a device can post.

use presence_host::{
    __private::{
        json::{Json, Kind},
        one_line,
    },
    Code, Error, Result,
    limits::MAX_BODY_BYTES,
};

use crate::device::Applicant;

/// The ref in the body of `POST seen`.
pub fn session_to_mark(body: &[u8]) -> Result<String> {
    strings(body, ["session"]).map(|[session]| session)
}

/// The code and the device in the body of `POST pair`.
pub(crate) fn application(body: &[u8]) -> Result<(String, Applicant)> {
    let [code, public_key, name] = strings(body, ["code", "public_key", "name"])?;
    Ok((code, Applicant::new(&name, &public_key)?))
}

/// Reads an object that has these strings and nothing else.
fn strings<const N: usize>(body: &[u8], names: [&str; N]) -> Result<[String; N]> {
    let fault =
        |code, name: &str, problem| Error::new(code, Some(name), format!("{name} {problem}"));
    let json = Json::parse(body, MAX_BODY_BYTES)?;
    if *json.root().kind() != Kind::Object {
        return Err(Error::new(Code::InvalidJson, None, "the body must be a JSON object"));
    }
    let mut keys = json.root().members().filter_map(|(key, _)| key.as_str());
    if let Some(key) = keys.find(|key| !names.contains(key)) {
        return Err(fault(Code::UnknownField, &one_line(key), "is not a known field"));
    }
    let mut values = names.map(|_| String::new());
    for (name, value) in names.into_iter().zip(&mut values) {
        let given = json.root().get(name);
        let given = given.ok_or_else(|| fault(Code::MissingField, name, "is required"))?.as_str();
        *value = given.ok_or_else(|| fault(Code::InvalidField, name, "must be a string"))?.into();
    }
    Ok(values)
}
