import base64
import re
import shutil

import cv2
import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import enface
from enface import EnfaceError
from enface.evaluation.evidence import Evidence, Shot, heat_map
from enface.evaluation.metrics import Truth
from enface.evaluation.table import rows_of
from enface.face.pose import to_pixels

NAME = "<img src=x onerror=alert(1)> & {{ 7 * 7 }} é.avatar"
PLAY = """async () => {
    const video = document.querySelector("video");
    video.muted = true;
    await video.play();
    return [video.videoWidth, video.duration];
}"""


@pytest.fixture(scope="module")
def reported(avatar, paper_avatars, take, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    avatars = [shutil.copy(avatar.path, folder / NAME), *(e.avatar for e in paper_avatars.values())]
    path = folder / "report.html"
    return enface.evaluate(avatars, take, report=path, lpips=False), path


@pytest.mark.skipif(not shutil.which("chromium"), reason="there is no chromium on the PATH")
def test_shows_everything_in_a_browser_and_loads_nothing(reported):
    evaluation, path = reported
    assert {file.name for file in path.parent.iterdir()} == {NAME, "report.html"}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, asked = browser.new_page(viewport={"width": 400, "height": 800}), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(path.as_uri())
        assert page.evaluate(PLAY) == [4 * 256, pytest.approx(evaluation.frames / 25, abs=0.1)]
        assert NAME in page.locator("li code").first.inner_text()
        headings = page.locator("thead th").all_inner_texts()
        assert headings[1:4] == ["1. fast", "2. egocentric", "3. pix2pix"]
        cells = [row.split("\t") for row in page.locator("tbody tr").all_inner_texts()]
        assert cells == rows_of(evaluation)
        assert page.locator(".maps img").count() == 3
        assert page.locator(".misses figure").count() >= 3 * 2  # 3 s may hold two moments
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
    assert [url for url in asked if not url.startswith("data:")] == [path.as_uri()]


def test_the_curves_are_the_ones_that_were_scored(reported):
    evaluation, path = reported
    lines = re.findall(r' d="([^"]+)"', path.read_text())
    heights = [np.array(re.findall(r" ([\d.]+)", line), float) for line in lines]
    assert [len(each) for each in heights] == [evaluation.frames] * 12
    fast = next(iter(evaluation.avatars.values()))
    assert np.corrcoef(*heights[:2])[0, 1] == pytest.approx(fast.mouth.correlation, abs=0.01)


def test_the_heat_maps_are_hottest_for_the_worst_avatar(reported):
    evaluation, path = reported
    scale, levels = heat_map(np.arange(81.0)[None])[0].astype(int), []
    for text in re.findall(r'heat map of [^"]+" src="[^,]+,([^"]+)"', path.read_text()):
        picture = cv2.imdecode(np.frombuffer(base64.b64decode(text), np.uint8), cv2.IMREAD_COLOR)
        levels.append(np.abs(picture[..., None, ::-1] - scale).sum(-1).argmin(-1).mean())
    errors = [scores.error.mean for scores in evaluation.avatars.values()]
    assert levels[0] == pytest.approx(errors[0], rel=0.15)
    assert np.argmin(levels) == np.argmin(errors)


def test_the_worst_frames_are_the_worst_of_separate_moments(take, tmp_path):
    [front], [ego], [points] = (read(np.array([0])) for read in (take.front, take.ego, take.points))
    truth = Truth(front // 2, to_pixels(points, 192), np.zeros(3), False)
    evidence = Evidence({"a": "fast"}, take.manifest, tmp_path / "a.mp4")
    for time_s, miss in {0: 5, 2: 30, 2.5: 40, 2.9: 35, 5: 1, 7: 20, 9: 9, 11: 8, 13: 2}.items():
        evidence.add(Shot(time_s, ego, truth, {"a": truth.rgb + np.uint8([miss, 0, 0])}))
    evidence.close()
    worst = [(miss.time_s, round(miss.face_error)) for miss in evidence.worst["a"]]
    assert worst == [(2.5, 40), (7, 20), (9, 9), (11, 8)]


def test_replaces_nothing_unasked(reported, avatar, take):
    with pytest.raises(EnfaceError, match="--force"):
        enface.evaluate(avatar, take, report=reported[1])
    with pytest.raises(EnfaceError, match=r"name an \.html file"):
        enface.evaluate(avatar, take, report=avatar.path, force=True)
