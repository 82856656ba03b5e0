"""Writes the types of rustdoc's JSON as Rust, without module paths or parameter names."""

from typing import Any

Node = dict[str, Any]
STANDARD = {"core": "std", "alloc": "std", "serde_core": "serde"}


def variant(node: Node | str) -> tuple[str, Any]:
    """The tag and the content of one of rustdoc's enums."""
    return (node, None) if isinstance(node, str) else next(iter(node.items()))


def enclosed(parts: list[str]) -> str:
    return f"<{', '.join(parts)}>" if parts else ""


class Writer:
    """For one crate's JSON. `names` has the public name of each definition that has one."""

    def __init__(self, crate: Node, names: dict[str, str], owner: str = "Self") -> None:
        self.paths, self.names, self.owner = crate["paths"], names, owner

    def name(self, path: Node) -> str:
        """One of our own items that users cannot name is `_`."""
        parts = self.paths.get(str(path["id"]), {"path": ["presence_"]})["path"]
        if parts[0].startswith("presence_"):
            return self.names.get("::".join(parts), "_")
        return f"{STANDARD.get(parts[0], parts[0])}::{parts[-1]}"

    def path(self, path: Node) -> str:
        return self.name(path) + self.arguments(path["args"])

    def arguments(self, node: Node | None) -> str:
        match variant(node or "none"):
            case "none", _:
                return ""
            case "parenthesized", it:
                return self.call(it["inputs"], it["output"])
            case "angle_bracketed", it:
                given = [self.type(arg["type"]) for arg in it["args"] if "type" in arg]
                given += [arg["const"]["expr"] for arg in it["args"] if "const" in arg]
                given += ["'static" for arg in it["args"] if arg.get("lifetime") == "'static"]
                return enclosed(given + [self.constraint(each) for each in it["constraints"]])
        raise ValueError(f"unknown arguments: {node}")

    def constraint(self, node: Node) -> str:
        kind, it = variant(node["binding"])
        tail = f" = {self.type(it['type'])}" if kind == "equality" else f": {self.bounds(it)}"
        return f"{node['name']}{tail}"

    def call(self, inputs: list[Node], output: Node | None) -> str:
        result = f" -> {self.type(output)}" if output else ""
        return f"({', '.join(map(self.type, inputs))}){result}"

    def bounds(self, nodes: list[Node]) -> str:
        found = []
        for kind, it in map(variant, nodes):
            if kind == "trait_bound":
                found.append("?" * (it["modifier"] == "maybe") + self.path(it["trait"]))
            elif kind == "outlives":
                found.append(it)
        return " + ".join(sorted(found))

    def generics(self, node: Node) -> str:
        """The type parameters, with the bounds of a `where` clause among them."""
        bounds: dict[str, list[Node]] = {}
        for parameter in node["params"]:
            kind, it = variant(parameter["kind"])
            if kind != "lifetime" and not it.get("is_synthetic"):
                bounds[parameter["name"]] = list(it.get("bounds", []))
        for kind, it in map(variant, node["where_predicates"]):
            if kind == "bound_predicate":
                bounds.setdefault(self.type(it["type"]), []).extend(it["bounds"])
        return enclosed(
            [f"{name}: {self.bounds(it)}" if it else name for name, it in bounds.items()]
        )

    def type(self, node: Node) -> str:
        match variant(node):
            case "generic", "Self":
                return self.owner
            case "generic" | "primitive", name:
                return str(name)
            case "resolved_path", it:
                return self.path(it)
            case "borrowed_ref", it:
                lasting = "'static " * (it["lifetime"] == "'static")
                return f"&{lasting}{'mut ' * it['is_mutable']}{self.type(it['type'])}"
            case "raw_pointer", it:
                return f"*{'mut' if it['is_mutable'] else 'const'} {self.type(it['type'])}"
            case "tuple", it:
                return self.call(it, None)
            case "slice", it:
                return f"[{self.type(it)}]"
            case "array", it:
                return f"[{self.type(it['type'])}; {it['len']}]"
            case "impl_trait", it:
                return f"impl {self.bounds(it)}"
            case "dyn_trait", it:
                return f"dyn {' + '.join(sorted(self.path(one['trait']) for one in it['traits']))}"
            case "function_pointer", it:
                return f"fn{self.signature(it['sig'])}"
            case "qualified_path", it:
                return f"{self.type(it['self_type'])}::{it['name']}"
        raise ValueError(f"unknown type: {node}")

    def signature(self, node: Node) -> str:
        text = self.call([kind for _, kind in node["inputs"]], node["output"])
        is_method = node["inputs"] and node["inputs"][0][0] == "self"
        return f"(self: {text[1:]}" if is_method else text
