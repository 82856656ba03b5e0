//! The tools `presence_report` and `presence_end`.

use std::{path::PathBuf, sync::Arc};

use presence_host::{
    __private::{Meta, invalid_argument, one_line},
    Code, Error, Harness, Need, Record, Result, Status, discover_as,
    limits::{MAX_LINE_CHARS, MAX_NEEDS},
    validate_report,
};
use rmcp::model::{CallToolResult, ContentBlock, ErrorData, JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

use super::backend::Backend;

const REPORT: &str = "presence_report";
const END: &str = "presence_end";

pub const INSTRUCTIONS: &str = "Your operator runs several agents and sees your status on a \
    board. Call presence_report when you start a task, need them, get stuck or finish a turn.";

pub fn list(backend: &Backend) -> Vec<Tool> {
    let needs_key = backend.dialect().needs_key();
    let text = |description: &str| json!({ "type": "string", "description": description });
    let line = |description: &str| json!({ "type": "string", "maxLength": MAX_LINE_CHARS, "description": description });
    let mut report = json!({
        "status": {
            "type": "string",
            "enum": Status::REPORTABLE,
            "description": "waiting is for your operator; blocked is by something else",
        },
        "task": line("What you are doing, in one line. Left out, it stays as it was"),
        "spell": line("The id of the spell that you are running"),
        "message": line("A one-line note; an empty one clears it"),
        needs_key: {
            "type": "array",
            "maxItems": MAX_NEEDS,
            "items": { "type": "string" },
            "description": "All that only your operator can do, each as \"action — reason\" or \
                just the action. Left out, the list is emptied",
        },
        "agent": text("Your slug in the roster, if it has several agents"),
        "cwd": text("A folder in your checkout, if not the one this server started in"),
        "harness": {
            "type": "string",
            "enum": Harness::ALL,
            "description": "The program that you run in, if it is not detected",
        },
    });
    for other in backend.dialects.others() {
        report[other.needs_key()] = report[needs_key].clone();
        report[other.needs_key()]["description"] = format!("Another name for {needs_key}").into();
    }
    let end = json!({ "cwd": text("A folder in the checkout that you reported") });
    vec![
        tool(
            REPORT,
            "Tell your operator what you are doing and what you need",
            report,
            &["status"],
        ),
        tool(END, "End your session, once all your work is done", end, &[]),
    ]
}

fn tool(name: &'static str, about: &'static str, properties: Value, required: &[&str]) -> Tool {
    let mut schema = JsonObject::new();
    schema.insert("type".into(), "object".into());
    schema.insert("additionalProperties".into(), false.into());
    schema.insert("properties".into(), properties);
    if !required.is_empty() {
        schema.insert("required".into(), required.into());
    }
    let hints = ToolAnnotations::new().destructive(false).idempotent(true).open_world(false);
    Tool::new(name, about, schema).with_annotations(hints)
}

pub async fn call(
    backend: &Backend,
    name: &str,
    arguments: JsonObject,
    meta: Meta,
) -> Result<CallToolResult, ErrorData> {
    let mut arguments = ToolArguments(arguments);
    let outcome = match name {
        REPORT => report(backend, &mut arguments, meta).await.map(Some),
        END => end(backend, &mut arguments, meta).await,
        _ => {
            let message = format!("unknown tool; there are {REPORT} and {END}");
            return Err(ErrorData::invalid_params(message, None));
        }
    };
    let mut text = match &outcome {
        Ok(Some(record)) => format!("Session {} is {}.", record.session, record.status),
        Ok(None) => "There is no session to end.".into(),
        Err(error) => format!("Nothing was recorded ({}): {error}", error.code()),
    };
    if outcome.is_ok() && !arguments.0.is_empty() {
        let names: Vec<_> = arguments.0.keys().map(String::as_str).collect();
        text += &format!(" Ignored unknown arguments: {}", one_line(&names.join(", ")));
    }
    let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
    result.is_error = Some(outcome.as_ref().is_err_and(is_callers_fault));
    result.structured_content = outcome.ok().flatten().map(|record| json!(record));
    Ok(result)
}

/// As with arcane-cli's absent service, a store that fails must not derail the agent.
fn is_callers_fault(error: &Error) -> bool {
    use Code::{StoreBusy, StoreIncompatible, StoreUnavailable, TooManySessions};
    !matches!(error.code(), StoreBusy | StoreUnavailable | StoreIncompatible | TooManySessions)
}

async fn report(
    backend: &Backend,
    arguments: &mut ToolArguments,
    meta: Meta,
) -> Result<Arc<Record>> {
    let dialect = backend.dialects.of_report(|key| arguments.0.contains_key(key))?;
    let status = arguments.status()?;
    let harness = arguments.text("harness")?.map(|name| name.parse()).transpose()?;
    let (agent, cwd) = (arguments.text("agent")?, arguments.cwd()?);
    let (task, spell) = (arguments.text("task")?, arguments.text("spell")?);
    let message = arguments.text("message")?;
    let needs = arguments.needs(dialect.needs_key())?;
    let reported = backend.call(move |_, proxy| {
        let found = discover_as(cwd.unwrap_or_else(|| ".".into()), harness, agent.as_deref())?;
        let mut report = found.report(status);
        report.task = task.map(Some);
        report.spell = spell.map(Some);
        report.message = message.map(|text| Some(text).filter(|text| !text.is_empty()));
        report.needs = Some(needs);
        let record = proxy.report(&validate_report(report, dialect)?, &meta)?;
        Ok(Arc::new(Record { dialect, ..Arc::unwrap_or_clone(record) }))
    });
    reported.await
}

async fn end(
    backend: &Backend,
    arguments: &mut ToolArguments,
    meta: Meta,
) -> Result<Option<Arc<Record>>> {
    let cwd = arguments.cwd()?;
    backend.call(move |_, proxy| proxy.end(cwd.as_deref(), &meta)).await
}

/// A call's arguments. Each is removed as it is read, which leaves the unknown ones.
struct ToolArguments(JsonObject);

impl ToolArguments {
    fn text(&mut self, name: &str) -> Result<Option<String>> {
        let value = self.0.remove(name).map(serde_json::from_value).transpose();
        value.map_err(|_| invalid_argument(name, "must be a string"))
    }

    fn cwd(&mut self) -> Result<Option<PathBuf>> {
        Ok(self.text("cwd")?.filter(|path| !path.is_empty()).map(PathBuf::from))
    }

    fn status(&mut self) -> Result<Status> {
        let name = self.text("status")?;
        let found = Status::REPORTABLE.iter().find(|it| Some(it.as_str()) == name.as_deref());
        found.copied().ok_or_else(|| {
            let names: Vec<_> = Status::REPORTABLE.iter().map(|status| status.as_str()).collect();
            let problem = format!("must be one of {}; to finish, call {END}", names.join(", "));
            invalid_argument("status", problem)
        })
    }

    fn needs(&mut self, name: &str) -> Result<Vec<Need>> {
        let lines = self.0.remove(name).map_or(Ok(Vec::<String>::new()), serde_json::from_value);
        let lines = lines.map_err(|_| invalid_argument(name, "must be a list of strings"))?;
        Ok(lines.iter().map(|line| line.as_str().into()).collect())
    }
}
