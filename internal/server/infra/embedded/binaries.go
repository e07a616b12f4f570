package embedded

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
)

// OldestMajor is the oldest PostgreSQL that Errand supports.
const OldestMajor = 14

// binaries is the bin folder of a PostgreSQL installation.
type binaries string

func (b binaries) program(name string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(string(b), name)
}

// findBinaries returns a PostgreSQL that the account can run. major is the
// version of the existing cluster, or 0 when any supported one will do.
func findBinaries(ctx context.Context, as account, major int, opts PostgresOptions) (binaries, error) {
	if opts.BinDir != "" {
		dir, err := filepath.Abs(opts.BinDir)
		if err == nil {
			err = binaries(dir).check(ctx, as, major)
		}
		if err != nil {
			return "", fmt.Errorf("cannot use the PostgreSQL in %q: %w; set ERRAND_POSTGRES_BIN to the bin folder of %s", opts.BinDir, err, wanted(major))
		}
		return binaries(dir), nil
	}
	var skipped string
	for _, b := range opts.installed() {
		err := b.check(ctx, as, major)
		if err == nil {
			return b, nil
		}
		skipped = cmp.Or(skipped, fmt.Sprintf(" (passed over %q: %v)", b, err))
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if major != 0 && major != opts.release.major() {
		return "", fmt.Errorf("the data was made by PostgreSQL %d, which is not installed%s; %s, or move the folder away and run \"errand restore\" on a backup", major, skipped, installHint(major))
	}
	b, err := opts.release.fetch(ctx, opts)
	if err == nil {
		err = b.check(ctx, as, major)
	}
	if err != nil {
		return "", fmt.Errorf("%s is not installed%s, and downloading it did not work: %w; %s, or set DATABASE_URL", wanted(major), skipped, err, installHint(major))
	}
	return b, nil
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// check runs "postgres --version" as the account, and returns why this installation cannot be used.
func (b binaries) check(ctx context.Context, as account, want int) error {
	if _, err := os.Stat(b.program("initdb")); err != nil {
		return err
	}
	output, err := run(as.command(ctx, b.program("postgres"), "--version"))
	if err != nil {
		return fmt.Errorf("PostgreSQL's user cannot run it: %w", err)
	}
	match := versionPattern.FindStringSubmatch(output)
	if match == nil {
		return fmt.Errorf("it gives its version as %.60q", output)
	}
	if major, _ := strconv.Atoi(match[1]); major < OldestMajor || (want != 0 && major != want) {
		return fmt.Errorf("it is version %d", major)
	}
	return nil
}

// installedBinaries lists the installations on this machine: the one on PATH,
// then those in the usual places, newest first within each place.
func installedBinaries() []binaries {
	programs := []string{}
	if program, err := exec.LookPath("postgres"); err == nil {
		programs = append(programs, program)
	}
	for _, place := range usualPlaces() {
		matches, _ := filepath.Glob(binaries(place).program("postgres"))
		slices.Reverse(matches)
		programs = append(programs, matches...)
	}
	var found []binaries
	for _, program := range programs {
		// A link on PATH need not have initdb beside it; its target does.
		if program, err := filepath.EvalSymlinks(program); err == nil {
			found = append(found, binaries(filepath.Dir(program)))
		}
	}
	return found
}

func usualPlaces() []string {
	if runtime.GOOS == "windows" {
		return []string{filepath.Join(os.Getenv("ProgramFiles"), "PostgreSQL", "*", "bin")}
	}
	return []string{
		"/usr/lib/postgresql/*/bin", // Debian, Ubuntu
		"/usr/pgsql-*/bin",          // RHEL, Fedora
		"/usr/libexec/postgresql*",  // Alpine
		"/usr/bin",
		"/opt/homebrew/opt/postgresql*/bin",
		"/usr/local/opt/postgresql*/bin",
		"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
		"/Applications/Postgres.app/Contents/Versions/*/bin",
		"/Library/PostgreSQL/*/bin", // EDB's installer
		"/usr/local/pgsql/bin",      // built from source
	}
}

func wanted(major int) string {
	if major == 0 {
		return fmt.Sprintf("PostgreSQL %d or later", OldestMajor)
	}
	return fmt.Sprintf("PostgreSQL %d", major)
}

func installHint(major int) string {
	switch exact := cmp.Or(major, pinnedRelease().major()); {
	case runtime.GOOS == "darwin":
		return fmt.Sprintf("run `brew install postgresql@%d`", exact)
	case runtime.GOOS == "windows":
		return fmt.Sprintf("run `winget install PostgreSQL.PostgreSQL.%d`", exact)
	case major != 0:
		return fmt.Sprintf("install it (`apt install postgresql-%d` or `dnf install postgresql%[1]d-server`)", major)
	default:
		return "install it (`apt install postgresql` or `dnf install postgresql-server`)"
	}
}
