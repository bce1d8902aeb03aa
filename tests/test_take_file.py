"""Takes that are damaged, or beyond their limits."""

import json
import shutil

import numpy as np
import pytest

from enface import EnfaceError, Take
from enface.take.stored import ARRAYS
from tests.formats.make import SAMPLES, summary


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(SAMPLES / "take-1.zip", tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("front", lambda array: array.astype(np.float32)),
        ("poses", lambda array: array.astype(str)),
        ("poses", lambda array: array.astype(object)),
        ("poses", lambda array: array * 1e30),
        ("points", lambda array: array * np.nan),
        ("neutral", np.zeros_like),
        ("times", lambda array: array * 1e6),
        ("ego_mask", lambda array: array[0]),
        ("ego_mask", lambda array: np.ones((1, 4097), np.uint8)),
    ],
)
def test_an_array_has_its_type_shape_and_range(folder, name, change):
    np.save(folder / f"{name}.npy", change(np.load(folder / f"{name}.npy")))
    with pytest.raises(EnfaceError, match=rf"damaged \({name}\.npy"):
        Take.open(folder)


def test_a_huge_mask_is_not_read(folder):
    np.lib.format.open_memmap(folder / "ego_mask.npy", "w+", np.uint8, (10**5, 10**4))
    with pytest.raises(EnfaceError, match=r"ego_mask\.npy has the wrong shape"):
        Take.open(folder)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"frames": 10**9}, "frames: .* 2000000"),
        ({"rate": 1e-300}, "rate"),
        ({"padding": " " * 10**6}, r"take\.json is over 1 MB"),
    ],
)
def test_a_manifest_has_limits(folder, change, cause):
    manifest = json.loads((folder / "take.json").read_text())
    (folder / "take.json").write_text(json.dumps(manifest | change))
    with pytest.raises(EnfaceError, match=cause):
        Take.open(folder)


def test_any_change_to_a_header_is_refused_or_changes_nothing(folder):
    usual = summary(Take.open(folder))
    for seed in range(150):
        random = np.random.default_rng(seed)
        with (folder / f"{random.choice(ARRAYS)}.npy").open("r+b", buffering=0) as file:
            header = file.read(128)
            file.seek(random.integers(90))
            file.write(random.bytes(1))
            try:
                np.testing.assert_equal(summary(Take.open(folder)), usual)
            except EnfaceError as error:
                assert "damaged" in str(error)
            file.seek(0)
            file.write(header)
