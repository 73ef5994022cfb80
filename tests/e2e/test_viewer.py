"""The page that hdfg-draw writes, in headless Chromium."""

import json
import random

import pytest
from browser import Browser
from case_files import Case, each_case
from drawings import HOSTILE, design_named
from harness import EXAMPLES, design, hdfg

LENET = EXAMPLES / "lenet.yaml"

# The boxes that overlap a neighbour or leave their frame, and the edges that are no path or miss an end.
FAULTS = """(() => {
  const faults = [];
  const name = (box) => headingOf(box.item);
  const overlap = (a, b, at, size) => Math.min(a[at] + a[size], b[at] + b[size]) - Math.max(a[at], b[at]);
  for (const body of viewer.scene.boxes.values()) {
    (body.members ?? []).forEach((box, n) => {
      const inside = overlap(box, body, 'left', 'width') * overlap(box, body, 'top', 'height');
      if (!(inside > box.width * box.height - 1)) faults.push(`${name(box)} is outside`);
      for (const other of body.members.slice(n + 1)) {
        if (overlap(box, other, 'left', 'width') > 0 && overlap(box, other, 'top', 'height') > 0) {
          faults.push(`${name(box)} is on ${name(other)}`);
        }
      }
    });
    for (const {points, to} of body.links?.values() ?? []) {
      const [x, y] = viewer.scene.pointIn(body, points.at(-1));
      const box = to.box.item ? to.box : body;
      const touches = Math.abs(x - box.left - box.width / 2) < box.width / 2 + 1 &&
          Math.abs(y - box.top - box.height / 2) < box.height / 2 + 1;
      const isPath = points.every(({across, along}) => Number.isFinite(across + along));
      if (!touches || !isPath) faults.push(`an edge misses ${name(box)}`);
    }
  }
  return faults;
})()"""


