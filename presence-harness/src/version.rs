//! Which versions of a harness accept which events in their settings.

use std::fmt;

/// Major, minor and patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// The version that starts a line of what `--version` printed. A launcher may print its own
    /// as well, so the oldest counts.
    pub fn find(output: &str) -> Option<Self> {
        let parse = |line: &str| {
            let mut numbers = line.split_whitespace().next()?.splitn(3, '.').map(str::parse);
            Some(Self(numbers.next()?.ok()?, numbers.next()?.ok()?, numbers.next()?.ok()?))
        };
        output.lines().filter_map(parse).min()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

/// For a harness that ignores its whole settings file, deny rules included, if the file names an
/// event that it does not know.
pub struct Strictness {
    /// The first version that knows each event. One that is not listed is as old as hooks.
    pub since: &'static [(&'static str, Version)],
    /// The version to write for when the real one cannot be learnt.
    pub assumed: Version,
    /// Where below the home folder its own installers put the program, often with only an alias.
    pub off_path: &'static [&'static str],
}

impl Strictness {
    pub(crate) fn accepts(&self, event: &str, version: Option<Version>) -> bool {
        let version = version.unwrap_or(self.assumed);
        self.since.iter().all(|&(name, since)| name != event || since <= version)
    }
}
