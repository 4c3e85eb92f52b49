# yaml-language-server: $schema=../schemas/machine.json
format: 2
machine: comment
means: Whether a comment is heard, and how it ends. Each comment is judged once, by its own author.
per: comment
initial: unseen
definitions:
  firstSight:
    means: >-
      The comment was there when the item's thread was first read, so it is history. What a linked pull request held
      by then was written for the issue's agent, and an imported record tells the old from the new itself.
    when: [firstRead, not onLinkedPull, not importPlaced]
  hasControlRecord:
    means: A command had been recorded before that first read began.
    when: [firstSight, recordedBefore]
  imported:
    means: An earlier ledger dealt with the comment, or may have.
    when: [[listedByImport], [beforeRecovery], [answeredBefore]]
  wasGivenUp:
    means: An imported record lists the comment as given up or undelivered, so it waits for `loop retry`.
    when: [[givenUpByImport], [undeliveredByImport]]
  forLoop:
    means: The comment gives a command, or tries to.
    when: [[command], [ambiguous]]
concerns:
  given-up:
    when: [some comment.gaveUp, item.armed]
    means: A comment was given up.
    next: Fix the cause and run `loop retry`, or let it go with `loop dismiss`.
states:
  unseen:
    means: On the thread, not yet judged.
    on:
      seen:
        - name: checks-failed
          when: [checksFailed]
          to: pending
          send: [checks.failed]
          why: Failed checks take a comment's path, within their own budget.
        - name: checks-passed
          when: [checksPassed]
          to: baselined
          send: [checks.recovered, readiness.passed]
          why: Passing checks renew that budget, and may make a draft ready.
        - name: unverified
          when: [verifyFailed]
          to: pending
          send: [verification.failed]
          why: A failed verification takes a comment's path, within its own budget.
        - name: setback
          when: [setback]
          to: pending
          send: [publishing.blocked]
          why: A conflict or a refused push takes a comment's path, within its own budget.
        - {name: old-activity, when: [activity, firstRead], to: baselined, why: It happened before loop looked.}
        - {name: imported-activity, when: [activity, imported], to: baselined, why: An earlier ledger dealt with it.}
        - {name: push, when: [activity.push], to: baselined, send: [item.pushed], why: The item hears of it.}
        - {name: edit, when: [activity.edit], to: baselined, send: [item.commentEdited], why: The item hears of it.}
        - {name: label, when: [activity.label], to: baselined, send: [item.labeled], why: The item hears of it.}
        - {name: unlabel, when: [activity.unlabel], to: baselined, send: [item.unlabeled], why: The item hears of it.}
        - {name: assign, when: [activity.assign], to: baselined, send: [item.assigned], why: The item hears of it.}
        - {name: unassign, when: [activity.unassign], to: baselined, send: [item.unassigned], why: The item hears of it.}
        - {name: verdict, when: [activity.verdict], to: baselined, send: [item.reviewed], why: The item hears of it.}
        - {name: merge, when: [activity.merge], to: baselined, send: [item.pullMerged], why: The item hears of it.}
        - name: after-close
          when: [afterClose, not command.cleanup]
          to: baselined
          why: On a closed item, only a cleanup is heard.
        - name: repeated-post
          when: [repeatedPost, not firstSight, not imported]
          to: baselined
          do: [retract]
          why: The forge's list hid the first copy for longer than loop waited.
        - name: own-post
          when: [selfAuthored]
          to: baselined
          why: What loop posts is never its input.
        - name: outsider
          when: [not authorized]
          to: baselined
          why: Only people in routing.authorizedUsers are heard.
        - name: given-up
          when: [wasGivenUp]
          to: gaveUp
          why: An imported give-up stays one.
        - name: imported
          when: [imported]
          to: baselined
          why: An earlier ledger dealt with it, as an import or loop's own posts show.
        - name: history
          when: [firstSight, not command]
          to: baselined
          why: It was there at first sight, and the agent reads the thread itself.
        - name: old-command
          when: [firstSight, hasControlRecord]
          to: baselined
          why: First sight may begin a control record, but never replays over one.
        - name: overlong
          when: [ambiguous, overlong]
          to: settled
          do: [{emit: control.ambiguous}, {settle: control-ambiguous}, {post: overlong}]
          why: A keyword lies past the lines that are read, so nobody can tell whether it is a command.
        - name: ambiguous
          when: [ambiguous]
          to: settled
          do: [{emit: control.ambiguous}, {settle: control-ambiguous}, {post: ambiguous}]
          why: It holds two different commands, so neither runs.
        - name: command
          when: [command]
          to: pending
          send: [item.command]
          why: A command is for loop, and is never forwarded.
        - to: pending
          send: [checks.recovered, publishing.renewed, delivery.open]
          why: An authorized person wrote it, so it is offered to the session.

  pending:
    means: Heard, and not yet resolved.
    on:
      executed:
        - name: terminal
          when: [fromTerminal]
          to: settled
          do: [record, {emit: control.command}, {post: terminal-command}]
          send: [publishing.renewed]
          why: The command ran, and the thread is told of it.
        - name: own
          when: [ownCommand]
          to: settled
          do: [{emit: control.command}, {settle: control-executed}, {react: "+1"}]
          send: [publishing.renewed]
          why: The command ran. The item records it only if it starts or halts the work.
        - to: settled
          do: [record, {emit: control.command}, {settle: control-executed}, {react: "+1"}]
          send: [publishing.renewed]
          why: The command ran, and never will again.
      rejected:
        - name: terminal
          when: [fromTerminal]
          to: settled
          why: The terminal shows the reason.
        - to: settled
          do: [{settle: control-rejected}, {post: rejected}]
          why: A rejected command records nothing, and its author is told why.
      refused:
        - name: paused
          when: [session.paused]
          to: settled
          do: [{drop: session-paused}, {settle: session-paused}]
          why: The session is paused. A refusal is a decision, so it is never retried.
        - to: settled
          do: [{drop: awaiting-start}, {settle: awaiting-start}]
          why: The item is not started. A refusal is a decision, so it is never retried.
      ignored:
        - {to: baselined, why: The agent is not told of it.}
      answered:
        - {to: delivered, do: [{react: rocket}], why: The agent finished its turn.}
      exhausted:
        - to: gaveUp
          do: [{emit: poll.comment_failed}, {post: gave-up}, {react: confused}]
          why: Its attempts are spent. Later comments go on.

  baselined:
    means: Known, and never sent to the agent. It is in the thread that the agent reads.
    next: To have it acted on, an authorized person writes a new comment.
    final: true

  settled:
    means: Finished with on purpose, as a refusal or a command. It is never replayed, but the agent can read it.
    final: true

  delivered:
    means: The agent took it and finished its turn.
    final: true

  gaveUp:
    means: Every attempt to deliver it failed.
    next: See the cause with `loop logs`, fix it, then run `loop retry`.
    tags: [givenUp]
    on:
      upgraded:
        - name: command
          when: [forLoop]
          to: settled
          why: An imported command is too old to run, and is never forwarded.
        - to: pending
          do: [{emit: poll.rearmed}]
          send: [delivery.open]
          why: Another version of loop may not have the fault.
      retry:
        - name: command
          when: [forLoop]
          to: settled
          why: An imported command is too old to run, and is never forwarded.
        - to: pending
          do: [{emit: poll.rearmed}]
          send: [delivery.open]
          why: The operator asked.
      dismissed:
        - {to: letGo, why: The operator wants no further attempt.}

  letGo:
    means: Every attempt to deliver it failed, and the operator let it go.
    next: To have it acted on, an authorized person writes a new comment.
    tags: [givenUp]
    final: true

on:
  withdrawn:
    - {to: settled, do: [{settle: withdrawn}], why: 'Its author is no longer heard, or the thread shows its answer.'}
