# yaml-language-server: $schema=../schemas/invariants.json
# What the bundled machines do beyond what loop promises. Every scenario and simulated history is judged by these too.
# They may name the memories of machines/invariants.yaml and of engine/loop_machines/rulebook/retired.yaml.
memory:
  item:
    rebooted: {from: [on restarted], until: [on item.caughtUp]}
    uprooted:
      from: [on item.workerLost, session, not suspended]
      until: [[did runTurn], [did openConversation], [not session]]
    letGo: {from: [on dismissed], until: [on item.caughtUp]}
    tidy:
      means: Its workspace was released for a merge.
      from: [on item.merged, did release]
      until: [not closed]
    sending:
      means: A step of publishing is under way.
      from: [[did push], [did openPull], [did compare], [did fetchAndCompare]]
      until:
        - [on publishing.pushed]
        - [on publishing.partlyPushed]
        - [on publishing.barred]
        - [on publishing.opened]
        - [on publishing.mergeable]
        - [on publishing.delayed]
        - [on publishing.declined]
        - [setback, not verifyFailed]
    workKept:
      from: [did emit work.kept]
      until: [[did push], [did publish, on retry], [on publishing.unchanged], [on dismissed]]
    outage:
      from: [on publishing.delayed]
      until: [[did push], [on publishing.unchanged], [on publishing.unsaved]]
    repairsSpent:
      from: [setback, not verifyFailed, did react eyes]
      until:
        - [authorized, not selfAuthored, not command, not ambiguous, not firstSight, not imported, not afterClose]
        - [did emit control.command]
        - [on publishing.mergeable, not did push]
        - [on publishing.unchanged, not sending]
        - [on retry, was workKept]
      times: repairs
    mendsSpent:
      from: [verifyFailed, did react eyes]
      until:
        - [authorized, not selfAuthored, not command, not ambiguous, not firstSight, not imported, not afterClose]
        - [did emit control.command]
        - [on verification.passed]
      times: mends
    overspent: {from: [on turn.overspent], until: [[on turn.timeout], [on budgetChanged], [not session]]}
    unchecked: {from: [did push], until: [checksPassed, onOwnPull]}
    doubted:
      means: The stalled post may have arrived.
      from: [on posting.unsure]
      until: [not postStalled]
    postKept: {from: [did keepPost], until: [[did restorePosts], [did dropPosts]]}
  comment:
    setAside: {from: [on delivery.elsewhere], until: [on turn.ready]}

