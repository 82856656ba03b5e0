//! What a process's surroundings say of which agent it is: its name, its parent and its terminal.

use std::iter;

use presence_core::__private::{Label, Naming};

use crate::{
    harnesses::ADAPTERS,
    terminal,
    world::{Process, World},
};

/// The variable that gives a session its name.
pub const NAME_VARIABLE: &str = "ARCANE_PRESENCE_NAME";
const MAX_ANCESTORS: usize = 32;

/// Whose variables to read.
#[derive(Clone, Copy)]
pub enum Subject {
    /// Ours, which are the process's own or were handed down by it.
    Near(u32),
    /// Those that another process was started with.
    Far(u32),
}

/// Looks around a process.
pub fn introduce(subject: Subject, world: &impl World) -> Naming {
    let (Subject::Near(pid) | Subject::Far(pid)) = subject;
    let theirs = matches!(subject, Subject::Far(_)).then(|| world.environment(pid));
    let variable = |name: &str| match &theirs {
        Some(theirs) => theirs.split(|&byte| byte == 0).find_map(|setting| {
            let value = setting.strip_prefix(name.as_bytes())?.strip_prefix(b"=")?;
            Some(String::from_utf8_lossy(value).into_owned())
        }),
        None => world.variable(name),
    };
    let above = |process: &Process| world.process(process.parent);
    let mut lineage: Vec<_> =
        iter::successors(world.process(pid), above).take(MAX_ANCESTORS + 1).collect();
    // A shared server has the variables and the ancestors of whichever terminal started it.
    let server = lineage.iter().position(|process| is_shared_server(process, world));
    lineage.truncate(server.map_or(usize::MAX, |server| server + 1));
    let ancestors = lineage.iter().skip(1).map(|process| process.tie).collect();
    if server.is_some() {
        return Naming { ancestors, ..Naming::default() };
    }
    Naming {
        given: Label { terminal: terminal::find(&lineage, &variable, world), ..Label::default() },
        default_name: default_name(variable(NAME_VARIABLE)),
        ancestors,
    }
}

/// The name that our own environment gives.
pub fn name_here(world: &impl World) -> Option<String> {
    default_name(world.variable(NAME_VARIABLE))
}

fn default_name(value: Option<String>) -> Option<String> {
    value.as_deref().map(presence_core::__private::one_line)
}

fn is_shared_server(process: &Process, world: &impl World) -> bool {
    ADAPTERS.iter().map(|adapter| &adapter.program).any(|program| {
        program.shared_server.as_ref().is_some_and(|server| {
            program.is_called(&process.name)
                && world.command(process.tie.pid).is_some_and(|it| it.has_any(server.arguments))
        })
    })
}
