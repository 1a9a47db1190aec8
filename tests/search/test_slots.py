from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxtune import VoxtuneError
from voxtune.method import Resources
from voxtune.search import capacity
from voxtune.search.autoscaler import Outlook
from voxtune.search.capacity import Capacity
from voxtune.search.slots import Node, allot

CPU, QUARTER, MANY = Resources(), Resources(gpus=0.25), 1000


@pytest.mark.parametrize(
    ("nodes", "wishes", "most", "slots"),
    [
        ([Node(8, 1)], {CPU: MANY, QUARTER: MANY}, None, [4, 4]),
        ([Node(8, 1)], {CPU: MANY, QUARTER: 1}, None, [7, 1]),
        ([Node(2, 1)], {CPU: MANY, QUARTER: MANY}, None, [1, 1]),
        ([Node(8, 1)], {CPU: MANY, QUARTER: MANY}, 1, [0, 1]),
        ([Node(8, 2)], {Resources(gpus=0.4): MANY}, None, [4]),
        ([Node(8, 1)], {Resources(gpus=0.1): MANY}, None, [8]),
        ([Node(8, 3)], {Resources(gpus=2): MANY}, None, [1]),
        ([Node(3, 0), Node(3, 0)], {Resources(cpus=2): MANY}, None, [2]),
        ([Node(4, 1), Node(1, 0)], {CPU: MANY, QUARTER: MANY}, None, [1, 4]),
    ],
)
def test_gpus_are_filled_first_and_cpu_work_gets_the_rest(nodes, wishes, most, slots):
    assert list(allot(nodes, wishes, most).values()) == slots


@given(
    st.lists(st.builds(Node, st.integers(0, 16), st.integers(0, 4)), max_size=5),
    st.dictionaries(st.builds(Resources, st.integers(1, 4), st.sampled_from([0, 0.1, 0.5, 1])), st.integers(1, 50)),
    st.none() | st.integers(1, 20),
)
def test_no_more_is_given_than_there_is_and_something_runs_if_anything_can(nodes, wishes, most):
    slots = allot(nodes, wishes, most)
    for name in ("cpus", "gpus"):
        given_out = sum(getattr(shape, name) * count for shape, count in slots.items())
        assert given_out <= sum(getattr(node, name) for node in nodes) + 1e-6
    assert all(slots[shape] <= wish for shape, wish in wishes.items())
    assert sum(slots.values()) <= (most or MANY)
    assert any(slots.values()) == any(n.cpus >= s.cpus and n.gpus >= s.gpus for n in nodes for s in wishes)


@pytest.fixture
def slots_at(monkeypatch):
    """Call it with an autoscaler's outlook, for a function of the time and of whether the only node is alive."""
    nodes, clock = [{"Alive": True, "Resources": {"CPU": 4, "GPU": 1}}], [0]
    monkeypatch.setattr(capacity.ray, "nodes", lambda: nodes)
    monkeypatch.setattr(capacity, "time", SimpleNamespace(monotonic=lambda: clock[0]))

    def under(outlook):
        monkeypatch.setattr(capacity, "outlook", lambda: outlook)
        own = Capacity(None, is_private=False)

        def at(seconds, is_alive=True):
            clock[0], nodes[0]["Alive"] = seconds, is_alive
            return own.slots({QUARTER: MANY}, with_demand=True)[QUARTER]

        return at

    return under


def test_work_whose_last_node_has_gone_waits_for_a_while_and_then_fails(slots_at):
    at = slots_at(Outlook(can_grow=False))
    assert [at(10, False), at(300), at(400, False), at(690, False)] == [0, 4, 0, 0]
    with pytest.raises(VoxtuneError, match=r"no node with 1 CPUs and 0\.25 GPUs has come back"):
        at(710, False)


@pytest.mark.parametrize(
    ("outlook", "slots"),
    [(Outlook(True, is_launching=True), [36, 36, 36, 36]), (Outlook(True), [36, 36, 4, 36]), (None, [36, 4, 4, 4])],
)
def test_demand_that_starts_no_node_is_withdrawn_and_shown_again_later(outlook, slots, slots_at):
    assert list(map(slots_at(outlook), [5, 20, 100, 310])) == slots
