import math
import socket
import struct
from urllib.parse import urlsplit

import pytest

from enface.live.opentrack import OpenTrack


@pytest.fixture
def sensor():
    with OpenTrack("0") as receiver, socket.socket(type=socket.SOCK_DGRAM) as phone:

        def sense(time_s, *packets):
            for packet in packets:
                content = (
                    packet if isinstance(packet, bytes) else struct.pack("<6d", 1, 2, 3, *packet)
                )
                phone.sendto(content, ("127.0.0.1", urlsplit(receiver.url).port))
            return receiver.angles(time_s)

        sense.receiver = receiver
        yield sense


def test_counts_the_newest_pose_from_the_first_across_the_compass_seam(sensor):
    assert sensor.receiver.url.startswith("udp://127.0.0.1:") and sensor(0) is None
    assert sensor(1, (175, 40, -3)) == pytest.approx([0, 0, 0])
    assert sensor(1.01, (0, 0, 0), (-175, 45, 1)) == pytest.approx([-10, 5, 4], abs=0.01)
    sensor.receiver.recentre()
    assert sensor(1.02) == pytest.approx([0, 0, 0])
    assert sensor(2) is None


def test_passes_over_packets_that_are_no_pose(sensor):
    sensor(0, (0, 0, 0))
    junk = [b"", b"hello", bytes(47), bytes(3000), (math.nan, 0, 0), (0, 1e300, 0)]
    assert sensor(0.1, (0, 7, 0), *junk) == pytest.approx([0, 7, 0])


def test_faces_the_front_again_after_a_corner_but_keeps_a_glance(sensor):
    sensor(0, (0, 0, 0))
    yaws = [sensor(tick / 10, (-20 if tick < 10 else -120, 0, 0))[0] for tick in range(1, 600)]
    assert yaws[8] > 18 and max(yaws) <= 35 and abs(yaws[-1]) < 1
