package gitread

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Refs returns the hash of each ref below a folder such as "refs/heads/", by its full name. It reads loose and packed
// refs, and finds none in a repository that keeps them in a reftable.
func (r *Repo) Refs(folder string) map[string]string {
	folder = path.Clean(folder)
	refs := map[string]string{}
	note := func(name, hash string) {
		if strings.HasPrefix(name, folder+"/") && !strings.HasSuffix(name, ".lock") && hashPattern.MatchString(hash) {
			refs[name] = hash
		}
	}
	for line := range strings.Lines(readFile(filepath.Join(r.common, "packed-refs"))) {
		hash, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		note(name, hash)
	}
	// A folder that is missing or unreadable has no loose refs to give.
	_ = fs.WalkDir(os.DirFS(r.common), folder, func(name string, _ fs.DirEntry, _ error) error {
		note(name, strings.TrimSpace(readFile(filepath.Join(r.common, name))))
		return nil
	})
	return refs
}

// Head returns the hash of HEAD, or "" if it has none.
func (r *Repo) Head() string {
	head := strings.TrimSpace(readFile(filepath.Join(r.dir, "HEAD")))
	if hashPattern.MatchString(head) {
		return head
	}
	return r.Refs("refs/heads/")[strings.TrimPrefix(head, "ref: ")]
}
