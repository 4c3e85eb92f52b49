# yaml-language-server: $schema=../schemas/machine.json
format: 2
machine: verification
means: What becomes of work that fails `workspace.verify`.
initial: passing
counters:
  mends: {limit: 3, means: Turns in a row that a failed verification brought.}
flags:
  ownPullFails: The item's own pull request has work that fails, and says so.
  linkedPullFails: A person's linked pull request has work that fails, and its thread was told.
concerns:
  unverified:
    when: [ownPullFails, session.live]
    means: Its work fails its verification.
    next: Comment to give the agent more turns.
  linked-pull-unverified:
    when: [linkedPullFails, session.live]
    means: Its work on a linked pull request fails its verification.
    next: Comment there to give the agent more turns.
  held-back:
    when: [verification.mending, not session.live, not item.closed]
    means: Its work failed its verification, and was stopped before it was mended or pushed.
    next: Comment `the-loop start`, and the next turn takes it up.
states:
  passing:
    means: The last verification passed, and none of the item's own work is known to fail.

  mending:
    means: The work fails, and what is new in it is not pushed. The agent was given the output.
    next: The end of the agent's next turn verifies it again.

  failing:
    means: The work fails, and was published as it is.
    next: A comment gives the agent more turns.

on:
  failed:
    - name: mend
      when: [session.live, not mends.spent]
      to: mending
      do: [{count: mends}, {emit: work.unverified}]
      send: [delivery.open]
      why: The agent gets the output before anything is pushed.
    - name: linked-pull
      when: [onLinkedPull]
      to: failing
      do: [{emit: work.unverified}, {set: linkedPullFails}, publishUnverified, {post: verification-failed}]
      send: [comment.ignored]
      why: The agent has no more turns for it. That pull request is a person's, so only its thread is told.
    - to: failing
      do: [{emit: work.unverified}, {set: ownPullFails}, markDraft, publishUnverified, {post: verification-failed}]
      send: [comment.ignored]
      why: The agent has no more turns for it, and a person can do more with a draft than with nothing.
  passed:
    - name: linked-pull-mended
      when: [linkedPullFails, not linkedWorkFails]
      do: [{clear: linkedPullFails}, {post: verification-passed}]
      send: [verification.recover]
      why: That pull request's thread was told that it fails.
    - {send: [verification.recover], why: The item's own branch is judged by itself.}
  recover:
    - {name: elsewhere, when: [ownWorkFails], why: A pass on a person's pull request says nothing of the item's own.}
    - name: mended
      when: [ownPullFails]
      to: passing
      do: [{reset: mends}, {clear: ownPullFails}, {post: verification-passed}]
      why: The thread was told that it fails.
    - {to: passing, do: [{reset: mends}], why: The run of failures is broken.}
  renewed:
    - {do: [{reset: mends}], why: A person's word renews the budget.}
