package embedded

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	// PostgresFolder is the entry of a data folder that holds its database.
	PostgresFolder = "postgres"
	// clusterName names the cluster, its superuser and its database.
	clusterName = "errand"
	// stagingPrefix starts the name of a cluster that is not finished yet.
	stagingPrefix = "unfinished-"
)

// cluster is the postgres folder of a data folder, and the means to run it.
type cluster struct {
	dir  string
	as   account
	bin  binaries
	opts PostgresOptions
}

func (c *cluster) dataPath() string     { return filepath.Join(c.dir, "data") }
func (c *cluster) passwordPath() string { return filepath.Join(c.dir, "password") }
func (c *cluster) logPath() string      { return filepath.Join(c.dir, "postgres.log") }

// prepare makes the cluster ready to start. The caller holds its lock.
func (c *cluster) prepare(ctx context.Context) (err error) {
	if c.as, err = accountFor(c.dataPath()); err != nil {
		return err
	}
	if err := c.as.checkDirAccess(c.dir, filepath.Dir(c.dir)); err != nil {
		return err
	}
	major, err := c.major()
	if err != nil {
		return err
	}
	if c.bin, err = findBinaries(ctx, c.as, major, c.opts); err != nil {
		return err
	}
	if major != 0 {
		return c.handleStalePidFile(ctx)
	}
	fmt.Fprintf(c.opts.Progress, "Creating a database in %s\n", c.dir)
	if err := c.create(ctx); err != nil {
		return fmt.Errorf("cannot create a database in %q: %w; fix that and start again, or set DATABASE_URL", c.dir, err)
	}
	return nil
}

// major returns the version that made the cluster, or 0 if there is none yet.
func (c *cluster) major() (int, error) {
	if !exists(c.dataPath()) {
		return 0, nil
	}
	raw, err := os.ReadFile(filepath.Join(c.dataPath(), "PG_VERSION"))
	if errors.Is(err, fs.ErrPermission) {
		return 0, fmt.Errorf("the database in %q belongs to another user; run Errand as the user who made it, or pass another --data-dir", c.dataPath())
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(raw)))
	if err != nil || major <= 0 {
		return 0, fmt.Errorf("the database in %q has no valid PG_VERSION file; restore that folder from a backup, or move it away to start afresh", c.dataPath())
	}
	return major, nil
}

// create builds the cluster under a temporary name and renames it when it is complete. A folder named data is therefore
// always complete, and is never removed.
func (c *cluster) create(ctx context.Context) error {
	entries, err := os.ReadDir(c.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), stagingPrefix) || entry.Name() == filepath.Base(c.passwordPath()) {
			if err := os.RemoveAll(filepath.Join(c.dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	staging, err := os.MkdirTemp(c.dir, stagingPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := c.as.chown(staging); err != nil {
		return err
	}
	if err := c.initdb(ctx, staging); err != nil {
		return err
	}
	if err := c.execute(ctx, staging, "CREATE DATABASE "+clusterName); err != nil {
		return err
	}
	return os.Rename(staging, c.dataPath())
}

// initdb makes a UTF-8 cluster whatever the caller's locale. It sorts by bytes, so that no update of the C library can
// corrupt an index. For LC_CTYPE it uses the first available locale that knows the case of non-ASCII letters.
func (c *cluster) initdb(ctx context.Context, dir string) (err error) {
	args := []string{
		"--pgdata", dir, "--username", clusterName, "--encoding=UTF8", "--locale=C",
		"--auth-local=reject", "--auth-host=scram-sha-256",
	}
	if c.opts.Settings["fsync"] == "off" {
		args = append(args, "--no-sync")
	}
	for _, ctype := range []string{"C.UTF-8", "en_US.UTF-8", "en-US", "C"} {
		_, err = run(c.as.command(ctx, c.bin.program("initdb"), append(args, "--lc-ctype="+ctype)...))
		if err == nil || !strings.Contains(err.Error(), "locale") {
			break
		}
	}
	return err
}

// password returns the superuser's password. When its file is missing it sets
// a new one, so losing the file loses no data.
func (c *cluster) password(ctx context.Context) (string, error) {
	if raw, err := os.ReadFile(c.passwordPath()); err == nil && len(raw) > 0 {
		return strings.TrimSpace(string(raw)), nil
	}
	password := rand.Text() // Letters and digits only, so it needs no quoting.
	err := c.execute(ctx, c.dataPath(), "ALTER ROLE "+clusterName+" PASSWORD '"+password+"'")
	if err == nil {
		err = os.WriteFile(c.passwordPath(), []byte(password), 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("cannot set the password of the database in %q: %w; fix that and start again", c.dir, err)
	}
	return password, nil
}

// execute runs one statement in the stopped cluster at dir.
func (c *cluster) execute(ctx context.Context, dir, statement string) error {
	args := append([]string{"--single", "-D", dir, "-c", "exit_on_error=on"}, c.settings()...)
	cmd := c.as.command(ctx, c.bin.program("postgres"), append(args, "postgres")...)
	cmd.Stdin = strings.NewReader(statement + "\n")
	_, err := run(cmd)
	return err
}
