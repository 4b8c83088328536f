"""Tables of named things that installed packages can add to. Importing this loads no plugin."""

from __future__ import annotations

import importlib.util
import sys
import traceback
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping, NamedTuple, TypeVar

from go2_policy.errors import OWN_PACKAGES, Go2Error, suggest

GROUP = "go2_stack.plugins"
T = TypeVar("T")


class PluginError(Go2Error):
    """A plugin is missing, fails to load, or breaks the rules of what it adds."""


class Plugin(NamedTuple):
    """An entry point's name and its package's, or a local file's stem and its name."""

    name: str
    package: str

    def __str__(self) -> str:
        return f"plugin {self.name!r} (from {self.package})"


_loading: list[Plugin] = []
_loaded: dict[Plugin, str] = {}  # With its module or its file.


class Registry(Mapping[str, T]):
    """Things of one `kind`, such as "reward term", by name."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._items: dict[str, T] = {}
        self._makers: dict[str, tuple[Plugin | None, str]] = {}

    def add(self, name: str, item: T, module: str | None = None) -> T:
        """`module` is the one that defines the item; by default, the caller's."""
        maker = (_loading[-1] if _loading else None), module or sys._getframe(1).f_globals["__name__"]
        if name in self._items:
            first, second = (_owner(*each) for each in (self._makers[name], maker))
            raise PluginError(
                f"{first} and {second} both define the {self.kind} {name!r}: rename the plugin's"
            )
        self._items[name], self._makers[name] = item, maker
        return item

    def find(self, name: str) -> T:
        """The item, after loading the installed plugins if it is not here yet."""
        if name not in self._items:
            load_plugins()
        if name not in self._items:
            raise Go2Error(f"unknown {self.kind} {name!r}; {suggest(str(name), self._items)}")
        return self._items[name]

    def plugin(self, name: str) -> Plugin | None:
        """The plugin that added this item; None for go2-stack's own."""
        return _plugin(*self._makers[name])

    def __getitem__(self, name: str) -> T:
        return self._items[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)


def _plugin(loading: Plugin | None, module: str) -> Plugin | None:
    package = module.partition(".")[0]
    if package in OWN_PACKAGES:
        return None
    # A program may also import a plugin by itself, or define a term in its own script.
    installed = (plugin for plugin, entry in _installed().items() if _module(entry).split(".")[0] == package)
    return loading or next(installed, Plugin(package, f"{package}.py"))


def _owner(loading: Plugin | None, module: str) -> str:
    return str(_plugin(loading, module) or "go2-stack")


def _module(entry: Any) -> str:
    return entry.value.partition(":")[0].strip()


@lru_cache(maxsize=1)
def _installed() -> dict[Plugin, Any]:
    from importlib import metadata  # It is slow to import, and most programs need no plugin.

    found: dict[Plugin, Any] = {}
    for package in metadata.distributions():  # On Python 3.8 an entry point does not know its package.
        for entry in package.entry_points:
            if entry.group == GROUP:
                found.setdefault(Plugin(entry.name, package.metadata["Name"]), entry)
    return dict(sorted(found.items()))


def installed_plugins() -> list[Plugin]:
    return list(_installed())


def loaded_plugins() -> dict[Plugin, str]:
    """Each with its module's name, or its file."""
    return dict(_loaded)


def _load(plugin: Plugin, place: str, run: Callable[[], object]) -> None:
    if plugin in _loaded or plugin in _loading:
        return
    _loading.append(plugin)
    try:
        run()
    except PluginError:
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f"{plugin} does not load: {describe(error)}; mend it or remove it") from None
    finally:
        _loading.pop()
    _loaded[plugin] = place


def describe(error: BaseException) -> str:
    """One line for an error in a plugin's code, with the place in that code."""
    text = " ".join(f"{type(error).__name__}: {error}".split())
    for frame, line in traceback.walk_tb(error.__traceback__):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package not in (*OWN_PACKAGES, "importlib", "_frozen_importlib", ""):
            return f"{text} ({Path(frame.f_code.co_filename).name}, line {line})"
    return text


def _load_entry(plugin: Plugin) -> None:
    entry = _installed()[plugin]

    def run() -> None:
        loaded = entry.load()
        if callable(loaded):
            loaded()

    _load(plugin, _module(entry), run)


def load_plugins() -> None:
    """Import every installed plugin, once."""
    for plugin in _installed():
        _load_entry(plugin)


def require_plugins(packages: Mapping[str, str]) -> None:
    """Import the installed plugins with these names. A name is only ever looked up, never imported."""
    for name, package in packages.items():
        if any(plugin.name == name for plugin in _loaded):
            continue
        installed = [plugin for plugin in _installed() if plugin.name == name]
        if not installed and not (package == f"{name}.py" and name in sys.modules):
            fix = "make that file a package and install it" if package.endswith(".py") else "install it"
            raise PluginError(f"it needs the {Plugin(name, package)}, which is not installed: {fix}")
        for plugin in installed:
            _load_entry(plugin)


def load_plugin_file(path: Path) -> None:
    """Run a Python file as a plugin, once. Only a training config names one."""
    plugin, name = Plugin(path.stem, path.name), f"go2_plugin_{path.stem}"
    if not path.is_file() or path.suffix != ".py":
        raise PluginError(f"plugins: {path} is no Python file; an installed plugin needs no entry here")
    if _loaded.get(plugin, str(path.resolve())) != str(path.resolve()):
        raise PluginError(f"two plugin files are called {path.name}: rename one")

    def run() -> None:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])

    _load(plugin, str(path.resolve()), run)


def checked(
    function: Callable, label: str, expected: Callable[..., tuple[Any, tuple | None]], if_none: str = ""
) -> Callable:
    """A plugin's `function`, whose mistakes become one line.

    `expected` maps its arguments to an array with a row for each robot, and the shape of a row if known.
    `if_none` is the advice for a function that met a None.
    """

    def advice(cause: object) -> str:
        return f"; {if_none}" if if_none and "NoneType" in str(cause) else ""

    @wraps(function)
    def run(*arguments: Any) -> Any:
        batch, row = expected(*arguments)
        library = type(batch).__module__
        kind = "numpy array" if library == "numpy" else "torch tensor"
        try:
            values = function(*arguments)
        except Exception as error:
            raise PluginError(f"{label} fails on {kind}s: {describe(error)}{advice(error)}") from None
        if not isinstance(values, type(batch)):
            found_type = type(values).__name__
            raise PluginError(f"{label} must return a {kind}, found {found_type}{advice(found_type)}")
        if row is not None and tuple(values.shape) != (len(batch), *row):
            wanted, found = (len(batch), *row), tuple(values.shape)
            raise PluginError(f"{label} must return shape {wanted} for {len(batch)} robots, found {found}")
        # On a GPU this would wait for the device in every step.
        if not getattr(values, "is_cuda", False) and not sys.modules[library].isfinite(values).all():
            raise PluginError(f"{label} returned NaN or infinity: look for a division by zero")
        return values

    return run
