package doctor

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// Use is the disk space that one kind of data takes.
type Use struct {
	What  string `json:"what"`
	Bytes int64  `json:"bytes"`
}

// kindsOfData lists the contents of a data folder. A path under "runner" is also counted in each "runner-*" folder.
var kindsOfData = []struct{ what, folder string }{
	{"snapshots", "runner/shadows"},
	{"worktrees", "runner/worktrees"},
	{"sessions' state and attachments", "runner/sessions"},
	{"sandbox caches and copies of git history", "runner/sandbox"},
	{"copies of ignored files", "runner/safecopy"},
	{"terminal snapshots", "hook"},
	{"diffs and uploaded files", "files"},
	{"database", "postgres"},
}

// DiskUse returns the size of each kind of data in a data folder, largest first. If ctx ends, the sizes are too small.
func DiskUse(ctx context.Context, dataDir string) (uses []Use) {
	entries, _ := os.ReadDir(dataDir) // A folder that does not exist yet takes no space.
	for _, kind := range kindsOfData {
		use := Use{What: kind.what}
		top, inner, _ := strings.Cut(kind.folder, "/")
		for _, entry := range entries {
			if entry.Name() == top || top == "runner" && strings.HasPrefix(entry.Name(), "runner-") {
				use.Bytes += FolderSize(ctx, filepath.Join(dataDir, entry.Name(), inner))
			}
		}
		uses = append(uses, use)
	}
	slices.SortStableFunc(uses, func(a, b Use) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return uses
}

// FolderSize returns the total size of the files under a folder, skipping those that it cannot read.
func FolderSize(ctx context.Context, dir string) (bytes int64) {
	_ = filepath.WalkDir(dir+string(filepath.Separator), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return ctx.Err()
	})
	return bytes
}

func (e *checker) checkDiskUse(ctx context.Context) {
	if e.DataDir == "" {
		return
	}
	var parts []string
	for _, use := range DiskUse(ctx, e.DataDir) {
		if use.Bytes > 0 {
			parts = append(parts, use.What+" "+humanize.IBytes(uint64(use.Bytes)))
		}
	}
	if len(parts) == 0 {
		return
	}
	if ctx.Err() != nil {
		parts[0] = "at least: " + parts[0]
	}
	e.ok("disk use", `%s ("errand gc" frees what it can)`, strings.Join(parts, ", "))
}
