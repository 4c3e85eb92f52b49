# yaml-language-server: $schema=../schemas/machine.json
format: 2
machine: turn
means: The agent's process. An item runs one turn at a time.
initial: idle
counters:
  failures: {limit: polling.maxRetries, means: Failed turns in a row.}
flags:
  opening: The conversation still needs its opening turn.
  owed: A turn is due even with no comment queued.
  reread: The next prompt says to re-read the thread.
  unfinished: The agent took the last prompt and did not finish.
concerns:
  overspent:
    when: [turn.overspent]
    means: Its comments are held, since the day's dollars are spent.
    next: They go on at midnight UTC, or when agent.dollarsPerDay is raised.
states:
  idle:
    means: No turn is running.
    on:
      wanted:
        - {name: nothing-waits, when: [not owed, not some delivery.queued], why: Nothing waits.}
        - {name: braked, when: [turns.spent], send: [brake.held], why: The hour's turns are spent.}
        - {to: preparing, do: [prepare], why: Work waits.}
      forbidden:
        - to: failed
          do: [{drop: spawn-policy}, {blame: the spawn policy does not allow a session here}]
          send: [every delivery.blocked, turn.judge]
          why: With no session allowed, comments spend attempts.

  preparing:
    means: Waits for a free slot and its workspace.
    next: Slots are set by routing.maxConcurrentDispatches. With workers, `loop status` shows theirs.
    on:
      ready:
        - name: opening
          when: [opening]
          to: running
          send: [turn.launch]
          why: The opening turn goes before any comment.
        - {to: running, send: [every delivery.dispatch, turn.launch], why: The turn takes all that is queued.}
      unready:
        - name: opening
          when: [opening]
          to: failed
          do: [{emit: dispatch.failed}]
          send: [turn.judge]
          why: The workspace could not be made.
        - to: failed
          do: [{emit: dispatch.failed}]
          send: [every delivery.blocked, turn.judge]
          why: The workspace could not be made.
      outdated:
        - {do: [prepare], why: 'The queue changed meanwhile, so this is not the workspace that the turn needs.'}
      occupied:
        - {to: occupied, do: [{drop: session-occupied}], why: Something else holds the agent.}
      overspent:
        - {to: overspent, do: [{drop: daily-budget}, {post: overspent}], why: The day's dollars are spent.}
      hold:
        - {to: idle, do: [endTurn, {reset: failures}], why: A turn that has not begun does not.}
      lapse:
        - name: nothing-waits
          when: [not owed, not some delivery.queued]
          to: idle
          do: [endTurn, {reset: failures}]
          why: Nothing waits now.

  running:
    means: The agent is working.
    next: Follow it with `loop logs --follow`.
    on:
      launch:
        - name: opening
          when: [opening, not unfinished]
          do: [{openConversation: opening}, {clear: owed}, {clear: reread}]
          send: [brake.turned]
          why: The opening prompt points at the whole thread.
        - do: [{runTurn: next}, {clear: owed}, {clear: reread}]
          send: [brake.turned]
          why: Later turns continue the same conversation.
      received:
        - do: [{set: unfinished}]
          send: [every delivery.received]
          why: What the agent has is never sent again.
      answered:
        - to: idle
          do: [reply, publish, {reset: failures}, {clear: opening}, {clear: unfinished}]
          send: [every delivery.answered, session.proceed]
          why: The reply is posted and changed files are published.
      failed:
        - to: failed
          do: [{emit: dispatch.failed}]
          send: [turn.unanswered, every delivery.failed, turn.judge]
          why: A failed turn spends an attempt.
      interrupted:
        - to: idle
          send: [turn.unanswered, every delivery.requeue, session.proceed]
          why: A crash or a reboot spends no attempt.
      limited:
        - to: limited
          do: [{drop: usage-limit}]
          send: [turn.unanswered, every delivery.requeue, session.proceed]
          why: A usage limit is not a failure.
      spent:
        - name: paused
          when: [session.paused]
          to: idle
          do: [{emit: dispatch.failed}]
          send: [turn.unanswered, every delivery.requeue, session.proceed]
          why: A paused session retries nothing.
        - name: opening
          when: [opening]
          to: idle
          do: [{count: failures}, {clear: opening}, {clear: owed}, {emit: dispatch.failed}, {emit: poll.spawn_failed},
               {post: opening-failed}]
          send: [session.abandon]
          why: Credit that is spent does not come back by waiting.
        - name: comments
          when: [some delivery.inflight]
          to: idle
          do: [{reset: failures}, {emit: dispatch.failed}]
          send: [turn.unanswered, every delivery.unaffordable, session.proceed]
          why: Credit that is spent does not come back by waiting.
        - to: idle
          do: [{reset: failures}, {clear: owed}, {set: reread}, {emit: dispatch.failed}, {post: turn-failed}]
          send: [session.proceed]
          why: Credit that is spent does not come back by waiting.
      occupied:
        - to: occupied
          do: [{drop: session-occupied}]
          send: [turn.unanswered, every delivery.requeue, session.proceed]
          why: Something else holds the conversation.
      vanished:
        - to: idle
          do: [{drop: session-vanished}, {post: vanished}]
          send: [turn.open, every delivery.requeue, session.proceed]
          why: A new conversation opens, and never silently.

  failed:
    means: A turn failed a moment ago.
    on:
      judge:
        - name: paused
          when: [session.paused]
          to: idle
          send: [every delivery.refuse]
          why: A paused session retries nothing.
        - name: opening-spent
          when: [opening, failures.last]
          to: idle
          do: [{count: failures}, {clear: opening}, {clear: owed}, {emit: poll.spawn_failed}, {post: opening-failed}]
          send: [session.abandon]
          why: The opening turn's attempts are spent.
        - name: owed-spent
          when: [owed, failures.last, not some delivery.queued]
          to: idle
          do: [{reset: failures}, {clear: owed}, {post: turn-failed}]
          why: The attempts of a turn without comments are spent.
        - name: nothing-waits
          when: [not owed, not some delivery.queued]
          to: idle
          do: [{reset: failures}]
          why: Its comments were given up, so nothing is left to retry.
        - {to: retrying, do: [{count: failures}], why: 'It is retried on a later cycle, and holds the queue.'}

  retrying:
    means: Waits before another attempt.
    next: See the cause with `loop logs`. `loop retry` ends the wait.
    after: polling.retryDelaySeconds
    doubling: failures
    on:
      timeout:
        - {to: idle, send: [session.proceed], why: The delay has passed.}
      retry:
        - {to: idle, why: The operator ends the wait.}
      hold:
        - {to: idle, do: [{reset: failures}], why: A paused session retries nothing.}
      lapse:
        - name: nothing-waits
          when: [not owed, not some delivery.queued]
          to: idle
          do: [{reset: failures}]
          why: Nothing is left to retry.

  limited:
    means: Waits out the model's usage limit, rate limit or overload.
    next: It tries again every ten minutes. `loop retry` ends the wait.
    after: 10m
    on:
      timeout:
        - {to: idle, send: [session.proceed], why: The limit may have lifted.}
      retry:
        - {to: idle, why: The operator ends the wait.}

  overspent:
    means: Waits for the next day, since all items together have cost agent.dollarsPerDay.
    next: It goes on at midnight UTC, or when that setting is raised.
    after: tomorrow
    on:
      timeout:
        - {to: idle, send: [session.proceed], why: It is a new day.}
      budgetChanged:
        - {to: idle, why: There may be room now.}

  occupied:
    means: Waits while something else, such as `loop attach`, holds the agent.
    next: Leave the attached terminal.
    after: 2m
    on:
      timeout:
        - {to: idle, send: [session.proceed], why: The agent may be free.}
      freed:
        - {to: idle, why: The operator has left.}

on:
  open:
    - to: idle
      do: [{set: opening}, {set: owed}, {clear: unfinished}, {reset: failures}]
      send: [every delivery.forget]
      why: A conversation begins from nothing.
  ask:
    - {do: [{set: owed}, {set: reread}], why: The agent gets a turn to re-read the thread.}
  unanswered:
    - {name: comments, when: [some delivery.inflight], do: [{set: reread}], why: Its comments bring the next turn.}
    - {do: [{set: owed}, {set: reread}], why: A turn without comments is owed again.}
  cancel:
    - {to: idle, do: [endTurn, {clear: opening}, {clear: owed}], why: Its whole process tree ends.}
  hold:
    - {do: [{reset: failures}], why: 'A running turn finishes, and a resume begins with a fresh budget.'}
  lapse: ignore
  wanted: ignore
  forbidden: ignore
