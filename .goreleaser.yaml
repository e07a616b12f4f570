# "make release" runs this. The program takes its version from the git tag or commit, which Go writes into it.
version: 2
project_name: errand

before:
  hooks:
    - scripts/release-files .tools/release

builds:
  - main: ./cmd/errand
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=true] # whatever GOFLAGS says, or there would be no version
    ldflags: [-s -w]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - wrap_in_directory: true
    format_overrides:
      - { goos: windows, formats: [zip] }
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - schema.graphqls
      - docs
      - examples
      - { src: .tools/release/THIRD-PARTY-NOTICES.txt, strip_parent: true }
      - { src: .tools/release/completions, dst: completions }

checksum:
  name_template: checksums.txt

changelog:
  disable: true
