//! Qwen Code's switches.

use super::{Problem, Setup};

pub(crate) fn problems(setup: &Setup) -> Vec<Problem> {
    let mut found = setup.disabled_in([setup.cwd.join(".qwen").join("settings.json")]);
    found.extend(setup.switched_on(["QWEN_CODE_SIMPLE", "QWEN_CODE_SAFE_MODE"]));
    found
}
