Feature: Failed checks
  The agent hears of each commit's failed checks once, for three turns in a row.

  Background:
    Given a live session
    And loop has opened a pull request for the issue

  Scenario: The agent is told once for a commit, however its checks flap
    When checks are running on a new commit
    Then the agent has had one turn
    When checks fail on the same commit
    Then the last prompt holds "untrusted" then "unit-tests: failure. 2 broke"
    When checks pass on the same commit
    And checks fail on the same commit
    And loop restarts
    Then the agent has had 2 turns
    And an idle cycle makes 3 requests, and is charged for none

  Scenario: After three turns in a row it stops and says so, across restarts
    When checks fail on 2 new commits
    And loop restarts
    And checks fail on 3 new commits
    Then the agent was sent "Checks failed" 3 times
    And loop posted "no longer told" once on the pull request
    And the checks that the agent did not hear of are baselined

  Scenario Outline: The budget is renewed
    Given checks fail on 4 new commits
    When <renewal>
    And checks fail on a new commit
    Then the agent was sent "Checks failed" 4 times
    And the checks that the agent did not hear of are baselined

    Examples:
      | renewal                      |
      | maintainer says "keep going" |
      | checks pass on a new commit  |

  Scenario: Checks are not watched without a session
    Given maintainer says "the-loop stop"
    When checks are running on a new commit
    Then an idle cycle makes 3 requests, and is charged for none
