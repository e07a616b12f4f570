//go:build linux || darwin

package gitguard

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const manifestFile = "manifest"

// manifest describes the state of a git directory that its backup holds.
type manifest struct {
	GitDir   string
	Files    map[string]stamp
	Folders  map[string]stamp // the object folders whose backup has exactly the same file names
	Refs     identity         // of the refs folder, which git never replaces
	Reftable bool
}

// backup is a copy of the last valid state of a git directory, without the parts that are mounted read-only. All guards
// of a repository share it under a lock, so that none restores an older state than another has seen.
type backup struct {
	manifest
	repo    *repo
	dir     string
	changed bool
	hasStub bool
}

// withBackup locks a repository's backup and calls use with it.
func (g *Guard) withBackup(ctx context.Context, r *repo, use func(*backup) error) error {
	lock, err := backupLock(g.store, r.Backup)
	if err != nil {
		return err
	}
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	b := &backup{repo: r, dir: filepath.Join(g.store, backupsFolder, r.Backup)}
	if err := os.MkdirAll(b.dir, 0o700); err != nil {
		return err
	}
	if load(filepath.Join(b.dir, manifestFile), &b.manifest) != nil {
		b.manifest = manifest{} // everything is copied again
	}
	if b.Files == nil {
		b.Files = map[string]stamp{}
	}
	if b.Folders == nil {
		b.Folders = map[string]stamp{}
	}
	b.GitDir, b.changed = r.Dir, b.GitDir != r.Dir
	if err = use(b); b.changed {
		err = errors.Join(err, saveCache(filepath.Join(b.dir, manifestFile), b.manifest))
	}
	return err
}

func (b *backup) copyOf(name string) string { return filepath.Join(b.dir, "files", name) }

// isBackedUp reports whether a folder of a git directory is copied file by file. The top-level files are always copied.
func isBackedUp(folder string) bool {
	top, _, _ := strings.Cut(folder, "/")
	return slices.Contains([]string{"refs", "reftable", "logs", "info", "rebase-merge", "rebase-apply", "sequencer"}, top)
}

func worthCopying(name string) bool {
	folder := filepath.Dir(name)
	if strings.HasSuffix(name, ".lock") || folder != "." && !isBackedUp(folder) {
		return false
	}
	return within("refs", name) || within("logs", name) || !strings.Contains(name, disabledSuffix) && name != "gc.pid" && name != "packed-refs.new"
}

var (
	refContent     = regexp.MustCompile(`^(?:ref: *refs/\S+|[0-9a-f]{40}|[0-9a-f]{64})\s*$`)
	logContent     = regexp.MustCompile(`^(?:$|[0-9a-f]{40,64} [0-9a-f]{40,64} )`)
	reftableConfig = regexp.MustCompile(`(?im)^\s*refstorage\s*=\s*"?reftable`)
)

// validate reports whether a file's content is in the format that git writes. known is false for a file that may hold anything.
func validate(name string, data []byte) (valid, known bool) {
	switch {
	case name == "HEAD" || within("refs", name):
		return refContent.Match(data), true
	case within("logs", name):
		return logContent.Match(data), true
	case name == "packed-refs":
		_, valid = parsePackedRefs(data)
		return valid, true
	case name == "index" || strings.HasPrefix(name, "sharedindex."):
		return bytes.HasPrefix(data, []byte("DIRC")) && endsInChecksum(data), true
	case within("reftable", name) && strings.HasSuffix(name, ".ref"):
		return bytes.HasPrefix(data, []byte("REFT")), true
	}
	return true, name == "config" || name == "config.worktree" // cleanWatch checks these
}

func endsInChecksum(data []byte) bool {
	for _, size := range []int{20, 32} {
		if body := len(data) - size; body >= 12 {
			sum := newHash(2 * size)
			sum.Write(data[:body])
			if bytes.Equal(sum.Sum(nil), data[body:]) || bytes.Equal(make([]byte, size), data[body:]) { // zeros with index.skipHash
				return true
			}
		}
	}
	return false
}

func (b *backup) usesReftable() bool {
	return !b.repo.Linked && reftableConfig.MatchString(readText(b.repo.path("config")))
}

// saveFiles updates the backup. A damaged file keeps its last valid copy, except in the first backup, which takes files
// as they are.
func (b *backup) saveFiles(files map[string]stamp, listedAt time.Time, first bool) error {
	for name := range b.Files {
		if _, ok := files[name]; !ok {
			if err := b.forget(name); err != nil {
				return err
			}
		}
	}
	for name, s := range files {
		if s == b.Files[name] || !worthCopying(name) {
			continue
		}
		data, err := readFile(b.repo.path(name), maxMetadata)
		if err != nil && !isNotFound(err) && !errors.Is(err, errUnreadable) {
			return err
		}
		if valid, _ := validate(name, data); err != nil || !valid || name == "commondir" && !b.repo.Linked {
			if first {
				_ = b.forget(name)
			}
			continue
		}
		if err := writeFile(b.copyOf(name), data, 0o600); err != nil {
			return err
		}
		b.Files[name], b.changed = s.forCache(listedAt), true
	}
	if id, reftable := identify(b.repo.path("refs")), b.usesReftable(); id != b.Refs || reftable != b.Reftable {
		b.Refs, b.Reftable, b.changed = id, reftable, true
	}
	return nil
}

func (b *backup) forget(name string) error {
	if _, ok := b.Files[name]; !ok {
		return nil
	}
	delete(b.Files, name)
	b.changed = true
	return remove(b.copyOf(name))
}

// damage is what repairFiles found.
type damage struct {
	destroyed bool              // the directory was no longer a repository, or had been recreated
	restored  []string          // the files that were put back or removed
	replaced  map[string]string // the refs of the repository that had replaced it
}

