package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/errand/errand/internal/local/shadowgit"

	"github.com/errand/errand/internal/local/runner/internal/statefile"
)

// Identity is what a runner remembers of a project's folder, to recognize it later. Nothing is written into the folder, so a
// copy of it is another folder.
type Identity struct {
	// Key identifies the folder to the server, and never changes.
	Key string `json:"key"`
	// Name and Dir are the project's name and real path when it was last offered.
	Name string `json:"name"`
	Dir  string `json:"dir"`
	// CreationID is the folder's inode and creation time, which a rename keeps and no later folder gets. It is empty if the
	// file system does not record that time.
	CreationID string `json:"birth,omitempty"`
	// Repository is the same for every checkout of its repository, and empty outside one.
	Repository string `json:"repository,omitempty"`
	// Checkout distinguishes it from the repository's other clones, and is empty if git keeps no reflog.
	Checkout string `json:"checkout,omitempty"`
}

func identitiesFile(runnerDir string) string { return filepath.Join(runnerDir, "projects.json") }

// ReadIdentities returns the folders that the runner in a folder has offered. It needs no lock.
func ReadIdentities(runnerDir string) (known []*Identity, err error) {
	if err := statefile.Read(identitiesFile(runnerDir), &known); err != nil {
		return nil, fmt.Errorf("cannot read %q: %w; restore it from a backup, or remove it and bind each task to its project again", identitiesFile(runnerDir), err)
	}
	return known, nil
}

func writeIdentities(runnerDir string, known []*Identity) error {
	return statefile.FolderError(statefile.Write(identitiesFile(runnerDir), known))
}

// inspectFolder describes a folder as it is now, with no key or name.
func inspectFolder(ctx context.Context, dir string) *Identity {
	return &Identity{Dir: dir, CreationID: creationID(dir), Repository: shadowgit.Fingerprint(ctx, dir), Checkout: shadowgit.CheckoutFingerprint(ctx, dir)}
}

// isSameInode matches a folder that is where it was, or was renamed.
func isSameInode(known, seen *Identity) bool {
	return known.CreationID != "" && known.CreationID == seen.CreationID
}

// isRecreatedInPlace matches a repository that was cloned again or restored at the same path. The path of a plain folder is
// enough only on a file system that records no creation time.
func isRecreatedInPlace(known, seen *Identity) bool {
	return known.Dir == seen.Dir && (known.Repository != "" && known.Repository == seen.Repository || known.Repository == "" && known.CreationID == "")
}

// isMovedToAnotherDisk matches the same clone of a repository, whose old path no longer exists.
func isMovedToAnotherDisk(known, seen *Identity) bool {
	_, err := os.Stat(known.Dir)
	return errors.Is(err, fs.ErrNotExist) && known.Repository == seen.Repository && known.Checkout != "" && known.Checkout == seen.Checkout
}

// recognize returns the known identity of each folder that was seen, or a new one, which has only a key.
// isRestored says whether a path has the files that the runner's snapshots of that path have.
func recognize(known, seen []*Identity, isRestored func(dir string) bool) map[*Identity]*Identity {
	isRestoredPlainFolder := func(known, seen *Identity) bool {
		return known.Dir == seen.Dir && known.Repository == "" && seen.Repository == "" && isRestored(seen.Dir)
	}
	found, left := map[*Identity]*Identity{}, slices.Clone(known)
	// The most reliable test comes first.
	for _, same := range []func(known, seen *Identity) bool{isSameInode, isRecreatedInPlace, isRestoredPlainFolder, isMovedToAnotherDisk} {
		for _, folder := range seen {
			if i := slices.IndexFunc(left, func(k *Identity) bool { return same(k, folder) }); i >= 0 && found[folder] == nil {
				found[folder] = left[i]
				left = slices.Delete(left, i, i+1)
			}
		}
	}
	for _, folder := range seen {
		if found[folder] == nil {
			found[folder] = &Identity{Key: rand.Text()}
		}
	}
	return found
}

// isStillAt reports whether the folder at the identity's path is still that folder.
func (i *Identity) isStillAt(ctx context.Context) bool {
	if i.CreationID != "" && i.CreationID == creationID(i.Dir) {
		return true
	}
	return isRecreatedInPlace(i, inspectFolder(ctx, i.Dir))
}
