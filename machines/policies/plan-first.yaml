# yaml-language-server: $schema=../../schemas/machine.json
means: The agent posts a plan, and nothing is published until `the-loop approve`. Each session needs its own approval.
machine: plan
initial: planning
concerns:
  plan-waits:
    when: [plan.proposed]
    means: Its plan waits for approval.
    next: Comment `the-loop approve`, or say what to change.
states:
  planning:
    means: The agent has posted no plan yet.
    on:
      answered:
        - {to: proposed, why: The reply is the plan.}

  proposed:
    means: A plan waits for approval.
    next: An authorized person comments `the-loop approve`, or says what to change.
    on:
      answered: ignore
      approve:
        - name: live
          when: [session.live]
          to: approved
          send: [comment.executed, turn.ask]
          why: The agent gets a turn to carry the plan out.

  approved:
    means: The plan is approved, so work is published.
    on:
      answered:
        - {do: [publish], why: The plan is approved.}
      entered turn.preparing:
        - {do: [stay], why: The plan may be about a linked pull request.}
      entered turn.running:
        - {do: [{instruct: plan-approved}], why: The agent may now change files.}
      approve:
        - {do: [{reject: the plan is already approved}], send: [comment.rejected], why: Once is enough.}

on:
  entered turn.running:
    - {do: [{instruct: plan}], why: Each turn before the approval is about the plan.}
  entered session.none:
    - {to: planning, why: The next session needs a plan of its own.}
  approve:
    - do: [{reject: no live session has a plan that waits}]
      send: [comment.rejected]
      why: Nobody can approve what they have not seen.

commands:
  approve:
    means: Approves the agent's plan.
    keywords: [the-loop approve]
extend:
  turn.running.answered:
    - {amend: otherwise, drop: {do: [publish]}, prepend: {send: [plan.answered]}, why: The reply is posted.}
  publishing.kept.retry:
    - {amend: save, add: {when: [plan.approved]}}
  item.command:
    - {name: approve, after: stale, when: [command.approve], send: [plan.approve], why: It is about the plan.}
prompts:
  plan: >-
    Change no files yet. Study the code, and make your final message a plan: what you would change, where, and how you
    would test it. End by saying that nothing is published until someone comments `{{ keywords.approve }}`.
  plan-approved: A person has approved your plan. Carry out whatever of it is still to be done.

memory:
  item:
    planApproved:
      from: [command.approve, did emit control.command]
      until: [not session]
invariants:
  - name: nothing is published before the plan is approved
    means: No work is saved for publishing in a session that has had no approval.
    never: [did publish, not planApproved]
