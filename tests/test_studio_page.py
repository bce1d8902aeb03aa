"""The studio in a real browser."""

import re
import shutil

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

import enface
from benchmarks.browser import (
    CHROMIUM,
    as_camera,
    chromium,
    in_step,
    studio_command,
    turn_on_cameras,
)
from benchmarks.wifi_camera import MjpegCamera, jpegs_of, until
from enface.face.points import openings
from enface.face.tracker import FaceTracker
from enface.media.pictures import encoded
from enface.media.reading import Video
from enface.studio import clean_plate
from enface.studio.studio import Studio

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on the PATH")
expect.set_options(timeout=240_000)  # only to end a run that fails
MARKUP = '<img src=x onerror=alert(1)> ../"é"'


@pytest.fixture(scope="module")
def webcam(footage, tmp_path_factory):
    video = Video.open(footage.front)
    pictures = (frame.rgb for frame in video.frames())
    return as_camera(pictures, video.size, 25, tmp_path_factory.mktemp("webcam") / "front.y4m")


@pytest.fixture
def studio(tmp_path):
    with Studio(tmp_path / "library") as running:
        yield running


def errors_of(page):
    errors = []
    page.on("console", lambda said: said.type == "error" and errors.append(said.text))
    page.on("pageerror", errors.append)
    page.on("dialog", errors.append)
    return errors


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def heading(page, words):
    return page.get_by_role("heading", name=words)


def face_of(page):
    """The middle of the live picture, in grey."""
    shot = page.get_by_alt_text("The avatar, live").screenshot()
    grey = cv2.imdecode(np.frombuffer(shot, np.uint8), cv2.IMREAD_GRAYSCALE)
    return cv2.resize(grey, (96, 72), interpolation=cv2.INTER_AREA)[20:55, 33:63].astype(int)


def measure_background_contrast(page):
    """The range of intensity in the live image's top right corner."""
    screenshot = page.get_by_alt_text("The avatar, live").screenshot()
    gray = cv2.imdecode(np.frombuffer(screenshot, np.uint8), cv2.IMREAD_GRAYSCALE)
    return np.ptp(cv2.resize(gray, (96, 72), interpolation=cv2.INTER_AREA)[3:25, 80:93])


def measure_lip_range(page, tracker):
    """The range of the gap between the lips over ten live images, in eye spans."""
    gaps = []
    for _ in range(10):
        screenshot = page.get_by_alt_text("The avatar, live").screenshot()
        rgb = cv2.imdecode(np.frombuffer(screenshot, np.uint8), cv2.IMREAD_COLOR_RGB)
        gaps.append(openings(tracker.track(rgb))[0])
    return np.ptp(gaps)


def wait_until_loaded(image):
    until(lambda: image.evaluate("image => image.naturalWidth"), 120)


def until_it_moves(page):
    until(lambda: page.locator("#live-avatar").evaluate("image => image.naturalWidth"), 120)
    first = face_of(page)
    until(lambda: np.abs(face_of(page) - first).max() > 25, 120)


