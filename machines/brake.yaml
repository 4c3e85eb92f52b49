# yaml-language-server: $schema=../schemas/machine.json
format: 2
machine: brake
means: The brake on runaway cost. An hour begins with its first turn.
initial: rested
counters:
  turns: {limit: agent.turnsPerHour, means: Turns begun in this hour.}
flags:
  told: The thread knows that comments are held.
concerns:
  braked:
    when: [told, session.live]
    means: The brake holds its comments, since the hour's turns are spent.
    next: They go on when the hour is over. See that the turns were wanted, or raise agent.turnsPerHour.
states:
  rested:
    means: No turn has begun in the current hour.
    on:
      turned:
        - {to: counting, do: [{count: turns}], why: The hour begins.}

  counting:
    means: Counts the hour's turns. At agent.turnsPerHour, comments are held.
    after: 1h
    on:
      turned:
        - {do: [{count: turns}], why: One more turn.}
      held:
        - {name: told, when: [told], why: One notice is enough.}
        - {do: [{set: told}, {post: braked}], why: People should know why nothing happens.}
      budgetChanged:
        - name: raised
          when: [told, not turns.spent]
          do: [{clear: told}]
          why: The limit was raised, and held comments go on.
      timeout:
        - to: rested
          do: [{reset: turns}, {clear: told}]
          send: [session.proceed]
          why: The hour is over, and held comments go on.
