package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/embedded"
	"github.com/errand/errand/migrations"
)

const (
	// toleratedSkew is well below the shortest deadline that one machine sets and another enforces.
	toleratedSkew = time.Second

	fixPrivileges = "make DATABASE_URL's user the owner of the database"
)

// postgresFacts are the settings and statistics that are read from a PostgreSQL server.
type postgresFacts struct {
	Database, Version, Fsync, SynchronousCommit string
	Major, Connections, InUse                   int
	IsReadOnly, MayCreate                       bool
}

func (e *checker) checkPostgres(ctx context.Context) {
	if e.DatabaseURL == "" {
		return
	}
	database, err := db.Open(ctx, e.DatabaseURL, e.Clock)
	if e.failed("postgres", err, "correct DATABASE_URL") {
		return
	}
	defer database.Close()

	var facts postgresFacts
	err = database.NewRaw(`
		SELECT current_database() AS database, split_part(current_setting('server_version'), ' ', 1) AS version,
			current_setting('server_version_num')::int / 10000 AS major,
			current_setting('transaction_read_only')::boolean AS is_read_only,
			coalesce(has_schema_privilege(current_schema(), 'CREATE'), false) AS may_create,
			current_setting('fsync') AS fsync, current_setting('synchronous_commit') AS synchronous_commit,
			current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int AS connections,
			(SELECT sum(numbackends)::int FROM pg_stat_database) AS in_use`).Scan(ctx, &facts)
	if e.failed("postgres", err, fixPrivileges) {
		return
	}
	e.reportPostgresServer(facts)
	e.reportDurability(facts)
	e.reportConnections(facts, database.Stats().MaxOpenConnections)
	e.checkClock(ctx, database)
	if e.checkMigrations(ctx, database) {
		e.checkJobs(ctx, database)
		e.checkSecretKey(ctx, database)
		e.sampleBlobs(ctx, database)
	}
}

func (e *checker) reportPostgresServer(facts postgresFacts) {
	switch {
	case facts.Major < embedded.OldestMajor:
		e.report("postgres", Failure, "version "+facts.Version+" is too old", fmt.Sprintf("upgrade it to %d or later", embedded.OldestMajor))
	case facts.IsReadOnly:
		e.report("postgres", Failure, "the database is read-only, as a standby is", "point DATABASE_URL at the primary")
	case !facts.MayCreate:
		e.report("postgres", Failure, "this user may not create tables in "+facts.Database+", as migrations must", fixPrivileges)
	default:
		e.ok("postgres", "version %s, with the database %s in UTF-8", facts.Version, facts.Database)
	}
}

func (e *checker) reportDurability(facts postgresFacts) {
	switch {
	case facts.Fsync == "off":
		e.report("durability", Warning, "fsync is off, so a power cut can corrupt the database", "set fsync = on in PostgreSQL")
	case facts.SynchronousCommit == "off":
		e.report("durability", Warning, "synchronous_commit is off, so a crash loses writes that Errand has acknowledged",
			"set synchronous_commit = on in PostgreSQL, at least for Errand's user")
	default:
		e.ok("durability", "fsync is on, and synchronous_commit is %s", facts.SynchronousCommit)
	}
}

func (e *checker) reportConnections(facts postgresFacts, each int) {
	detail := fmt.Sprintf("%d of %d are in use, and the limit suits %s at %d each",
		facts.InUse, facts.Connections, english.Plural(facts.Connections/each, "process", "processes"), each)
	if facts.Connections < 2*each || facts.Connections-facts.InUse < each {
		e.report("connections", Warning, detail,
			fmt.Sprintf("raise PostgreSQL's max_connections: %d for each serve and each worker, and %[1]d more for upgrades and tools", each))
		return
	}
	e.ok("connections", "%s", detail)
}

func (e *checker) checkClock(ctx context.Context, database *db.DB) {
	var theirs time.Time
	before := e.Clock.Now()
	if e.failed("clock", database.NewRaw("SELECT clock_timestamp()").Scan(ctx, &theirs), fixPrivileges) {
		return
	}
	// PostgreSQL read its clock at some point during the round trip. Count only the difference outside that interval, so
	// that latency is not mistaken for skew.
	skew, direction := before.Sub(theirs), "ahead of"
	if behind := theirs.Sub(e.Clock.Now()); behind > skew {
		skew, direction = behind, "behind"
	}
	if skew > toleratedSkew {
		e.report("clock", Warning,
			fmt.Sprintf("this machine is %s %s PostgreSQL, which shifts leases, timeouts and schedules", skew.Round(time.Second), direction),
			"run NTP on every machine")
		return
	}
	e.ok("clock", "within %s of PostgreSQL's", toleratedSkew)
}

// checkMigrations reports whether the database's schema is exactly the one that this program expects.
func (e *checker) checkMigrations(ctx context.Context, database *db.DB) bool {
	pending, err := database.Pending(ctx, migrations.Files)
	switch {
	case e.failed("migrations", err, fixPrivileges):
		return false
	case len(pending) > 0:
		e.report("migrations", Warning, fmt.Sprintf("%d pending, from %s on", len(pending), strings.TrimSuffix(pending[0], ".sql")),
			`run "errand migrate", or start a server, which does the same`)
		return false
	}
	e.ok("migrations", "up to date")
	return true
}
