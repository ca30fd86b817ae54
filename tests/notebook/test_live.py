"""What a person sees in a running kernel, and what papermill sees instead."""

import pytest
from jupyter_client.manager import start_new_kernel

START = "n = 10\nimport recfolio as rf\npage = rf.Page(globals())"
SLIDER = "page.explore('k', [1, 2, 3, 4], [1, 2, 4], lambda k: ['item'] * k)"
# The cell waits for its progress line, so that the test does not depend on the machine's speed.
SLOW = """
import time
from tqdm import tqdm
from recfolio.engine.progress import BAR
shown, publisher = [], get_ipython().display_pub
usual = publisher.publish
publisher.publish = lambda data, **more: (usual(data, **more), shown.append(str(data)))
for _ in tqdm(range(600), "Fitting", **BAR):
    time.sleep(0.1)
    if "Fitting" in "".join(shown):
        break
"""


@pytest.fixture(scope="module")
def run():
    manager, client = start_new_kernel()

    def run(code, live=True):
        messages = []
        reply = client.execute_interactive(code, allow_stdin=live, output_hook=messages.append)
        assert reply["content"]["status"] == "ok", reply["content"]
        assert not [one for one in messages if one["msg_type"] == "stream"]
        return [one["content"]["data"] for one in messages if "display_data" in one["msg_type"]]

    run(START)
    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_a_person_gets_a_slider_and_papermill_three_positions(run):
    assert any("application/vnd.jupyter.widget-view+json" in data for data in run(SLIDER))
    hidden = "import sys; sys.modules['ipywidgets'] = None\n"
    for shown in (run(SLIDER, live=False), run(hidden + SLIDER)):
        (table,) = (data["text/plain"] for data in shown if "text/html" in data)
        assert "k: 1 k: 2 k: 4" in table and table.count("item") == 7


def test_a_slow_cell_shows_its_progress_and_leaves_nothing_behind(run):
    *meanwhile, last = (data["text/plain"] for data in run(SLOW))
    assert any(line.startswith("Working for") and "Fitting" in line for line in meanwhile)
    assert last == ""
