"""Runs a user's file and its helper modules, apart from those of any other run.

A helper module is one in the file's directory, or in a directory that the user's code adds to
`sys.path`. It keeps its own name, which pickles hold, unless that name is taken in this process, as
`policies` and `engine` are. Then the user's `import` statements load it into `ALIAS_PACKAGE`.
"""

import builtins
import linecache
import sys
from collections.abc import Mapping, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from policies.core.code_errors import UserCodeError
from policies.core.user_files import hide_arguments
from policies.user_code.global_generators import seed_torch_on_import

MODULE_NAME = "user_agent"
ALIAS_PACKAGE = "user_agent_helpers"
PROJECT_PACKAGES = ("engine", "policies", "tui")
_PROJECT_DIRECTORY = Path(__file__).resolve().parents[2]


def run_file(path: Path, code: bytes) -> ModuleType:
    """Run `code`, the contents of `path`, as a new module whose helper modules are new too."""
    importer = _Importer(path)
    importer.activate()
    module = sys.modules[MODULE_NAME] = ModuleType(MODULE_NAME)  # for dataclasses and pickle
    module.__file__ = str(path)
    importer.run_code(code, module)
    return module


def get_user_modules() -> dict[str, ModuleType]:
    """Return the modules that the most recently active user's file has loaded, by name."""
    return _Importer.active.get_modules() if _Importer.active else {}


def get_helper_code() -> list[bytes]:
    """Return the code of the helper modules that the most recently active file has run."""
    return _Importer.active.helper_code if _Importer.active else []


class _Importer(MetaPathFinder, Loader):
    """Finds and loads the helper modules of one run. Only the active one's are in `sys.modules`."""

    active: "_Importer | None" = None

    def __init__(self, path: Path) -> None:
        self.helper_code: list[bytes] = []
        self._path = path
        self._directories = [str(path.parent)]
        self._known_directories: set[str] = set()  # the entries of `sys.path` that are not new
        self._module_names: dict[str, str | None] = {}  # the results of `_resolve_name`
        self._top_level_names = {MODULE_NAME, ALIAS_PACKAGE}
        self._builtins = {**vars(builtins), "__import__": self._import_module}
        package = ModuleType(ALIAS_PACKAGE)
        package.__path__ = self._directories
        self._inactive_modules = {ALIAS_PACKAGE: package}
        sys.path_importer_cache.pop(str(path.parent), None)  # its listing may be out of date

    def activate(self) -> None:
        if _Importer.active is not self:
            if _Importer.active:
                _Importer.active._deactivate()
            _Importer.active = self
            sys.meta_path.insert(0, self)
            sys.modules.update(self._inactive_modules)
            self._known_directories = set(sys.path)

    def _deactivate(self) -> None:
        self._inactive_modules = self.get_modules()
        for name in self._inactive_modules:
            del sys.modules[name]
        sys.meta_path.remove(self)
        sys.path[:] = [each for each in sys.path if each not in self._directories[1:]]

    def get_modules(self) -> dict[str, ModuleType]:
        return {
            name: module
            for name, module in sys.modules.copy().items()
            if name.partition(".")[0] in self._top_level_names
        }

    def run_code(self, code: bytes, module: ModuleType) -> None:
        file_name = str(module.__file__)
        try:
            text = decode_source(code)
        except (SyntaxError, UnicodeDecodeError):
            raise UserCodeError(
                f"{Path(file_name).name} is not UTF-8 text; save it with the encoding UTF-8"
            ) from None
        linecache.cache[file_name] = len(code), None, text.splitlines(keepends=True), file_name
        vars(module)["__builtins__"] = self._builtins
        with hide_arguments():
            exec(compile(text, file_name, "exec", dont_inherit=True), vars(module))

    def exec_module(self, module: ModuleType) -> None:
        """Run `module` from its source, since cached bytecode can miss an edit within a second."""
        self.helper_code.append(code := Path(str(module.__file__)).read_bytes())
        self.run_code(code, module)

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if path is None and self._resolve_name(fullname) == fullname:
            self._top_level_names.add(fullname)
            path = self._directories
        elif path is None or fullname.partition(".")[0] not in self._top_level_names:
            return None
        spec = PathFinder.find_spec(fullname, path)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = self
        return spec

    def _import_module(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        """Do what `__import__` does, for an `import` statement in the user's code."""
        self.activate()  # a method may import after another file has been loaded
        self._add_new_directories()
        top_level_name = name.partition(".")[0]
        alias = f"{ALIAS_PACKAGE}.{top_level_name}"
        is_aliased = level == 0 and self._resolve_name(top_level_name) == alias
        try:
            with seed_torch_on_import():
                full_name = f"{ALIAS_PACKAGE}.{name}" if is_aliased else name
                module = builtins.__import__(full_name, globals, locals, fromlist or (), level)
        finally:
            self._known_directories = set(sys.path)  # what a library adds holds no helper module
        return sys.modules[alias] if is_aliased and not fromlist else module

    def _add_new_directories(self) -> None:
        if directories := [each for each in sys.path if each not in self._known_directories]:
            self._directories += directories
            self._known_directories.update(directories)
            self._module_names = {key: it for key, it in self._module_names.items() if it}

    def _resolve_name(self, name: str) -> str | None:
        """Return the name in `sys.modules` of the helper module `name`, or None if none exists."""
        if name not in self._module_names:
            self._module_names[name] = self._choose_module_name(name)
        return self._module_names[name]

    def _choose_module_name(self, name: str) -> str | None:
        spec = PathFinder.find_spec(name, self._directories)
        if not spec or name in sys.stdlib_module_names:  # random.py may be another agent
            return None
        alias = f"{ALIAS_PACKAGE}.{name}"
        if name in PROJECT_PACKAGES:
            own_path = _PROJECT_DIRECTORY / name / "__init__.py"
            return None if spec.origin and Path(spec.origin).resolve() == own_path else alias
        other_specs = (each.find_spec(name, None) for each in sys.meta_path if each is not self)
        other = next(filter(None, other_specs), None)
        if other and other.origin not in (None, spec.origin):
            # A directory without __init__.py hides no library, and nor does the file itself.
            return None if spec.origin in (None, str(self._path)) else alias
        return alias if name in sys.modules else name
