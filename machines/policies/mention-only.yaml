# yaml-language-server: $schema=../../schemas/machine.json
means: >-
  Only comments that hold `routing.mention` cost a turn, so people can talk. A mention by an authorized person also
  starts an item that carries the label.
definitions:
  talk:
    means: People are talking among themselves.
    when: [authorized, not mentioned, not forLoop, not activity]
  summons:
    means: An authorized person asks for the bot, and no earlier ledger or command has overtaken that.
    when: [authorized, mentioned, not forLoop, not activity, not imported, not hasControlRecord]
extend:
  comment.unseen.seen:
    - name: summons
      after: imported
      when: [summons, not stale, session.none, oneWordStarts, not link.linked]
      to: pending
      send: [item.summoned, delivery.open]
      why: A mention starts the item, and follows the opening turn.
    - name: early-mention
      after: summons
      when: [summons, firstSight, session.live]
      to: pending
      send: [delivery.open]
      why: It was there at first sight, after the start.
    - name: talk
      before: otherwise
      when: [talk]
      to: baselined
      do: [{set: reread}]
      why: It does not mention the bot. The agent finds it on the thread.
  item.summoned:
    - {to: armed, do: [recordStart, pin], send: [session.start], why: A mention is as good as a start.}
allow:
  nothing is lost: [talk]
  what was there at first sight is not replayed: [summons]
invariants:
  - name: only a mention costs a turn
    means: What a person writes without mentioning the bot goes in no turn.
    about: comment
    never: [did include, talk, not wasGivenUp]