invariants:
  # Who is heard
  - name: nothing comes of an activity
    about: comment
    never: [activity, did something]
  - name: a second copy of a post is deleted
    about: comment
    never: [repeatedPost, not firstSight, not imported, not afterClose, not did retract]
  - name: a withdrawn comment goes in no further turn
    about: comment
    never:
      - [revoked, not inTurn, not resolved]
      - [revoked, givenUp]
      - [did settle withdrawn, not revoked]
      - [revoked, resolved, not did settle withdrawn, not on turn.answered]
  - name: on a closed item only a cleanup is heard
    about: comment
    never: [afterClose, not command.cleanup, did something]
  - name: an outsider's text is pinned whenever an item is armed or linked
    never: [[did brief, not was session, not did pin], [did link, not did pin], [did pin, was session, not authorAuthorized]]
  - name: what an earlier ledger dealt with is known as such
    about: comment
    never: [[listedByImport, not imported], [beforeRecovery, not imported], [answeredBefore, not imported]]
  - name: only an authorized person vouches for a pull request
    about: comment
    never: [[vouches, not authorized], [vouches, selfAuthored]]
  - name: an imported give-up stays one
    about: comment
    never: [[on comment.seen, wasGivenUp, authorized, not givenUp], [on comment.seen, not wasGivenUp, givenUp]]

  - name: only a second copy is deleted
    about: comment
    never: [did retract, not repeatedPost]
  - name: an import starts no session by itself
    never: [did emit session.spawned, was wanted, not was session, not was abandoned, not some waiting, not some rearmed]

  # Delivery
  - name: a refusal names its real cause, and is no failure
    about: comment
    never: [[did settle awaiting-start, suspended], [did settle session-paused, not suspended], [refused, did post]]
  - name: a comment is worked on in the workspace that it is about
    about: comment
    never: [[was setAside, inTurn], [on turn.ready, was opened, was waiting, not was setAside, not inTurn]]
  - name: a comment is refused only for those reasons
    about: comment
    never: [[refused, session, not suspended], [refused, not was session, wanted]]
  - name: a comment is given up when its attempts are spent, and only then
    about: comment
    never:
      - [spent, not resolved]
      - [was inTurn, on turn.spent, not resolved, not suspended]
      - [givenUp, not was shelved, not spent, not wasGivenUp, not on turn.spent]
  - name: only an upgrade or a retry re-arms a give-up
    about: comment
    never: [was shelved, not givenUp, not on upgraded, not on retry, not revoked]

  # Commands
  - name: each command has its whole effect
    never:
      - [did emit control.command, command.cleanup, not did release]
      - [did emit control.command, command.start, not was session, not did brief]
      - [did emit control.command, command.pause, was session, not session]
  - name: a command is rejected only for cause
    never: [did reject, not late]
    unless: [[command.start, not spawnAllowed], [command.resume, not was suspended]]
  - name: a command that cannot apply is not executed
    never:
      - [did emit control.command, late]
      - [did emit control.command, command.start, not spawnAllowed]
      - [did emit control.command, command.resume, not was suspended]
  - name: text that comes with a command is read
    at: rest
    never: [asked, not suspended]
  - name: after a resume the agent re-reads the thread
    never: [did runTurn, was behind, not told reread]
  - name: an imported command is kept
    never: [[on item.imported, command, not beforeRecovery, not late, not did record], [beforeRecovery, did record],
            [late, did record]]

  # Sessions
  - name: a workspace is prepared once at a time, for a live session that was reported once
    never:
      - [did emit session.spawned, was introduced]
      - [did prepare, was preparing, not on turn.ready, not on turn.unready, not on turn.outdated]
      - [on turn.outdated, not did prepare]
      - [preparing, not introduced]
      - [preparing, suspended]
  - name: no agent runs before the last comment is read
    never: [on comment.seen, did prepare]
  - name: with no start required, an authorized person's item starts
    at: rest
    never: [not requireStart, authorAuthorized, spawnAllowed, reading, not begun, not joined]
  - name: an opening turn is given up when its attempts are spent, and only then
    never: [[openingSpent, not did emit poll.spawn_failed], [did emit poll.spawn_failed, not openingSpent, not on turn.spent]]
  - name: a workspace is never released under a session
    never: [did release, session]
  - name: a closed item whose work is merged is released, once
    never:
      - [on item.merged, closed, not pullsOpen, not laterPull, not tidy]
      - [on item.merged, did release, was tidy]
      - [on item.merged, did release, pullsOpen]
      - [on item.merged, did release, laterPull]
      - [tidy, not closed]
  - name: a running turn ends only with its session
    never: [did endTurn, was working, session]
  - name: an unfinished turn is continued
    never: [[did runTurn, midway, not told unfinished], [did runTurn, not midway, told unfinished]]
  - name: no turn runs without a reason
    never: [did runTurn, not did include, not did mention, was opened, not was asked, not was unprompted, not was uprooted]
  - name: the agent is told to re-read the thread only after a gap, and after every one
    never:
      - [did runTurn, told reread, not was behind, not was repeating, not was uprooted]
      - [did runTurn, was repeating, not told reread]
  - name: a retry or a detach ends the wait
    never:
      - [on item.caughtUp, was retried, some waiting, session, not suspended, not working, not preparing,
         not displaced, not hourSpent]
      - [on item.caughtUp, was freed, some waiting, not suspended, not preparing, not hourSpent]
      - [on item.caughtUp, was retried, was abandoned, spawnAllowed, not session]
  - name: a comment that waits on a live session is not kept waiting without cause
    never: [on item.caughtUp, some waiting, session, not suspended, not working, not preparing]
    unless: [[hourSpent], [displaced], [backingOff], [rationed], [overspent]]
  - name: a failed turn is not retried at once
    never:
      - [on turn.failed, did prepare]
      - [on turn.unready, did prepare]
      - [on turn.limited, did prepare]
      - [on turn.occupied, did prepare]
  - name: an item with a session is read, and a closed or unlabelled one is not
    at: rest
    never:
      - [session, not reading]
      - [kept, not reading]
      - [closed, reading]
      - [joined, not closed, not reading]
      - [reading, not selected, not kept, not joined]
  - name: turns stay within the hourly limit, with one notice
    never:
      - [did prepare, hourSpent]
      - [did post braked, not hourSpent]
      - [did post braked, was brakeNoticed]
  - name: comments that the hourly limit holds are reported
    never: [on item.caughtUp, hourSpent, some waiting, session, not suspended, not brakeNoticed]
    unless: [[working], [preparing], [backingOff], [displaced], [rationed]]

  # Pull requests
  - name: a pull request that has been found to stand alone stays so
    never:
      - [did link, was separate, not on link.adopted]
      - [did link, was session, not on link.adopted]
      - [did link, not reading, not on link.adopted]
      - [did drop work-item-not-found, was separate]
      - [did drop work-item-not-found, not closesMissing]
  - name: failed checks reach a live session, within their budget, with one notice
    never:
      - [checksFailed, not furtherChecks, did react eyes, was fixesSpent]
      - [checksFailed, did react eyes, not session]
      - [checksFailed, session, not suspended, not was fixesSpent, not did react eyes]
      - [checksFailed, not furtherChecks, session, not suspended, was fixesSpent, not checksNoticed]
      - [did post checks-stopped, was checksNoticed]
      - [did post checks-stopped, not fixesSpent]
      - [checksPassed, did something, not did fetchAndCompare]
      - [on checks.polled, session, not suspended, not did followChecks]
      - [did followChecks, not session]
  - name: a comment is worked on its pull request's branch exactly while that is open
    never: [[on link.placed, not closed, not did useBranch], [did useBranch, closed]]
  - name: a failure that puts no work at stake troubles no thread
    never: [[searchFailed, did post], [retractFailed, did post]]
  - name: a pull request that should be linked is
    never:
      - [on link.adopted, not joined]
      - [on item.behind, not did findPulls]
      - [on link.observed, reading, closesIssue, authorAuthorized, not separate, not begun, not joined]
      - [on link.observed, reading, closesIssue, vouched, not separate, not begun, not joined]
      - [on link.observed, reading, closesMissing, not was separate, not begun, not joined, not did drop work-item-not-found]

  # Publishing and posting
  - name: publishing takes one step at a time, and in order
    never:
      - [did push, was sending, not on publishing.mergeable, not setback]
      - [did openPull, not on publishing.pushed, not on publishing.partlyPushed, not on publishing.barred]
      - [on publishing.partlyPushed, not did openPull]
      - [on publishing.opened, not did compare]
  - name: an outage is waited out, until a timer, a retry or a restart
    never:
      - [on publishing.delayed, did push]
      - [on publishing.delayed, workKept]
      - [on item.caughtUp, was retried, outage]
      - [on item.caughtUp, was rebooted, outage]
      - [on posting.delayed, did resendPost]
      - [on posting.throttled, did resendPost]
      - [did keepPost, not on posting.refused]
      - [on item.caughtUp, was retried, postStalled]
      - [on item.caughtUp, was rebooted, postStalled, not doubted]
  - name: a conflict or a refused push goes to a live session, within its budget
    never:
      - [setback, not verifyFailed, did react eyes, was repairsSpent]
      - [setback, did react eyes, not session]
      - [setback, not verifyFailed, session, not suspended, not was repairsSpent, not did push, not did react eyes]
  - name: work that fails its verification goes to a live session within its budget, and then out as a draft that says so
    never:
      - [verifyFailed, did react eyes, was mendsSpent]
      - [verifyFailed, session, not suspended, not was mendsSpent, not did react eyes]
      - [verifyFailed, not did react eyes, not did publishUnverified]
      - [did publishUnverified, did react eyes]
      - [did publishUnverified, not onLinkedPull, not did markDraft]
      - [did publishUnverified, not did post verification-failed]
  - name: only checks that passed after the last push make a draft ready
    never: [did markReady, unchecked]
  - name: a moved base is compared only for a live session between turns
    never: [[on publishing.baseMoved, did compare, not session], [on publishing.baseMoved, did compare, suspended],
            [on publishing.baseMoved, did compare, working]]
  - name: the day's budget holds comments, and the thread is told
    never: [[on turn.overspent, did runTurn], [on turn.overspent, not did post overspent]]
  - name: what is kept waits for the operator, and is tried again on a retry
    never:
      - [on item.caughtUp, was retried, workKept]
      - [on item.caughtUp, was retried, postKept]
      - [on item.caughtUp, was letGo, postKept]
      - [did push, was workKept, not on retry, not on publishing.saved]
      - [did restorePosts, not on retry]
      - [did dropPosts, not on dismissed]
  - name: a post that may have arrived is sent again only after a wait, or on the operator's word
    never: [did resendPost, was doubted, not on posting.timeout, not on retry]

  # What people are told
  - name: work that is not published is explained
    never:
      - [pushRefused, did react eyes, not did post push-refused]
      - [setback, not verifyFailed, not pushRefused, did react eyes, not did mergeBase]
      - [pushRefused, did mergeBase]
      - [setback, not verifyFailed, not did push, not did react eyes, not did post unpublished, not did post conflicting]
      - [on publishing.declined, not did post unpublished]
      - [on publishing.barred, not did post barred]
      - [on publishing.strayed, not did post strayed]
      - [on item.hampered, not did post hampered]
      - [on publishing.delayed, not did emit work.delayed]
      - [did keepPost, not did emit thread.kept]
      - [postStalled, not was postStalled, not did emit thread.delayed]
  - name: an answer is posted
    never: [on turn.answered, not did reply]
  - name: a give-up is reported, once, and only a give-up
    about: comment
    never:
      - [givenUp, not was shelved, not wasGivenUp, not did post gave-up]
      - [did post gave-up, not givenUp]
      - [did post gave-up, was shelved]
      - [did post gave-up, not did emit poll.comment_failed]
      - [did post gave-up, not did react confused]
      - [was shelved, not givenUp, not did emit poll.rearmed, not revoked, not forLoop]
  - name: a comment's progress is shown and logged
    about: comment
    never:
      - [input, on comment.seen, not resolved, wanted, not suspended, not did react eyes]
      - [was inTurn, on turn.answered, not did react rocket]
      - [inTurn, not was inTurn, not did emit poll.comment_forwarded]
      - [did settle awaiting-start, not did drop awaiting-start]
      - [did settle session-paused, not did drop session-paused]
  - name: a command's fate is shown and logged
    about: comment
    never:
      - [did record, not did emit control.command]
      - [did record, not fromTerminal, not did settle control-executed]
      - [did record, not fromTerminal, not did react +1]
      - [did record, fromTerminal, not did post terminal-command]
      - [did reject, not fromTerminal, not did settle control-rejected]
      - [did reject, not fromTerminal, not did post rejected]
      - [fromTerminal, did settle]
      - [ambiguous, authorized, not selfAuthored, not firstSight, not imported, not afterClose,
         not did emit control.ambiguous]
      - [did emit control.ambiguous, not did settle control-ambiguous]
      - [did emit control.ambiguous, not overlong, not did post ambiguous]
      - [did emit control.ambiguous, overlong, not did post overlong]
  - name: a session's changes are logged
    never:
      - [did emit session.spawned, not did announce]
      - [did emit session.closed, not was session]
      - [did emit session.paused, was suspended]
      - [did emit session.resumed, not was suspended]
      - [did release, not did emit session.cleaned]
      - [did emit poll.spawn_failed, session]
  - name: trouble is named
    never:
      - [on turn.failed, not did emit dispatch.failed]
      - [on turn.unready, not did emit dispatch.failed]
      - [on turn.spent, not did emit dispatch.failed]
      - [on turn.limited, not did drop usage-limit]
      - [on turn.occupied, not did drop session-occupied]
      - [on turn.vanished, not did drop session-vanished]
      - [on turn.vanished, not did post vanished]
      - [on item.workerLost, did leaveWorker, session, not did post worker-lost]
      - [on item.actionFailed, not searchFailed, not retractFailed, not did post action-failed]
      - [did emit poll.spawn_failed, not did post opening-failed]
      - [did post turn-failed, not stumbled]
  - name: the operator is warned once when an item's author withholds a start, and only then
    never:
      - [did emit poll.unauthorized, was cautioned]
      - [did emit poll.unauthorized, requireStart]
      - [did emit poll.unauthorized, authorAuthorized]
      - [did emit poll.unauthorized, not spawnAllowed]
      - [did emit poll.unauthorized, begun]

  # What must be possible, so that the rest is not true for want of anything happening
  - {name: a comment can be delivered, about: comment, sometimes: [input, resolved, on turn.answered]}
  - {name: a start before first sight can begin a session, sometimes: [firstSight, session]}
  - {name: a maintainer can be heard on an outsider's item, sometimes: [did include, not authorAuthorized]}
  - {name: an outsider's item can be withheld, sometimes: [did emit poll.unauthorized]}
  - {name: an upgrade can re-arm a give-up, sometimes: [on upgraded, did emit poll.rearmed]}
  - {name: a retry can re-arm a give-up, sometimes: [on retry, did emit poll.rearmed]}
  - {name: an outsider's pull request can be linked on a start, sometimes: [did link, not authorAuthorized, vouched]}
  - {name: a turn without comments can be given up, sometimes: [did post turn-failed]}
  - {name: the spawn policy can block a comment, sometimes: [did drop spawn-policy]}
