Feature: Pull requests
  Reviews are comments, and a pull request that belongs to an issue speaks to that issue's agent.

  Scenario: A review and its inline comments arrive in one turn
    Given a labelled pull request by maintainer that says "A change."
    And routing.reactions.enabled is true
    And a live session
    When maintainer submits the review "overall" with "this line" on src/a.py line 42
    And loop runs 2 times
    Then the agent has had 2 turns
    And the last prompt holds "overall" then "src/a.py:42" then "this line"
    And "overall" has the reactions "eyes rocket"
    And "this line" has the reactions "eyes rocket"

  Scenario: A pending review waits, and an empty one delivers only its inline comments
    Given a labelled pull request by maintainer that says "A change."
    And a live session
    When maintainer drafts the review "" with "a draft" on a.py line 1
    And maintainer says "meanwhile"
    Then the agent never got "a draft"
    When the review "" is submitted
    And loop runs
    Then the agent got "a draft" once
    And the log has 2 poll.comment_forwarded

  Scenario: A linked pull request's comments reach the issue's agent, and the reply goes where they were written
    Given a live session
    And a labelled pull request by maintainer that says "Fixes #1"
    When maintainer says "before first sight" on the pull request
    Then the agent got "before first sight" once
    And the thread file holds "# Pull request octo/repo#2"
    And loop posted "Done." once on the pull request
    And loop never posted "Done."
    When the description becomes "Nothing to do with it."
    And maintainer says "the-loop pause" on the pull request
    Then the session is in state paused
    And no session has opened on the pull request

  Scenario: An issue and its pull request that are first seen together are linked
    Given routing.control.requireStartCommand is false
    And a labelled issue by maintainer
    And a labelled pull request by maintainer that says "Closes octo/repo#1"
    When loop runs
    Then one session has opened
    And no session has opened on the pull request

  Scenario: An outsider's closing keyword links nothing until an authorized person says start
    Given a live session
    And a labelled pull request by outsider that says "Closes #1"
    When maintainer says "not yet" on the pull request
    And loop runs 5 times
    Then the link is in state undecided
    When maintainer says "the-loop start" on the pull request
    And maintainer says "now" on the pull request
    Then the agent got "now" once
    And the agent never got "not yet"
    And the link is in state linked
    And no session has opened on the pull request

  Scenario: An issue and its pull request are judged in one order
    Given a live session
    And loop has opened a pull request for the issue
    And maintainer says "the-loop pause"
    And maintainer comments "the-loop resume"
    And maintainer comments "in between" on the pull request
    When maintainer says "last"
    Then the last prompt holds "in between" then "last"

  Scenario: A pull request that loop opened needs no label
    Given a live session
    And loop has opened a pull request for the issue
    When maintainer says "a remark" on the pull request
    Then the agent got "a remark" once

  Scenario: A reference to an item that does not exist starts nothing there
    Given a labelled pull request by maintainer that says "Closes #99"
    When loop runs
    Then the log has one dispatch.dropped with {"reason": "work-item-not-found"}
    And the link is in state alone
    When maintainer says "the-loop start"
    Then one session has opened on the pull request

  Scenario: Closing a pull request does not end its issue's session
    Given a live session
    And loop has opened a pull request for the issue
    When the pull request is closed
    Then the session is in state live

  Scenario: A start links an outsider's pull request even in the read that finds it closed and unlabelled
    Given a live session
    And a labelled pull request by outsider that says "Fixes #1"
    And loop runs
    When the pull request is started, closed and unlabelled between two reads
    Then the link is in state linked
    And no session has opened on the pull request

  Scenario: A session that an upgrade revives has a whole budget for failed checks
    Given a live session
    And loop has opened a pull request for the issue
    And the agent fails
    And maintainer says "lost"
    And 10m pass
    And the agent answers
    And checks fail on 2 new commits
    And the agent is busy
    And checks fail on a new commit
    And the turn ends as vanished
    And the turn ends as spent
    And the agent answers
    When loop is upgraded
    And checks fail on a new commit
    Then "lost" is delivered
    And the checks is in state trying
