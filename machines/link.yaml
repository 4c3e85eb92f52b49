# yaml-language-server: $schema=../schemas/machine.json
format: 2
machine: link
means: Whether a pull request belongs to an issue's session. It is decided once.
initial: undecided
definitions:
  vouches:
    means: The comment is an authorized person's word for the pull request that it is on.
    when: [authorized, command.start, not selfAuthored]
states:
  undecided:
    means: Not watched yet, or an outsider's pull request that nobody has started.
    tags: [linkable]
    on:
      observed:
        - {name: unwatched, when: [not watched], why: Only a watched item is judged.}
        - name: missing
          when: [closesMissing]
          to: alone
          do: [{drop: work-item-not-found}]
          why: It names an item that does not exist.
        - {name: no-issue, when: [not closesIssue], to: alone, why: It names no watched issue.}
        - {name: own-session, when: [not session.none], to: alone, why: It has a session of its own.}
        - name: trusted
          when: [authorAuthorized]
          to: linked
          do: [link, pin]
          why: An authorized person wrote it to close a watched issue.
        - name: vouched
          when: [vouched]
          to: linked
          do: [link, pin]
          why: An authorized person said start on it.
        - {why: Anyone can write a closing keyword.}
      adopted:
        - {to: linked, do: [link, pin], why: 'loop opened it for the issue, or an imported record links them.'}

  linked:
    means: Its comments and commands go to the issue's session.
    on:
      observed: ignore

  alone:
    means: A work item of its own.
    on:
      observed: ignore

on:
  placed:
    - name: open
      when: [not closed]
      do: [useBranch]
      why: A closed pull request takes no pushes, so the issue's branch gets that work.
