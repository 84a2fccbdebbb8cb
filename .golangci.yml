version: "2"

run:
  tests: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gochecknoinits
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    misspell:
      ignore-rules:
        - cancelled # a report's status
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      checks:
        - all
        - -QF* # matters of taste
        - -ST1003 # fields keep CloudFormation's spelling, such as KmsKeyId
        - -ST1005 # an error may start with a name from AWS or a template
  exclusions:
    generated: strict
    presets:
      - comments
      - std-error-handling

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofmt
