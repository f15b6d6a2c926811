"""Writes docs/python.md from the source of the public names: python -m tests.reference"""

import ast
import inspect
from pathlib import Path
from textwrap import dedent

import corpus

PAGE = Path(__file__).parents[1] / "docs" / "python.md"
_INTRODUCTION = """\
# Python

Every name here is imported from `corpus`. This page is generated from their source by
`python -m tests.reference`, and `corpus/__init__.pyi` lists them.

| In a signature | Stands for |
|---|---|
| `Location` | A path, or for a database also a URL |
| `Files` | One `Midi`, folder or archive, or several; or a dict of names and `Midi` |
| `Midi` | A path, bytes, a binary file, or an object of mido, pretty_midi or symusic |
| `Where` | A [song filter](ingest.md#filters): text, several texts, a `SongFilter` or `None` |
| `Span`, `Place` | A first and a last measure; a measure and a channel |
| `Roles`, `Added` | The `roles` and `add` of [a prompt](prompts.md#a-prompt) |
| `Checksums` | SHA-256s, by path in an export's folder |
| `ChoraleVocabulary`, `Row` | A `deepbach` export's vocabulary.json; a row, as a dict |
| `Ids` | A NumPy array of token ids, as uint16 |
| `Bools`, `Ints`, `Longs`, `Floats` | NumPy arrays of bool, int32, int64 and float64 |
"""
_SECTIONS = ("The corpus", "Functions", "Classes", "Errors")


def _section(value):
    if value is corpus.Corpus:
        return "The corpus"
    if not inspect.isclass(value):
        return "Functions"
    return "Errors" if issubclass(value, Exception) else "Classes"


def _entry(title, code, node):
    parts = [title, code and f"```python\n{code}\n```", ast.get_docstring(node)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _signature(function, lines):
    """As the source has it, with its decorators if they change how it is called."""
    shown = [f"@{d.id}" for d in function.decorator_list if getattr(d, "id", "") == "classmethod"]
    head = dedent("\n".join(lines[function.lineno - 1 : function.body[0].lineno - 1]))
    return "\n".join([*shown, head.removesuffix(":")])


def _is_property(function):
    return any("property" in ast.unparse(each) for each in function.decorator_list)


def _class_entries(node, lines):
    """The class with its fields and properties, and then each method."""
    head, methods = [lines[node.lineno - 1]], []
    for member in node.body:
        if isinstance(member, ast.AnnAssign) and not member.target.id.startswith("_"):
            head += lines[member.lineno - 1 : member.end_lineno]
        elif not isinstance(member, ast.FunctionDef):
            continue
        elif member.name == "__init__":
            head += (f"    {line}" for line in _signature(member, lines).splitlines())
        elif member.name.startswith("_"):
            continue
        elif _is_property(member):
            remark = f"  # {doc.splitlines()[0]}" if (doc := ast.get_docstring(member)) else ""
            head.append(f"    {member.name}: {ast.unparse(member.returns)}{remark}")
        else:
            methods.append(member)
    yield _entry(f"### {node.name}", "\n".join(head).removesuffix(":"), node)
    for method in methods:
        yield _entry(f"#### {node.name}.{method.name}", _signature(method, lines), method)


def _entries(value):
    source = inspect.getsource(value)
    [node], lines = ast.parse(source).body, source.splitlines()
    if isinstance(node, ast.ClassDef):
        return _class_entries(node, lines)
    return [_entry(f"### {node.name}", _signature(node, lines), node)]


def reference():
    values = [getattr(corpus, name) for name in sorted(corpus.__all__)]
    parts = [_INTRODUCTION]
    for section in _SECTIONS:
        parts.append(f"## {section}\n")
        parts += (entry for v in values if _section(v) == section for entry in _entries(v))
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference())
