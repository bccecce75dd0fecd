import json
import lzma
import shutil
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager

import pytest
from model_explorer.extension_manager import ExtensionManager
from playwright.sync_api import sync_playwright

from support.command import anf
from support.corpus import CORPUS, ROOT, needs_corpus
from support.mlir import parse
from xdsl_anf import reports
from xdsl_anf.dialect.text import encode
from xdsl_anf.driver import apply_passes, load
from xdsl_anf.driver.viewer import make_server
from xdsl_anf.formats import extras

EXAMPLES = ROOT / "examples"

_LABELS = "me_test.renderers[0].nodesToRender.map(each => each.node.label)"

_QUIET = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--enable-unsafe-swiftshader",
]


@contextmanager
def served(view):
    server = make_server(view, "a model")
    thread = threading.Thread(target=server.serve_forever)
    thread.start()
    try:
        yield f"http://{server.host}:{server.port}"
    finally:
        server.shutdown()
        thread.join()


@pytest.fixture
def page():
    if (program := shutil.which("chromium")) is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        page = browser.new_page(viewport={"width": 1300, "height": 800})
        page.set_default_timeout(120_000)
        yield page
        browser.close()


def drawn(page):
    """The label of each box on the canvas, which the page offers to tests."""
    page.wait_for_function(
        "window.me_test?.renderers[0]?.nodesToRender.length", polling=200
    )
    return page.evaluate(_LABELS)


def act_on(page, label, action):
    """Calls a handler of the mouse, on the first box with that label."""
    page.evaluate(
        f"""label => {{
            const renderer = me_test.renderers[0];
            const {{node}} = renderer.nodesToRender.find(n => n.node.label === label);
            renderer.{action};
        }}""",
        label,
    )


def unfold(page, label):
    before = len(drawn(page))
    act_on(page, label, "handleToggleExpandCollapse(node)")
    page.wait_for_function(f"{_LABELS}.length > {before}", polling=200)


def select(page, label):
    """The page drops a selection that comes before its first layout has ended."""
    panel = page.locator("info-panel")
    for _ in range(100):
        act_on(page, label, "handleSelectNode(node.id)")
        page.wait_for_timeout(500)
        if "op name" in panel.text_content():
            return panel.text_content()
    raise AssertionError(f"{label} was not selected")


def values(view):
    data = view.node_data.values()
    return sorted(str(r.value) for graph in data for r in graph.results.values())


def test_layers_are_namespaces_and_state_is_left_out():
    result = anf("view", EXAMPLES / "digits_step.ir", "--json")
    (graph,) = json.loads(result.stdout)["graphs"]
    nodes = {node["id"]: node for node in graph["nodes"]}
    spaces = {(node["label"], node["namespace"]) for node in nodes.values()}
    assert ("Conv2D", "blocks/1/conv") in spaces
    assert ("blocks.1.conv.weight", "blocks/1/conv") in spaces
    assert ("BatchNormGrad", "blocks (backward)/0/norm") in spaces
    assert not {"Load", "UpdateState"} & {label for label, _ in spaces}
    edges = [edge for node in nodes.values() for edge in node["incomingEdges"]]
    assert edges
    assert all(edge["sourceNodeId"] in nodes for edge in edges)
    with_state = reports.view(load(EXAMPLES / "digits_step.ir"), state=True)
    assert "Load" in {node.label for node in with_state.graphs[0].nodes}


def test_each_colouring():
    loop, smaller = load(EXAMPLES / "loop.dat"), load(EXAMPLES / "loop.dat")
    apply_passes(smaller, "anf-dce")
    assert values(reports.view(loop)) == []
    assert values(reports.view(loop, colour="dead")) == ["dead"] * 3
    assert values(reports.view(loop, before=smaller)).count("added") == 4
    assert "fails" in values(reports.view(load(EXAMPLES / "analyze_fail.ir")))
    model = load(EXAMPLES / "digits.mindir")
    macs = values(reports.view(model, colour="cost"))
    assert sum(map(int, macs)) == reports.cost(model).macs


def test_model_explorers_own_command_finds_the_adapter():
    manager = ExtensionManager(["xdsl_anf.driver.viewer"])
    manager.load_extensions()
    answer = manager.run_cmd(
        {
            "extensionId": "xdsl_anf",
            "cmdId": "convert",
            "modelPath": str(EXAMPLES / "classifier.mlir"),
            "settings": {},
        }
    )
    assert "MatMul" in {node["label"] for node in answer["graphs"][0]["nodes"]}


def test_the_server_gives_out_the_graph_and_nothing_else():
    def status(path, **headers):
        request = urllib.request.Request(address + path, headers=headers)
        try:
            with urllib.request.urlopen(request) as response:
                return response.status
        except urllib.error.HTTPError as error:
            with error:
                return error.code

    with served(reports.view(load(EXAMPLES / "loop.dat"))) as address:
        assert address.startswith("http://127.0.0.1:")
        assert status("/api/v1/load_graphs_json") == 200
        assert status("/api/v1/load_graphs_json", Host="other.example") == 400
        assert status(f"/api/v1/read_text_file?path={EXAMPLES}/loop.dat") == 404


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    result = anf("view", EXAMPLES / "loop.dat")
    assert result.exit_code == 2
    assert "pip install '.[view]'" in result.stderr


@needs_corpus
def test_a_training_step_opens_folded_and_shows_a_source_line(page, tmp_path):
    packed = CORPUS / "large/resnet50_train.21_validate.ir.xz"
    (tmp_path / "step.ir").write_bytes(lzma.decompress(packed.read_bytes()))
    with served(reports.view(load(tmp_path / "step.ir"))) as address:
        page.goto(address)
        top = drawn(page)
        assert {"features", "features (backward)", "head", "optimizer"} <= set(top)
        assert len(top) < 20
        assert "MatMul" not in top
        unfold(page, "head")
        assert ".py:" in select(page, "MatMul")


def test_names_stay_text_in_the_page(page):
    hostile = "<img src=x onerror=window.hacked=1>"
    name = encode(hostile)
    module = parse(f"""
    anf.graph @"{name}"(%x) {{
      %a = anf.primitive "{name}"(%x) ["{name}" = "{name}"] loc("n"("{name}":1:0))
      anf.return %a
    }}""")
    with served(reports.view(module)) as address:
        page.goto(address)
        assert hostile in drawn(page)
        assert f"{hostile}:1" in select(page, hostile)
        assert page.locator("img[src=x]").count() == 0
        assert page.evaluate("window.hacked") is None
