//! One line of input as a JSON-RPC message, within fixed bounds of size and depth.

use std::{
    fmt,
    io::{self, BufRead, Read},
};

use presence_host::__private::{
    json::{self, Json, Kind},
    one_line,
};
use rmcp::model::{
    CallToolRequestParams, ClientJsonRpcMessage, ErrorData, InitializeRequestParams,
    PaginatedRequestParams, ProtocolVersion, ReadResourceRequestParams, RequestId,
    RequestMetaObject, SubscribeRequestParams, SubscriptionsListenRequestParams,
};
use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeOwned},
};
use serde_json::{Number, Value, json};

const MAX_MESSAGE_BYTES: usize = 256 << 10;
/// How much of a longer line is searched for the id to refuse it by. SDKs write the id last.
const MAX_KEPT_BYTES: u64 = 4 << 20;
const MAX_DEPTH: usize = 64;
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";

pub enum Input {
    Message(Box<ClientJsonRpcMessage>),
    /// The error response to a line that is no message.
    Refused(Value),
}

/// The next line that is not blank; none at the end of input.
pub fn read(input: &mut impl BufRead) -> io::Result<Option<Input>> {
    loop {
        let mut line = Vec::new();
        if input.take(MAX_KEPT_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        if line.len() as u64 == MAX_KEPT_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        }
        if !line.trim_ascii().is_empty() {
            return Ok(Some(parse(&line).unwrap_or_else(|error| refusal(error, find_id(&line)))));
        }
    }
}

fn refusal(error: ErrorData, id: Option<RequestId>) -> Input {
    Input::Refused(json!({ "jsonrpc": "2.0", "id": id, "error": error }))
}

fn parse(line: &[u8]) -> Result<Input, ErrorData> {
    let invalid = |problem: String| ErrorData::invalid_request(problem, None);
    if line.len() > MAX_MESSAGE_BYTES {
        return Err(invalid(format!("the message is over {MAX_MESSAGE_BYTES} bytes")));
    }
    // The table's reader, so that half an emoji does not lose a report.
    let json = Json::parse(line, MAX_MESSAGE_BYTES)
        .map_err(|error| ErrorData::parse_error(error.to_string(), None))?;
    let mut message = to_value(json.root(), MAX_DEPTH)
        .ok_or_else(|| invalid(format!("the message is nested over {MAX_DEPTH} levels deep")))?;
    if !message.is_object() {
        return Err(invalid("a message is one object; batches are not supported".into()));
    }
    // arcane-cli asks for less `_meta` than the SDK does.
    if message["method"] == "server/discover" && message["params"]["_meta"].is_null() {
        message["params"] = json!({ "_meta": { VERSION_KEY: ProtocolVersion::V_2026_07_28 } });
    }
    if let Some(Value::Object(meta)) = message.pointer_mut("/params/_meta")
        && meta.contains_key(VERSION_KEY)
    {
        meta.entry(CAPABILITIES_KEY).or_insert_with(|| json!({}));
    }
    if message["jsonrpc"] == "2.0" && RequestId::deserialize(&message["id"]).is_ok() {
        check_params(&message)?;
    }
    serde_json::from_value(message)
        .map(Input::Message)
        .map_err(|_| invalid("the message is not a JSON-RPC 2.0 request or notification".into()))
}

/// The SDK would take one of our methods with bad parameters for a method that it does not know.
fn check_params(request: &Value) -> Result<(), ErrorData> {
    fn fault<T: DeserializeOwned>(params: &Value) -> Option<String> {
        if !params.is_object() {
            return Some("they must be an object".into());
        }
        let meta = Option::<RequestMetaObject>::deserialize(&params["_meta"]).err();
        meta.or_else(|| T::deserialize(params).err()).map(|error| one_line(&error.to_string()))
    }

    let (method, none) = (request["method"].as_str().unwrap_or_default(), json!({}));
    let params = Some(&request["params"]).filter(|it| !it.is_null()).unwrap_or(&none);
    let fault = match method {
        "initialize" => fault::<InitializeRequestParams>(params),
        "ping" | "server/discover" => fault::<de::IgnoredAny>(params),
        "tools/list" | "resources/list" | "resources/templates/list" => {
            fault::<PaginatedRequestParams>(params)
        }
        "tools/call" => fault::<CallToolRequestParams>(params),
        "resources/read" => fault::<ReadResourceRequestParams>(params),
        "resources/subscribe" | "resources/unsubscribe" => fault::<SubscribeRequestParams>(params),
        "subscriptions/listen" => fault::<SubscriptionsListenRequestParams>(params),
        _ => None,
    };
    fault.map_or(Ok(()), |fault| {
        Err(ErrorData::invalid_params(format!("bad parameters for {method}: {fault}"), None))
    })
}

fn to_value(value: json::Value<'_>, depth: usize) -> Option<Value> {
    let inner = |value| to_value(value, depth.checked_sub(1)?);
    Some(match value.kind() {
        Kind::Null | Kind::Foreign => Value::Null,
        Kind::Bool(value) => (*value).into(),
        // Only `1e999` and the like fail to parse.
        Kind::Number(text) => text.parse::<Number>().map_or(f64::MAX.into(), Value::Number),
        Kind::String(text) => text.as_ref().into(),
        Kind::Array => value.items().map(inner).collect::<Option<_>>()?,
        Kind::Object => {
            let members = value.members().map(|(key, value)| Some((key.as_str()?, inner(value)?)));
            members.collect::<Option<_>>()?
        }
    })
}

/// The top-level id of a message that may be cut short or broken after it.
fn find_id(line: &[u8]) -> Option<RequestId> {
    struct Finder<'a>(&'a mut Option<RequestId>);

    impl<'de> de::Visitor<'de> for Finder<'_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
            while let Some(key) = map.next_key::<&str>()? {
                if key == "id" {
                    *self.0 = Some(map.next_value()?);
                    break;
                }
                map.next_value::<de::IgnoredAny>()?;
            }
            Ok(())
        }
    }

    let mut id = None;
    let _ = serde_json::Deserializer::from_slice(line).deserialize_map(Finder(&mut id));
    id
}
