//! A harness's settings file: installing twice is installing once, and uninstalling undoes it.
#![no_main]

#[allow(dead_code)]
#[path = "../../bindings/cli/src/install/jsonc/mod.rs"]
mod jsonc;

use jsonc::{Editor, Undo, Wanted};
use libfuzzer_sys::fuzz_target;
use presence_harness::__private::ADAPTERS;

fuzz_target!(|bytes: &[u8]| {
    let Some((harness, original)) = bytes.split_first() else { return };
    let settings = &ADAPTERS[usize::from(*harness) % ADAPTERS.len()].settings;
    let Some(form) = settings.hooks() else { return };
    let editor = Editor {
        allows_comments: form.allows_comments,
        versioned: form.versioned,
        entry: form.entry,
        keys: &["command", "bash"],
        is_ours: &|command| command.starts_with("presence "),
        is_foreign: &|_| false,
    };
    // Each event is another edit of the same kind, so two will do.
    let commands: Vec<_> = settings.events[..2]
        .iter()
        .map(|event| Wanted {
            event,
            command: format!("presence \"{event}\""),
            name: form.hook_name,
            matcher: form.matchers.first().map(|(_, matcher)| *matcher),
        })
        .collect();

    let is_installed = |bytes: &[u8]| editor.events(bytes).map(|events| !events.is_empty());
    let Ok(was_installed) = is_installed(original) else {
        return assert!(editor.install(original, &commands, &mut Undo::default()).is_err());
    };
    let removed = editor.uninstall(original, &Undo::default()).unwrap();
    assert_eq!(is_installed(&removed), Ok(false));

    let mut undo = Undo::default();
    let installed = match editor.install(original, &commands, &mut undo) {
        Ok(installed) => installed,
        Err(why) => return assert!(why.ends_with("an object") || why.ends_with("a list"), "{why}"),
    };
    assert_eq!(is_installed(&installed), Ok(true));
    assert_eq!(editor.install(&installed, &commands, &mut undo).as_ref(), Ok(&installed));
    let removed = editor.uninstall(&installed, &undo).unwrap();
    assert_eq!(is_installed(&removed), Ok(false));
    if !was_installed {
        assert_eq!(String::from_utf8_lossy(&removed), String::from_utf8_lossy(original));
    }
});
