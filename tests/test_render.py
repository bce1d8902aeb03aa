import shutil

import cv2
import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import enface
from enface import EnfaceError
from enface.media.reading import Video

PLAY = """async () => {
    const video = document.querySelector("video");
    await video.play();
    await new Promise((ended) => video.addEventListener("ended", ended));
    return [video.videoWidth, video.duration, video.webkitAudioDecodedByteCount > 0];
}"""


def pictures(path):
    return np.array([frame.rgb for frame in Video.open(path).frames()]).astype(int)


@pytest.mark.parametrize("name", ["out.mp4", "out.webm"])
def test_keeps_uneven_timing_and_the_sound(avatar, footage, excerpt, tmp_path, name):
    times_s = np.cumsum([0, *np.random.default_rng(0).uniform(0.03, 0.09, 49)])
    ego = excerpt(footage.ego, 50, times_s=times_s)
    result = Video.open(enface.render(avatar.path, ego, tmp_path / name))
    assert [frame.time_s for frame in result.frames()] == pytest.approx(times_s, abs=0.002)
    said, heard = (
        np.hstack(list(video.sound()))[0, :120_000] for video in (Video.open(ego), result)
    )
    assert np.corrcoef(said, heard)[0, 1] > 0.9


def test_shows_what_the_animator_gives(avatar, short_ego, tmp_path):
    animator = avatar.animator()
    expected = [animator.step(rgb, time_s) for time_s, rgb in Video.open(short_ego).frames()]
    shown = pictures(enface.render(avatar, short_ego, tmp_path / "out.mp4"))
    assert np.abs(shown - expected).mean() < 2.5


def test_transparent_frames(avatar, short_ego, tmp_path):
    folder = enface.render(avatar, short_ego, tmp_path / "frames", background="transparent")
    assert len(list(folder.glob("*.png"))) == 25
    alpha = cv2.imread(str(folder / "000024.png"), cv2.IMREAD_UNCHANGED)[..., 3]
    assert np.median(alpha[:20, -20:]) == 0 and np.median(alpha[86:106, 86:106]) == 255


def test_follows_a_pose_file_and_says_when_it_cannot(avatar, short_ego, tmp_path, caplog):
    (tmp_path / "poses.csv").write_text("time_s,yaw\n0,0\n0.9,80\n")
    turning = pictures(
        enface.render(avatar, short_ego, tmp_path / "a.mp4", pose=tmp_path / "poses.csv")
    )
    still = pictures(enface.render(avatar, short_ego, tmp_path / "b.mp4", pose="still"))
    gaps = np.abs(turning - still).mean((1, 2, 3))
    assert gaps[-1] > 3 * gaps[0]
    assert "held to what this avatar can draw" in caplog.text


def test_warns_of_a_video_from_another_view(avatar, footage, excerpt, short_ego, tmp_path, caplog):
    upside_down = excerpt(footage.ego, 5, lambda _, rgb: np.ascontiguousarray(rgb[::-1, ::-1]))
    for video in (short_ego, upside_down, excerpt(footage.front, 5)):
        caplog.clear()
        enface.render(avatar, video, tmp_path / "out.mp4", force=True)
        assert ("does not look like" in caplog.text) == (video != short_ego)


def test_never_replaces_its_own_input(avatar, short_ego):
    with pytest.raises(EnfaceError, match="also an input"):
        enface.render(avatar, short_ego, short_ego, force=True)


@pytest.mark.parametrize(
    ("name", "choices", "cause"),
    [
        ("out.mp4", {"background": None}, "cannot be transparent"),
        ("out.gif", {}, "cannot write .gif"),
        ("out.mp4", {"pose": "wobbly"}, "natural, still or"),
        ("out.mp4", {"driver": "bus"}, "choose from ego"),
    ],
)
def test_refuses_what_it_cannot_do(avatar, short_ego, tmp_path, name, choices, cause):
    with pytest.raises(EnfaceError, match=cause):
        enface.render(avatar, short_ego, tmp_path / name, **choices)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not shutil.which("chromium"), reason="there is no chromium on the PATH")
@pytest.mark.parametrize(("name", "background"), [("a.mp4", "#2060c0"), ("a.webm", None)])
def test_plays_in_a_browser(avatar, short_ego, tmp_path, name, background):
    enface.render(avatar, short_ego, tmp_path / name, background=background)
    behind = "white" if background else "#2060c0"
    (tmp_path / "page.html").write_text(
        f'<video src="{name}" style="background: {behind}"></video>'
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.goto((tmp_path / "page.html").as_uri())
        assert page.evaluate(PLAY) == [192, pytest.approx(1, abs=0.05), True]
        shot = page.locator("video").screenshot()
    shown = cv2.imdecode(np.frombuffer(shot, np.uint8), cv2.IMREAD_COLOR)[..., ::-1].astype(int)
    animator = avatar.animator(background="#2060c0")
    *_, last = (animator.step(rgb, time_s) for time_s, rgb in Video.open(short_ego).frames())
    assert np.abs(shown - last).mean() < 4