def test_from_an_empty_library_to_a_live_avatar(footage, webcam, tmp_path):
    glasses, library = MjpegCamera(jpegs_of(footage.ego, 750), 25), tmp_path / "library"
    with studio_command(library) as url, chromium(webcam) as page:
        errors = errors_of(page)
        page.goto(url + "#library")
        expect(page.get_by_text("No avatars yet")).to_be_visible()
        page.get_by_role("link", name="Record one").click()
        turn_on_cameras(page, glasses.url)
        expect(page.locator("#front-card")).to_contain_text("well lit and in view")
        page.get_by_role("link", name="Continue").click()
        page.get_by_role("radio", name="Keep it").check()
        with in_step(glasses, url):
            button(page, "Start recording").click()
            expect(heading(page, "Listen quietly")).to_be_visible()
            expect(page.get_by_text("Read aloud", exact=True)).to_be_visible()
            expect(page.get_by_role("listitem").filter(has_text="Open mouth")).to_have_class("full")
            expect(page.locator("#clock")).to_contain_text(re.compile(r"^(0:[2-5]|[12]:)"))
            button(page, "Finish now").click()

        checking, refused = heading(page, "Check “Take”"), heading(page, "could not be prepared")
        expect(checking.or_(refused)).to_be_visible()
        if refused.is_visible():  # on a busy machine, the cameras stutter too much to be matched
            expect(page.locator("#halted-words")).to_contain_text("give an offset")
            page.get_by_role("spinbutton", name="Offset").fill("0")
            button(page, "Try again").click()
        expect(checking).to_be_visible()
        expect(page.get_by_text("The two cameras were matched")).to_be_visible()
        until(lambda: page.locator("#contact").evaluate("image => image.naturalWidth"))
        page.get_by_label("Name", exact=True).fill(MARKUP)
        page.get_by_label("Minutes to train").fill("0.6")
        page.keyboard.press("Enter")
        expect(page.locator("#working-preview")).to_be_visible()
        page.reload()
        expect(page.locator("#working-left")).to_contain_text("left")
        button(page, "Stop").click()
        button(page, "Resume").click()
        expect(heading(page, f"“{MARKUP}” is ready")).to_be_visible()
        expect(page.locator("#findings")).to_contain_text("The mouth")
        expect(page.locator("#advice")).to_contain_text("Record the whole script")
        for result in ("recorded", "cutout"):
            wait_until_loaded(page.locator(f"#result-{result}"))

        button(page, "Go live").click()
        background = page.get_by_role("combobox", name="Background")
        expect(background.locator(":checked")).to_have_text("My recorded room")
        button(page, "Start").click()
        expect(page.locator("#live-state")).to_have_text("Live")
        until_it_moves(page)
        page.get_by_role("combobox", name="Head").select_option("still")
        tracker = FaceTracker()
        until(lambda: measure_lip_range(page, tracker) > 0.04, 120)
        button(page, "Pause").click()
        expect(page.locator("#live-state")).to_have_text("At rest: paused")
        # At rest the avatar still blinks and breathes, but it does not talk.
        until(lambda: all(measure_lip_range(page, tracker) < 0.015 for _ in range(2)), 120)
        assert measure_background_contrast(page) > 10
        background.select_option("plain")
        until(lambda: measure_background_contrast(page) < 3, 120)
        page.reload()
        expect(background).to_have_value("plain")
        background.select_option("recorded")
        page.get_by_role("checkbox", name="Blur").check()
        until(lambda: page.request.get(f"{url}state.json").json()["call"]["looks"]["blur"])
        page.get_by_role("link", name="Library").click()
        expect(page.get_by_text("Holds the room")).to_have_count(2)
        assert errors == []
    glasses.unplug()
    [file] = (library / "avatars").glob("*.avatar")
    assert enface.Avatar.load(file).drivers == ["ego"]
    assert not list((library / "avatars").rglob("*.png"))


def test_a_closed_tab_keeps_the_recording(studio, webcam):
    with chromium(webcam) as page:
        page.goto(studio.addresses["Studio"])
        button(page, "Turn on the cameras").click()
        page.get_by_role("link", name="Continue").click()
        button(page, "Start recording").dblclick(delay=200)
        expect(page.locator("#clock")).to_contain_text(re.compile(r"^0:(0[5-9]|[1-5])"))
        page.close()
        until(lambda: studio.desk.state().job)
    [video] = studio.desk.library.videos("Take").values()
    assert list(Video.open(video).frames((16, 16)))[-1].time_s > 4


def test_the_room_choice_and_the_clean_plate_survive_a_reload(studio, short_stranger, monkeypatch):
    monkeypatch.setattr(clean_plate, "COUNTDOWN_S", 1.5)
    camera = MjpegCamera(jpegs_of(short_stranger, 5))
    with chromium() as page:
        errors = errors_of(page)
        page.set_viewport_size({"width": 340, "height": 700})
        page.goto(studio.addresses["Studio"])
        front = page.get_by_role("group", name="Frontal camera")
        front.get_by_role("combobox", name="Camera").select_option("address")
        front.get_by_label("Address").fill(camera.url)
        button(page, "Turn on the cameras").click()
        page.get_by_role("link", name="Continue").click()
        expect(page.get_by_role("radio", name="Leave it out")).to_be_checked()
        for image in page.locator("#record-room img").all():
            wait_until_loaded(image)
        page.get_by_role("radio", name="Keep it").check()
        button(page, "Capture the empty room").click()
        expect(heading(page, "Step out of view")).to_be_visible()
        expect(page.locator("#plate-state")).to_contain_text("A face is still in view")
        camera.jpegs = [encoded(np.full((300, 400, 3), 120, np.uint8), ".jpg")] * 5
        button(page, "Capture the empty room").click()
        expect(page.locator("#plate-state")).to_contain_text("Captured")
        page.reload()
        wait_until_loaded(page.get_by_alt_text("The empty room"))
        expect(page.get_by_role("radio", name="Keep it")).to_be_checked()
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        button(page, "Discard it").click()
        expect(page.get_by_alt_text("The empty room")).to_be_hidden()
        assert errors == []
    camera.unplug()


