# yaml-language-server: $schema=../../schemas/machine.json
means: >-
  An outsider's item needs a start from two different authorized people. The operator's own `loop start` is enough,
  and an outsider's pull request never joins an issue's session.
extend:
  item:
    logins:
      proposer: Who gave the first of two starts.
  item.command:
    - name: first-start
      after: forbidden
      when: [command.start, session.none, not authorAuthorized, not fromTerminal, not proposer.known]
      do: [{remember: proposer}, {reject: an outsider's item needs a start from a second authorized person}]
      send: [comment.rejected]
      why: One start is not enough.
    - name: same-person
      after: first-start
      when: [command.start, session.none, not authorAuthorized, not fromTerminal, proposer.same]
      do: [{reject: the second start must come from another authorized person}]
      send: [comment.rejected]
      why: Nor are two from one person.
    - {amend: disarm, add: {do: [{forget: proposer}]}}
    - {amend: stop, add: {do: [{forget: proposer}]}}
    - {amend: cleanup, add: {do: [{forget: proposer}]}}
  item.entered session.live:
    - {name: started, do: [{forget: proposer}], why: The next session needs two starts of its own.}
  item.entered item.closed:
    - {name: closed, do: [{forget: proposer}], why: A start from before the close no longer counts.}
  item.peopleChanged:
    - {name: proposed, when: [proposer.known], do: [{forget: proposer}], why: The first may no longer be authorized.}
  link.undecided.observed:
    - {remove: vouched}
replace:
  definitions:
    oneWordStarts:
      means: One authorized person's word is enough to start an authorized person's item.
      when: [spawnAllowed, authorAuthorized]
memory:
  item:
    proposed:
      from: [command.start, did reject]
      until: [did record, on comment.seen]
invariants:
  - name: one start is not enough for an outsider's item
    means: A start from the thread arms it only after an earlier one.
    never:
      - [on comment.seen, command.start, not authorAuthorized, not fromTerminal, not was session, not was proposed, did record]
      - [not authorAuthorized, not was session, did recordStart]
