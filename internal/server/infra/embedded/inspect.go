package embedded

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

var errNotDownloaded = errors.New("it has not been downloaded")

// HasDatabase reports whether a data folder has a database, or may have one that this user cannot see.
func HasDatabase(dataDir string) bool {
	c := &cluster{dir: filepath.Join(dataDir, PostgresFolder)}
	_, err := os.Lstat(c.dataPath())
	return !errors.Is(err, os.ErrNotExist)
}

// Inspection is what StartPostgres would find.
type Inspection struct {
	// Major is the version that made the cluster, or 0 if there is none yet.
	Major int
	// BinDir holds the PostgreSQL that would run. It is empty if one would be downloaded first.
	BinDir string
}

// Inspect looks at a data folder, which need not exist, and fails as StartPostgres would.
// It leaves the folder as it is, downloads nothing and starts no server.
func Inspect(ctx context.Context, dataDir string) (found Inspection, err error) {
	if dataDir, err = filepath.Abs(dataDir); err != nil {
		return found, unusableDir(err)
	}
	c := &cluster{dir: filepath.Join(dataDir, PostgresFolder), opts: PostgresOptions{noDownload: true}.withDefaults()}
	if c.as, err = accountFor(c.dataPath()); err != nil {
		return found, err
	}
	if err := c.checkPath(dataDir); err != nil {
		return found, err
	}
	if found.Major, err = c.major(); err != nil {
		return found, err
	}
	bin, err := findBinaries(ctx, c.as, found.Major, c.opts)
	if errors.Is(err, errNotDownloaded) {
		return found, nil
	}
	found.BinDir = string(bin)
	return found, err
}

// checkPath checks the permissions of as much of the path to the cluster as exists.
func (c *cluster) checkPath(dataDir string) error {
	place, toMake := c.dir, ""
	for !exists(place) && place != filepath.Dir(place) {
		place, toMake = filepath.Dir(place), filepath.Join(filepath.Base(place), toMake)
	}
	probe, err := os.CreateTemp(place, ".probe-")
	if err != nil {
		return unusableDir(err)
	}
	if err := errors.Join(probe.Close(), os.Remove(probe.Name())); err != nil {
		return unusableDir(err)
	}
	widened := place == dataDir && isEmptyAndPrivate(place)
	if place, err = filepath.EvalSymlinks(place); err != nil {
		return unusableDir(err)
	}
	dataDir = filepath.Dir(filepath.Join(place, toMake))
	if widened {
		place = filepath.Dir(place)
	}
	return c.as.checkDirAccess(place, dataDir)
}