def test_an_added_video_asks_about_the_room_and_can_drop_it_later(studio, short_stranger):
    with chromium() as page:
        errors = errors_of(page)
        page.goto(studio.addresses["Studio"])
        page.get_by_label("Frontal video").set_input_files(short_stranger)
        button(page, "Add the videos").click()
        expect(page.get_by_role("radio", name="Leave it out")).to_be_checked()
        for image in page.locator("#halted-room img").all():
            wait_until_loaded(image)
        page.get_by_role("radio", name="Keep it").check()
        button(page, "Prepare").click()
        expect(page.locator("#plan-room")).to_contain_text("holds your room")
        page.get_by_text("Keep the room, or leave it out").click()
        expect(page.get_by_role("radio", name="Keep it")).to_be_checked()
        page.get_by_role("radio", name="Leave it out").check()
        button(page, "Prepare with this choice").click()
        expect(page.locator("#plan-room")).to_contain_text("is cut out")
        page.get_by_role("link", name="Library").click()
        expect(page.locator("#takes")).to_contain_text("Cut out, no room")
        assert errors == []
    assert not list(studio.desk.library.take("front").glob("recorded*"))


def test_a_denied_camera_and_a_file_that_is_no_video_say_what_to_do(studio, tmp_path):
    (notes := tmp_path / "notes.mp4").write_text("no video")
    with chromium(is_allowed=False) as page:
        page.goto(studio.addresses["Studio"])
        button(page, "Turn on the cameras").click()
        expect(page.get_by_role("alert")).to_contain_text("allow it with the camera icon")
        page.get_by_label("Frontal video").set_input_files(notes)
        button(page, "Add the videos").click()
        expect(page.get_by_role("alert")).to_contain_text("Cannot read “notes.mp4” as a video")
        studio.stop()
        expect(heading(page, "The studio is not running")).to_be_visible()


def test_a_webcam_drives_through_changes_and_reloads(studio, avatar, webcam):
    shutil.copy(avatar.path, studio.desk.library.avatar("Me"))
    with chromium(webcam) as page:
        errors = errors_of(page)
        page.goto(studio.addresses["Studio"])
        page.get_by_role("combobox", name="Driver").select_option("face")
        page.get_by_role("combobox", name="Head").select_option("still")  # so only the face moves
        button(page, "Start").click()
        expect(page.locator("#live-state")).to_have_text("Live")
        until_it_moves(page)
        expect(page.locator("#virtual-state")).not_to_contain_text("when you go live")
        page.get_by_role("combobox", name="Background").select_option("colour")
        until(lambda: studio.desk.state().call.looks.background == "#35505f")
        button(page, "Pause").click()
        page.get_by_role("switch").uncheck()
        until(lambda: (call := studio.desk.state().call) and not call.hookup.virtual_camera)
        page.reload()
        expect(page.get_by_role("combobox", name="Background")).to_have_value("colour")
        expect(page.locator("#live-state")).to_have_text("At rest: paused")
        button(page, "Resume").click()
        for step in ["Library", "Go live"] * 5:  # a stream that was kept would block the page
            page.get_by_role("link", name=step, exact=True).click()
        expect(page.locator("#live-state")).to_have_text("Live")
        button(page, "End").click()
        expect(page.locator("#live-state")).to_have_text("Not live")
        assert errors == []


def test_the_library_works_from_the_keyboard_in_a_narrow_window(studio, avatar, tmp_path):
    with chromium() as page:
        errors = errors_of(page)
        page.set_viewport_size({"width": 340, "height": 700})
        page.goto(studio.addresses["Studio"] + "#library")
        page.locator("#import-file").set_input_files(avatar.path)
        button(page, "Rename me").press("Enter")
        page.keyboard.type(MARKUP + "\n")
        with page.expect_download() as download:
            page.get_by_role("link", name=f"Export {MARKUP}").press("Enter")
        assert download.value.path().read_bytes() == avatar.path.read_bytes()
        for step in ("Set up", "Record", "Train", "Go live", "Library"):
            page.get_by_role("navigation").get_by_role("link", name=step).press("Enter")
            expect(page.locator("h1:focus")).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") == 340
        button(page, f"Delete {MARKUP}").press("Enter")
        page.keyboard.press("Shift+Tab")
        page.keyboard.press("Enter")
        expect(page.get_by_text("No avatars yet")).to_be_visible()
        assert errors == []
    assert list((tmp_path / "library/avatars").iterdir()) == []
