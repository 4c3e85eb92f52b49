# yaml-language-server: $schema=../schemas/invariants.json
# The promises that `loop check` proves. They speak only of what the world can see, never of a machine's state.
# docs/machines.md explains the observations. To change a promise on purpose, give it an `unless`.
format: 2
invariants:
  # Who is heard
  - name: nothing unauthorized reaches the agent
    means: A turn carries only authorized people's comments, failed checks and loop's own word of a setback.
    about: comment
    never:
      - [did include, not authorized, not checksFailed, not setback]
      - [did include, revoked]
  - name: nobody unauthorized gives a command
    means: A keyword from anyone else has no effect at all.
    about: comment
    never:
      - [command, not authorized, did something, not did retract]
      - [ambiguous, not authorized, did something, not did retract]
      - [did recordStart, not authorized]
  - name: loop never hears itself
    means: Its own posts have no effect, but for deleting a second copy.
    about: comment
    never: [selfAuthored, did something, not did retract]
  - name: a command is never forwarded
    means: A comment that gives a command is for loop, and goes in no turn.
    about: comment
    never: [[did include, command], [did include, ambiguous]]
  - name: what was there at first sight is not replayed
    means: Of a thread's past, only its commands are obeyed, and only if none was recorded before.
    about: comment
    never:
      - [firstSight, not command, not checksFailed, did something]
      - [hasControlRecord, not checksFailed, did something]
  - name: an import replays nothing and starts nothing
    means: What an earlier ledger dealt with has no effect when it is read again.
    never:
      - [imported, not checksFailed, did something]
      - [listedByImport, not imported]
      - [answeredBefore, not imported]
      - [on comment.seen, beforeRecovery, not imported]
      - [on item.imported, did prepare]
  - name: an outsider's text stays as it was at the start
    means: A later edit of their title or body does not reach the agent.
    never: [on item.edited, not authorAuthorized, did pin]
  - name: a pull request is linked once, and only on an authorized person's word
    means: An outsider's pull request gets into an issue's session only when an authorized person says so.
    never:
      - [did link, not on link.adopted, was joined]
      - [did link, not on link.adopted, not closesIssue]
      - [did link, not on link.adopted, not authorAuthorized, not vouched]
      - [vouches, not authorized]

  # Delivery
  - name: nothing is delivered twice
    means: A comment that the agent's conversation holds is never sent to it again.
    about: comment
    never: [[did include, held], [did include, was inTurn], [was inTurn, on turn.answered, not resolved]]
  - name: nothing is lost
    means: A comment for the agent ends only by being answered, withdrawn, given up, or refused with no live session.
    about: comment
    never:
      - [input, resolved, not refused, not givenUp, not revoked, not was inTurn]
      - [input, resolved, not refused, not givenUp, not revoked, not on turn.answered]
      - [refused, session, not suspended]
      - [did mention, not held]
      - [inTurn, consulting]
      - [inTurn, not working]
      - [was inTurn, on turn.answered, givenUp]
  - name: order holds
    means: No comment overtakes one that waits, or the opening turn.
    about: comment
    never: [[did include, earlier waiting, not rearmed], [did include, not opened]]
  - name: an unstarted item refuses comments
    means: Nothing waits for a session that nobody has asked for.
    about: comment
    never: [not resolved, not wanted]
  - name: a paused session refuses comments
    means: Nothing waits for a resume.
    about: comment
    never: [waiting, suspended]
  - name: a refusal is never replayed, counted or reported as a failure
    means: A comment that was refused is finished with.
    about: comment
    never: [[refused, not resolved], [refused, givenUp], [refused, did include]]

  # Commands and sessions
  - name: an authorized command is executed or rejected, at once and once only
    means: No command is swallowed, put off or run again.
    about: comment
    never:
      - [order, not ownCommand, not did record, not did reject]
      - [order, not did emit control.command, not did record, not did reject]
      - [did record, did reject]
      - [did record, not on comment.seen]
      - [command, not resolved]
  - name: the last authorized command is honoured
    means: A stop ends the session, a pause suspends it, and neither is rejected unless a newer command came.
    never:
      - [halted, session]
      - [did reject, command.stop, not late]
      - [did reject, command.pause, not late]
      - [did record, command.pause, session, not suspended]
      - [did record, command.start, suspended]
      - [did record, command.resume, suspended]
      - [did emit session.resumed, not command]
      - [ownCommand, did emit control.command, did emit session.closed, not did record]
      - [ownCommand, did emit control.command, did emit session.paused, not did record]
  - name: a session begins only when asked for, or on an authorized person's item
    means: No agent is started on an outsider's say-so, or against the spawn policy.
    never: [[session, not was session, not spawnAllowed], [did emit session.spawned, not was wanted]]
    unless: [not requireStart, authorAuthorized, spawnAllowed, not was begun, not joined]
  - name: no agent runs without a live session
    means: An item has one conversation and one turn at a time. A turn ends with its session, and none begins in a pause.
    never:
      - [working, not session]
      - [working, not was working, suspended]
      - [did release, session]
      - [did openConversation, was conversing]
      - [did runTurn, not conversing]
      - [did prepare, working]
      - [did runTurn, not on turn.ready]
      - [did consult, not on turn.ready]

  - name: an item stays with its worker
    means: It leaves the machine that has its conversation only when that is lost or drained.
    never: [did leaveWorker, not on item.workerLost, not on item.workerDrained, not newToWorker]

  # Pull requests
  - name: a draft is marked ready only when the agent is done, and its work passes
    means: That takes the verdict `done`, checks that pass on the item's own pull request, and no failed verification.
    never:
      - [did markReady, not was green]
      - [did markReady, unverified]
  - name: work is saved unverified only just as it fails
    means: No turn comes between, so it is the work that the thread is told of. No other branch's draft is marked for it.
    never:
      - [did publishUnverified, not verifyFailed]
      - [did publishUnverified, not on comment.seen]
      - [verifyFailed, onLinkedPull, did markDraft]

  # Progress: whatever has happened, loop gets past these by itself once its jobs succeed
  - name: nothing stays pending
    means: Each comment that waits comes to its end.
    about: comment
    at: rest
    never: [not resolved]
  - name: a start brings an opening turn
    means: A live session gets its conversation.
    at: rest
    never: [session, not suspended, not opened]
  - name: saved work reaches a pull request, or is kept for the operator
    means: What `publish` has saved is not forgotten on the way.
    at: rest
    never: [[unpushed], [unlanded]]
  - name: no post stalls for good
    means: A post that failed is sent again or kept.
    at: rest
    never: [postStalled]

