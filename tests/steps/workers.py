"""The steps about an item's worker."""

from loop_machines.lifecycle.happenings import Placed, WorkerGone
from tests.steps.happenings import phrase
from tests.steps.outcomes import claim


@phrase(r"its worker is (?P<word>\w+)")
def worker_is(world, word):
    gone = {"lost": WorkerGone(is_lost=True), "drained": WorkerGone(is_lost=False)}
    if word not in gone:
        world.loop.configure({"workers.temporal": "localhost:7233"})
    world.loop.harness.writer.tell(world.loop.entry(world.item).id, gone.get(word) or Placed(word))
    world.loop.cycle()


@claim(r"(?:it has no worker|its worker is still (?P<name>\w+))")
def has_worker(world, name):
    assert world.loop.entry(world.item).worker == name
