"""What a released listing promises and a later one does not keep. Additions are no break."""

import ast
import re


def tokens(text):
    return re.findall(r""""[^"]*"|'[^']*'|[\w.-]+|\S""", text)


def only_grew(old, new):
    """Whether `new` is `old` with tokens added."""
    rest = iter(tokens(new))
    return all(token in rest for token in tokens(old))


def lost(old, new, keeps):
    return [promise for promise in old if not any(keeps(promise, line) for line in new)]


def exact(old, new):
    return sorted(set(old.splitlines()) - set(new.splitlines()))


def c_layouts(old, new):
    """Only a struct that begins with its own size may grow."""

    def promises(text):
        for name, size, body in re.findall(r"^(\w+): (\d+) bytes\n((?: .*\n)*)", text, re.M):
            yield from (f"{name}: {field.strip()}" for field in body.splitlines())
            if "struct_size" not in body:
                yield f"{name}: {size} bytes"

    return sorted(set(promises(old)) - set(promises(new)))


def command(old, new):
    """A flag or an argument may gain choices, and may cease to be required."""

    def keeps(promise, line):
        before, after = (it.removesuffix(" required").split() for it in (promise, line))
        return (
            len(before) == len(after)
            and all(
                set(a.split("|")) <= set(b.split("|")) for a, b in zip(before, after, strict=True)
            )
            and (promise.endswith(" required") or not line.endswith(" required"))
        )

    return lost(old.splitlines(), new.splitlines(), keeps)


def parameters(signature):
    """Each parameter's name, or its place and name, with its type and default."""
    arguments = ast.parse(f"def f{signature}: ...").body[0].args
    ordered = arguments.posonlyargs + arguments.args
    defaults = [None] * (len(ordered) - len(arguments.defaults)) + arguments.defaults
    named = [*zip(ordered, defaults, strict=True)]
    named += zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    named += [(it, ast.Constant(...)) for it in (arguments.vararg, arguments.kwarg) if it]
    return {
        (ordered.index(it) if it in ordered else None, it.arg): (
            ast.unparse(it),
            default and ast.unparse(default),
        )
        for it, default in named
    }


def python(old, new):
    """A function may gain parameters that have defaults, and a type may gain choices."""

    def keeps(promise, line):
        name = re.match(r".*?presence[\w.]*", promise)[0]
        if not re.match(rf"{re.escape(name)}\b(?!\.)", line) or not only_grew(promise, line):
            return False
        if "def " not in name:
            return True
        before, after = (parameters(it.removeprefix(name)) for it in (promise, line))
        return all(
            key in after and default in (None, after[key][1])
            for key, (_, default) in before.items()
        ) and all(default for key, (_, default) in after.items() if key not in before)

    return lost(old.splitlines(), new.splitlines(), keeps)


def declarations(listing):
    """Each top-level declaration, and each member of an interface or class, with its scope."""
    for file, source in re.findall(r"^# (\S+)\n((?:[^#].*\n)*)", listing, re.M):
        for text in re.split(r"\n(?=\w)", source):
            head = re.match(r"(?:export )?(?:interface|class) (\w+).*\{\n", text)
            parts = re.split(r"\n(?=  [\w\[])", text[head.end() :].rstrip("}\n")) if head else []
            for scope, part in [("", head[0] if head else text), *((head[1], it) for it in parts)]:
                if not part.startswith(("import ", "///")):
                    words = " ".join(part.split())
                    # The formatter adds these when it breaks a line.
                    words = re.sub(r"[,;](?= [)}\]>])|(?<=[=:(]) \|", "", words)
                    yield f"{file} {scope}", words


def typescript(old, new):
    """A declaration may gain tokens: choices, parameters or members."""

    def name(text):
        return re.match(r"[\w .\[\]]*\??", text)[0].split(" extends")[0].strip()

    def keeps(promise, line):
        same = promise[0] == line[0] and name(promise[1]) == name(line[1])
        return same and only_grew(promise[1], line[1])

    return [" ".join(it) for it in lost(declarations(old), list(declarations(new)), keeps)]


COMPARISONS = {
    "c-constants.txt": exact,
    "c-functions.txt": exact,
    "c-layouts.txt": c_layouts,
    "command.txt": command,
    "python.txt": python,
    "typescript.txt": typescript,
}
