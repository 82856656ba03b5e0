//! What a writer that is no hook can tell of which agent it reports for.

use std::sync::Arc;

use presence_core::__private::Naming;
use presence_harness::__private::{Subject, introduce, name_here};

use crate::{evidence::Look, handle::Handle, sys::process};

/// The surroundings of the process with this pid, or of ours.
pub(super) fn naming_of(handle: &Handle, pid: Option<u32>) -> Naming {
    let (look, own) = (Look::new(&handle.seen), std::process::id());
    let pid = pid.unwrap_or(own);
    if pid == own || process::lineage().any(|it| it == pid) {
        return introduce(Subject::Near(pid), &look);
    }
    let naming = introduce(Subject::Far(pid), &look);
    Naming { default_name: naming.default_name.or_else(|| name_here(&look)), ..naming }
}

pub(super) fn with_given(
    mut naming: Naming,
    name: Option<&str>,
    parent: Option<&str>,
) -> Arc<Naming> {
    (naming.given.name, naming.given.parent) = (name.map(str::to_owned), parent.map(str::to_owned));
    Arc::new(naming)
}