memory:
  item:
    session:
      means: A session has begun, and not ended.
      from: [[did emit control.command, command.start], [did emit session.spawned], [did emit session.paused]]
      until: [did emit session.closed]
    suspended:
      means: The session is paused.
      from: [did emit session.paused]
      until: [[did emit session.resumed], [not session]]
    halted:
      means: The last word was to stop.
      from:
        - [did record, command.stop]
        - [did record, command.cleanup]
        - [did record, command.pause, not session]
        - [on item.caughtUp, closed]
        - [on item.removed, was wanted]
      until: [[did record, command.start], [did recordStart], [did record, command.resume, on item.imported]]
    wanted:
      means: A session was asked for, and nobody has said otherwise.
      from:
        - [session]
        - [did recordStart]
        - [on item.imported, did record, command.start]
        - [on item.imported, did record, command.resume]
        - [on item.imported, not command, not requireStart, authorAuthorized]
      until: [[halted], [did emit session.closed, not did emit poll.spawn_failed]]
    begun:
      means: The item has been started or stopped at some time.
      from: [[wanted], [halted]]
    working:
      means: A turn is running.
      from: [[did runTurn], [did openConversation], [did consult]]
      until:
        - [on turn.answered]
        - [on turn.failed]
        - [on turn.interrupted]
        - [on turn.limited]
        - [on turn.spent]
        - [on turn.occupied]
        - [on turn.vanished]
        - [did endTurn]
    consulting:
      means: That turn is outside the session's conversation.
      from: [did consult]
      until: [not working]
    opened:
      means: The opening turn was answered.
      from: [on turn.answered]
      until: [[not session], [on turn.vanished]]
    conversing:
      means: The agent has a conversation.
      from: [[on turn.received], [opened]]
      until: [[not session], [on turn.vanished]]
    joined:
      means: The item is a linked pull request.
      from: [did link]
    unpushed:
      means: No push has begun since work was last saved.
      from: [[on publishing.saved, not did push], [on publishing.partlyPushed]]
      until: [[did push], [did emit work.kept], [on publishing.unchanged]]
    unlanded:
      means: A push has begun, and its work has no pull request yet.
      from: [did push]
      until: [[on publishing.opened], [did emit work.kept], [on publishing.unchanged]]
    done:
      means: The agent's last word on its work is that it is done.
      from: [on turn.answered, verdict.done]
      until: [[did runTurn], [did openConversation], [did markReady]]
    green:
      means: The checks of the item's own pull request have passed since then.
      from: [on comment.seen, checksPassed, onOwnPull, done]
      until: [not done]
    unverified:
      means: The last verification failed.
      from: [on comment.seen, verifyFailed]
      until: [on verification.passed, not ownWorkFails]
    postStalled:
      means: A post failed, and no rule has moved it since.
      from: [[on posting.delayed], [on posting.throttled], [on posting.unsure], [on posting.refused, not did keepPost]]
      until: [[did resendPost], [on posting.sent], [on posting.refused]]

  comment:
    input:
      means: An authorized person wrote it for the agent, on a thread that loop already knew.
      from: [on comment.seen, authorized, not selfAuthored, not command, not ambiguous, not firstSight, not imported,
             not afterClose, not activity]
    order:
      means: An authorized person gave it as a command, and it is new to loop.
      from:
        - [on comment.seen, authorized, not selfAuthored, command, not hasControlRecord, not imported, not afterClose]
        - [on comment.seen, authorized, not selfAuthored, command.cleanup, not hasControlRecord, not imported]
    revoked:
      means: Its author is no longer heard, or the thread shows its answer.
      from: [[on delivery.authorRemoved], [on delivery.answeredBefore]]
    refused:
      means: No session would take it.
      from: [[did settle awaiting-start], [did settle session-paused]]
    inTurn:
      means: It is in the turn that is running.
      from: [[did include], [did mention]]
      until: [not working]
    held:
      means: It is in the agent's conversation.
      from: [inTurn, on turn.received]
      until: [not conversing]
    rearmed:
      means: It was given up, and is being tried again.
      from: [did emit poll.rearmed]
      until: [resolved]
    waiting:
      means: It waits for a turn, in its first place in the queue.
      from: [not resolved, not inTurn, not rearmed]
      until: [[resolved], [inTurn]]
