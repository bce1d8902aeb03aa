"""Avatars that are damaged, or made to do harm."""

import json
import struct
import subprocess
import sys
import zipfile

import numpy as np
import onnx
import pytest
import safetensors.numpy
from onnx import TensorProto, helper, numpy_helper

from enface import Avatar, EnfaceError
from enface.avatar.graph import Graph
from enface.avatar.manifest import read_avatar_manifest
from tests.formats.make import RECIPES, SAMPLES

FAST, ARRAYS, DRIVER = SAMPLES / "fast-1.avatar", "arrays.safetensors", "ego_driver.onnx"
ONE_LINE = r"^[^\n]*(damaged|refused|upgrade|is not an)[^\n]*\Z"
CAMERA = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def changed(tmp_path):
    """A function that copies an avatar, with one member's content passed through `change`."""

    def copy(name, change, source=FAST):
        with zipfile.ZipFile(tmp_path / "changed.avatar", "w") as archive:
            for member, content in members_of(source).items():
                archive.writestr(member, change(content) if member == name else content)
        return tmp_path / "changed.avatar"

    return copy


def refused(path, cause):
    with pytest.raises(EnfaceError, match=cause) as refusal:
        Avatar.load(path)
    assert str(refusal.value).isprintable()


def works_or_gets_one_line(path):
    try:
        animator = Avatar.load(path).animator()
    except EnfaceError as error:
        assert str(error).isprintable() and str(path) in str(error)
    else:
        try:
            pictures = [animator.step(CAMERA, time_s) for time_s in (0, 1e4)]
        except EnfaceError as error:
            assert "glasses camera was" in str(error)
        else:
            assert all(picture.dtype == np.uint8 for picture in pictures)


def overwritten(content, random, places):
    content = bytearray(content)
    for place in random.choice(places, random.integers(1, 4)):
        content[place] = random.integers(256)
    return bytes(content)


def test_damage_to_the_content_gets_one_line(tmp_path):
    whole, random = FAST.read_bytes(), np.random.default_rng(0)
    for place in random.integers(1000, len(whole) - 1000, 8):
        flipped = whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :]
        for content in (whole[:place], flipped):
            (tmp_path / "bad.avatar").write_bytes(content)
            for read in (Avatar.load, read_avatar_manifest):
                with pytest.raises(EnfaceError, match=r"^[^\n]*damaged[^\n]*$"):
                    read(tmp_path / "bad.avatar")


def test_any_change_to_the_zips_directory_works_or_gets_one_line(tmp_path):
    whole = FAST.read_bytes()
    for seed in range(40):
        content = overwritten(whole, np.random.default_rng(seed), np.arange(-330, 45))
        (tmp_path / "bad.avatar").write_bytes(content)
        works_or_gets_one_line(tmp_path / "bad.avatar")


@pytest.mark.parametrize("name", members_of(FAST))
def test_any_change_to_a_members_structure_works_or_gets_one_line(changed, name, capfd):
    content = members_of(FAST)[name]
    # A graph's steps come before its weights, and its shapes after them.
    places = np.arange(-3000, 3000) if name.endswith(".onnx") else np.arange(800)
    for seed in range(20):
        spoilt = overwritten(content, np.random.default_rng(seed), places)
        works_or_gets_one_line(changed(name, lambda _, spoilt=spoilt: spoilt))
    refused(changed(name, lambda content: content[:-50]), "damaged")
    assert capfd.readouterr() == ("", "")


def leaves(tree):
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield from leaves(value) if isinstance(value, dict | list) and value else [(tree, key)]


@pytest.mark.parametrize("absurd", [0, -1, 10**400, 1e308, 1e-308, None, "\x1b[2J"], ids=type)
def test_any_absurd_value_in_the_manifest_works_or_gets_one_line(changed, absurd):
    manifest = json.loads(members_of(FAST)["avatar.json"])
    for branch, key in leaves({name: manifest[name] for name in ("layout", "ego")}):
        usual, branch[key] = branch[key], absurd
        works_or_gets_one_line(changed("avatar.json", lambda _: json.dumps(manifest)))
        branch[key] = usual
    edited = json.dumps(manifest | {"motion_rate": absurd})
    refused(changed("avatar.json", lambda _: edited), "motion_rate")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"consent": {"statement": "\x1b[2J"}}, "consent.statement"),
        ({"people": {"\x1b[2J": None}}, "people"),
        ({"people": dict.fromkeys(map(str, range(33)))}, "at most 32"),
        ({"version": 0}, "no version 0"),
        ({"padding": " " * 10**6}, r"avatar\.json is over 1 MB"),
    ],
)
def test_a_manifest_has_limits(changed, change, cause):
    refused(changed("avatar.json", lambda old: json.dumps(json.loads(old) | change)), cause)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("texture", lambda array: array.astype(np.float32)),
        ("motion", lambda array: array.astype(np.float16)),
        ("motion", lambda array: array > 0),
        ("motion", lambda array: array[:0]),
        ("motion", lambda array: array * 1e30),
        ("rest_code", lambda array: array * np.nan),
        ("usual_crop", lambda array: np.zeros((2000, 1, 3), np.uint8)),
        ("pose_range", lambda array: array[::-1].copy()),
        ("mean_face", np.zeros_like),
        ("neutral", lambda array: array * 1e4),
    ],
)
def test_an_array_has_its_type_shape_and_range(changed, name, change):
    arrays = safetensors.numpy.load(members_of(FAST)[ARRAYS])
    arrays[name] = change(arrays[name])
    refused(changed(ARRAYS, lambda _: safetensors.numpy.save(arrays)), f"its {name} has the wrong")


