"""The libraries that would report their use do not."""

import os
import subprocess
import sys
from pathlib import Path

AVATAR = Path(__file__).with_name("formats") / "fast-1.avatar"
DRAWING = f"""
import enface
enface.Avatar.load({str(AVATAR)!r}).animator().step(None, 0)
from huggingface_hub.utils import build_hf_headers
print(build_hf_headers()["user-agent"])
"""


def test_no_device_id_or_queue_of_events_is_made_and_the_hub_learns_no_libraries(tmp_path):
    home = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path))
    # ONNX Runtime keeps quiet by itself where variables show that it is in CI.
    plain = home | {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    agent = subprocess.check_output([sys.executable, "-c", DRAWING], env=plain, text=True)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
    assert "torch" not in agent
