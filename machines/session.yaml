# yaml-language-server: $schema=../schemas/machine.json
format: 2
machine: session
means: The one conversation that an item has with its agent.
initial: none
flags:
  announced: The session's beginning was reported.
  openingFailed: The last opening turn was given up.
concerns:
  not-started:
    when: [openingFailed, item.armed]
    means: 'Its first turn failed, so it has no session.'
    next: Fix the cause, then run `loop retry`.
states:
  none:
    means: No agent works on the item.
    on:
      start:
        - to: live
          do: [{clear: openingFailed}]
          send: [turn.open, checks.recovered]
          why: A session begins with an opening turn.
      offered:
        - name: armed
          when: [item.armed]
          do: [{react: eyes}]
          why: An armed item gets its session back on an authorized comment.
        - {send: [delivery.refuse], why: Nobody has started the item.}
      proceed:
        - {name: nothing-waits, when: [not some delivery.queued], why: Nothing waits.}
        - {name: forbidden, when: [not spawnAllowed], send: [turn.forbidden], why: The spawn policy forbids a session.}
        - to: live
          do: [{clear: openingFailed}]
          send: [turn.open, checks.recovered, session.announce, turn.wanted]
          why: A comment waits on an armed item.
      end:
        - {send: [turn.cancel, every delivery.refuse], why: Nothing will take what waits.}

  live:
    means: Authorized comments go to the agent.
    tags: [active]
    on:
      start:
        - {name: with-text, when: [hasText], send: [turn.ask], why: The agent should read what came with the command.}
        - {why: It is already live.}
      offered:
        - {do: [{react: eyes}], why: The comment is taken.}
      proceed:
        - {send: [session.announce, turn.wanted], why: A live session takes what waits.}
      announce:
        - {name: announced, when: [announced], why: It was reported before.}
        - do: [{set: announced}, {emit: session.spawned}, announce]
          why: Its beginning is reported once.
      pause:
        - to: paused
          do: [{emit: session.paused}]
          send: [turn.hold, every delivery.refuse]
          why: A running turn finishes, and no other begins.
      abandon:
        - to: none
          do: [{set: openingFailed}, {clear: announced}, {emit: session.closed}]
          send: [every delivery.refuse]
          why: The opening turn was given up, and with it the comments behind it.

  paused:
    means: Comments are refused until a resume.
    next: An authorized person comments `the-loop resume`.
    tags: [active]
    on:
      start:
        - name: with-text
          when: [hasText]
          to: live
          do: [{emit: session.resumed}]
          send: [turn.ask]
          why: The agent should read what came with the command.
        - to: live
          do: [{emit: session.resumed}, {set: reread}]
          why: Nothing is replayed; the next prompt says to re-read the thread.
      offered:
        - {send: [delivery.refuse], why: A paused session takes no comment.}
      proceed:
        - {send: [every delivery.refuse], why: What a last turn left unanswered is not retried.}
      pause: ignore

on:
  end:
    - to: none
      do: [{clear: announced}, {emit: session.closed}]
      send: [turn.cancel, every delivery.requeue, every delivery.refuse]
      why: The turn ends with the session, and nothing that waits is kept.
  release:
    - {do: [release, {emit: session.cleaned}], why: 'Work is saved on the branch, then the workspace goes.'}