def test_a_type_that_numpy_lacks_is_called_damaged(changed):
    header = b'{"motion":{"dtype":"BF16","shape":[1],"data_offsets":[0,2]}}'
    refused(changed(ARRAYS, lambda _: struct.pack("<Q", len(header)) + header + b"00"), "damaged")


def test_a_papers_avatar_is_checked_too(changed):
    def edited(old, new):
        return lambda content: content.replace(old, new)

    for name, change in (
        ("generator.onnx", lambda content: content[:-50]),
        (ARRAYS, edited(b"ego_mask", b"ego_task")),
        ("avatar.json", edited(b'"frames": 11', b'"frames": 5')),
        ("avatar.json", edited(b'"size": 128', b'"size": 256')),
    ):
        refused(changed(name, change, SAMPLES / "egocentric-1.avatar"), "damaged")


def with_steps(*steps, **weights):
    """A change that adds steps to a graph, each with the declared shape of its output."""

    def change(content):
        model = onnx.load_from_string(content)
        for name, array in weights.items():
            model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
        for operator, inputs, output, shape, *more in steps:
            attributes = dict(*more)
            dtype = attributes.pop("dtype", TensorProto.FLOAT)
            model.graph.node.append(helper.make_node(operator, inputs, [output], **attributes))
            model.graph.value_info.append(helper.make_tensor_value_info(output, dtype, shape))
        return model.SerializeToString()

    return change


def with_part(edit):
    def change(content):
        edit(model := onnx.load_from_string(content))
        return model.SerializeToString()

    return change


def ones(*shape):
    return np.ones(shape, np.float32)


