# yaml-language-server: $schema=../schemas/machine.json
format: 2
machine: item
means: Whether an issue or pull request is watched and armed, and what each command does to it.
initial: waiting
flags:
  watched: The item's thread is read. Nothing on any other item is recorded.
  followed: Its label came off while it had a session.
  warned: The operator was told that its author withholds a start.
  tidied: Its workspace was released after the merge.
definitions:
  selected:
    means: The item is one to watch.
    when: [[labelled], [spawnAlways]]
  spawnAllowed:
    means: The item may have a session.
    when: [selected, not spawnNever, not closed]
  oneWordStarts:
    means: One authorized person's word is enough to start the item. Policies that add a way to start it test this.
    when: [spawnAllowed]
states:
  waiting:
    means: No command has armed or disarmed it.
    next: An authorized person comments `the-loop start`.
    on:
      caughtUp:
        - name: closed
          when: [closed]
          to: closed
          do: [{clear: watched}]
          why: A closed item is not watched.
        - {name: needs-start, when: [requireStart], why: The label alone starts nothing.}
        - {name: forbidden, when: [not spawnAllowed], why: The spawn policy forbids a session.}
        - {name: linked, when: [link.linked], why: The issue's session speaks for it.}
        - name: own-item
          when: [authorAuthorized]
          to: armed
          do: [pin]
          send: [session.start, session.proceed]
          why: No start is required, and an authorized person opened it.
        - name: outsiders-item
          when: [not warned]
          do: [{set: warned}, {emit: poll.unauthorized}]
          why: An outsider's item starts only when an authorized person says so.
      imported:
        - name: recovery
          when: [beforeRecovery]
          why: A later stop may be among the comments that a recovery passes over.
        - name: start
          when: [command.start]
          to: armed
          do: [record, brief, pin]
          why: Its next authorized comment begins a session.
        - name: resume
          when: [command.resume]
          to: armed
          do: [record, pin]
          why: Its next authorized comment begins a session.
        - name: disarming
          when: [command]
          to: disarmed
          do: [record]
          send: [session.end]
          why: Its last command disarmed it.
        - name: own-item
          when: [not requireStart, authorAuthorized]
          to: armed
          do: [pin]
          why: An import starts nothing by itself, so even this item waits for a comment.
        - {why: The record holds no command.}

  armed:
    means: It should have a session.
    on:
      retry:
        - name: opening-failed
          when: [openingFailed, spawnAllowed]
          send: [session.start]
          why: The operator asked for another opening turn.
      removed:
        - {to: disarmed, send: [session.end], why: Its repository is no longer watched.}

  disarmed:
    means: Stopped, cleaned up or reopened.
    next: An authorized person comments `the-loop start`.

  closed:
    means: Closed, and not watched.
    next: Reopen it, then comment `the-loop start`.
    on:
      observed:
        - name: closed
          when: [closed]
          do: [{set: watched}]
          why: It is read when it changes, since a cleanup may have come.
      caughtUp:
        - {name: closed, when: [closed], do: [{clear: watched}], why: It stays closed.}
        - {to: disarmed, do: [{clear: tidied}], why: A reopened item waits for a new start.}
      merged:
        - {name: pulls-open, when: [pullsOpen], why: Another of its pull requests still needs the workspace.}
        - {name: later-pull, when: [laterPull], why: Its last pull request is not the one that merged.}
        - name: release
          when: [not tidied]
          do: [{set: tidied}]
          send: [session.release]
          why: Its work is merged, so its workspace goes.

on:
  observed:
    - {name: closed, when: [closed], why: Comments from before the close are still judged.}
    - name: selected
      when: [selected]
      do: [{set: watched}, {clear: followed}, {clear: tidied}]
      why: It carries the label, or every open item is watched.
    - {name: linked, when: [link.linked], do: [{set: watched}], why: It belongs to an issue's session.}
    - name: session
      when: [not session.none]
      do: [{set: followed}]
      why: Taking the label off does not end a session.
    - {name: followed, when: [followed], why: Commands still get an answer.}
    - {do: [{clear: watched}], why: It does not carry the label.}

  command:
    - name: stale
      when: [stale]
      do: [{reject: stale}]
      send: [comment.rejected]
      why: A newer command is already recorded.
    - name: forbidden
      when: [command.start, not spawnAllowed]
      do: [{reject: spawn-policy}]
      send: [comment.rejected]
      why: The item is closed or unlabelled, or routing.spawnOnUnmatched is never.
    - name: start
      when: [command.start, session.none]
      to: armed
      do: [brief, pin]
      send: [comment.executed, session.start]
      why: A start arms the item.
    - name: start-again
      when: [command.start]
      send: [comment.executed, session.start]
      why: The session goes on as it was briefed.
    - name: resume
      when: [command.resume, session.paused]
      send: [comment.executed, session.start]
      why: The paused session goes on.
    - name: not-paused
      when: [command.resume]
      do: [{reject: not-paused}]
      send: [comment.rejected]
      why: Nothing is paused.
    - name: pause
      when: [command.pause, not session.none]
      send: [comment.executed, session.pause]
      why: The session pauses.
    - name: disarm
      when: [command.pause]
      to: disarmed
      send: [comment.executed, session.end]
      why: With no session, a pause disarms the item.
    - name: stop
      when: [command.stop]
      to: disarmed
      send: [comment.executed, session.end]
      why: A stop ends the session and keeps the workspace.
    - name: cleanup
      when: [command.cleanup]
      to: disarmed
      send: [comment.executed, session.end, session.release]
      why: A cleanup stops, then releases the workspace.

  caughtUp:
    - name: closed
      when: [closed]
      to: closed
      do: [{clear: watched}]
      send: [session.end]
      why: Closing an item ends its session.
    - send: [session.proceed]
      why: Work begins only after the last comment is read, so start then stop runs no agent.

  entered item.disarmed:
    - {name: own-stop, when: [ownCommand], do: [record], why: An import reads such a command as a stop.}
  entered session.none:
    - {name: own-end, when: [ownCommand], do: [record], why: Likewise one that ends the session.}
  entered session.paused:
    - {name: own-pause, when: [ownCommand], do: [record], why: Likewise one that pauses it.}
  entered session.live:
    - {name: own-start, when: [ownCommand, authorized], do: [recordStart], why: One that starts it counts as a start.}

  actionFailed:
    - {name: search, when: [searchFailed], why: "No work is at stake, so only the log has it."}
    - {name: retract, when: [retractFailed], why: A notice would only add to the second copy.}
    - {do: [{post: action-failed}], why: Work that was not published or released must not go unnoticed.}
  hampered:
    - {do: [{post: hampered}], why: The agent works without part of the repository.}
  workerLost:
    - name: live
      when: [session.live]
      do: [leaveWorker, {post: worker-lost}]
      send: [turn.ask, session.proceed]
      why: Another worker takes the item, and its agent makes up for what was not saved.
    - {name: closed, when: [item.closed], do: [leaveWorker], why: Nobody waits for it on a closed thread.}
    - {do: [leaveWorker, {post: worker-lost}], why: A later session must not wait for that worker.}
  workerDrained:
    - {do: [leaveWorker, {post: worker-drained}], why: Its work moves with it.}
  entered turn.failed:
    - {name: broken-worker, when: [newToWorker], do: [leaveWorker], why: Another worker may do better.}
  behind:
    - {do: [findPulls], why: The ledger may also have forgotten a pull request that loop opened.}
  edited:
    - {name: trusted, when: [authorAuthorized], do: [pin], why: "Anyone else's text stays as it was at the start."}
  merged: ignore

  imported:
    - {name: recovery, when: [beforeRecovery], why: A later stop may be among the comments that a recovery passes over.}
    - {name: stale, when: [stale], why: The ledger has a newer command.}
    - name: pause
      when: [command.pause, not session.none]
      do: [record]
      send: [session.pause]
      why: loop's own posts show a pause that this ledger lacks.
    - name: stop
      when: [not command.start, not command.resume]
      to: disarmed
      do: [record]
      send: [session.end]
      why: Likewise a stop.
    - {name: resume, when: [session.paused], do: [record], send: [session.start], why: Likewise a resume.}
    - {name: session, when: [not session.none], do: [record], why: Its session goes on.}
    - name: start
      when: [command.start]
      to: armed
      do: [record, brief, pin]
      why: Its next authorized comment begins a session.
    - {to: armed, do: [record, pin], why: Its next authorized comment begins a session.}

  # For edits: each comes with its activity in hand. loop reads only the kinds that have a rule.
  pushed: ignore
  commentEdited: ignore
  labeled: ignore
  unlabeled: ignore
  assigned: ignore
  unassigned: ignore
  reviewed: ignore
  pullMerged: ignore