// repairFiles restores the files that are in a state that no git command produces.
func (b *backup) repairFiles(ctx context.Context, files map[string]stamp) (d damage, err error) {
	r := b.repo
	if !b.Files["HEAD"].exists() || files["config"].exists() && b.usesReftable() != b.Reftable { // the person migrated the refs
		return d, nil
	}
	remade := !r.Linked && (identify(r.path("refs")) != b.Refs || !stat(r.path("refs")).isDir())
	d.destroyed = remade || !refContent.MatchString(readText(r.path("HEAD"))) || b.reftableDamaged()
	var packedNow, packedThen map[string]string
	if d.destroyed {
		packedNow, packedThen = readPackedRefs(r.Dir), readPackedRefs(b.copyOf(""))
	}
	if remade {
		d.replaced = readRefFiles(r.Dir, files)
	}
	dangling := b.danglingRefs(ctx, files)
	names := slices.Concat(slices.Collect(maps.Keys(files)), slices.Collect(maps.Keys(b.Files)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		now, then := files[name], b.Files[name]
		if now == then || !worthCopying(name) || now.exists() && now.Changed < r.Started && !then.exists() {
			continue
		}
		data, readErr := readFile(r.path(name), maxMetadata)
		valid, known := validate(name, data)
		gone := isNotFound(readErr) || filepath.Dir(name) != "." && stat(r.path(name)).isDir() // branch "fix" was replaced by "fix/one"
		var wrong bool
		switch {
		case gone && d.destroyed:
			wrong = packedNow[name] == "" || packedNow[name] == packedThen[name] // otherwise the ref has been packed since
		case gone:
			wrong = name == "index" || name == "config"
		case readErr != nil || !valid:
			wrong = known && (then.exists() || !within("logs", name))
		case dangling[name]:
			wrong = true
		case remade && name != "config" && name != "config.worktree":
			wrong = then.exists() || packedThen[name] != ""
		default:
			wrong = d.destroyed && (!known || len(data) == 0) && then.exists()
		}
		if !wrong {
			continue
		}
		if done, restoreErr := b.restoreFile(name, data, readErr == nil); done {
			d.restored = append(d.restored, name)
		} else {
			err = errors.Join(err, restoreErr)
		}
	}
	if d.destroyed && !r.Linked {
		err = errors.Join(err, makeDirs(r.path("refs")))
		if !b.Reftable {
			err = errors.Join(err, makeDirs(r.path("refs/heads")), makeDirs(r.path("refs/tags")))
		}
	}
	return d, err
}

// restoreFile restores a file from the backup, and reports whether that changed it.
func (b *backup) restoreFile(name string, present []byte, exists bool) (bool, error) {
	if !b.Files[name].exists() {
		if !stat(b.repo.path(name)).exists() {
			return false, nil
		}
		if filepath.Dir(name) == "." {
			_, err := disable(b.repo.path(name))
			return err == nil, err
		}
		err := remove(b.repo.path(name)) // under another name it would still be a ref
		return err == nil, err
	}
	data, err := readFile(b.copyOf(name), maxMetadata)
	if err != nil || exists && bytes.Equal(data, present) {
		return false, err
	}
	err = writeFile(b.repo.path(name), data, b.Files[name].Mode)
	return err == nil, err
}

func (b *backup) reftableDamaged() bool {
	if !b.Files["reftable/tables.list"].exists() {
		return false
	}
	list := readText(b.repo.path("reftable/tables.list"))
	missing := list == "" || slices.ContainsFunc(strings.Fields(list), func(table string) bool {
		return !stat(b.repo.path("reftable/" + filepath.Base(table))).isFile()
	})
	return missing && list == readText(b.repo.path("reftable/tables.list")) // otherwise git was merging tables just now
}

// git runs git in an empty stub repository in the store, which sees the real packs but no file that the agent can
// write. If copies is set, it also sees the backup's loose objects.
func (b *backup) git(ctx context.Context, copies bool, stdin string, args ...string) (string, error) {
	stub := filepath.Join(b.dir, "git")
	if !b.hasStub {
		if err := b.makeStub(stub); err != nil {
			return "", err
		}
		b.hasStub = true
	}
	env := []string{"GIT_DIR=" + stub, "GIT_INDEX_FILE=" + b.copyOf("index"), "GIT_SHALLOW_FILE=" + b.copyOf("shallow")}
	if copies {
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(b.dir, "objects"))
		env = append(env, `GIT_ALTERNATE_OBJECT_DIRECTORIES="`+quoted+`"`)
	}
	return runGit(ctx, env, stdin, args...)
}

var sha256Config = regexp.MustCompile(`(?im)^\s*objectformat\s*=\s*"?sha256`)

func (b *backup) makeStub(stub string) error {
	config := "[core]\nrepositoryformatversion = 1\nbare = true\n[extensions]\n"
	if sha256Config.MatchString(readText(b.copyOf("config"))) {
		config += "objectformat = sha256\n"
	}
	if b.Reftable {
		config += "refstorage = reftable\n"
	}
	return errors.Join(remove(stub), makeDirs(stub+"/refs"), makeDirs(filepath.Join(b.dir, "objects")),
		writeFile(stub+"/HEAD", []byte("ref: refs/heads/none\n"), 0o600),
		writeFile(stub+"/config", []byte(config), 0o600),
		writeFile(stub+"/objects/info/alternates", []byte(lines(b.repo.Alternates)), 0o600),
		makeLink(stub+"/objects/pack", b.repo.path("objects/pack")),
		makeLink(stub+"/reftable", b.copyOf("reftable")))
}
