# yaml-language-server: $schema=../schemas/machine.json
machine: link
means: Whether a pull request belongs to an issue's session. It is decided once.
initial: undecided
states:
  undecided:
    means: Not watched yet, or an outsider's pull request that nobody has started.
    on:
      observed:
        - {when: [not watched], why: Only a watched item is judged.}
        - when: [closesMissing]
          to: alone
          do: [{drop: work-item-not-found}]
          why: It names an item that does not exist.
        - {when: [not closesIssue], to: alone, why: It names no watched issue.}
        - {when: [not session.none], to: alone, why: It has a session of its own.}
        - when: [authorAuthorized]
          to: linked
          do: [link]
          why: An authorized person wrote it to close a watched issue.
        - when: [vouched]
          to: linked
          do: [link]
          why: An authorized person said start on it.
        - {why: Anyone can write a closing keyword.}
      adopted:
        - {to: linked, do: [link], why: loop opened it for the issue.}

  linked:
    means: Its comments and commands go to the issue's session.
    on:
      observed: ignore

  alone:
    means: A work item of its own.
    on:
      observed: ignore
