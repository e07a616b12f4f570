// Package doctor checks an installation from one machine, and reports what is wrong and how to fix it. It starts no
// service and runs no migration. It only writes small probes, which it deletes again.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/client"
)

// checkTimeout limits the checks of one service, so that an unresponsive one does not block the rest of the report.
const checkTimeout = 15 * time.Second

// Status is the outcome of a check.
type Status string

// A Warning may be intended by the operator. A Failure keeps Errand from working, or from guaranteeing that work is not
// lost.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failure Status = "failure"
)

// Finding is the result of one check. It holds no secret.
type Finding struct {
	Check  string
	Status Status
	Detail string
	Fix    string
}

// Settings say what to check. Anything left empty is not checked.
type Settings struct {
	DatabaseURL, RedisURL string
	FilesDir, FilesURL    string
	SecretKey             string

	// DataDir is the data folder of "errand up" or of a runner.
	DataDir string
	// EmbedsPostgres says that "errand up" runs a PostgreSQL in DataDir. DatabaseURL is then its URL, while it is running.
	EmbedsPostgres bool
	// NeedsRedis says that this installation needs an external Redis.
	NeedsRedis bool
	// RunsAgents says that a runner may work on this machine.
	RunsAgents bool

	// Server is the API, and HasToken whether its client has a token.
	Server   *client.Client
	HasToken bool
	// ServerFromDataDir says that Server is just the address where "errand up" last listened, so it may simply be stopped.
	ServerFromDataDir bool

	Clock clockwork.Clock
}

// Run runs the checks that apply. It skips a check that depends on one that failed.
func Run(ctx context.Context, settings Settings) []Finding {
	e := &checker{Settings: settings}
	for _, check := range []func(context.Context){
		e.checkDataDir, e.checkPostgres, e.checkRedis, e.checkFiles, e.checkDisks, e.checkDiskUse, e.checkServer, e.checkGit, e.checkSandbox,
	} {
		ctx, cancel := context.WithTimeout(ctx, checkTimeout)
		check(ctx)
		cancel()
	}
	return e.findings
}

// Count returns how many findings have a status.
func Count(findings []Finding, status Status) int {
	return len(slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Status != status }))
}

// checker holds the state of one run of the checks.
type checker struct {
	Settings
	findings []Finding
	// sampleBlobIDs holds some of the blobs that the database refers to.
	sampleBlobIDs []id.ID
}

func (e *checker) report(check string, status Status, detail, fix string) {
	e.findings = append(e.findings, Finding{check, status, detail, fix})
}

func (e *checker) ok(check, format string, args ...any) {
	e.report(check, OK, fmt.Sprintf(format, args...), "")
}

// failed records err as a Failure, and reports whether err was not nil. Errand's own errors end with their fix, after a
// semicolon. For other errors, otherwise is the fix.
func (e *checker) failed(check string, err error, otherwise string) bool {
	if err == nil {
		return false
	}
	detail, fix, found := strings.Cut(err.Error(), "; ")
	if !found {
		fix = otherwise
	}
	e.report(check, Failure, detail, fix)
	return true
}
