import time
from itertools import count

import pytest

from ducklink._core.threads import map_in_order


def until_error(results):
    seen = []
    with pytest.raises((ValueError, RuntimeError)) as raised:
        seen.extend(results)
    assert list(results) == []
    return seen, raised.value


@pytest.mark.parametrize("threads", [1, 2, 4])
@pytest.mark.parametrize("failing", [0, 3, 19])
@pytest.mark.parametrize("error", [ValueError, StopIteration])
def test_a_failing_item_ends_the_results_at_its_place(threads, failing, error):
    def work(item):
        if item == failing:
            time.sleep(0.01)  # so that later items finish first
            raise error
        return item

    assert until_error(map_in_order(work, iter(range(20)), threads))[0] == list(range(failing))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(("failing", "expected", "cause"), [(None, [0, 1, 2], "read"), (1, [0], "work")])
def test_a_failing_reader_waits_its_turn(threads, failing, expected, cause):
    def items():
        yield from range(3)
        raise ValueError("read")

    def work(item):
        time.sleep(0.01)
        if item == failing:
            raise ValueError("work")
        return item

    seen, error = until_error(map_in_order(work, items(), threads))
    assert (seen, str(error)) == (expected, cause)


def test_an_endless_stream_is_read_only_a_little_ahead():
    items = count()
    results = map_in_order(lambda item: item, items, 2)
    assert next(results) == 0
    results.close()
    assert next(items) <= 5
