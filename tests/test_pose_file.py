import csv
import io

import numpy as np
import pytest

from enface import EnfaceError
from enface.avatar.pose_file import read_pose_file
from enface.face.pose import POSE_FIELDS


def read(tmp_path, text):
    (tmp_path / "poses.csv").write_bytes(text.encode())
    return read_pose_file(tmp_path / "poses.csv")


@pytest.mark.parametrize(
    "text",
    [
        "time_s,yaw,pitch,roll\n0,1.5,-2,0\n0.5,3,4,5\n",
        "\ufefftime_s,yaw,pitch,roll\r\n0,1.5,-2,0\r\n\r\n0.5,3,4,5",
        "time_s,yaw,pitch,roll\r0,1.5,-2,0\r0.5,3,4,5\r",
        "Time (s);Yaw (°);Pitch (°);Roll (°)\n0;1,5;-2;0\n0,5;3;4;5\n;;;\n",
        'My walk\nroll\tPITCH\tyaw\tnote\ttime_ms\n0\t-2\t1.5\t"a\tb"\t1000\n5\t4\t3\t\t1500\n',
        '"t", "yaw", "pitch", "roll"\n0, 1.5, 358, 0\n0.5, 3, 4, 5\n',
        "time yaw pitch roll\n0   1.5  -2  0\n0.5 3     4  5\n",
        "# Time (s) yaw pitch roll quality\n 0 1.5 -2 0 9\n 0.5 3 4 5 9 \n",
        "Columns: time, yaw, pitch, roll\nrate,2\n\ntime,yaw,pitch,roll\n0,1.5,-2,0\n0.5,3,4,5\n",
        "time,yaw,pitch,roll_deg\nms,°,°,°\n0,1.5,-2,0\n500,3,4,5\n",
        'time_ms,yaw,pitch,roll\n"1,000",1.5,-2,0\n"1,500",3,4,5\n',
        "time_ms;yaw;pitch;roll\n750;1,5;-2;0\n1.250;3;4;5\n",
        "Elapsed time in seconds,HeadYaw,head_pitch,Roll angle\n0,1.5,-2,0\n0.5,3,4,5\n",
        "time,seconds_elapsed,roll,pitch,yaw\n17e17,0,0,-2,1.5\n17e17,0.5,5,4,3\n",
        "Timestamp (µs),Azimuth,Pitch,Roll\n0,1.5,-2,0\n500000,3,4,5\n",
        "time,yaw,pitch,roll\n12:59:59.75,1.5,-2,0\n13:00:00.25,3,4,5\n",
        "time,yaw,pitch,roll\n2030-01-31T23:59:59.5Z,1.5,-2,0\n2030-02-01T00:00:00Z,3,4,5\n",
        "Time (s),w,x,y,z,Yaw (°),Pitch (°),Roll (°)\n0,1,0,0,0,1.5,-2,0\n0.5,1,0,0,0,3,4,5\n",
    ],
)
def test_files_as_people_save_them_give_the_same_poses(tmp_path, text):
    file = read(tmp_path, text)
    assert file.times_s.tolist() == [0, 0.5]
    assert file.poses[:3].T.tolist() == [[1.5, -2, 0], [3, 4, 5]]
    assert np.isnan(file.poses[3:]).all()


def saved(random, times_s, poses):
    """The same table, with a random choice of each habit."""

    def one_of(*choices):
        return choices[random.integers(len(choices))]

    separator, case = one_of(",", ";", "\t", "|", " "), one_of(str.lower, str.upper, str.title)
    mark, form = one_of(".", ","), one_of("{}_{}", "{} ({})", "{}[{}]")
    time_unit, per_s = one_of(("s", 1), ("ms", 1e3), ("ns", 1e9))
    angle_unit, per_deg = one_of(("deg", 1), ("rad", np.pi / 180))
    columns = {form.format("time", time_unit): (times_s + one_of(0, 5000)) * per_s}
    for name, values in zip(POSE_FIELDS[:3], poses[:3] % 360 * per_deg, strict=True):
        columns[form.format(name, angle_unit)] = values
    columns |= dict(zip(POSE_FIELDS[3:], poses[3:], strict=True)) | {"battery": times_s}
    order, number = random.permutation(list(columns)), one_of("{:.9f}", "{:+.14e}")
    rows = [[number.format(v).replace(".", mark) for v in columns[name]] for name in order]
    rows = [list(map(case, order)), *zip(*rows, strict=True)]
    rows.insert(random.integers(len(rows) + 1), one_of([], [""] * len(order) * (separator != " ")))
    text = io.StringIO(one_of("", "\ufeff") + one_of("", "My walk, take 2\n", "Yaw test\n\n"))
    text.seek(0, io.SEEK_END)
    quoting = one_of(csv.QUOTE_MINIMAL, csv.QUOTE_ALL if separator != " " else csv.QUOTE_MINIMAL)
    ending = one_of("\n", "\r\n", "\r")
    csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting).writerows(rows)
    return text.getvalue()


