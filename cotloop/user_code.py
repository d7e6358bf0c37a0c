"""Python that a user names, as `FILE.py:NAME` or `module:Name`."""

import ast
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module, invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any
from uuid import uuid4

from cotloop.errors import BadInput, unknown_name
from cotloop.files import user_path
from cotloop.text import describe_user_error

CODE_SPEC = re.compile(r".+?\.py(?::\w+)?|[A-Za-z_][\w.]*:[A-Z_]\w*(?=:|$)", re.S)
"""Matches the start of a `--game` that names code."""


def build_class_spec(user_class: type) -> str:
    if "." in user_class.__qualname__:
        raise BadInput(f"The class {user_class.__qualname__} must be defined at the top level of its module.")
    return f"{user_class.__module__}:{user_class.__qualname__}"


def load_attribute(spec: str) -> Any:
    """Run the file or import the module that `spec` names, and return its attribute."""
    location, _, name = spec.rpartition(":")
    is_file = location.endswith(".py")
    if not (is_file or CODE_SPEC.fullmatch(spec)) or spec.endswith(".py"):
        raise BadInput(f"'{spec}' should look like FILE.py:NAME.")
    if is_file and not user_path(location).is_file():
        raise BadInput(f"There is no file {location}.")
    try:
        attributes = vars(_run_file(user_path(location).resolve()) if is_file else import_module(location))
    except Exception as error:  # The user's code can fail in any way.
        raise BadInput(f"Cannot run {location}: {describe_user_error(error)}") from error
    if name not in attributes:
        raise unknown_name(f"{Path(location).name} name", name, [key for key in attributes if key[0] != "_"])
    return attributes[name]


def list_source_files(spec: str) -> list[Path]:
    """Return the file that `spec` names, then the files beside it that it imports. Nothing is run."""
    location = spec.rpartition(":")[0]
    main_path = user_path(location) if location.endswith(".py") else _find_module_file(location)
    if main_path is None or not main_path.is_file():
        return []
    paths = [main_path.resolve()]
    if paths[0].parent.name in ("site-packages", "dist-packages"):
        return paths  # Its siblings are libraries.
    for path in paths:
        for name in _list_imported_names(path):
            module_path, package_path = paths[0].with_name(f"{name}.py"), paths[0].with_name(name)
            imported = [module_path] if module_path.is_file() else sorted(package_path.rglob("*.py"))
            paths += [source for source in imported if source not in paths and name != __package__]
    return paths


def _run_file(path: Path) -> ModuleType:
    module = ModuleType(f"cotloop_user_{uuid4().hex}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    with _importing_siblings(path):
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


@contextmanager
def _importing_siblings(path: Path) -> Iterator[None]:
    """Make the modules beside `path` importable, from their current source and not from an earlier import."""
    directory = str(path.parent)
    sibling_files = set(map(str, list_source_files(f"{path}:")[1:]))
    earlier_modules, skips_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, directory)
    invalidate_caches()
    # Cached bytecode is matched by size and whole seconds, so it can hide an edit.
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.dont_write_bytecode = skips_bytecode
        sys.path.remove(directory)
        if sibling_files and directory not in sys.path:
            sys.path.append(directory)  # For imports inside functions.
        for name in set(sys.modules) - earlier_modules:
            if getattr(sys.modules[name], "__dict__", {}).get("__file__") in sibling_files:
                del sys.modules[name]


def _find_module_file(module_name: str) -> Path | None:
    """`find_spec` on a dotted name would import its parent package."""
    if module_name in sys.modules:
        file = getattr(sys.modules[module_name], "__file__", None)
        return Path(file) if file else None
    top_name, *parts = module_name.split(".")
    if not (top_name and (spec := find_spec(top_name)) and spec.origin):
        return None
    path = Path(spec.origin).parent.joinpath(*parts)
    return Path(spec.origin) if not parts else path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def _list_imported_names(path: Path) -> Iterator[str]:
    with suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module:
                yield node.module.partition(".")[0]
            elif isinstance(node, ast.Import | ast.ImportFrom):
                yield from (alias.name.partition(".")[0] for alias in node.names if alias.name != "*")