class Page(Browser):
    def draw(self, *words):
        done = hdfg("draw", *words, "-o", "page.html")
        self.open("page.html")
        return done

    def texts(self, selector="#world text"):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map((each) => each.textContent)"
        )

    def place_of(self, text, selector="#world text"):
        """The middle of the first element with that text, on the screen."""
        box = self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})]"
            f".find((each) => each.textContent === {json.dumps(text)}).getBoundingClientRect().toJSON()"
        )
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def panel(self):
        return dict(zip(self.texts("#panel dt"), self.texts("#panel dd"), strict=True))

    def find(self, text):
        self.press("/")
        self.evaluate("document.activeElement.select()")
        self.type(text)
        self.press("Enter")


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser = Page(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.quit()


@pytest.fixture
def page(chromium):
    """It must raise no error and ask for no other file."""
    yield chromium
    assert chromium.complaints() == []
    assert len(chromium.events_named("Network.requestWillBeSent")) == 1


def test_a_click_opens_and_closes_an_instance(page):
    page.draw(LENET, "--depth", 0)
    closed = page.texts()
    assert "y = max(x, 0)" not in closed
    before = page.place_of("relu0: relu")

    page.click(before)

    assert "y = max(x, 0)" in page.texts()
    assert page.place_of("relu0: relu") == pytest.approx(before, abs=50)
    page.click(page.place_of("y = max(x, 0)"))
    assert "y = max(x, 0)" in page.texts()
    page.click(page.place_of("relu0: relu"))
    assert page.texts() == closed


def test_the_buttons_open_and_close_a_level(page):
    page.draw(EXAMPLES / "fir_stream.yaml", "--depth", 0)
    for button, shows_block, shows_state in [
        ("Open", True, False),
        ("Open", True, True),
        ("Close", True, False),
        ("Close", False, False),
    ]:
        page.click(page.place_of(f"{button} a level", "button"))
        assert ("lowpass: fir" in page.texts(), "history" in page.texts()) == (shows_block, shows_state)


def test_pan_zoom_and_fit(page):
    page.draw(LENET, "--depth", 0)
    page.press("0")
    first, second = page.place_of("conv1: conv"), page.place_of("conv2: conv")

    page.drag(first, (first[0] + 100, first[1] + 40))
    moved = page.place_of("conv1: conv")
    assert moved == pytest.approx((first[0] + 100, first[1] + 40), abs=1)
    page.scroll(moved, -400)
    assert page.place_of("conv1: conv") == pytest.approx(moved, abs=2)
    assert page.place_of("conv2: conv")[1] - moved[1] > 2 * (second[1] - first[1])
    page.click(page.place_of("Fit", "button"))
    assert page.place_of("conv1: conv") == pytest.approx(first, abs=1)


def test_search_opens_what_hides_a_match_and_the_panel_tells_of_it(page):
    page.draw(LENET, "--depth", 0, "--at", "Batch=2")
    rows = {
        row["scope"]: row
        for row in json.loads(hdfg("report", LENET, "--at", "Batch=2", "--json").stdout)["instances"]
    }

    page.find("FC2/weight")
    assert page.texts("#panel h2") == ["fc2/weight"]
    assert page.panel()["shape"] == "f32[10, 13]"
    assert page.panel()["size"].startswith("520 bytes")
    assert page.texts(".selected text") == ["weight: f32[10, 13]"]
    assert 0 < page.place_of("weight: f32[10, 13]")[1] < 800

    equation = "y[n, o] = sum[i](x[n, i] * weight[o, i]) + bias[o]"
    page.click(page.place_of(equation))
    line = LENET.read_text().splitlines().index(f"      - {equation}") + 1
    panel = page.panel()
    assert panel["equation"] == equation
    assert panel["doc"].startswith("Fully connected layer")
    assert panel["source"] == f"{LENET}:{line}\n- {equation}"
    assert (
        panel["cost"]
        == f"{rows['fc2']['operations']:,} operations\n{rows['fc2']['bytes']:,} bytes\nat Batch = 2"
    )

    page.find("rectifier")
    assert page.texts("#panel h2") == ["relu0"]
    page.find("no such thing")
    assert page.texts("#matches p") == ["Nothing matches"]


def test_params_and_the_legend_can_be_switched(page):
    page.draw(LENET)
    assert "bias: f32[3]" in page.texts()
    assert page.evaluate("byId('legend').getBoundingClientRect().height") == 0
    page.click(page.place_of(" Params", "label"))
    page.click(page.place_of(" Legend", "label"))
    assert "bias: f32[3]" not in page.texts()
    assert page.evaluate("byId('legend').getBoundingClientRect().height") > 0
    assert "param" in page.texts("#legend text")


@each_case
def test_every_case_is_laid_out_cleanly(page, script):
    case, rng = Case(script), random.Random(script.stem)
    page.draw(case.design, *case.bindings(), "--rankdir", rng.choice(["TB", "LR", "BT", "RL"]))
    assert page.evaluate(FAULTS) == []
    closable = page.evaluate("viewer.items.filter((item) => item.frame && item.look).map((item) => item.id)")
    for number in rng.choices(closable, k=3) if closable else []:
        page.evaluate(f"viewer.toggle(viewer.items[{number}])")
        assert page.evaluate(FAULTS) == []


def test_a_long_body_opens_in_steps(page):
    body = ["y = x", "{for: s < 3000, unroll: true, do: [y = stage(y)]}"]
    stage = "  stage:\n    args: [x: input f32, y: output f32]\n    body: [y = x * x]\n"
    page.draw(design(["x: input f32", "y: output f32"], body, others=stage))
    page.click(page.place_of("3,000 × stage"))
    assert page.texts().count("250 steps") == 12
    page.find("stage2999")
    assert "stage2999: stage" in page.texts()
    assert len(page.texts()) < 400
    assert page.evaluate(FAULTS) == []


@pytest.mark.parametrize("name", HOSTILE, ids=lambda name: name[:12].encode("unicode_escape").decode())
def test_a_name_stays_text(page, name):
    page.draw(design_named(name), "--depth", 0)
    page.find(name[:100])
    page.evaluate("viewer.reveal(viewer.items[1])")
    assert page.texts("#panel h2") == [f"{name}2"]
    assert page.panel()["doc"] == name
    assert page.evaluate("document.querySelectorAll('script, img').length") == 2


def test_the_memory_chart(page):
    page.draw(LENET, "--memory", "-O0", "--at", "Batch=1")
    page.find("relu0/y")
    assert page.panel()["size"] == "1,728 bytes, with padding"  # f32[1, 3, 11, 13]
    page.press("Escape")
    assert page.panel() == {}
    page.click(page.place_of("relu0/y"))
    assert page.texts("#panel h2") == ["relu0/y"]