def random_table(random):
    count = random.integers(1, 30)
    times_s = np.append(0, np.cumsum(random.uniform(0.01, 1, count - 1)))
    return times_s, random.uniform(-1, 1, (6, count)) * [[60], [40], [30], [0.3], [0.3], [0.2]]


def test_any_mix_of_habits_gives_the_same_poses(tmp_path):
    for seed in range(300):
        random = np.random.default_rng(seed)
        times_s, poses = random_table(random)
        file = read(tmp_path, text := saved(random, times_s, poses))
        np.testing.assert_allclose(file.times_s, times_s, atol=1e-6, err_msg=text)
        np.testing.assert_allclose(file.poses, poses, atol=1e-6, err_msg=text)


def test_any_slip_gives_poses_or_one_line(tmp_path):
    for seed in range(300):
        random = np.random.default_rng(seed)
        text = list(saved(random, *random_table(random)))
        for place in random.integers(min(len(text), 200), size=3):
            text[place] = random.choice([*',;\t "\n:e-.9x', "\0", ""])
        try:
            file = read(tmp_path, "".join(text))
        except EnfaceError as error:
            assert "poses.csv" in str(error) and "\n" not in str(error)
        else:
            assert (np.abs(file.at(1, 1)[:3]) <= 180).all()


def test_a_note_that_names_a_column_is_no_heading(tmp_path):
    assert read(tmp_path, "yaw,note\n1,yaw\n2,pitch\n").poses[0].tolist() == [1, 2]


def test_a_lone_column_may_have_decimal_commas(tmp_path):
    assert read(tmp_path, "Head yaw (deg)\n1,5\n-2,25\n").poses[0].tolist() == [1.5, -2.25]


def test_the_pose_glides_between_rows_and_then_stays(tmp_path):
    file = read(tmp_path, "time_s,yaw\n0,0\n2,10\n")
    assert [file.at(time_s, 0)[0] for time_s in (0, 0.5, 9)] == [0, 2.5, 10]


def test_without_times_there_is_a_row_for_each_frame(tmp_path):
    file = read(tmp_path, f"yaw_rad\n0\n{np.pi / 18}\n")
    assert [file.at(0, frame)[0] for frame in range(3)] == pytest.approx([0, 10, 10])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no column headed"),
        ("1,2,3\n", "no column headed"),
        ("yaw,pitch\n", "no poses"),
        ("yaw,pitch\n1,2\n3,high\n", "line 3: pitch is 'high'"),
        ("yaw,pitch\n1,nan\n", "line 2"),
        ("yaw,pitch\n1,5,2,5\n", "decimal commas"),
        ("time,yaw\n1,0\n0,0\n", "line 3: time is '0'; the time goes backwards"),
        ("yaw,Yaw\n1,2\n", "two yaw columns"),
        ("yaw (turns)\n1\n", "unknown unit"),
        ("rawYaw,pitch\n1,2\n", "'rawYaw' has an unknown unit or meaning"),
        ("timestamp (ticks),yaw\n1,2\n", "head it time_s"),
        ("time,yaw\n" + "".join(f"{20 * k},9\n" for k in range(20)), "do not look like seconds"),
        ("time,yaw\n1700000000000,1\n1700000000020,2\n", "do not look like seconds"),
        ("time_ms,yaw\n1.7E+12,1\n1.7E+12,2\n", "the same time"),
        ('time_ms,yaw\n0,1\n"1,500",2\n', "line 3: time is '1,500'"),
        ("yaw\n" + "0.31\n" * 20, "may be in radians"),
        ("yaw,pitch_rad\n0.3,0.1\n", "yaw column names no unit"),
        ("yaw,x\n1,0\n1,35\n", "line 3: x is '35'.*not pixels"),
        ("frame,yaw\n0,1\n25,2\n", "line 3: frame is '25'; give a row for each frame"),
        ('yaw,note\n1,"left\n2,\n3,\n', "line 2: .*quotation marks"),
        ("time yaw pitch\n0 1 2\n1 2\n", "line 3 has fewer values"),
        ("yaw\n1\nyaw\n2\n", "line 3: yaw is 'yaw'"),
        ("yaw_rad\n1e308\n", "line 2"),
    ],
)
def test_an_unclear_file_gets_its_cause(tmp_path, text, cause):
    with pytest.raises(EnfaceError, match=cause):
        read(tmp_path, text)


def test_slight_angles_under_the_manuals_heading_are_degrees(tmp_path):
    (path := tmp_path / "nod.csv").write_text(
        "Time_S,yaw\n" + "".join(f"{k},2\n" for k in range(30))
    )
    assert read_pose_file(path).at(3, 0)[0] == 2
