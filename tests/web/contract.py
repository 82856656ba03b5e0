"""Checks documents against schemas/, and answers against schemas/openapi.json."""

import functools
import json

from jsonschema import Draft202012Validator
from referencing import Registry, Resource
from referencing.jsonschema import DRAFT202012
from rig import ROOT

OPENAPI = json.loads((ROOT / "schemas/openapi.json").read_bytes())
ERROR = "presence.schema.json#/$defs/error"


@functools.cache
def validator(reference):
    documents = ((it.name, json.loads(it.read_bytes())) for it in ROOT.glob("schemas/*.json"))
    resources = ((name, Resource(contents, DRAFT202012)) for name, contents in documents)
    return Draft202012Validator({"$ref": reference}, registry=Registry().with_resources(resources))


def valid(reference, document):
    validator(reference if "." in reference else f"{reference}.schema.json").validate(document)
    return document


def pointer(*steps):
    return "#" + "".join("/" + step.replace("/", "~1") for step in steps)


def followed(at):
    """The place and the value that a pointer into the OpenAPI file leads to."""
    value = OPENAPI
    for step in at.split("/")[1:]:
        value = value[step.replace("~1", "/")]
    return followed(value["$ref"]) if "$ref" in value else (at, value)


def check_answer(method, target, answer):
    path, method = target.partition("?")[0], method.lower()
    operation = OPENAPI["paths"].get(path, {}).get(method)
    if not operation:
        assert answer.status >= 400
        return valid(ERROR, answer.json)
    assert str(answer.status) in operation["responses"], f"{path} does not list {answer.status}"
    at, described = followed(pointer("paths", path, method, "responses", str(answer.status)))
    assert all(name in answer.headers for name in described.get("headers", {}))
    if "content" not in described:
        assert answer.text == ""
        return
    media = answer.headers.get_content_type()
    assert media in described["content"]
    if media == "application/json":
        valid(f"openapi.json{at}{pointer('content', media, 'schema')[1:]}", answer.json)
