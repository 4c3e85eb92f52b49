# yaml-language-server: $schema=../schemas/machine.json
format: 2
machine: publishing
means: The way of a turn's work to a pull request that can be merged. It runs beside the turns, and holds none up.
initial: idle
counters:
  outages: {limit: 7, means: Tries in a row that had to wait.}
  repairs: {limit: 3, means: Turns in a row that a conflict or a refused push brought.}
flags:
  overtaken: A turn saved newer work while this was being published.
  leftConflicting: The published work conflicts with its base, and the agent has no more turns for that.
concerns:
  unpublished:
    when: [publishing.kept]
    means: Its work could not be published.
    next: Remove the cause and run `loop retry`, or let it go with `loop dismiss`.
  conflicting:
    when: [leftConflicting, session.live]
    means: Its work conflicts with the base.
    next: Resolve that, or comment to give the agent more turns.
states:
  idle:
    means: Nothing waits to be published.
    on:
      baseMoved:
        - name: compare
          when: [session.live, turn.idle, not repairs.spent]
          to: comparing
          do: [compare]
          why: A conflict should not wait for somebody to notice it.
      recheck:
        - {to: comparing, do: [fetchAndCompare], why: Only what merges with today's base is ready.}

  pushing:
    means: The item's branch is being pushed.
    on:
      pushed:
        - {to: opening, do: [openPull], why: 'The remote has the work, so it gets a pull request.'}
      partlyPushed:
        - to: opening
          do: [{set: overtaken}, openPull]
          why: One branch's trouble keeps no other from its pull request. The rest is tried after that.
      barred:
        - to: opening
          do: [{post: barred}, writeOff, openPull]
          why: A fork, the default branch and a closed pull request are never pushed to.
      saved:
        - {do: [{set: overtaken}], why: It goes next.}
      unsaved:
        - {do: [{set: overtaken}], why: The next push reports it.}
      unchanged: ignore

  opening:
    means: A draft pull request is being opened, if the branch has none.
    on:
      opened:
        - {to: comparing, do: [describe, compare, {reset: outages}], why: A pull request must also merge.}
      saved:
        - {do: [{set: overtaken}], why: It goes next.}
      unsaved:
        - {do: [{set: overtaken}], why: The next push reports it.}
      unchanged: ignore

  comparing:
    means: The branch is being compared with its base.
    on:
      mergeable:
        - {name: overtaken, when: [overtaken], to: pushing, do: [{clear: overtaken}, push], why: Newer work waits.}
        - to: idle
          do: [{reset: repairs}, {clear: leftConflicting}]
          send: [readiness.published]
          why: The work is published, and merges cleanly.
      saved:
        - {do: [{set: overtaken}], why: It goes next.}
      unsaved:
        - {do: [{set: overtaken}], why: The next push reports it.}
      unchanged:
        - {do: [describe], why: The agent may have new words for the same work.}

  waiting:
    means: Waits out an outage, a rate limit or a bad token, however long that takes.
    next: It tries again by itself. `loop retry` ends the wait.
    after: 5s
    doubling: outages
    on:
      timeout:
        - {to: pushing, do: [push], why: It may work now.}
      retry:
        - {to: pushing, do: [push], why: The operator ends the wait.}
      restarted:
        - {to: pushing, do: [push], why: A new run may have a new token.}

  repairing:
    means: The agent was told of a conflict or a refused push, and has a turn to mend it.
    after: 1h
    on:
      timeout:
        - {to: pushing, do: [push], why: 'That turn never came to its end, so the work is judged again.'}
      retry:
        - {to: pushing, do: [push], why: The operator may have removed the cause.}

  kept:
    means: The work is saved on the operator's machine, and could not be published. This fails `loop status`.
    next: Remove the cause and run `loop retry`, or comment to give the agent more turns. `loop dismiss` lets it go.
    tags: [needsOperator]
    on:
      retry:
        - name: save
          when: [turn.idle]
          to: idle
          do: [{reset: repairs}, publish]
          why: The operator asked, and may have mended the workspace by hand.
        - {to: pushing, do: [{reset: repairs}, push], why: 'The operator asked, and the workspace is in use.'}
      dismissed:
        - {to: idle, why: The operator has let it go.}

on:
  saved:
    - {to: pushing, do: [push], why: The turn left work to publish.}
  unchanged:
    - to: idle
      do: [describe, {reset: outages}, {reset: repairs}, {clear: leftConflicting}]
      send: [readiness.published]
      why: Nothing is left to publish.
  unsaved:
    - {to: kept, do: [{emit: work.kept}], why: The workspace could not be committed.}
  strayed:
    - {do: [{post: strayed}], why: "Only the item's branch is published, and that must surprise nobody."}
  delayed:
    - to: waiting
      do: [{count: outages}, {clear: overtaken}, {emit: work.delayed}]
      why: Time may mend it, so nothing is given up.
  declined:
    - to: kept
      do: [{clear: overtaken}, {emit: work.kept}, {post: unpublished}]
      why: Only the operator can mend it.
  blocked:
    - name: overtaken
      when: [overtaken]
      to: pushing
      do: [{clear: overtaken}, push]
      send: [comment.ignored]
      why: Newer work may have mended it.
    - name: refusal
      when: [session.live, not repairs.spent, pushRefused]
      to: repairing
      do: [{count: repairs}, {post: push-refused}]
      send: [delivery.open]
      why: The agent and the thread get git's reason.
    - name: conflict
      when: [session.live, not repairs.spent]
      to: repairing
      do: [{count: repairs}, mergeBase]
      send: [delivery.open]
      why: loop begins the merge, and the agent fixes the files.
    - name: published
      when: [publishing.comparing]
      to: idle
      do: [{set: leftConflicting}, {post: conflicting}]
      send: [comment.ignored, readiness.blocked]
      why: The work is published, and a person must look at the conflict.
    - to: kept
      do: [{emit: work.kept}, {post: unpublished}]
      send: [comment.ignored]
      why: The agent has no more turns for it.
  renewed:
    - {do: [{reset: repairs}], send: [verification.renewed], why: A person's word renews the budget.}
