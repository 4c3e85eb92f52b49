# yaml-language-server: $schema=../../../schemas/story.json
title: An outsider's item needs two people
config: {use: [two-person-start]}
item: {author: outsider}
steps:
  - configure: {routing: {authorizedUsers: [maintainer, colleague]}}
  - comment: the-loop start
  - {comment: the-loop start, by: Maintainer}
  - {comment: the-loop start, by: outsider}
  - expect: {sessions: 0, posted: [rejected, rejected]}
  - {comment: the-loop start, by: colleague}
  - expect: {sessions: 1}
  - comment: the-loop stop
  - {comment: the-loop start, by: colleague}
  - expect: {sessions: 1}
  - configure: {routing: {authorizedUsers: [maintainer]}}
  - comment: the-loop start
  - expect: {sessions: 1}
