//go:build linux || darwin

package gitguard

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
)

const stashRef = "refs/stash"

// logEntry is one line of a reflog, such as the stash list.
type logEntry struct{ ID, Message string }

// parsePackedRefs parses a packed-refs file, and reports whether every line is one that git would write.
func parsePackedRefs(data []byte) (refs map[string]string, valid bool) {
	refs = map[string]string{}
	for line := range strings.Lines(string(data)) {
		line, complete := strings.CutSuffix(line, "\n")
		id, name, _ := strings.Cut(line, " ")
		switch {
		case !complete:
			return refs, false
		case isObjectID(id) && name != "":
			refs[name] = id
		case !strings.HasPrefix(line, "# pack-refs with:") && (!strings.HasPrefix(line, "^") || !isObjectID(line[1:])):
			return refs, false
		}
	}
	return refs, true
}

func readPackedRefs(dir string) map[string]string {
	data, _ := readFile(dir+"/packed-refs", maxMetadata)
	refs, _ := parsePackedRefs(data)
	return refs
}

// readRefFiles returns the refs that name an object directly. HEAD is among them if it is detached.
func readRefFiles(dir string, files map[string]stamp) map[string]string {
	refs := readPackedRefs(dir)
	for name := range files {
		if (within("refs", name) || name == "HEAD") && worthCopying(name) {
			if id := strings.TrimSpace(readText(dir + "/" + name)); isObjectID(id) {
				refs[name] = id
			} else {
				delete(refs, name)
			}
		}
	}
	return refs
}

// danglingRefs returns the loose refs that were changed to name an object that does not exist.
func (b *backup) danglingRefs(ctx context.Context, files map[string]stamp) map[string]bool {
	names := map[string][]string{}
	for name, s := range files {
		if b.repo.Linked || !within("refs", name) || s == b.Files[name] || s.Changed < b.repo.Started {
			continue
		}
		if id := readText(b.repo.path(name)); isObjectID(id) && !stat(b.repo.path("objects/"+id[:2]+"/"+id[2:])).exists() {
			names[id] = append(names[id], name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	dangling := map[string]bool{}
	out, _ := b.git(ctx, true, lines(slices.Collect(maps.Keys(names))), "cat-file", "--batch-check=%(objectname)")
	for line := range strings.SplitSeq(out, "\n") {
		if id, missing := strings.CutSuffix(line, " missing"); missing {
			for _, name := range names[id] {
				dangling[name] = true
			}
		}
	}
	return dangling
}

// dropHalfStash removes a stash ref that has lost its log, or a log that has lost its ref. Git lists neither, and
// either would break the restoring of stashes. It returns the commit that the ref named.
func (b *backup) dropHalfStash() (id string, err error) {
	ref, log := b.repo.path(stashRef), b.repo.path("logs/"+stashRef)
	if b.Reftable || !b.Files[stashRef].exists() && !b.Files["logs/"+stashRef].exists() ||
		stat(ref+".lock").exists() || readPackedRefs(b.repo.Dir)[stashRef] != "" {
		return "", nil
	}
	if id = readText(ref); (id != "") == (stat(log).Size > 0) {
		return "", nil
	}
	return id, errors.Join(remove(ref), remove(log))
}

// refs returns the refs in the copy.
func (b *backup) refs(ctx context.Context) (map[string]string, error) {
	if !b.Reftable {
		return readRefFiles(b.copyOf(""), b.Files), nil
	}
	out, err := b.git(ctx, true, "", "for-each-ref", "--format=%(objectname) %(refname)")
	refs, _ := parsePackedRefs([]byte(out))
	return refs, err
}

// reflog returns the entries of a ref's log in the copy, oldest first.
func (b *backup) reflog(ctx context.Context, ref string) []logEntry {
	var entries []logEntry
	if b.Reftable {
		out, _ := b.git(ctx, true, "", "log", "--walk-reflogs", "--format=%H %gs", ref, "--")
		for line := range strings.Lines(out) {
			id, message, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
			entries = append(entries, logEntry{id, message})
		}
		slices.Reverse(entries)
		return entries
	}
	data, _ := readFile(b.copyOf("logs/"+ref), maxMetadata)
	for line := range strings.Lines(string(data)) {
		head, message, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if words := strings.Fields(head); len(words) > 1 && isObjectID(words[1]) {
			entries = append(entries, logEntry{words[1], message})
		}
	}
	return entries
}

func (b *backup) descends(ctx context.Context, id, ancestor string) bool {
	if id == "" || id == ancestor {
		return id != ""
	}
	_, err := b.git(ctx, true, "", "merge-base", "--is-ancestor", ancestor, id)
	return err == nil
}

// updateRefs sets refs in the real repository, and deletes those whose value is "".
func (b *backup) updateRefs(ctx context.Context, refs map[string]string) (err error) {
	var commands []string
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		switch id := refs[name]; {
		case id == "":
			commands = append(commands, "delete "+name)
		case b.Reftable:
			commands = append(commands, "update "+name+" "+id)
		default: // unlike git, this follows no link and is not stopped by a lock file that the agent left
			err = errors.Join(err, writeFile(b.repo.path(name), []byte(id+"\n"), b.Files["HEAD"].Mode))
		}
	}
	if len(commands) > 0 {
		_, gitErr := runGit(ctx, []string{"GIT_DIR=" + b.repo.Dir}, lines(commands), "update-ref", "--no-deref", "--stdin")
		err = errors.Join(err, gitErr)
	}
	return err
}
