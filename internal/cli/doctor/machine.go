package doctor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/errand/errand/internal/local/shadowgit"
	"github.com/errand/errand/internal/server/infra/embedded"
)

const (
	lowDisk  = 2 * humanize.GiByte // twice the largest upload
	fullDisk = 64 * humanize.MiByte
)

func (e *checker) checkDataDir(ctx context.Context) {
	if !e.EmbedsPostgres {
		return
	}
	found, err := embedded.Inspect(ctx, e.DataDir)
	if e.failed("data folder", err, "pass another --data-dir") {
		return
	}
	if found.Major == 0 {
		e.ok("data folder", `%s has no database yet; "errand up" can create one`, e.DataDir)
	} else {
		e.ok("data folder", "%s has a database of PostgreSQL %d", e.DataDir, found.Major)
	}
	if found.BinDir == "" {
		e.report("binaries", Warning, `no PostgreSQL that fits is installed, so "errand up" will download one`,
			"if this machine cannot reach Maven Central, install PostgreSQL or set ERRAND_POSTGRES_MIRROR")
		return
	}
	e.ok("binaries", "PostgreSQL is in %s", found.BinDir)
}

func (e *checker) checkDisks(context.Context) {
	dirs := []string{e.DataDir}
	if e.DataDir == "" || filepath.Dir(e.FilesDir) != filepath.Clean(e.DataDir) {
		dirs = append(dirs, e.FilesDir)
	}
	for _, dir := range dirs {
		if dir == "" {
			continue
		}
		if free, err := freeBytes(nearestExisting(dir)); !e.failed("disk", err, "check that this user can read "+dir) {
			e.reportDisk(dir, free)
		}
	}
}

func (e *checker) reportDisk(dir string, free uint64) {
	const fix = "make room, or move the folder to a larger disk"
	switch detail := fmt.Sprintf("%s free for %s", humanize.IBytes(free), dir); {
	case free < fullDisk:
		e.report("disk", Failure, detail, fix)
	case free < lowDisk:
		e.report("disk", Warning, detail+", and one upload may take 1 GiB", fix)
	default:
		e.ok("disk", "%s", detail)
	}
}

// nearestExisting returns dir if it exists, and otherwise its nearest ancestor that does.
func nearestExisting(dir string) string {
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(dir); !os.IsNotExist(err) {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

func (e *checker) checkGit(ctx context.Context) {
	if !e.RunsAgents {
		return
	}
	output, _ := exec.CommandContext(ctx, "git", "version").Output() // On failure the output is empty, which is reported as a missing git.
	e.reportGit(strings.TrimSpace(string(output)))
}

func (e *checker) reportGit(version string) {
	fix := fmt.Sprintf("install git 2.%d or later, and put it on the PATH", shadowgit.OldestGitForUndo)
	switch {
	case version == "":
		e.report("git", Warning, "none runs here, so a runner on this machine makes no diffs", fix)
	case !shadowgit.CanDiff(version):
		e.report("git", Warning, version+" is too old for diffs", fix)
	case !shadowgit.CanUndo(version):
		e.report("git", Warning, version+" is too old for undo", fix)
	default:
		e.ok("git", "%s", strings.TrimPrefix(version, "git "))
	}
}
