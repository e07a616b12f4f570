package runner

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/local/shadowgit"
)

// Identity is what a runner remembers of a folder that it has offered, to know it again. Nothing is written into the
// folder, so a copy of it is another folder.
type Identity struct {
	// Key is the folder's name to the server, for good.
	Key string `json:"key"`
	// Name and Dir are the project's name and real path when it was last offered.
	Name string `json:"name"`
	Dir  string `json:"dir"`
	// Birth is the folder's inode with its time of creation, which a rename keeps and no later folder gets.
	// It is empty where the file system does not say.
	Birth string `json:"birth,omitempty"`
	// Repository is the same for every checkout of its repository, and empty outside one.
	Repository string `json:"repository,omitempty"`
	// Checkout tells it from the repository's other clones, and is empty if git keeps no reflog.
	Checkout string `json:"checkout,omitempty"`
}

func identitiesFile(runnerDir string) string { return filepath.Join(runnerDir, "projects.json") }

// ReadIdentities returns the folders that the runner in a folder has offered. It needs no lock.
func ReadIdentities(runnerDir string) (known []*Identity, err error) {
	data, err := os.ReadFile(identitiesFile(runnerDir))
	if err == nil {
		err = json.Unmarshal(data, &known)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read %q: %w; restore it from a backup, or remove it and bind each task to its project again", identitiesFile(runnerDir), err)
	}
	return known, nil
}

func writeIdentities(runnerDir string, known []*Identity) error {
	data, err := json.Marshal(known)
	if err == nil {
		err = atomicfile.Replace(identitiesFile(runnerDir), data, atomicfile.Private)
	}
	if err != nil {
		return unusableFolder(err)
	}
	return nil
}

// observe describes a folder as it is now, with no key or name.
func observe(ctx context.Context, dir string) *Identity {
	return &Identity{Dir: dir, Birth: birthOf(dir), Repository: shadowgit.Fingerprint(ctx, dir), Checkout: shadowgit.CheckoutFingerprint(ctx, dir)}
}

// sameFolder has the ways to know a folder again, the surest first.
var sameFolder = []func(known, seen *Identity) bool{
	// It is where it was, or was renamed.
	func(known, seen *Identity) bool { return known.Birth != "" && known.Birth == seen.Birth },
	// It is a repository that was cloned again or restored in the same place. A plain folder has nothing but its creation
	// time to know it by, so its path counts only on a file system that does not record one.
	func(known, seen *Identity) bool {
		return known.Dir == seen.Dir && (known.Repository != "" && known.Repository == seen.Repository || known.Repository == "" && known.Birth == "")
	},
	// It was moved to another disk.
	func(known, seen *Identity) bool {
		_, err := os.Stat(known.Dir)
		return errors.Is(err, fs.ErrNotExist) && known.Repository == seen.Repository && known.Checkout != "" && known.Checkout == seen.Checkout
	},
}

// recognize returns the known identity of each folder that was seen, or a new one, which has only a key.
func recognize(known, seen []*Identity) map[*Identity]*Identity {
	found, left := map[*Identity]*Identity{}, slices.Clone(known)
	for _, same := range sameFolder {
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
	if i.Birth != "" && i.Birth == birthOf(i.Dir) {
		return true
	}
	return sameFolder[1](i, observe(ctx, i.Dir))
}
