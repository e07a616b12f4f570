version: "2"

run:
  build-tags: [interop, firstrelease]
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

    # docs/architecture.md explains these boundaries. Tests may import anything.
    depguard:
      rules:
        base:
          list-mode: lax
          files: ["!$test", "${base-path}/internal/base/**"]
          allow: [github.com/errand/errand/internal/base]
          deny:
            - { pkg: github.com/errand/errand/, desc: "base packages import only each other" }
        local:
          list-mode: lax
          files: ["!$test", "${base-path}/internal/local/**", "${base-path}/internal/client/**", "!**/sandboxtest/**"]
          allow:
            - github.com/errand/errand/internal/base
            - github.com/errand/errand/internal/client
            - github.com/errand/errand/internal/local
          deny:
            - { pkg: github.com/errand/errand/, desc: "the local side reaches the server only through the public API" }
        server:
          list-mode: lax
          files: ["!$test", "${base-path}/internal/server/**", "${base-path}/graph/**"]
          deny:
            - { pkg: github.com/errand/errand/internal/cli, desc: "the server does not import the local side, its client or the CLI" } # also matches client
            - { pkg: github.com/errand/errand/internal/local, desc: "the server does not import the local side" }
        storage:
          list-mode: lax
          files: ["!$test", "${base-path}/internal/local/**", "${base-path}/internal/client/**", "${base-path}/graph/**"]
          deny:
            - { pkg: github.com/uptrace/bun, desc: "SQL belongs in internal/server" }
            - { pkg: github.com/jackc/pgx, desc: "SQL belongs in internal/server" }
            - { pkg: github.com/redis/go-redis, desc: "Redis belongs in internal/server" }
        infra:
          list-mode: lax
          files: ["!$test", "${base-path}/internal/server/infra/**"]
          allow:
            - github.com/errand/errand/internal/base
            - github.com/errand/errand/internal/server/auth
            - github.com/errand/errand/internal/server/infra
            - github.com/errand/errand/internal/server/record
          deny:
            - { pkg: github.com/errand/errand/, desc: "infra knows nothing of the features that use it" }
