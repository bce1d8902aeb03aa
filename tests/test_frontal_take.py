import json
from itertools import islice

import cv2
import numpy as np
import pytest

import enface
from enface import EnfaceError
from enface.cli.main import main
from enface.media.reading import Video


def test_from_a_frontal_video_to_a_driven_one(
    stranger, excerpt, take, short_stranger, tmp_path, capfd
):
    folder, avatar, video = (str(tmp_path / name) for name in ("take", "me.avatar", "out.mp4"))
    assert (
        main(["prepare", "--front", str(excerpt(stranger, 60)), "--size", "128", "-o", folder]) == 0
    )
    assert not list((tmp_path / "take").glob("ego*"))
    training = ["train", folder, "--consent", "--others", str(take.path), "--minutes", "0.02"]
    assert main([*training, "-o", avatar]) == 0
    assert main(["render", avatar, str(short_stranger), "-o", video]) == 0
    assert len(list(Video.open(video).frames())) == 25
    capfd.readouterr()
    assert main(["evaluate", avatar, "--driving", str(short_stranger)]) == 0
    assert "Gaze correlation" in capfd.readouterr().out
    assert main(["evaluate", avatar, "--driving", *[str(short_stranger)] * 2, "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["frames"] == 50
    assert main(["render", avatar, video, "--driver", "ego", "-o", folder + ".mp4"]) == 1
    assert "only the face driver" in capfd.readouterr().err


def test_what_needs_a_glasses_view_says_so(frontal_take, take, stranger, avatar, tmp_path):
    output = tmp_path / "out"
    with pytest.raises(EnfaceError, match="no glasses view"):
        enface.train(frontal_take, output, recipe="pix2pix")
    with pytest.raises(EnfaceError, match="all with --ego, or all without"):
        enface.train([take, frontal_take], output, consent=True)
    with pytest.raises(EnfaceError, match="no glasses view"):
        enface.evaluate(avatar, frontal_take, driver="ego")
    with pytest.raises(EnfaceError, match="give --ego too"):
        enface.prepare(stranger, output=output, offset=1)
    with pytest.raises(EnfaceError, match="has no folder"):
        enface.prepare(stranger, output)


@pytest.mark.parametrize("start", [0, 60])
def test_another_persons_face_is_left_out(footage, stranger, excerpt, tmp_path, start):
    others = [frame.rgb for frame in islice(Video.open(stranger).frames(), 40)]
    cut = excerpt(
        footage.front, 160, lambda k, rgb: others[k - start] if 0 <= k - start < 40 else rgb
    )
    take = enface.prepare(cut, output=tmp_path, size=64)
    assert (take.manifest.dropped.other_person, take.manifest.frames) == (40, 120)
    assert not any(start <= round(25 * time_s) < start + 40 for time_s in take.times_s)


def test_a_person_in_pieces_is_still_one_person(footage, excerpt, tmp_path):
    pieces = excerpt(footage.front, 750, lambda k, rgb: rgb if k % 40 else 0 * rgb)
    assert enface.prepare(pieces, output=tmp_path, size=64).manifest.dropped.other_person == 0


def test_the_person_who_stays_outlasts_a_larger_guest(footage, stranger, excerpt, tmp_path):
    guest = [
        cv2.resize(f.rgb[30:270, 40:360], (400, 300))
        for f in islice(Video.open(stranger).frames(), 30)
    ]
    both = excerpt(
        footage.front, 120, lambda k, rgb: np.hstack([rgb, guest[k] if k < 30 else 0 * rgb])
    )
    take = enface.prepare(both, output=tmp_path, size=64)
    assert (take.manifest.dropped.other_person, take.manifest.frames) == (30, 90)


@pytest.mark.parametrize("name", ["lbax4n", "swiz3n", "pwij3p"])
def test_real_people_are_told_apart_and_another_day_is_not(real_footage, tmp_path, name):
    own = [min((real_footage / "grid-s1" / day).glob("*.mpg")) for day in ("main", "other-day")]
    guest = real_footage / "grid-speakers" / f"{name}.mpg"
    take = enface.prepare([guest, *own], output=tmp_path, size=64)
    assert (take.manifest.dropped.other_person, take.manifest.frames) == (75, 150)
