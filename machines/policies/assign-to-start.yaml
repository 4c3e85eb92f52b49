# yaml-language-server: $schema=../../schemas/machine.json
means: An authorized person starts an item by assigning it to the bot. Such an item needs no label.
replace:
  definitions:
    selected:
      means: The item is one to watch, as one that is assigned to the bot is.
      when: [[labelled], [spawnAlways], [assignedToBot]]
definitions:
  handover:
    means: An authorized person assigned the item to the bot, and nothing has overtaken that.
    when: [activity.assign, assigneeIsBot, authorized, not undone, not onLinkedPull, not imported, not recordedBefore]
extend:
  comment.unseen.seen:
    - {amend: old-activity, add: {when: [not handover]}}
  item.assigned:
    - name: handover
      when: [handover, not stale, assignedToBot, session.none, oneWordStarts, not link.linked]
      to: armed
      do: [recordStart, pin]
      send: [session.start]
      why: An assignment to the bot is as good as a start.
allow:
  what was there at first sight is not replayed: [handover]
invariants:
  - name: only an assignment to the bot starts an item
    means: No other activity does.
    never: [activity, did recordStart, not assigneeIsBot]
