"""Work on other threads."""

from itertools import count, islice

import cv2
import pytest

from enface.ahead import LEAD, ahead, opencv_on_one_thread, side_by_side


def test_results_keep_their_order_and_an_error_reaches_the_caller():
    results = side_by_side(lambda number: 60 // number, ahead(iter(range(30, -5, -1))), lanes=3)
    assert list(islice(results, 30)) == [60 // number for number in range(30, 0, -1)]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_only_a_few_items_are_made_in_advance():
    source = count()
    early = ahead(source)
    assert next(early) == 0
    early.close()
    assert next(source) <= LEAD + 1


def test_a_program_gets_its_opencv_threads_back():
    before = cv2.getNumThreads()
    cv2.setNumThreads(3)
    with pytest.raises(ZeroDivisionError), opencv_on_one_thread():
        _ = 1 / (cv2.getNumThreads() - 1)
    after = cv2.getNumThreads()
    cv2.setNumThreads(before)
    assert after == 3
