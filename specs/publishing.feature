Feature: Publishing
  A turn's work reaches a pull request, or someone is told why not. No wait holds up a turn.

  Background:
    Given a live session
    And each turn changes files

  Scenario: Work is pushed, gets a pull request, and is compared with its base
    When maintainer says "task"
    Then the steps of publishing were "push openPull compare"
    And the publishing is in state idle
    And loop posted no notice

  Scenario Outline: An outage is waited out, however long it lasts
    Given <step> meets an outage
    When maintainer says "task"
    And 2h pass
    Then the publishing is in state waiting
    And loop posted no notice
    And the status has no problem
    When the remote is mended
    And <ending>
    Then the publishing is in state idle

    Examples:
      | step     | ending                       |
      | push     | 6m pass                      |
      | push     | the operator runs loop retry |
      | openPull | loop restarts                |

  Scenario: The waits grow, and begin again after a success
    Given push meets an outage
    When maintainer says "task"
    And 40s pass
    Then the log has 4 work.delayed
    When the remote is mended
    And 1m pass
    And push meets an outage
    And maintainer says "more"
    And 6s pass
    Then the log has 6 work.delayed

  Scenario: A wait holds up no turn
    Given push meets an outage
    When maintainer says "first"
    And maintainer says "second"
    Then "second" is delivered

  Scenario Outline: Work that is saved during a step goes next
    Given publishing stops before <step>
    When maintainer says "first"
    And maintainer says "second"
    And publishing goes on
    Then the steps of publishing were "push openPull compare push openPull compare"

    Examples:
      | step     |
      | push     |
      | openPull |
      | compare  |

  Scenario: A refused push goes to the agent and the thread, three times at most
    Given push is refused with "no workflow scope"
    When maintainer says "task"
    Then the agent was sent "no workflow scope" 3 times
    And loop posted "not published yet" once
    And the status has the problem "no workflow scope"
    When loop restarts
    And 2h pass
    Then the agent has had 5 turns

  Scenario Outline: A comment or a retry renews the budget
    Given push conflicts in "a.txt"
    And maintainer says "task"
    When <renewal>
    Then the agent was sent "a.txt" 6 times

    Examples:
      | renewal                      |
      | maintainer says "again"      |
      | the operator runs loop retry |

  Scenario: A conflict with the base keeps nothing back
    Given compare conflicts in "a.txt"
    When maintainer says "task"
    Then the agent was sent "a.txt" 3 times
    And loop posted "cannot be merged" once
    And the status has no problem

  Scenario: A repair that never happens is judged again
    Given push conflicts in "a.txt"
    And the agent is busy
    And maintainer says "task"
    And the turn ends as answered
    And maintainer says "the-loop stop"
    When 61m pass
    Then the publishing is in state kept

  Scenario: What only the operator can mend is kept until a retry
    Given openPull is not permitted
    When maintainer says "task"
    Then the agent has had 2 turns
    And the status has the problem "not permitted"
    When the remote is mended
    And the operator runs loop retry
    Then the status has no problem
    And the steps of publishing were "push openPull push openPull compare"

  Scenario: The operator can let kept work go
    Given push is not permitted
    And maintainer says "task"
    When the operator runs loop dismiss
    Then the status has no problem

  Scenario: A comment on a person's pull request gets a turn in that branch's workspace
    Given the agent is busy
    And maintainer says "busy"
    And a labelled pull request by maintainer that says "Fixes #1"
    And the pull request has a branch of its own
    And maintainer says "first"
    And maintainer says "second" on the pull request
    And maintainer says "third"
    When the agent answers
    Then the turns ran in the workspaces "1 1 1 2 1"
    And the agent got "second" once
    And the last prompt holds "another branch" then "third"

  Scenario: One branch's trouble keeps no other from its pull request, and is then reported
    Given a labelled pull request by maintainer that says "Fixes #1"
    And the pull request has a branch of its own
    And push is not permitted
    And the next push of that branch succeeds
    When maintainer says "task" on the pull request
    Then the steps of publishing were "push openPull openPull compare compare push push"
    And the publishing is in state kept

  Scenario: A conflict that arrives during a checkout still gets its merge
    Given compare conflicts in "a.txt"
    And publishing stops before compare
    And maintainer says "first"
    And that step ends during the next checkout
    When maintainer says "second"
    Then the checkouts were "plain merge"
    And the last prompt holds "second" then "a.txt"

  Scenario: A comment whose pull request closes meanwhile is worked on the issue's branch
    Given the agent is busy
    And maintainer says "busy"
    And a labelled pull request by maintainer that says "Fixes #1"
    And the pull request has a branch of its own
    And loop runs
    And maintainer says "late" on the pull request
    And the pull request is closed
    When the agent answers
    Then the turns ran in the workspaces "1 1 1"

  Scenario: Work on a barred branch is written off once the thread is told
    Given push is barred
    When maintainer says "task"
    Then loop posted "it is a fork" once
    And the steps of publishing were "push writeOff openPull compare"

  Scenario: A refused search for pull requests is only logged
    Given the ledger is backed up
    And maintainer says "task"
    And GitHub refuses to list pull requests
    When the backup is restored
    Then the log has the failure of findPulls
    And loop posted no notice

  Scenario: A workspace that cannot be released keeps no other
    Given a labelled pull request by maintainer that says "Fixes #1"
    And the pull request has a branch of its own
    And maintainer says "task" on the pull request
    And the issue's workspace cannot be released
    When maintainer says "the-loop cleanup"
    Then the workspace was released 1 times
    And the log has the failure of release
