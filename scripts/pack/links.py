"""Makes a page's links work outside the source tree."""

import posixpath
import re
from collections.abc import Mapping

# Code is matched too, so that what looks like a link inside it is passed over.
LINK = re.compile(
    r"```.*?```|`[^`]*`|!?\[(?P<label>[^\[\]]*)\]\((?!https?:|#)(?P<path>[^)#]+)(?P<anchor>[^)]*)\)",
    re.DOTALL,
)


def relink(text: str, page: str, place: str, shipped: Mapping[str, str], url: str | None) -> str:
    """The `text` of the source tree's `page`, for that `place` in a package.

    A link leads to the package's own file if `shipped` says where that is, and else to the source
    at `url`. With neither, it becomes plain text that names the file.
    """

    def rewrite(link: re.Match[str]) -> str:
        if not link["path"]:
            return link[0]
        label = link["label"]
        source = posixpath.normpath(posixpath.join(posixpath.dirname(page), link["path"]))
        if source in shipped:
            target = posixpath.relpath(shipped[source], posixpath.dirname(place) or ".")
        elif url:
            target = f"{url.rstrip('/')}/{source}"
        else:
            return f"{label} (`{source}` in the source)"
        mark = "!" if link[0].startswith("!") else ""
        return f"{mark}[{label}]({target}{link['anchor']})"

    return LINK.sub(rewrite, text)
