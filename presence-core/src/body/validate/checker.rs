//! Checks of single values, and the list of what they found.

use std::{collections::HashSet, fmt::Display};

use crate::{
    Code, Error, Result,
    body::json::{Kind, Value},
    contract::{
        names::Named,
        text::{did_you_mean, is_blank, one_line, one_of},
    },
};

/// The way from the body to a value, spelled out only when there is a fault.
#[derive(Clone, Copy)]
pub(super) enum Path<'a> {
    Root,
    Key(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
}

impl Path<'_> {
    fn steps(&self) -> Vec<String> {
        let (parent, step) = match self {
            Self::Root => return Vec::new(),
            Self::Key(parent, key) => (parent, (*key).to_owned()),
            Self::Index(parent, index) => (parent, index.to_string()),
        };
        let mut steps = parent.steps();
        steps.push(step);
        steps
    }
}

/// A place in the body. Checks pass over one without a value: `object` has dealt with that.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub value: Option<Value<'a>>,
    pub path: Path<'a>,
}

impl<'a> Field<'a> {
    pub fn root(value: Value<'a>) -> Self {
        Self { value: Some(value), path: Path::Root }
    }
}

pub(crate) struct Finding {
    pub error: Error,
    pub pointer: String,
    /// The byte offset of the key or value at fault.
    pub at: usize,
}

pub(crate) struct Checker {
    pub(super) findings: Vec<Finding>,
    most: usize,
}

impl Checker {
    pub(super) fn first_fault() -> Self {
        Self { findings: Vec::new(), most: 1 }
    }

    pub(super) fn every_fault() -> Self {
        Self { findings: Vec::new(), most: usize::MAX }
    }

    pub(super) fn verdict<T>(self, value: Option<T>) -> Result<T> {
        match self.findings.into_iter().next() {
            Some(finding) => Err(finding.error),
            None => value.ok_or_else(|| Error::new(Code::Internal, None, "a fault went unnamed")),
        }
    }

    #[cold]
    pub(super) fn fault<P: Display>(
        &mut self,
        code: Code,
        path: &Path<'_>,
        value: Value<'_>,
        problem: impl FnOnce() -> P,
    ) {
        if self.findings.len() == self.most {
            return;
        }
        let steps = path.steps();
        let field = (!steps.is_empty()).then(|| steps.join("."));
        let subject = match &field {
            None => "the body".to_owned(),
            // An unknown key is the sender's own text, so it is cut and escaped.
            Some(field) if code == Code::UnknownField => format!("{:?}", one_line(field)),
            Some(field) => field.clone(),
        };
        let token = |step: &String| format!("/{}", step.replace('~', "~0").replace('/', "~1"));
        self.findings.push(Finding {
            error: Error::new(code, field.as_deref(), format!("{subject} {}", problem())),
            pointer: steps.iter().map(token).collect(),
            at: value.at(),
        });
    }

    pub(super) fn invalid<T, P: Display>(
        &mut self,
        field: Field<'_>,
        problem: impl FnOnce() -> P,
    ) -> Option<T> {
        self.fault(Code::InvalidField, &field.path, field.value?, problem);
        None
    }

    fn wrong_type<T>(&mut self, field: Field<'_>, wanted: &str) -> Option<T> {
        let found = match field.value?.kind() {
            Kind::Null => "null",
            Kind::Bool(_) => "a boolean",
            Kind::Number(_) => "a number",
            Kind::String(_) => "a string",
            Kind::Array => "an array",
            Kind::Object => "an object",
            Kind::Foreign => "a value that JSON lacks",
        };
        self.invalid(field, || format!("must be {wanted}, not {found}"))
    }

    /// The fields of a closed object, of which the first `required` must be there.
    pub(super) fn object<'a, const N: usize>(
        &mut self,
        field: &'a Field<'a>,
        keys: [&'static str; N],
        required: usize,
    ) -> Option<[Field<'a>; N]> {
        let object = field.value?;
        if !matches!(object.kind(), Kind::Object) {
            return self.wrong_type(*field, "an object");
        }
        let mut fields = keys.map(|key| Field { value: None, path: Path::Key(&field.path, key) });
        let mut unknown = Vec::new();
        for (key, value) in object.members() {
            let name = key.as_str().unwrap_or_default();
            match keys.iter().position(|known| *known == name) {
                Some(index) => fields[index].value = Some(value),
                None => unknown.push((name, key)),
            }
        }
        if !unknown.is_empty() {
            self.unknown_keys(&field.path, unknown, &keys);
        }
        for missing in fields[..required].iter().filter(|field| field.value.is_none()) {
            self.fault(Code::MissingField, &missing.path, object, || "is required");
        }
        Some(fields)
    }

    #[cold]
    fn unknown_keys(
        &mut self,
        parent: &Path<'_>,
        mut keys: Vec<(&str, Value<'_>)>,
        known: &[&str],
    ) {
        // JavaScript lists keys that look like array indexes first, so arcane-cli names those first.
        let index = |name: &str| name.parse::<u32>().ok().filter(|n| n.to_string() == name);
        keys.sort_by_cached_key(|(name, _)| index(name).unwrap_or(u32::MAX));
        let mut seen = HashSet::new();
        for (name, key) in keys.into_iter().filter(|(name, _)| seen.insert(*name)) {
            self.fault(Code::UnknownField, &Path::Key(parent, name), key, || {
                format!("is not a known field{}", did_you_mean(name, known))
            });
        }
    }

    pub(super) fn array<'a>(&mut self, field: Field<'a>) -> Option<Value<'a>> {
        match field.value?.kind() {
            Kind::Array => field.value,
            _ => self.wrong_type(field, "an array"),
        }
    }

    pub(super) fn boolean(&mut self, field: Field<'_>) -> Option<bool> {
        match field.value?.kind() {
            Kind::Bool(value) => Some(*value),
            _ => self.wrong_type(field, "true or false"),
        }
    }

    pub(super) fn string<'a>(&mut self, field: Field<'a>) -> Option<&'a str> {
        field.value?.as_str().or_else(|| self.wrong_type(field, "a string"))
    }

    pub(super) fn string_that(
        &mut self,
        field: Field<'_>,
        valid: impl FnOnce(&str) -> bool,
        problem: &str,
    ) -> Option<String> {
        let text = self.string(field)?;
        if valid(text) { Some(text.to_owned()) } else { self.invalid(field, || problem) }
    }

    pub(super) fn line(&mut self, field: Field<'_>) -> Option<String> {
        self.string(field).map(one_line)
    }

    pub(super) fn filled_line(&mut self, field: Field<'_>) -> Option<String> {
        let line = self.line(field)?;
        if is_blank(&line) { self.invalid(field, || "must not be blank") } else { Some(line) }
    }

    pub(super) fn name<T: Named>(&mut self, field: Field<'_>, allowed: &[T]) -> Option<T> {
        let given = field.value?.as_str();
        allowed.iter().copied().find(|value| Some(value.name()) == given).or_else(|| {
            self.invalid(field, || {
                one_of(&allowed.iter().map(|value| value.name()).collect::<Vec<_>>(), given)
            })
        })
    }

    pub(super) fn nullable<T>(
        &mut self,
        field: Field<'_>,
        check: impl FnOnce(&mut Self, Field<'_>) -> Option<T>,
    ) -> Option<Option<T>> {
        match field.value?.kind() {
            Kind::Null => Some(None),
            _ => check(self, field).map(Some),
        }
    }
}
