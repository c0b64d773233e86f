- id: rulewood-fmt
  name: rulewood fmt
  description: Rewrite rule files in the standard layout.
  entry: rulewood fmt
  language: python
  files: \.rules$
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: rulewood-check
  name: rulewood check
  description: Find dead branches, broken asserts and other mistakes in rule files.
  entry: rulewood check
  language: python
  files: \.rules$
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
