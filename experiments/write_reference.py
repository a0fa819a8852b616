"""Write docs/reference.md from the docstrings of the public names."""

import inspect
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import qcircsim as qs

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"
OPENING = (
    "# Reference\n\nEvery public name, from its docstring. `make reference` writes this page.\n"
)


def signature(function: Any) -> str:
    """Without annotations, whose aliases would be spelled out at length."""
    parameters = inspect.signature(function).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return str(inspect.Signature(plain))


def markdown(docstring: str) -> str:
    """The indented entries under "Args:" and the like become a list."""
    text = re.sub(r"\n {8}", " ", docstring.replace("``", "`"))
    text = re.sub(r"^ {4}(\w[\w, ]*): ", r"- `\1`: ", text, flags=re.MULTILINE)
    return re.sub(r"^(\w+:)\n-", r"\1\n\n-", text, flags=re.MULTILINE)


def members(kind: type) -> Iterator[str]:
    ours = [base for base in kind.__mro__ if base.__module__.startswith("qcircsim.")]
    for name in sorted({name for base in ours for name in vars(base) if not name.startswith("_")}):
        member = inspect.getattr_static(kind, name)
        if hasattr(member, "__get__") and (docstring := inspect.getdoc(getattr(kind, name))):
            call = signature(getattr(kind, name)) if callable(getattr(kind, name)) else ""
            summary = " ".join(markdown(docstring).split("\n\n")[0].split())
            yield f"- `.{name}{call}`: {summary}"


def entry(name: str, value: Any) -> str:
    made_by_users = not inspect.isclass(value) or "__init__" in vars(value)
    generated = hasattr(value, "__dataclass_fields__") or not made_by_users
    parts = [
        f"### `{name}{'' if generated else signature(value)}`",
        markdown(inspect.getdoc(value) or ""),
    ]
    if inspect.isclass(value) and (listed := "\n".join(members(value))):
        parts += ["Members:", listed]
    return "\n\n".join(parts) + "\n"


def reference() -> str:
    public = []
    for name in qs.__all__:
        value = getattr(qs, name)
        inner = value.__all__ if inspect.ismodule(value) else ()
        public += [(f"{name}.{each}", getattr(value, each)) for each in inner] or [(name, value)]
    entries = sorted(
        (value.__module__.split(".")[1], name, entry(name, value))
        for name, value in public
        if callable(value)
    )
    sections = [
        f"## {package.capitalize()}\n\n" + "\n".join(text for *_, text in group)
        for package, group in groupby(entries, lambda each: each[0])
    ]
    return "\n".join([OPENING, *sections])


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
