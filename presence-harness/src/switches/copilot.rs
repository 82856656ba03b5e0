//! Copilot CLI's switches.

use super::{Cost, DISABLE_ALL, Problem, Setup};

const PROJECT_FILES: [&str; 4] = [
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
];

pub(crate) fn problems(setup: &Setup) -> Vec<Problem> {
    // Collected anew, a path has its system's separators.
    let files = PROJECT_FILES.map(|file| setup.checkout.join(file).components().collect());
    let mut found = setup.disabled_in(files);
    // Its help says that this stops every hook, yet 1.0.102 still runs those in `hooks/`.
    for file in ["settings.json", "config.json"].map(|name| setup.folder.join(name)) {
        if setup.machine.document(&file)["disableAllHooks"] == true {
            let message = format!(
                "{DISABLE_ALL} in {} may switch the hooks off, depending on Copilot's version; \
                 remove that setting",
                file.display()
            );
            found.push(Problem { code: "hooks_disabled", cost: Cost::Part, message });
        }
    }
    found
}
