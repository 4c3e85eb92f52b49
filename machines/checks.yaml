# yaml-language-server: $schema=../schemas/machine.json
format: 2
machine: checks
means: How often in a row the agent is told of failed checks on a pull request that its session owns.
initial: trying
counters:
  fixes: {limit: 3, means: 'Commits and re-runs in a row whose failed checks brought a turn.'}
concerns:
  checks-failing:
    when: [checks.stopped, session.live]
    means: Its checks keep failing, and the agent is no longer told.
    next: Comment to give the agent more turns.
states:
  trying:
    means: Each commit's failed checks go to the agent.
    on:
      failed:
        - name: no-session
          when: [not session.live]
          send: [comment.ignored]
          why: No live session owns the pull request.
        - name: further
          when: [furtherChecks]
          send: [delivery.open]
          why: A commit counts once, though its jobs end one by one.
        - name: spent
          when: [fixes.spent]
          to: stopped
          do: [{post: checks-stopped}]
          send: [comment.ignored]
          why: The agent is not fixing it, so a person should look.
        - {do: [{count: fixes}], send: [delivery.open], why: The agent is told of each failure once.}

  stopped:
    means: Failed checks are no longer forwarded.
    next: Any authorized comment, or a commit that passes, renews the budget.
    on:
      failed:
        - {send: [comment.ignored], why: The budget is spent.}

on:
  recovered:
    - {to: trying, do: [{reset: fixes}], why: The run of failures is broken.}
  polled:
    - name: owned
      when: [session.live]
      do: [followChecks, {passAfter: 1m}, {passWithoutChecks: 5m}]
      why: Checks count while a live session owns the pull request. They register one by one, so a pass must stand a while.
  left session.paused:
    - {name: resumed, when: [session.live], do: [awaitChecks], why: What failed during the pause is still to be heard.}
