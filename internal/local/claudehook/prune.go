package claudehook

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/errand/errand/internal/local/shadowgit"
)

// Prune frees the terminals' snapshots that are older than age. It keeps those of the last day, which a prompt that is
// still running may start from.
func Prune(ctx context.Context, dataDir string, age time.Duration) (err error) {
	shadows := filepath.Join(dataDir, folder, "shadow")
	entries, _ := os.ReadDir(shadows) // It is made with the first snapshot.
	for _, entry := range entries {
		if entry.IsDir() {
			err = errors.Join(err, pruneShadow(ctx, filepath.Join(shadows, entry.Name()), time.Now().Add(-max(age, 24*time.Hour))))
		}
	}
	return err
}

func pruneShadow(ctx context.Context, gitDir string, before time.Time) error {
	waiting, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	held, err := lock(waiting, gitDir+".lock")
	if err != nil {
		return err
	}
	defer held.Close()
	return shadowgit.Store(gitDir).CollectBefore(ctx, before)
}
