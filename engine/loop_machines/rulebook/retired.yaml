# What a copy of invariants.yaml from 0.1.0 may rely on, and today's lacks.
invariants:  # promises of 0.1.0, and those of their cases that one of today's has taken over
  - name: a comment is refused only for those reasons
    never: [[refused, session, not suspended]]
  - name: a command is rejected only for cause
    never: [[did reject, command.stop, not late], [did reject, command.pause, not late]]
  - name: a workspace is never released under a session
    never: [[did release, session]]
  - name: at most one session per item, and one turn at a time
    never:
      - [did openConversation, was conversing]
      - [did runTurn, not conversing]
      - [did prepare, working]
      - [did runTurn, not on turn.ready]
memory:  # as defined for today's machines. A copy gets those that its own promises and `unless` lines name
  item:
    introduced: {from: [did emit session.spawned], until: [not session]}
    abandoned: {from: [did emit poll.spawn_failed], until: [[session], [not wanted]]}
    kept:
      means: Its label came off during a session.
      from: [on item.observed, session, not selected]
      until: [[selected], [closed]]
    preparing:
      from: [did prepare]
      until: [[on turn.ready], [on turn.unready], [on turn.occupied], [on turn.overspent], [did endTurn]]
    midway: {from: [on turn.received], until: [[on turn.answered], [not conversing]]}
    asked:
      means: A command came with text that the agent has not been told to read.
      from: [[did record, command.start, hasText, was session], [did record, command.resume, hasText, was session]]
      until: [[did runTurn], [did openConversation], [not session], [did post turn-failed]]
    behind:
      means: The thread may hold what the agent was not sent.
      from: [[asked], [did emit session.resumed]]
      until: [[did runTurn], [did openConversation], [not session]]
    repeating:
      means: The last turn went unanswered.
      from: [was working, not working, not on turn.answered, session]
      until: [[did runTurn], [did openConversation], [not session]]
    unprompted:
      means: A turn that carried no comment went unanswered.
      from: [repeating, not was repeating, was bare]
      until: [[did runTurn], [did openConversation], [not session], [did post turn-failed]]
    bare: {from: [[did runTurn, not did include, not did mention], [did openConversation]], until: [not working]}
    retried: {from: [on retry], until: [on item.caughtUp]}
    backingOff:
      from: [[on turn.failed, not suspended], [on turn.unready]]
      until: [[on turn.timeout], [did prepare], [suspended]]
    rationed: {from: [on turn.limited], until: [[on turn.timeout], [did prepare]]}
    displaced: {from: [on turn.occupied], until: [[on turn.timeout], [did prepare], [not session]]}
    freed: {from: [on freed, displaced], until: [on item.caughtUp]}
    stumbled:
      from: [[on turn.failed], [on turn.unready], [on turn.spent]]
      until: [[on turn.answered], [not session]]
    hourSpent: {from: [[did runTurn], [did openConversation]], until: [on brake.timeout], times: turns}
    brakeNoticed: {from: [did post braked], until: [on brake.timeout]}
    fixesSpent:
      from: [on comment.seen, checksFailed, not furtherChecks, did react eyes]
      until:
        - [checksPassed]
        - [authorized, not selfAuthored, not command, not ambiguous, not firstSight, not imported]
        - [session, not was session]
      times: fixes
    checksNoticed: {from: [did post checks-stopped], until: [not fixesSpent]}
    openingSpent:
      from: [[on turn.failed, not was opened, not suspended], [on turn.unready, not was opened]]
      until: [[session, not was session], [not was session], [opened], [suspended], [on turn.vanished]]
      times: failures
    forbidding: {from: [did drop spawn-policy], until: [not did drop spawn-policy]}
    cautioned: {from: [did emit poll.unauthorized]}
    separate:
      from:
        - [on link.observed, reading, not closed, not closesIssue, not joined]
        - [on link.observed, reading, session, not joined]
  comment:
    spent:
      from: [[was inTurn, on turn.failed], [on turn.unready, was opened, not was shelved], [forbidding, not was shelved]]
      until: [did emit poll.rearmed]
      times: attempts
    shelved: {means: The record lists it as given up., from: [givenUp], until: [not givenUp]}
