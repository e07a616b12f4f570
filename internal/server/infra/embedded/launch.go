package embedded

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	launchAttempts = 8
	stopTimeout    = time.Minute
)

// server is a PostgreSQL process that accepts connections.
type server struct {
	*child
	port string
}

// settings returns the server's -c arguments. Of two for one name, the later
// counts.
func (c *cluster) settings() []string {
	settings := []string{
		"cluster_name=" + clusterName, // Also marks the process as Errand's.
		"listen_addresses=" + loopback,
		"unix_socket_directories=",      // A socket's path would be limited to about 100 bytes.
		"log_min_error_statement=panic", // Statements hold people's text and secrets.
		"log_checkpoints=off",
	}
	for _, name := range slices.Sorted(maps.Keys(c.opts.Settings)) {
		settings = append(settings, name+"="+c.opts.Settings[name])
	}
	var args []string
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	return args
}

// launch starts the server. It retries after the two transient failures: another process took the port first, or a
// crashed server's workers are still exiting.
func (c *cluster) launch(ctx context.Context) (server, error) {
	// Keep the previous run's log, which may be the only record of why it ended.
	_ = os.Rename(c.logPath(), c.logPath()+".1")

	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval = 100 * time.Millisecond
	s, err := backoff.Retry(ctx, func() (server, error) {
		s, err := c.launchOnce(ctx)
		if err != nil && !strings.Contains(err.Error(), "could not create any TCP/IP sockets") &&
			!strings.Contains(err.Error(), "pre-existing shared memory block") {
			err = backoff.Permanent(err)
		}
		return s, err
	}, backoff.WithBackOff(pause), backoff.WithMaxTries(launchAttempts))
	if err != nil {
		return server{}, fmt.Errorf("PostgreSQL did not start: %w; see %q", err, c.logPath())
	}
	return s, nil
}

func (c *cluster) launchOnce(ctx context.Context) (server, error) {
	port, err := c.opts.freePort(ctx)
	if err != nil {
		return server{}, err
	}
	log, err := os.OpenFile(c.logPath(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return server{}, err
	}
	defer log.Close()

	args := append([]string{"-D", c.dataPath(), "-p", port}, c.settings()...)
	cmd := c.as.command(context.WithoutCancel(ctx), c.bin.program("postgres"), args...)
	cmd.Stdout, cmd.Stderr = log, log
	process, err := startChild(cmd)
	if err != nil {
		return server{}, err
	}
	// Recovery after a crash takes as long as it takes, so only ctx limits this.
	err = process.await(ctx, func() bool {
		file := c.readPidFile()
		return file.ready && file.pid == process.process.Pid
	})
	if errors.Is(err, errExited) {
		output, _ := os.ReadFile(c.logPath())
		return server{}, explain(err, string(output))
	} else if err != nil {
		_ = c.stop(process) // The caller gave up, and that is the error to report.
		return server{}, err
	}
	return server{process, port}, nil
}

// stop shuts the server down, ending its clients' sessions, and kills it if
// that takes too long.
func (c *cluster) stop(process *child) error {
	if !process.exited() {
		_ = c.bin.interrupt(process.process.Pid) // The process may have exited already. The wait below handles both cases.
	}
	select {
	case <-process.done:
		return nil
	case <-time.After(stopTimeout):
		_ = process.process.Kill()
		<-process.done
		return fmt.Errorf("PostgreSQL did not stop within %s and was killed; it recovers at the next start", stopTimeout)
	}
}
