package secret

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

const (
	// nearFolders is how many of a project's folders, breadth first, are checked for changes before masking each text.
	nearFolders = 1000
	// The remaining folders, up to maxFolders, are checked once per farInterval.
	maxFolders  = 50_000
	farInterval = 2 * time.Second
	// clockTick is the coarsest resolution of modification times on any file system. A second write within that time may
	// not change a file's metadata.
	clockTick = 2 * time.Second
)

var (
	// skippedFolders hold other people's code, and may be huge.
	skippedFolders = []string{".git", "node_modules", "site-packages", "__pycache__", ".cache", ".gradle", ".pnpm-store", "Pods"}
	// mayHoldSecrets matches the files that are read besides those of [IsFile].
	mayHoldSecrets = regexp.MustCompile(`\.(pem|key|tfvars)$|^(\.npmrc|\.yarnrc\.yml|auth\.json)$`)
)

// WatchFiles learns the secrets in files, such as an agent's login, now and whenever they have changed.
// A file need not exist yet.
func (m *Masker) WatchFiles(paths ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, path := range paths {
		m.files = setKey(m.files, path, &watchedFile{})
	}
	m.refresh()
}

// WatchFolder is like WatchFiles, for all secrets files in and below a folder. It follows no symlink out of the folder.
func (m *Masker) WatchFolder(dir string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if dir, err := filepath.EvalSymlinks(dir); err == nil && m.folders[dir] == nil {
		m.folders = setKey(m.folders, dir, &watchedFolder{})
		m.refresh()
	}
}

// refresh learns the secrets in the files that have changed.
func (m *Masker) refresh() {
	for path, file := range m.files {
		if info, err := os.Stat(path); err == nil && file.changedTo(info) {
			m.learn(valuesInFile(readSmall(os.OpenFile, path))...)
		}
	}
	for dir, folder := range m.folders {
		m.learn(folder.newValues(dir)...)
	}
}

// watchedFile is the metadata that a file or a folder had when it was last read.
type watchedFile struct {
	info   fs.FileInfo
	readAt time.Time
}

// changedTo reports whether the file must be read again. If so it records info, assuming that the caller now reads it.
func (w *watchedFile) changedTo(info fs.FileInfo) bool {
	if w.info != nil && os.SameFile(w.info, info) && w.info.Size() == info.Size() && w.info.ModTime().Equal(info.ModTime()) &&
		w.readAt.Sub(info.ModTime()).Abs() > clockTick {
		return false
	}
	w.info, w.readAt = info, time.Now()
	return true
}

// watchedFolder is a tree of folders. A folder is listed again only if its modification time has changed.
type watchedFolder struct {
	top      listing
	files    map[string]*watchedFile // by path relative to the top folder
	walkedAt time.Time               // when the folders beyond nearFolders were last checked
}

type listing struct {
	watchedFile
	path    string
	folders []*listing
}

func (w *watchedFolder) newValues(dir string) (values []value) {
	w.walk(dir)
	if len(w.files) == 0 {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	for path, file := range w.files {
		if info, err := root.Stat(path); err == nil && file.changedTo(info) {
			values = append(values, valuesInFile(readSmall(root.OpenFile, path))...)
		}
	}
	return values
}

func (w *watchedFolder) walk(dir string) {
	limit := nearFolders
	if time.Since(w.walkedAt) >= farInterval {
		limit = maxFolders
		defer func() { w.walkedAt = time.Now() }()
	}
	for queue := []*listing{&w.top}; len(queue) > 0 && limit > 0; queue, limit = queue[1:], limit-1 {
		l := queue[0]
		info, err := os.Lstat(filepath.Join(dir, l.path))
		if err != nil || !info.IsDir() {
			continue
		}
		if l.changedTo(info) {
			w.list(dir, l)
		}
		queue = append(queue, l.folders...)
	}
}

// list rereads a folder, updates its subfolders, and starts watching any secrets files in it.
func (w *watchedFolder) list(dir string, l *listing) {
	before := map[string]*listing{}
	for _, folder := range l.folders {
		before[folder.path] = folder
	}
	l.folders = nil
	entries, _ := os.ReadDir(filepath.Join(dir, l.path)) // If this fails, the agent cannot read the folder either.
	for _, entry := range entries {
		switch path := filepath.Join(l.path, entry.Name()); {
		case before[path] != nil && entry.IsDir():
			l.folders = append(l.folders, before[path])
		case entry.IsDir() && !slices.Contains(skippedFolders, entry.Name()):
			l.folders = append(l.folders, &listing{path: path})
		case !entry.IsDir() && !isSource(path) && w.files[path] == nil && (IsFile(path) || mayHoldSecrets.MatchString(entry.Name())):
			w.files = setKey(w.files, path, &watchedFile{})
		}
	}
}
