# yaml-language-server: $schema=../schemas/machine.json
# Jinja templates for what loop posts. Their variables are listed in docs/cli/vocabulary.md.
notices:
  announce: An agent is now working on this. Comments from authorized people reach it; `{{ keywords.stop }}` ends it.
  terminal-command: The operator ran `loop {{ command }}` on this item.
  ambiguous: Nothing ran, because [that comment]({{ comments[0].url }}) holds more than one command. Send one at a time.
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
  braked: This item has used its agent turns for the hour. Comments are held, and go on when the hour is over.
  checks-stopped: >-
    Checks are still failing, so the agent is no longer told of them. Any authorized comment gives it more turns.
  action-failed: loop could not finish its work here, because {{ cause }}. The operator can see more with `loop events`.