WHOLE, SQUARE = {"dtype": TensorProto.INT64}, (4096, 4096)
SQUARED = ("Add", ["row", "column"], "0", SQUARE)
LINES = {"row": ones(1, 4096), "column": ones(4096, 1)}
GRAPHS = {
    "a loop": (
        with_steps(("Loop", [], "y", [1], {"body": helper.make_graph([], "body", [], [])})),
        "never writes",
    ),
    "settings": (
        with_part(lambda model: model.metadata_props.add(key="ort_config", value="{}")),
        "never writes",
    ),
    "a function": (with_part(lambda model: model.functions.add(name="Relu")), "never writes"),
    "sparse weights": (with_part(lambda m: m.graph.sparse_initializer.add()), "never writes"),
    "another set": (with_part(lambda m: m.opset_import.add(domain="x")), "one operator set"),
    "an old set": (with_part(lambda m: setattr(m.opset_import[0], "version", 1)), "another set"),
    "a second graph": (lambda content: content + b"\x3a\x00", "more than one graph"),
    "another domain": (
        with_steps(("Relu", ["a"], "y", [1], {"domain": "com.microsoft"}), a=ones(1)),
        "operator com.microsoft.Relu",
    ),
    "another operator": (with_steps(("NonZero", ["a"], "y", [1]), a=ones(1)), "operator NonZero"),
    "text": (
        with_steps(("Cast", ["a"], "y", [1], {"to": 8, "dtype": 8}), a=ones(1)),
        "unknown type",
    ),
    "no shape": (with_steps(("Relu", ["a"], "y", [None]), a=ones(1)), "unknown type, shape"),
    "a huge tensor": (
        with_steps(("Expand", ["a", "to"], "y", [10**10]), a=ones(1), to=[10**10]),
        "over 67,108,864 values",
    ),
    "a huge tensor that is declared small": (
        with_steps(("Expand", ["a", "to"], "y", [1]), a=ones(1), to=[10**10]),
        "do not run",
    ),
    "a shape that is worked out": (
        with_steps(
            ("Abs", ["n"], "to", [1], WHOLE), ("Expand", ["a", "to"], "y", [1]), a=ones(1), n=[9]
        ),
        "choose the shape",
    ),
    "much memory": (
        with_steps(SQUARED, *(("Neg", [f"{k}"], f"{k + 1}", SQUARE) for k in range(20)), **LINES),
        "over 1 GB",
    ),
    "much work": (
        with_steps(SQUARED, ("MatMul", ["0", "0"], "y", SQUARE), **LINES),
        "over 20 billion multiplications",
    ),
    "a wide window": (
        with_steps(
            ("MaxPool", ["a"], "y", [1] * 4, {"kernel_shape": [99999] * 2, "pads": [49999] * 4}),
            a=ones(1, 1, 1, 1),
        ),
        "MaxPool unlike",
    ),
    "whole numbers divided": (
        with_steps(("Div", ["n", "n"], "y", [1], WHOLE), n=[0]),
        "Div unlike",
    ),
    "many steps": (
        with_steps(*(("Neg", ["a"], f"{k}", [1]) for k in range(2000)), a=ones(1)),
        "over 2,000 steps",
    ),
    "weights that are not there": (
        with_part(lambda model: model.graph.initializer[0].dims.append(10**9)),
        "do not fill",
    ),
    "the runtime's own format": (lambda content: b"\x14\0\0\0ORTM" + content, ONE_LINE),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_does_only_what_a_network_needs(changed, name):
    change, cause = GRAPHS[name]
    refused(changed(DRIVER, change), cause)


def test_harmless_steps_are_let_in(changed):
    Avatar.load(changed(DRIVER, with_steps(("Expand", ["a", "to"], "y", [9]), a=ones(1), to=[9])))


def test_a_graph_cannot_take_its_weights_from_another_file(changed, tmp_path, monkeypatch):
    def outside(content):
        model = onnx.load_from_string(content)
        onnx.save(model, tmp_path / "graph.onnx", save_as_external_data=True, location="weights")
        return (tmp_path / "graph.onnx").read_bytes()

    path = changed("renderer.onnx", outside)
    monkeypatch.chdir(tmp_path)
    refused(path, "outside weights")


def test_the_runtime_checks_the_declared_shape_of_every_kind_of_step():
    """The limits rest on this."""
    tried = set()
    for recipe in RECIPES:
        for name, content in members_of(SAMPLES / f"{recipe}-1.avatar").items():
            model = onnx.load_from_string(content if name.endswith(".onnx") else b"")
            declared = {value.name: value for value in model.graph.value_info}
            for count, node in enumerate(model.graph.node, 1):
                if node.op_type not in tried and (value := declared.get(node.output[0])):
                    if not value.type.tensor_type.shape.dim:
                        continue
                    tried.add(node.op_type)
                    cut = onnx.load_from_string(content)
                    del cut.graph.node[count:], cut.graph.output[:], cut.graph.value_info[:]
                    cut.graph.output.append(value)
                    cut.graph.output[0].type.tensor_type.shape.dim[-1].dim_value += 1
                    with pytest.raises(Exception, match=r"(?i)inferr"):
                        Graph(cut.SerializeToString())
    assert tried > {"ConvTranspose", "GridSample", "MaxPool", "Pad", "Reshape", "Resize", "Split"}


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a cap on the address space")
def test_oversized_files_are_refused_under_a_cap_on_memory(changed, tmp_path):
    def with_zeros(path, stated=None, method=zipfile.ZIP_DEFLATED, megabytes=300):
        with zipfile.ZipFile(path, "w", method, compresslevel=1) as archive:
            for name, content in members_of(FAST).items():
                with archive.open(name, "w") as member:
                    for piece in [bytes(10**6)] * megabytes if name == DRIVER else [content]:
                        member.write(piece)
            archive.getinfo(DRIVER).file_size = stated or megabytes * 10**6
        return path

    (tmp_path / "rows.csv").write_text("yaw\n" + "1\n" * 10**7)
    (tmp_path / "wide.csv").write_text("yaw" + "," * 3 * 10**7)
    with (tmp_path / "long.csv").open("w") as file:
        file.truncate(10**8 + 1)
    empty_steps = b"\x3a\x80\x80\x80\x04" + b"\x0a\x00" * 2**22
    causes = {
        with_zeros(tmp_path / "1.avatar", megabytes=60): "over 10 times its size",
        with_zeros(tmp_path / "2.avatar", stated=1000): "is damaged",
        with_zeros(tmp_path / "3.avatar", stated=3 * 10**9, megabytes=1): "over 2 GB",
        with_zeros(tmp_path / "4.avatar", method=zipfile.ZIP_BZIP2, megabytes=1): "another method",
        changed(DRIVER, lambda _: empty_steps): "over 100,000 fields",
        tmp_path / "rows.csv": "over 1,000,000 lines",
        tmp_path / "wide.csv": "over 20,000 characters",
        tmp_path / "long.csv": "over 100 MB",
    }
    said = subprocess.check_output([sys.executable, "-c", CAPPED, *causes], text=True)
    for cause, line in zip(causes.values(), said.splitlines(), strict=True):
        assert cause in line


CAPPED = """
import resource, sys, psutil
from pathlib import Path
from enface import Avatar, EnfaceError
from enface.avatar.pose_file import read_pose_file

resource.setrlimit(resource.RLIMIT_AS, [psutil.Process().memory_info().vms + 150 * 10**6] * 2)
for path in map(Path, sys.argv[1:]):
    try:
        (read_pose_file if path.suffix == ".csv" else Avatar.load)(path)
    except EnfaceError as error:
        print(error)
"""
