"""Serves Model Explorer's page with one program, on the loopback address.

Its own server would also ask the internet for a new version, take uploads, and hand any
file of the machine to any request. The page needs none of that to show a graph.
"""

import json
import re
from dataclasses import asdict
from pathlib import Path
from urllib.parse import quote

import flask
import model_explorer
from model_explorer.node_data_builder import ModelNodeData
from werkzeug import Response
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler
from werkzeug.serving import make_server as make_wsgi_server

from ...reports import View

_HOST = "127.0.0.1"

_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
"""The page may load nothing from elsewhere, not even its fonts."""

_JSON_ADAPTER = {"id": "builtin_json", "type": "adapter", "fileExts": ["json"]}
"""The page's own reader of graphs, which it uses only if the server lists it."""


class _Quiet(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: object) -> None:
        """Requests are not worth a line on the terminal."""


def make_server(view: View, title: str, port: int = 0) -> BaseWSGIServer:
    """A server that is bound, at `server.port`, and starts with `serve_forever()`.

    Port 0 takes a free one.
    """
    app = _application(view, title)
    return make_wsgi_server(_HOST, port, app, threaded=True, request_handler=_Quiet)


def _application(view: View, title: str) -> flask.Flask:
    page = Path(model_explorer.__file__).parent / "web_app"
    app = flask.Flask(__name__, static_folder=page, static_url_path="")
    # Another site's name that has been pointed at this address gets no answer.
    app.config["TRUSTED_HOSTS"] = [_HOST, "localhost"]
    answers: dict[str, object] = {
        "check_new_version": {"version": "", "runningVersion": ""},
        "get_extensions": [_JSON_ADAPTER],
        "load_graphs_json": {"graphs": [asdict(graph) for graph in view.graphs]},
        "load_node_data": {"content": ModelNodeData(view.node_data).to_json_string()},
    }

    def index() -> Response:
        if "data" in flask.request.args:
            return app.send_static_file("index.html")
        return flask.redirect(f"/?data={quote(json.dumps(_to_open(view, title)))}")

    def answer(question: str) -> flask.Response:
        if question not in answers:
            flask.abort(404)
        return flask.jsonify(answers[question])

    def confine(response: flask.Response) -> flask.Response:
        response.headers["Content-Security-Policy"] = _POLICY
        return response

    app.add_url_rule("/", view_func=index)
    app.add_url_rule("/api/v1/<question>", view_func=answer)
    app.after_request(confine)
    return app


def _to_open(view: View, title: str) -> dict[str, object]:
    """What the page reads from its address: which graphs and colours to ask for."""
    name = re.sub(r"[/\\]", "_", title)
    colours = [f"node_data://{view.colouring}/0"] if view.node_data else []
    return {"models": [{"url": f"graphs://{name}/0"}], "nodeData": colours}
