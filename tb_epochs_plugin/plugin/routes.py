"""The tab's routes. frontend/src/api.ts describes what they take and give."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from importlib import resources
from typing import Any, TypeVar

from tensorboard.backend import http_util
from werkzeug import Request, Response

from tb_epochs_plugin.model.catalog import Trainings
from tb_epochs_plugin.plugin.arguments import arguments_of
from tb_epochs_plugin.plugin.queries import (
    MOST_BYTES,
    BestQuery,
    ChartQuery,
    CsvQuery,
    Query,
    Refusal,
    ViewQuery,
    WhyQuery,
    parse,
)
from tb_epochs_plugin.plugin.turns import Turns
from tb_epochs_plugin.plugin.watcher import State, Watcher
from tb_epochs_plugin.reading.roots import folder_of, name_of, path_of
from tb_epochs_plugin.reading.snapshot import GIVEN_FILE
from tb_epochs_plugin.report.contents import Contents
from tb_epochs_plugin.report.page import TooLarge, page
from tb_epochs_plugin.settings.link import view_of
from tb_epochs_plugin.views.charts.chart import chart
from tb_epochs_plugin.views.charts.chart_table import chart_csv
from tb_epochs_plugin.views.ranking.ranking import rank
from tb_epochs_plugin.views.ranking.reply import copies, reply
from tb_epochs_plugin.views.scene.stage import Scene
from tb_epochs_plugin.views.text.json_text import to_json
from tb_epochs_plugin.views.trainings.overview import overview
from tb_epochs_plugin.views.trainings.why import corrections_of, why
from tb_epochs_plugin.views.values.metrics import metrics_of

_Kind = TypeVar("_Kind", bound=Query)


class Routes:
    """Each reply is made from one snapshot."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._turns = Turns()

    def serve(self, route: str, environ: dict[str, Any], start: Any) -> Iterable[bytes]:
        request = Request(environ)
        self._watcher.touch(reload="reload" in request.args)
        with self._turns.first():
            try:
                response = self._respond(route, request)
            except Refusal as refusal:
                response = _json(request, {"error": str(refusal)}, 400)
            if not response.is_streamed:
                yield from response(environ, start)
                return
        yield from response(environ, start)

    def _respond(self, route: str, request: Request) -> Response:
        state = self._watcher.state
        if route == "index.js":
            bundle = (resources.files("tb_epochs_plugin") / "static" / "index.js").read_bytes()
            return _reply(request, bundle, "text/javascript")
        if route == "status":
            loading = state.loading and dict(zip(("done", "total"), state.loading, strict=True))
            interval = self._watcher.interval
            status = {"version": state.version, "loading": loading, "reload_interval": interval}
            return _json(request, status | {"now": state.read_at})
        if (request.content_length or 0) > MOST_BYTES:
            raise Refusal(f"the body is larger than {MOST_BYTES >> 20} MiB")
        body = request.stream.read(MOST_BYTES)

        def asked(kind: type[_Kind]) -> tuple[_Kind, Trainings]:
            query = parse(body, kind)
            return query, self._watcher.trainings(state.snapshot, query.settings()[0])

        if route == "csv":
            return self._csv(*asked(CsvQuery))
        if route == "report":
            return self._report(self._scene(*asked(ViewQuery), state))
        answers: dict[str, Callable[[], object]] = {
            "overview": lambda: self._overview(*asked(Query), state),
            "scene": lambda: self._scene(*asked(ViewQuery), state).told(),
            "chart": lambda: _chart(*asked(ChartQuery)),
            "best": lambda: _best(*asked(BestQuery), state.read_at),
            "why": lambda: self._why(*asked(WhyQuery), state),
        }
        return _json(request, answers[route]())

    def _csv(self, query: CsvQuery, found: Trainings) -> Response:
        view = query.view(found, limited=False)
        metric = found.spelling.get(view.metric[0], view.metric[0])
        pieces = chart_csv(view, metric, query.looks if query.drawn else None)
        return _download(self._turns.in_between(pieces), "text/csv")

    def _scene(self, query: ViewQuery, found: Trainings, state: State) -> Scene:
        folder = folder_of(self._watcher.roots)
        return Scene(found, view_of(query.view), folder, state.read_at, state.loading is None)

    def _report(self, scene: Scene) -> Response:
        contents = Contents(", ".join(map(name_of, self._watcher.roots.values())), scene)
        if not contents.metrics:
            raise Refusal("a report needs at least one training and one of its charts")
        try:
            return _download([page(contents)], "text/html")
        except TooLarge as error:
            raise Refusal(str(error)) from error

    def _overview(self, query: Query, found: Trainings, state: State) -> dict[str, Any]:
        roots, (entered, errors) = self._watcher.roots, query.settings()
        told = overview(found, metrics_of(found), folder_of(roots), state.read_at)
        return told | {
            "logdir": ",".join(f"{name}:{path}" if name else path for name, path in roots.items()),
            "arguments": arguments_of(roots, self._watcher.flags),
            "logdir_missing": len(state.snapshot.missing) == len(roots),
            "trainings": [
                one | {"given_error": errors.get(one["name"])} for one in told["trainings"]
            ],
            "unsaved": corrections_of(found, state.snapshot, entered).unsaved() if entered else [],
        }

    def _why(self, query: WhyQuery, found: Trainings, state: State) -> dict[str, Any]:
        if (training := found.by_name.get(query.training)) is None:
            return {"readings": [], "tags": [], "earlier": [], "saved": []}
        saved = corrections_of(found, state.snapshot, {}).saved_for(training.name)
        for one in saved:
            one["file"] = path_of(self._watcher.roots, f"{one['file']}/{GIVEN_FILE}")
        return why(training, found) | {"saved": saved}


def _chart(query: ChartQuery, found: Trainings) -> dict[str, Any]:
    return chart(query.view(found))


def _best(query: BestQuery, found: Trainings, now: float) -> dict[str, Any] | None:
    ranking = rank(found, query.chosen(found), query.grouped(found), query.choices(), now)
    if ranking is None:
        return None
    texts = copies(ranking, query.names) if query.copies else None
    return reply(ranking, query.first, set(query.also)) | {"copies": texts}


def _download(content: Iterable[str], kind: str) -> Response:
    headers = {"Content-Disposition": "attachment", "X-Content-Type-Options": "nosniff"}
    return Response(content, headers=headers, content_type=f"{kind}; charset=utf-8")


def _json(request: Request, content: object, code: int = 200) -> Response:
    return _reply(request, to_json(content), "application/json", code)


def _reply(request: Request, body: bytes, content_type: str, code: int = 200) -> Response:
    response: Response = http_util.Respond(request, body, content_type, code)
    return response
