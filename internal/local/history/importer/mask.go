package importer

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/errand/errand/internal/base/secret"
)

// maskers keeps one masker for each project folder, so that an import searches a folder once however many
// conversations took place in it. The zero value is ready for concurrent use.
type maskers struct {
	byDir sync.Map // of func() *secret.Masker
}

// forDir returns a masker that knows the secrets in the environment, and in the folder's files if it is on this machine.
func (m *maskers) forDir(dir string) *secret.Masker {
	load, _ := m.byDir.LoadOrStore(dir, sync.OnceValue(func() *secret.Masker {
		masker := &secret.Masker{}
		masker.AddEnv(os.Environ())
		if filepath.IsAbs(dir) {
			masker.WatchFolder(dir)
		}
		return masker.Snapshot()
	}))
	return load.(func() *secret.Masker)()
}
