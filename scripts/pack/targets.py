"""The platforms that have prebuilt packages."""

from dataclasses import dataclass

# The oldest that Rust supports. A wheel's tag calls it manylinux2014.
GLIBC = "2.17"


@dataclass(frozen=True)
class Platform:
    """In npm's words."""

    os: str
    cpu: str
    libc: str | None = None

    @property
    def package(self) -> str:
        libc = {"glibc": "-gnu", "musl": "-musl", None: ""}[self.libc]
        return f"arcane-presence-{self.os}-{self.cpu}{libc}"


TARGETS = {
    "aarch64-apple-darwin": Platform("darwin", "arm64"),
    "aarch64-pc-windows-msvc": Platform("win32", "arm64"),
    "aarch64-unknown-linux-gnu": Platform("linux", "arm64", "glibc"),
    "aarch64-unknown-linux-musl": Platform("linux", "arm64", "musl"),
    "x86_64-apple-darwin": Platform("darwin", "x64"),
    "x86_64-pc-windows-msvc": Platform("win32", "x64"),
    "x86_64-unknown-linux-gnu": Platform("linux", "x64", "glibc"),
    "x86_64-unknown-linux-musl": Platform("linux", "x64", "musl"),
}
