//! The files in `schemas/`, under a validator that shares no code with ours.

use std::{error::Error, fs, path::Path};

use jsonschema::{Retrieve, Uri, Validator};
use presence_core::Dialect;
use serde::Serialize;
use serde_json::{Value, json};

use crate::support::value;

pub fn read(dialect: Dialect, file: &str) -> Value {
    let folder = if dialect == Dialect::V1_18 { "" } else { dialect.as_str() };
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../schemas").join(folder).join(file);
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Our own schemas are open. Closing them shows that they describe every field we emit.
fn close(schema: &mut Value) {
    if let Some(members) = schema.as_object_mut() {
        members.values_mut().for_each(close);
        if members.get("required").is_some_and(Value::is_array) {
            members.insert("additionalProperties".into(), false.into());
        }
    }
}

struct Folder(Dialect);

impl Retrieve for Folder {
    fn retrieve(&self, uri: &Uri<String>) -> Result<Value, Box<dyn Error + Send + Sync>> {
        let mut schema = read(self.0, uri.path().as_str().trim_start_matches('/'));
        close(&mut schema);
        Ok(schema)
    }
}

pub struct Schema(Validator);

impl Schema {
    /// One of our own documents, such as `change`.
    pub fn own(dialect: Dialect, name: &str) -> Self {
        Self::compile(dialect, &format!("{name}.schema.json"))
    }

    /// One of the contract's definitions, such as `report`.
    pub fn contract(dialect: Dialect, name: &str) -> Self {
        Self::compile(dialect, &format!("presence.schema.json#/$defs/{name}"))
    }

    fn compile(dialect: Dialect, reference: &str) -> Self {
        let options = jsonschema::options().with_retriever(Folder(dialect));
        Self(options.build(&json!({ "$ref": format!("schemas:/{reference}") })).unwrap())
    }

    pub fn accepts(&self, document: &Value) -> bool {
        self.0.is_valid(document)
    }

    #[track_caller]
    pub fn check(&self, document: impl Serialize) {
        let document = value(document);
        if let Err(error) = self.0.validate(&document) {
            panic!("{error} at {} in {document}", error.instance_path());
        }
    }
}
