# yaml-language-server: $schema=../schemas/machine.json
# Jinja templates for what loop posts. Their variables are listed in docs/cli/vocabulary.md.
format: 2
notices:
  announce: An agent has taken this on. Comments from authorized people reach it; `{{ keywords.stop }}` ends it.
  status-comment: |
    {% set ongoing = states.session != "none" and not superseded %}
    {% if superseded %}
    **Ended.** A later comment has the status of the next session.
    {% elif states.item == "closed" %}
    **Ended**, since this is closed.
    {% elif states.session == "none" %}
    **Stopped.** `{{ keywords.start }}` begins a new session.
    {% elif states.turn == "running" %}
    **Working.**{{ " It pauses after this turn." if states.session == "paused" }}
    {% elif verifying %}
    **Verifying** the work before it is pushed.
    {% elif states.session == "paused" %}
    **Paused** until `{{ keywords.resume }}`.
    {% elif states.turn == "preparing" %}
    **Waiting** for a free slot and its workspace.
    {% elif states.turn == "retrying" %}
    **Waiting** until {{ until.turn }} to try a failed turn again.
    {% elif states.turn == "limited" %}
    **Waiting** until {{ until.turn }}, since the model is at its limit.
    {% elif states.turn == "overspent" %}
    **Waiting** until {{ until.turn }}, since the day's budget is spent. Comments are held.
    {% elif states.turn == "occupied" %}
    **Waiting** while the operator has the agent.
    {% elif flags.told %}
    **Waiting** until {{ until.brake }}, since the hour's turns are spent. Comments are held.
    {% elif states.readiness == "checking" and pull.open %}
    **Done**, says the agent. The draft waits for all its checks to pass.
    {% else %}
    **Idle** until the next comment.
    {% endif %}

    {% if not superseded %}
    {% if pull %}
    - Pull request: #{{ pull.number }}{{ ", which is " ~ ("merged" if pull.merged else "closed") if not pull.open }}
    {% endif %}
    {% if states.publishing == "waiting" %}
    - Publishing met an outage or a limit, and is tried again at {{ until.publishing }}.
    {% elif states.publishing == "kept" %}
    - The work is not published, and waits for the operator.
    {% elif states.publishing == "repairing" %}
    - The work has a conflict, or its push was refused.
    {% elif flags.leftConflicting and pull.open %}
    - The work conflicts with its base. A comment gives the agent more turns.
    {% endif %}
    {% if states.verification != "passing" %}
    - The work fails its verification{{ ", and is not pushed" if states.verification == "mending" }}.
    {% endif %}
    {% if cost %}
    - Cost so far: ${{ "%.2f" | format(cost) }}
    {% endif %}
    {% endif %}
    {% if ongoing %}
    {% for machine in waits if machine not in ("item", "session", "turn", "publishing", "posting", "verification") %}
    - {{ waits[machine] }}
    {% endfor %}
    {% if plan %}

    The agent's plan:
    {% for step in plan %}
    - [{{ "x" if step.done else " " }}] {{ step.text }}
    {% endfor %}
    {% endif %}
    {% if states.session != "paused" %}

    <sub>{{ announcement }}</sub>
    {% endif %}
    {% endif %}
  pull-warning: "{{ '**This work fails its verification.**' if flags.ownPullFails }}"
  pull-body: |
    {% if description.body %}
    {{ description.body }}

    {% endif %}
    {% for update in description.updates %}
    **Later:** {{ update }}

    {% endfor %}
    _Comments and reviews here reach the issue's agent._
  terminal-command: The operator ran `loop {{ command }}` on this item.
  ambiguous: Nothing ran, because [that comment]({{ comments[0].url }}) holds more than one command. Send one at a time.
  overlong: >-
    Nothing ran, because [that comment]({{ comments[0].url }}) has a command's keyword past its first 2,000 lines, which
    are all that loop reads for commands. Send a command on its own, or a long text without the keyword.
  rejected: >-
    [That `{{ command }}`]({{ comments[0].url }}) was not run:
    {% if reason == "stale" %}a newer command is already recorded.
    {% elif reason == "not-paused" %}no session is paused here.
    {% elif reason == "spawn-policy" %}this item is closed or lacks the label, or starting is switched off.
    {% else %}{{ reason }}.
    {% endif %}
  gave-up: |
    The agent did not answer after {{ attempts }} attempt{{ "s" if attempts != 1 }}, because {{ cause }}:
    {% for comment in comments %}
    - {{ comment.url }}
    {% endfor %}

    Later comments still go to it. The operator can try these again with `loop retry`.
  opening-failed: >-
    The agent could not start after {{ attempts }} attempt{{ "s" if attempts != 1 }}, because {{ cause }}.
    Once the operator has fixed that, comment `{{ keywords.start }}` again.
  turn-failed: The agent could not take its turn, because {{ cause }}. Comment again to retry.
  vanished: The agent's conversation is gone, so a new one begins. It will read this thread again.
  worker-lost: >-
    The machine that worked on this no longer answers, so {{ "another" if states.session == "live" else "the next turn" }}
    takes over from the work that was saved. Changes of the last turn may have stayed behind there.
  worker-drained: The machine that worked on this is being taken out of use, so another takes over.
  braked: This item has used its agent turns for the hour. Comments are held, and go on when the hour is over.
  overspent: The day's budget for all agents is spent. Comments are held, and go on at midnight UTC.
  verification-failed: >-
    The work fails its verification, and is published as it is.
    {% if states.session == "live" %}Any authorized comment gives the agent more turns for that.{% endif %}
    The operator can see the output with `loop events`.
  verification-passed: The work now passes its verification.
  checks-stopped: >-
    Checks are still failing, so the agent is no longer told of them. Any authorized comment gives it more turns.
  action-failed: loop could not finish its work here, because {{ cause }}. The operator can see more with `loop events`.
  hampered: The agent's checkout is not whole, because {{ cause }}.
  strayed: |
    What is listed below is not published, though the rest of the agent's work is. It stays on the operator's machine,
    and the agent is told with your next comment.

    {{ detail }}
  barred: The agent's changes stay on the operator's machine, because {{ cause }}.
  push-refused: |
    The work was not pushed, because {{ cause }}. The agent is asked to mend that.

    {{ detail }}
  conflicting: |
    The pull request cannot be merged, because {{ cause }}. A comment gives the agent more turns.

    {{ detail }}
  unpublished: |
    The work is not published yet, because {{ cause }}.

    {{ detail }}

    It is saved on the operator's machine. `loop retry` tries again, and so does the agent's next turn.
