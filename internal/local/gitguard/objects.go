//go:build linux || darwin

package gitguard

import (
	"compress/zlib"
	"context"
	"crypto/sha1" //nolint:gosec // git names objects with it
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Loose objects and LFS objects are named by the hash of their content. Each is copied once, and only if its content
// matches its name, so the agent cannot corrupt the backup.

var errCorrupt = errors.New("the object does not match its name")

func newHash(digits int) hash.Hash {
	if digits == 2*sha256.Size {
		return sha256.New()
	}
	return sha1.New() //nolint:gosec // git names objects with it
}

func isHex(s string) bool { return s != "" && strings.Trim(s, "0123456789abcdef") == "" }

func isObjectID(s string) bool { return (len(s) == 40 || len(s) == 64) && isHex(s) }

func isObjectFolder(name string) bool {
	digits, ok := strings.CutPrefix(name, "objects/")
	return ok && len(digits) == 2 && isHex(digits)
}

// objectID returns the id of the object with the given path in a git directory, or "" for another kind of file.
func objectID(name string) string {
	id := filepath.Base(name)
	if !within("lfs", name) {
		id = filepath.Base(filepath.Dir(name)) + id
	}
	if !isObjectID(id) {
		return ""
	}
	return id
}

// readObject writes the object's file under dir to w, and fails if its content does not match its name.
func readObject(dir, name string, w io.Writer) error {
	f, err := openFile(filepath.Join(dir, name))
	if err != nil {
		return errors.Join(errCorrupt, err)
	}
	defer f.Close()
	id := objectID(name)
	content, sum := io.TeeReader(f, w), newHash(len(id))
	if !within("lfs", name) {
		content, err = zlib.NewReader(content)
	}
	if err == nil {
		_, err = io.Copy(sum, content) //nolint:gosec // It is only hashed, in constant memory.
	}
	if _, isIO := errors.AsType[*fs.PathError](err); isIO {
		return err
	}
	if err != nil || hex.EncodeToString(sum.Sum(nil)) != id {
		return errCorrupt
	}
	return nil
}

func copyObject(from, to, name string) error {
	return writeWith(filepath.Join(to, name), 0o444, func(w io.Writer) error { return readObject(from, name, w) })
}

// objectFolders returns the folders under dir that hold objects.
func objectFolders(dir string) (map[string]stamp, error) {
	folders := map[string]stamp{}
	var visit func(folder string, depth int) error
	visit = func(folder string, depth int) error {
		entries, err := statDir(filepath.Join(dir, folder))
		for name, s := range entries {
			switch {
			case !s.isDir() || len(name) != 2 || !isHex(name):
			case depth == 1:
				folders[folder+"/"+name] = s
			default:
				err = errors.Join(err, visit(folder+"/"+name, depth-1))
			}
		}
		return err
	}
	return folders, errors.Join(visit("objects", 1), visit("lfs/objects", 2))
}

func objectNames(dir, folder string) (map[string]bool, error) {
	entries, err := readDir(filepath.Join(dir, folder))
	names := map[string]bool{}
	for _, e := range entries {
		if name := folder + "/" + e.Name(); objectID(name) != "" {
			names[name] = true
		}
	}
	return names, err
}

// saveObjects copies the objects that are new. With prune it also drops the copies of those that have gone.
func (b *backup) saveObjects(ctx context.Context, prune bool) error {
	listedAt := time.Now()
	folders, err := objectFolders(b.repo.Dir)
	if err != nil {
		return err
	}
	for folder := range b.Folders {
		if _, ok := folders[folder]; !ok && prune {
			delete(b.Folders, folder)
			b.changed = true
			if err := remove(filepath.Join(b.dir, folder)); err != nil {
				return err
			}
		}
	}
	for folder, s := range folders {
		if s == b.Folders[folder] {
			continue
		}
		b.Folders[folder], b.changed = stamp{}, true
		if same, err := b.saveFolder(ctx, folder, prune); err != nil {
			return err
		} else if same {
			b.Folders[folder] = s.forCache(listedAt)
		}
	}
	return nil
}

// saveFolder backs up one folder of objects, and reports whether the folder and its backup now have the same names.
func (b *backup) saveFolder(ctx context.Context, folder string, prune bool) (same bool, err error) {
	present, presentErr := objectNames(b.repo.Dir, folder)
	copied, copiedErr := objectNames(b.dir, folder)
	if err := errors.Join(presentErr, copiedErr); err != nil {
		return false, err
	}
	same = true
	for name := range present {
		if copied[name] {
			delete(copied, name)
		} else if err := errors.Join(ctx.Err(), copyObject(b.repo.Dir, b.dir, name)); errors.Is(err, errCorrupt) {
			same = false
		} else if err != nil {
			return false, err
		}
	}
	if !prune {
		return same && len(copied) == 0, nil
	}
	for name := range copied {
		err = errors.Join(err, remove(filepath.Join(b.dir, name)))
	}
	return same, err
}

// repairObjects restores the objects that were altered or deleted, and returns their number. wanted are the ids of
// further commits to keep, besides those that refs and reflogs name.
func (b *backup) repairObjects(ctx context.Context, wanted []string) (repaired int, err error) {
	r := b.repo
	folders, err := objectFolders(r.Dir)
	if err != nil {
		return 0, err
	}
	var missing []string
	for folder, known := range b.Folders {
		present, listErr := statDir(r.path(folder))
		err = errors.Join(err, listErr)
		for file, s := range present {
			name := folder + "/" + file
			if s.Changed < r.Started || objectID(name) == "" {
				continue
			}
			if grant(r.path(name), 0o400); errors.Is(readObject(r.Dir, name, io.Discard), errCorrupt) {
				err = errors.Join(err, remove(r.path(name)))
				delete(present, file)
				known = stamp{}
			}
		}
		if known.exists() && known == folders[folder] {
			continue
		}
		copied, listErr := objectNames(b.dir, folder)
		err = errors.Join(err, listErr)
		for name := range copied {
			if !present[filepath.Base(name)].exists() {
				missing = append(missing, name)
			}
		}
	}
	for _, name := range b.reallyMissing(ctx, missing, wanted) {
		if copyErr := copyObject(b.dir, r.Dir, name); copyErr == nil {
			repaired++
		} else {
			err = errors.Join(err, copyErr)
		}
	}
	return repaired, err
}

// reallyMissing filters out the loose objects that the user's git gc has packed or pruned. If it cannot tell, it
// filters out none.
func (b *backup) reallyMissing(ctx context.Context, names, wanted []string) []string {
	var lfs []string
	loose := map[string]string{}
	for _, name := range names {
		if within("lfs", name) {
			lfs = append(lfs, name)
		} else {
			loose[objectID(name)] = name
		}
	}
	if len(loose) == 0 {
		return lfs
	}
	packed, _ := b.git(ctx, false, lines(slices.Collect(maps.Keys(loose))), "cat-file", "--batch-check=%(objectname)")
	for line := range strings.SplitSeq(packed, "\n") {
		delete(loose, line)
	}
	// Only the user can write packs. If the packs changed and nothing refers to the missing objects, the user pruned them.
	if len(loose) > 0 && !slices.Equal(packs(b.repo.Dir), b.repo.Packs) {
		needed, err := b.git(ctx, true, lines(append(b.namedObjects(), wanted...)),
			"rev-list", "--objects", "--no-object-names", "--ignore-missing", "--all", "--reflog", "--indexed-objects", "--stdin")
		if err == nil && !slices.ContainsFunc(strings.Fields(needed), func(id string) bool { return loose[id] != "" }) {
			return lfs
		}
	}
	return slices.AppendSeq(lfs, maps.Values(loose))
}

// namedObjects returns the ids in the copies of the refs and reflogs.
func (b *backup) namedObjects() []string {
	var ids []string
	for name := range b.Files {
		if within("refs", name) || within("logs", name) || name == "packed-refs" || name == "HEAD" {
			data, _ := readFile(b.copyOf(name), maxMetadata)
			for word := range strings.FieldsSeq(string(data)) {
				if isObjectID(word) {
					ids = append(ids, word)
				}
			}
		}
	}
	return ids
}

func packs(gitDir string) []string {
	entries, _ := statDir(filepath.Join(gitDir, "objects/pack"))
	return slices.Sorted(maps.Keys(entries))
}

// repairShallow removes new shallow boundaries, as "git fetch --depth" adds them, from history that the repository
// still has. The next git gc would otherwise delete everything behind them. It reports whether there were any.
func (b *backup) repairShallow(ctx context.Context) (bool, error) {
	path := b.repo.path("shallow")
	text := readText(path)
	if text == b.repo.Shallow || text == "" {
		return false, nil
	}
	all := strings.Fields(text)
	cuts := slices.DeleteFunc(slices.Clone(all), func(id string) bool {
		if !isObjectID(id) || strings.Contains(b.repo.Shallow, id) {
			return !isObjectID(id)
		}
		commit, _ := b.git(ctx, true, "", "cat-file", "commit", id)
		header, _, _ := strings.Cut(commit, "\n\n")
		var parents []string
		for line := range strings.SplitSeq(header, "\n") {
			if parent, ok := strings.CutPrefix(line, "parent "); ok && isObjectID(parent) {
				parents = append(parents, parent)
			}
		}
		return len(parents) > 0 && len(b.existing(ctx, parents)) == len(parents)
	})
	switch len(cuts) {
	case len(all):
		return false, nil
	case 0:
		return true, remove(path)
	}
	return true, writeFile(path, []byte(lines(cuts)), stat(path).Mode)
}

// existing returns those of the given objects that are in a pack or in the copy.
func (b *backup) existing(ctx context.Context, ids []string) map[string]bool {
	found := map[string]bool{}
	out, _ := b.git(ctx, true, lines(ids), "cat-file", "--batch-check=%(objectname)")
	for line := range strings.SplitSeq(out, "\n") {
		if isObjectID(line) {
			found[line] = true
		}
	}
	return found
}
