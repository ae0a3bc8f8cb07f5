"""_native.pyi against the compiled module. mypy's stubtest cannot read nanobind's signatures, so this does."""

import ast
import re
from pathlib import Path

import pytest

from potentia import _native

STUB = Path(_native.__file__).with_name("_native.pyi")
# Only pickle calls the first two, and the package sets the last on the errors that it raises.
UNCHECKED = (".__getstate__", ".__setstate__", "ConvergenceError.result")
SIMPLE_TYPES = ("None", "bool", "bytes", "float", "int", "str")


def signature_of(text):
    """From `def f(...) -> ...`: each parameter's name and type, with the result last. `_` is a positional-only one."""
    count = 1
    while count:  # brackets hold commas, and in nanobind's array types no valid Python
        text, count = re.subn(r"\[[^][]*\]", "<>", text)
    listed, result = re.fullmatch(r"def \w+\((.*)\)(?: -> (.*))?", text).groups()
    items = [item for item in listed.split(", ") if item not in ("", "self", "cls")]
    positional = items.index("/") if "/" in items else 0
    parameters = []
    for i, item in enumerate(item for item in items if item != "/"):
        declared, has_default, _ = item.partition("=")
        name, _, kind = declared.partition(":")
        parameters.append((("_" if i < positional else name.strip()) + ("=..." if has_default else ""), kind.strip()))
    return [*parameters, ("->", result or "None")]


def agree(first, second):
    """Types are compared where both are simple, since the stub has Any for arrays."""
    return len(first) == len(second) and all(
        name == other_name and (kind == other_kind or kind not in SIMPLE_TYPES or other_kind not in SIMPLE_TYPES)
        for (name, kind), (other_name, other_kind) in zip(first, second, strict=True)
    )


def in_stub(body, classes):
    """Maps each name to what it is, and to the texts of its signatures."""
    members = {}
    for node in body:
        if isinstance(node, ast.ClassDef):
            bases = [classes.get(ast.unparse(base), {}) for base in node.bases]
            classes[node.name] = {name: member for base in bases for name, member in base.items()}
            classes[node.name].update(in_stub(node.body, classes))
            if not node.name.startswith("_"):
                members[node.name] = ("a class", [])
                members.update({f"{node.name}.{name}": member for name, member in classes[node.name].items()})
        elif isinstance(node, ast.FunctionDef):
            decorators = " ".join(map(ast.unparse, node.decorator_list))
            if "property" in decorators or "setter" in decorators:
                members[node.name] = ("an attribute", [])
            else:
                kind = "a static method" if "staticmethod" in decorators else "a function"
                text = f"def {node.name}({ast.unparse(node.args)}) -> {ast.unparse(node.returns)}"
                members.setdefault(node.name, (kind, []))[1].append(text)
        elif isinstance(node, ast.AnnAssign) and ast.unparse(node.annotation) != "TypeAlias":
            members[node.target.id] = ("an attribute", [])
    return members


def in_module(owner):
    """The same, for the module or one of its classes."""
    members = {}
    for name, value in vars(owner).items():
        if hasattr(value, "__nb_signature__"):
            is_static = isinstance(owner, type) and type(value).__name__ == "nb_func"
            texts = [overload[0] for overload in value.__nb_signature__]
            members[name] = ("a static method" if is_static else "a function", texts)
        elif isinstance(value, type):
            members[name] = ("a class", [])
            members.update({f"{name}.{inner}": member for inner, member in in_module(value).items()})
        elif not name.startswith("__"):
            members[name] = ("an attribute", [])
    return members


def differences(stub):
    declared, compiled = in_stub(ast.parse(stub).body, {}), in_module(_native)
    for name in sorted({*declared, *compiled}):
        if name.endswith(UNCHECKED):
            continue
        (kind, texts), (true_kind, true_texts) = (side.get(name, ("absent", [])) for side in (declared, compiled))
        pairs = zip(map(signature_of, texts), map(signature_of, true_texts), strict=True)
        if kind != true_kind or len(texts) != len(true_texts) or not all(agree(*pair) for pair in pairs):
            in_the_stub, in_the_module = " ".join([kind, *texts]), " ".join([true_kind, *true_texts])
            yield f"{name}\n  in the stub:   {in_the_stub}\n  in the module: {in_the_module}"


def test_the_stub_declares_what_the_module_has():
    found = "\n".join(differences(STUB.read_text()))
    if found:
        pytest.fail(f"src/python/potentia/_native.pyi differs from the module:\n{found}", pytrace=False)


def test_each_kind_of_difference_is_named():
    stub = STUB.read_text()
    for old, new, name in (
        ("has_gpu: bool", "", "has_gpu"),
        ("has_gpu: bool", "has_gpu: bool\ndef gone() -> None: ...", "gone"),
        ("counts_same: bool = False", "same: bool = False", "overlap"),
        ("counts_same: bool = False", "counts_same: bool", "overlap"),
        ("quadrature: str, /", "quadrature: str", "is_qe"),
        ("quadrature: str, /", "quadrature: str, more: int, /", "is_qe"),
        ("def width(self) -> int", "def width(self) -> float", "Augmentation.width"),
        ("@staticmethod\n    def checked", "def checked", "GravityOptions.checked"),
    ):
        assert name in [difference.split("\n")[0] for difference in differences(stub.replace(old, new))]
