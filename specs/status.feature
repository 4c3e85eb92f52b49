Feature: The status comment
  A session's announcement is edited in place to say what is so.

  Background:
    Given routing.announce.enabled is true

  Scenario: It follows a long turn, with its plan
    Given the agent is busy
    And an issue that loop has seen
    And maintainer says "the-loop start"
    When the agent plans "Ask @everyone <!-- and `more`"
    And 40s pass
    Then the status comment holds "**Working.**"
    And the status comment holds "- [x] `Read it`"
    And the status comment holds "- [ ] `Ask @everyone <!-- and 'more'`"
    When 10m pass
    And the turn ends as answered
    Then the status comment holds "**Idle**"
    And the status comment lacks "Read it"
    And it was edited 2 times, and never three times in a minute
    And an idle cycle makes 3 requests, and is charged for none

  Scenario: Quick changes wait, and the last is shown
    Given a live session
    When maintainer says "the-loop pause"
    And maintainer says "the-loop resume"
    And loop restarts
    And maintainer says "the-loop stop"
    And 40s pass
    Then the status comment holds "**Stopped.**"
    And it was edited 2 times, and never three times in a minute

  Scenario: It says why it waits, until when, and what it has cost
    Given the agent's conversation has cost $1.5
    And a live session
    And the agent is busy
    And maintainer says "go on"
    When the turn ends as limited
    And 40s pass
    Then the status comment holds "**Waiting** until 2027-01-15 08:11 UTC, since the model is at its limit."
    And the status comment holds "$1.50"

  Scenario: An earlier session's comment says that it has ended
    Given a live session
    When maintainer says "the-loop stop"
    And maintainer says "the-loop start"
    And 40s pass
    Then the status comment holds "A later comment has the status"

  Scenario: One that a person deleted stays so, and troubles nothing
    Given a live session
    When a person deletes the status comment
    And maintainer says "the-loop pause"
    And 40s pass
    Then loop never posted "Paused"
    And the log has no action.failed

  Scenario Outline: Past the day's budget comments are held
    Given agent.dollarsPerDay is 2
    And the agent's conversation has cost $2.5
    And a live session
    When maintainer says "later"
    And 1h passes
    Then the agent never got "later"
    And loop posted "budget for all agents is spent" once
    And the status comment holds "until 2027-01-16 00:00 UTC, since the day's budget is spent"
    When <release>
    And loop runs
    Then the agent got "later" once

    Examples:
      | release                      |
      | 16h pass                     |
      | agent.dollarsPerDay is now 5 |

  Scenario: It says that the pull request has closed
    Given a live session
    And loop has opened a pull request for the issue
    When the pull request is closed
    And 40s pass
    Then the status comment holds "#2, which is closed"
