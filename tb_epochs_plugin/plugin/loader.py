"""TensorBoard's entry point. It runs at every start, so it imports and reads next to nothing."""

from __future__ import annotations

import argparse
import threading
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from tensorboard.plugins import base_plugin

from tb_epochs_plugin.settings.flags import add_given, given_of

if TYPE_CHECKING:
    from tb_epochs_plugin.plugin.routes import Routes
    from tb_epochs_plugin.plugin.watcher import Watcher

ROUTES = ("index.js", "status", "overview", "scene", "chart", "best", "why", "csv", "report")
_PREFIX = "epochs_"
_SEARCH_SECONDS = 2.0  # that TensorBoard's page waits; a longer search answers at its next reload


class EpochsPlugin(base_plugin.TBPlugin):  # type: ignore[misc]
    """The Epochs tab. Reading begins when the tab is first opened."""

    plugin_name = "epochs"

    def __init__(self, context: base_plugin.TBContext) -> None:
        self._context = context
        self._lock = threading.Lock()
        self._watcher: Watcher | None = None
        self._routes: Routes | None = None
        self._search: threading.Thread | None = None
        self._has_tables = False

    def is_active(self) -> bool:
        """Without data the tab must be inactive, or TensorBoard would open on it."""
        if self._watcher is not None and self._watcher.state.snapshot.files:
            return True
        # TensorBoard asks only while it has found no scalars, and itself knows nothing of tables.
        if not (self._has_tables or (self._search and self._search.is_alive())):
            self._search = threading.Thread(target=self._look_for_tables, daemon=True)
            self._search.start()
            self._search.join(_SEARCH_SECONDS)
        return self._has_tables

    def _look_for_tables(self) -> None:
        from tb_epochs_plugin.reading.logdir import Reader
        from tb_epochs_plugin.reading.roots import roots_of

        roots = roots_of(self._context.logdir, self._context.flags.logdir_spec)
        self._has_tables = Reader(roots).finds_tables()

    def data_plugin_names(self) -> tuple[str, ...]:
        """TensorBoard also shows the tab as soon as it has found data of these kinds itself."""
        return ("scalars", "histograms", self.plugin_name)

    def frontend_metadata(self) -> base_plugin.FrontendMetadata:
        return base_plugin.FrontendMetadata(es_module_path="/index.js", tab_name="Epochs")

    def get_plugin_apps(self) -> dict[str, Callable[..., Iterable[bytes]]]:
        return {f"/{route}": partial(self._serve, route) for route in ROUTES}

    def _serve(self, route: str, environ: dict[str, Any], start: Any) -> Iterable[bytes]:
        with self._lock:
            if self._routes is None:
                from tb_epochs_plugin.plugin.routes import Routes
                from tb_epochs_plugin.plugin.watcher import Watcher
                from tb_epochs_plugin.reading.roots import roots_of

                flags = self._context.flags
                roots = roots_of(self._context.logdir, flags.logdir_spec)
                self._watcher = Watcher(roots, given_of(flags, _PREFIX), flags.reload_interval)
                self._routes = Routes(self._watcher)
        return self._routes.serve(route, environ, start)


class EpochsLoader(base_plugin.TBLoader):  # type: ignore[misc]
    def define_flags(self, parser: argparse.ArgumentParser) -> None:
        add_given(parser.add_argument_group("epochs plugin"), _PREFIX)

    def load(self, context: base_plugin.TBContext) -> EpochsPlugin:
        return EpochsPlugin(context)
