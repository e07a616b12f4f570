package embedded

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// pidFile is what a PostgreSQL server records in postmaster.pid.
type pidFile struct {
	pid      int
	dataPath string
	ready    bool // the server accepts connections
}

func (c *cluster) pidPath() string { return filepath.Join(c.dataPath(), "postmaster.pid") }

// readPidFile parses postmaster.pid. Missing or garbled fields stay zero.
func (c *cluster) readPidFile() pidFile {
	const pidLine, dataLine, statusLine = 0, 1, 7
	raw, _ := os.ReadFile(c.pidPath())
	var lines [statusLine + 1]string
	copy(lines[:], strings.Split(strings.ReplaceAll(string(raw), "\r\n", "\n"), "\n"))
	pid, _ := strconv.Atoi(lines[pidLine])
	return pidFile{
		pid:      max(pid, -pid), // Single-user mode negates it.
		dataPath: lines[dataLine],
		ready:    strings.TrimSpace(lines[statusLine]) == "ready",
	}
}

// handleStalePidFile deals with a postmaster.pid from an earlier run. PostgreSQL
// assumes that any live process with that id is another server, but after a
// reboot the id may belong to anything. So the process is identified first: a
// server that a killed Errand left behind is stopped, one that a person started
// is reported, and any other process is left alone.
func (c *cluster) handleStalePidFile(ctx context.Context) error {
	if !exists(c.pidPath()) {
		return nil
	}
	// A copy of a live data folder names the original's server.
	if file := c.readPidFile(); file.pid != 0 && sameFile(file.dataPath, c.dataPath()) {
		line, err := commandLine(ctx, file.pid)
		if err != nil {
			return fmt.Errorf("cannot tell whether process %d still uses the database: %w; if it does not, delete %q", file.pid, err, c.pidPath())
		}
		switch identify(filepath.ToSlash(line), file.dataPath) {
		case orphanServer:
			return c.stopOrphan(ctx, file.pid, line)
		case foreignServer:
			return fmt.Errorf("a PostgreSQL that Errand did not start (process %d) is using %q; stop it with `pg_ctl stop`, or set DATABASE_URL to use it", file.pid, c.dataPath())
		case unrelatedProcess:
		}
	}
	if err := os.Remove(c.pidPath()); err != nil && exists(c.pidPath()) {
		return unusableDir(err)
	}
	return nil
}

// pidOwner classifies the process that postmaster.pid names.
type pidOwner int

const (
	unrelatedProcess pidOwner = iota // gone, or nothing to do with this cluster
	orphanServer                     // a server that Errand started on this cluster
	foreignServer                    // a server that someone else may have started on it
)

var (
	// A server's workers rename themselves "postgres: …", which this leaves out.
	serverPattern       = regexp.MustCompile(`^(?:(?:[./]|\w:).*/)?(?:postgres|postmaster)(?:\.exe)?(?: -|$)`)
	absoluteDataPattern = regexp.MustCompile(` -D (?:/|\w:)`)
)

func identify(commandLine, dataPath string) pidOwner {
	here := strings.Contains(commandLine+" ", " -D "+dataPath+" ") || strings.Contains(commandLine+" ", " -D "+dataPath+"/ ")
	switch {
	case !serverPattern.MatchString(commandLine):
		return unrelatedProcess
	case here && strings.Contains(commandLine, " cluster_name="+clusterName+" "):
		return orphanServer
	case !here && absoluteDataPattern.MatchString(commandLine):
		return unrelatedProcess
	default:
		return foreignServer
	}
}

func (c *cluster) stopOrphan(ctx context.Context, pid int, line string) error {
	fmt.Fprintf(c.opts.Progress, "Stopping the PostgreSQL that an earlier run left behind (process %d)\n", pid)
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	_ = c.bin.interrupt(pid) // The process may have exited already. The wait below handles both cases.
	err := poll(ctx, func() bool {
		now, err := commandLine(ctx, pid)
		return err == nil && now != line
	})
	if err != nil {
		return fmt.Errorf("the PostgreSQL that an earlier run left behind has not stopped: %w; end process %d and start again", err, pid)
	}
	return c.handleStalePidFile(ctx)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
