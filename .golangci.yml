version: "2"

run:
  build-tags: [interop]
  relative-path-mode: gomod

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/errand/errand]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - forbidigo
    - gocheckcompilerdirectives
    - gocritic
    - godox
    - gosec
    - intrange
    - makezero
    - misspell
    - modernize
    - nilnesserr
    - noctx
    - nolintlint
    - predeclared
    - reassign
    - revive
    - rowserrcheck
    - sloglint
    - sqlclosecheck
    - testifylint
    - thelper
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign

  exclusions:
    generated: strict
    presets: [std-error-handling]
    paths: [node_modules]
    rules:
      # Tests make their own files, servers and secrets.
      - { path: _test\.go$, linters: [gosec] }
      # What forbidigo forbids, it forbids in tests.
      - { path-except: _test\.go$, linters: [forbidigo] }

  settings:
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      analyze-types: true
      forbid:
        - { pattern: ^time\.Sleep$, msg: wait for a condition or move a fake clock }
        - { pattern: ^testing\.\w+\.Skip, msg: a test that cannot run must fail }
    gosec:
      excludes:
        - G104 # errcheck covers unchecked errors
        - G204 # running the operator's programs is the job
        - G304 # and so is opening the operator's files
        - G702 # the same two, found by taint analysis
        - G703
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable: [require-error]
    thelper:
      tb: { name: false }

    # Imports point one way: app, transports, features, infrastructure, base.
    # The agent's side stands apart, on the base alone. Tests may import anything.
    depguard:
      rules:
        base:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/internal/id/**"
            - "${base-path}/internal/fault/**"
            - "${base-path}/internal/text/**"
            - "${base-path}/internal/schedule/**"
            - "${base-path}/internal/durable/**"
            - "${base-path}/internal/rule/**"
            - "${base-path}/internal/typed/**"
          allow:
            - github.com/errand/errand/internal/id
            - github.com/errand/errand/internal/fault
            - github.com/errand/errand/internal/text
          deny:
            - { pkg: github.com/errand/errand/, desc: "the base packages import only each other" }
        infrastructure:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/internal/db/**"
            - "${base-path}/internal/page/**"
            - "${base-path}/internal/wake/**"
            - "${base-path}/internal/event/**"
            - "${base-path}/internal/job/**"
            - "${base-path}/internal/blob/**"
            - "${base-path}/internal/auth/**"
            - "${base-path}/internal/document/**"
            - "${base-path}/internal/checkpoint/**"
            - "${base-path}/internal/localstack/**"
            - "${base-path}/internal/outbound/**"
            - "${base-path}/internal/ration/**"
            - "${base-path}/internal/request/**"
            - "${base-path}/internal/throttle/**"
            - "${base-path}/migrations/**"
          allow:
            - github.com/errand/errand/internal/id
            - github.com/errand/errand/internal/fault
            - github.com/errand/errand/internal/text
            - github.com/errand/errand/internal/db
            - github.com/errand/errand/internal/page
            - github.com/errand/errand/internal/wake
            - github.com/errand/errand/internal/event
            - github.com/errand/errand/internal/job
            - github.com/errand/errand/internal/blob
            - github.com/errand/errand/internal/auth
            - github.com/errand/errand/internal/document
            - github.com/errand/errand/internal/checkpoint
            - github.com/errand/errand/internal/localstack
            - github.com/errand/errand/internal/ration
            - github.com/errand/errand/internal/request
            - github.com/errand/errand/internal/throttle
            - github.com/errand/errand/migrations
          deny:
            - { pkg: github.com/errand/errand/, desc: "infrastructure imports only infrastructure and the base" }
        features:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/internal/account/**"
            - "${base-path}/internal/task/**"
            - "${base-path}/internal/push/**"
            - "${base-path}/internal/policy/**"
            - "${base-path}/internal/notify/**"
          deny:
            - { pkg: github.com/errand/errand/graph, desc: "features do not know their callers" }
            - { pkg: github.com/errand/errand/internal/worker, desc: "features do not know their callers" }
            - { pkg: github.com/errand/errand/internal/playground, desc: "features do not know their callers" }
            - { pkg: github.com/errand/errand/internal/mcp, desc: "features do not know their callers" }
            - { pkg: github.com/errand/errand/internal/download, desc: "features do not know their callers" }
            - { pkg: github.com/errand/errand/internal/app, desc: "features do not know their callers" }
            - { pkg: github.com/errand/errand/internal/cli, desc: "features do not know their callers" }
            - { pkg: github.com/errand/errand/internal/runner, desc: "the server does not import the agent's side" }
            - { pkg: github.com/errand/errand/internal/agent, desc: "the server does not import the agent's side" }
            - { pkg: github.com/errand/errand/internal/client, desc: "the server does not import the agent's side" }
            - { pkg: github.com/99designs/gqlgen, desc: "GraphQL belongs in graph" }
            - { pkg: github.com/hibiken/asynq, desc: "features write jobs through internal/job" }
        account:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/internal/account/**"
          deny:
            - { pkg: github.com/errand/errand/internal/task, desc: "tasks depend on accounts, not the reverse" }
        transports:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/graph/**"
            - "${base-path}/internal/worker/**"
            - "${base-path}/internal/playground/**"
            - "${base-path}/internal/console/**"
            - "${base-path}/internal/site/**"
            - "${base-path}/internal/download/**"
            - "${base-path}/internal/mcp/**"
          deny:
            - { pkg: github.com/errand/errand/internal/app, desc: "transports do not know how they are wired" }
            - { pkg: github.com/errand/errand/internal/cli, desc: "transports do not know how they are wired" }
        graph:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/graph/**"
          deny:
            - { pkg: github.com/uptrace/bun, desc: "SQL belongs in the features" }
            - { pkg: github.com/errand/errand/internal/db, desc: "SQL belongs in the features" }
        agent-side:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/internal/runner/**"
            - "${base-path}/internal/agent/**"
            - "${base-path}/internal/client/**"
            - "${base-path}/internal/shadowgit/**"
            - "${base-path}/internal/history/**"
            - "${base-path}/internal/hook/**"
            - "${base-path}/internal/secret/**"
            - "${base-path}/internal/sandbox/**"
            - "!${base-path}/internal/sandbox/sandboxtest/**"
            - "${base-path}/internal/gitguard/**"
            - "${base-path}/internal/untrusted/**"
            - "${base-path}/internal/safecopy/**"
            - "!${base-path}/internal/sandbox/sandboxtest/**"
          allow:
            - github.com/errand/errand/internal/id
            - github.com/errand/errand/internal/fault
            - github.com/errand/errand/internal/text
            - github.com/errand/errand/internal/durable
            - github.com/errand/errand/internal/rule
            - github.com/errand/errand/internal/runner
            - github.com/errand/errand/internal/agent
            - github.com/errand/errand/internal/client
            - github.com/errand/errand/internal/shadowgit
            - github.com/errand/errand/internal/history
            - github.com/errand/errand/internal/hook
            - github.com/errand/errand/internal/secret
            - github.com/errand/errand/internal/sandbox
            - github.com/errand/errand/internal/gitguard
            - github.com/errand/errand/internal/untrusted
            - github.com/errand/errand/internal/safecopy
          deny:
            - { pkg: github.com/errand/errand/, desc: "the agent's side speaks only the public API" }
            - { pkg: github.com/uptrace/bun, desc: "the agent's side speaks only the public API" }
            - { pkg: github.com/jackc/pgx, desc: "the agent's side speaks only the public API" }
            - { pkg: github.com/redis/go-redis, desc: "the agent's side speaks only the public API" }
            - { pkg: github.com/alicebob/miniredis, desc: "the agent's side speaks only the public API" }
            - { pkg: github.com/hibiken/asynq, desc: "the agent's side speaks only the public API" }
        app:
          list-mode: lax
          files:
            - "!$test"
            - "${base-path}/internal/app/**"
            - "${base-path}/internal/metrics/**"
          deny:
            - { pkg: github.com/errand/errand/internal/cli, desc: "app wires the server alone" }
            - { pkg: github.com/errand/errand/internal/runner, desc: "app wires the server alone" }
            - { pkg: github.com/errand/errand/internal/agent, desc: "app wires the server alone" }
            - { pkg: github.com/errand/errand/internal/client, desc: "app wires the server alone" }
