package safecopy

import (
	"archive/tar"
	"cmp"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/atomicfile"
)

func (s *Store) keptDir() string { return filepath.Join(s.dir, "kept") }

// archiveEarlierVersions writes the named files' earlier versions to a tar archive, and returns its path.
//
// The user restores them outside the sandbox, where cp would write through a symbolic link that the agent left in place
// of a file or a folder. Tar replaces such a link, if the archive has an entry for each folder above the file.
func (s *Store) archiveEarlierVersions(store projectStore, files index, names []string) (archive string, err error) {
	wanted := index{}
	for _, name := range names {
		for ; name != "."; name = path.Dir(name) {
			wanted[name] = files[name]
		}
	}
	if err := os.MkdirAll(s.keptDir(), 0o700); err != nil {
		return "", err
	}
	now := s.now()
	archive, err = createFile(s.keptDir(), now.UTC().Format("2006-01-02-150405")+"-*.tar", func(to io.Writer) error {
		w := tar.NewWriter(to)
		for _, name := range slices.SortedFunc(maps.Keys(wanted), inTreeOrder) {
			if err := store.addToArchive(w, name, wanted[name], now); err != nil {
				return err
			}
		}
		return w.Close()
	})
	if err == nil {
		atomicfile.SyncDir(s.keptDir())
		s.limitKeptSize(filepath.Base(archive))
	}
	return archive, err
}

// inTreeOrder puts a folder's files right after it, as tar needs in order to fill a read-only folder.
func inTreeOrder(a, b string) int {
	return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/"))
}

func (p projectStore) addToArchive(w *tar.Writer, name string, e entry, now time.Time) error {
	header := &tar.Header{
		Name: name, Mode: int64(e.Stat.Mode.Perm()), Uid: e.Stat.UID, Gid: e.Stat.GID,
		ModTime: now.Truncate(time.Second), Format: tar.FormatGNU, // This format takes any bytes as a name.
	}
	switch {
	case e.Stat.Mode.IsDir():
		header.Typeflag = tar.TypeDir
		return w.WriteHeader(header)
	case e.Stat.Target != "":
		header.Typeflag, header.Linkname = tar.TypeSymlink, e.Stat.Target
		return w.WriteHeader(header)
	}
	f, err := os.Open(filepath.Join(p.copiesDir(), e.Hash))
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	header.Typeflag, header.Size, header.ModTime = tar.TypeReg, info.Size(), time.Unix(0, e.Stat.Modified)
	if err = w.WriteHeader(header); err == nil {
		_, err = io.Copy(w, f)
	}
	return err
}

// limitKeptSize deletes archives, other than the newest, until they fit. The largest go first, so that a database which
// each prompt changes does not push out the only copy of a small file.
func (s *Store) limitKeptSize(newest string) {
	archives := list(s.keptDir())
	var total int64
	for _, info := range archives {
		total += info.Size()
	}
	slices.SortFunc(archives, func(a, b fs.FileInfo) int {
		return cmp.Or(cmp.Compare(b.Size(), a.Size()), a.ModTime().Compare(b.ModTime()))
	})
	for _, info := range archives {
		if total > s.limits.keptSize && info.Name() != newest && os.Remove(filepath.Join(s.keptDir(), info.Name())) == nil {
			total -= info.Size()
		}
	}
}
