"""The steps on what people do beside writing."""

from loop_machines.lifecycle.comments import Comment
from loop_machines.lifecycle.events import Stepped
from loop_machines.lifecycle.happenings import NewComments, ThreadsRead
from tests.steps.happenings import WHO, phrase


@phrase(rf"{WHO}'s (?P<kind>\w+) is heard")
def activity_is_heard(world, who, kind):
    entry, now = world.loop.entry(world.item), world.loop.clock.now()
    activity = Comment(world.item.number, kind, 1, f"{kind}:1", "", who, entry.item.author_id, written=now)
    read = ThreadsRead([NewComments(world.item.number, [activity], frozenset(), False)], is_own_read=True)
    world.decided = world.loop.harness.writer.tell(entry.id, read)
    world.loop.cycle()


@phrase(r"the item heard (?P<event>\w+)")
def item_heard(world, event):
    [step] = [each for each in world.decided.events if isinstance(each, Stepped)]
    assert ("item", event) in [(fired.machine, fired.event) for fired in step.outcome.fired]


@phrase("the agent has had one turn")
def one_turn(world):
    assert len(world.loop.turns(world.item)) == 1
