# yaml-language-server: $schema=../schemas/machine.json
format: 2
machine: readiness
means: When the item's draft is marked ready for review. Merging stays a person's act.
initial: working
verdicts:
  done: The agent says that the work is complete.
states:
  working:
    means: The agent has not said that it is done, or the draft has been marked.
    on:
      left turn.running:
        - {name: done, when: [verdict.done], to: claimed, why: The agent says that it is done.}

  claimed:
    means: The agent is done, and its work is still to be verified and saved.
    on:
      saved:
        - {name: verified, when: [verification.passing], to: pushing, why: What is published next is that work.}

  pushing:
    means: That work is on its way to the pull request.
    on:
      published:
        - {to: checking, do: [awaitChecks], why: Only the checks of what is now there count.}

  checking:
    means: That work waits for its checks.
    on:
      passed:
        - name: ready
          when: [onOwnPull, verification.passing, not firstSight, not imported]
          to: working
          do: [markReady]
          why: The agent is done and the checks pass, so the draft is marked ready.

on:
  entered turn.preparing:
    - {name: more-work, when: [not readiness.working], to: working, why: Each turn says anew whether it is done.}
  entered session.none:
    - {name: ended, when: [not readiness.working], to: working, why: Its checks are no longer read.}
  published: ignore
  passed: ignore
