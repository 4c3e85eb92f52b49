# yaml-language-server: $schema=../schemas/machine.json
format: 2
machine: readiness
means: When the item's draft is marked ready for review. Merging stays a person's act.
initial: working
verdicts:
  done: The agent says that the work is complete.
flags:
  markedReady: The draft was marked ready, and nothing has been pushed since.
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
        - {name: marked, when: [markedReady], to: working, why: 'If it is a draft again, a person wants that.'}
        - {to: checking, do: [awaitChecks], why: Only the checks of what is now there count.}

  checking:
    means: That work waits for its checks, which must all pass and be readable with the token.
    on:
      passed:
        - name: green
          when: [onOwnPull, session.live, not firstSight, not imported]
          to: comparing
          send: [every publishing.recheck]
          why: The base may have moved meanwhile.

  comparing:
    means: Its checks pass, and it is compared with its base once more.
    on:
      published:
        - name: ready
          when: [verification.passing]
          to: working
          do: [markReady, {set: markedReady}]
          why: The agent is done, the checks pass and it merges cleanly, so the draft is marked ready.
      entered publishing.kept:
        - {to: pushing, why: The comparison failed.}

on:
  entered turn.preparing:
    - {name: more-work, when: [not readiness.working], to: working, why: Each turn says anew whether it is done.}
  entered session.none:
    - {name: ended, when: [not readiness.working], to: working, why: Its checks are no longer read.}
  entered publishing.pushing:
    - {name: unsaved, when: [readiness.claimed], do: [{clear: markedReady}], why: That is an earlier turn's work.}
    - name: claimed
      when: [not readiness.working]
      to: pushing
      do: [{clear: markedReady}]
      why: Its checks are still to come.
    - {do: [{clear: markedReady}], why: New work may be marked anew.}
  blocked:
    - {name: claimed, when: [not readiness.working], to: working, why: It does not merge.}
    - {why: It was not to be marked.}
  published: ignore
  passed: ignore
