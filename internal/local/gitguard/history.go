//go:build linux || darwin

package gitguard

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/text"
)

const (
	// savedRefs holds the commits that a prompt took off their branches, in one folder for each prompt.
	savedRefs = "refs/errand/saved/"
	savedTime = "20060102T150405Z"
	// keepSaved is as long as git keeps a reflog.
	keepSaved = 90 * 24 * time.Hour
)

// history tracks a repository's refs during a prompt. The user may have asked for a branch to be deleted, or deleted it
// themselves, so refs are never restored automatically. Instead the commits are kept, and the user gets the commands
// that restore the refs.
type history struct {
	First   map[string]string // the branches, tags and notes at the start
	Best    map[string]string // for each of those, the newest value that lost no commits
	Stashes []logEntry        // at the start
	Last    map[string]string // all refs, as last seen
	Seen    map[string]string // every id that a ref or stash had during the prompt, with that ref's name
}

// isUserRef reports whether a ref is a branch, a tag or a note. Git and other tools move the other refs freely.
func isUserRef(ref string) bool {
	return within("refs/heads", ref) || within("refs/tags", ref) || within("refs/notes", ref)
}

// observe records the refs in the backup, and reports whether they have changed.
func (h *history) observe(ctx context.Context, b *backup, first bool) (bool, error) {
	refs, err := b.refs(ctx)
	if err != nil {
		return false, err
	}
	stashes := stashList(ctx, b, refs)
	if first {
		h.First, h.Stashes, h.Last = maps.Clone(refs), stashes, refs
		maps.DeleteFunc(h.First, func(name, _ string) bool { return !isUserRef(name) })
		h.Best = maps.Clone(h.First)
	}
	for name, best := range h.Best {
		if id := refs[name]; id != h.Last[name] && id != "" && !within("refs/tags", name) &&
			(b.descends(ctx, id, best) || wasRewritten(b.reflog(ctx, name), best) && b.descends(ctx, id, h.First[name])) {
			h.Best[name] = id
		}
	}
	changed, count := !maps.Equal(refs, h.Last), len(h.Seen)
	h.Last = refs
	h.recordRefs(refs)
	for _, s := range stashes {
		h.recordRefs(map[string]string{stashRef: s.ID})
	}
	return changed || len(h.Seen) != count, ctx.Err()
}

func (h *history) recordRefs(refs map[string]string) {
	if h.Seen == nil {
		h.Seen = map[string]string{}
	}
	for name, id := range refs {
		if h.Seen[id] == "" && (isUserRef(name) || name == stashRef || name == "HEAD" || strings.HasPrefix(name, savedRefs) && !expired(name)) {
			h.Seen[id] = name
		}
	}
}

func stashList(ctx context.Context, b *backup, refs map[string]string) []logEntry {
	if refs[stashRef] == "" {
		return nil
	}
	return b.reflog(ctx, stashRef)
}

var rewriting = regexp.MustCompile(`^(?:commit \(amend\)|rebase|pull.* \(finish\))`)

// wasRewritten reports whether a branch last moved away from a commit, or from a descendant of it, by an amend or a
// rebase. Unlike a reset, those keep the work.
func wasRewritten(log []logEntry, id string) bool {
	rewritten := false
	for _, entry := range slices.Backward(log) {
		if entry.ID == id {
			return rewritten
		}
		if rewriting.MatchString(entry.Message) {
			rewritten = true
		} else if !strings.HasPrefix(entry.Message, "commit") && !strings.HasPrefix(entry.Message, "cherry-pick") {
			return false
		}
	}
	return false
}

func expired(savedRef string) bool {
	folder, _, _ := strings.Cut(strings.TrimPrefix(savedRef, savedRefs), "/")
	at, err := time.Parse(savedTime, folder)
	return err == nil && strings.HasPrefix(savedRef, savedRefs) && time.Since(at) > keepSaved
}

// loss lists the refs and stashes that existed at the start and are now gone or rewound.
type loss struct {
	names    []string // for the person to read
	commands []string
}

// saveLostCommits saves every commit that the prompt left without a ref, and drops the saved refs that have expired.
func (h *history) saveLostCommits(ctx context.Context, b *backup, began time.Time) (loss, error) {
	var l loss
	git := "git --git-dir=" + quote(b.repo.Dir) + " update-ref "
	keep := map[string]string{} // ids, with the names that they had
	taken := takenNames(h.Last)
	for _, name := range slices.Sorted(maps.Keys(h.Best)) {
		if id := h.Best[name]; h.Last[name] != id {
			keep[id] = name
			l.names = append(l.names, describeRef(name, h.Last[name] == ""))
			l.commands = append(l.commands, git+quote(freeName(name, h.Last, taken))+" "+id)
		}
	}
	stashes := stashList(ctx, b, h.Last)
	listed := map[string]bool{}
	for _, s := range stashes {
		listed[s.ID] = true
	}
	unlisted, err := b.dropHalfStash()
	if isObjectID(unlisted) {
		keep[unlisted] = stashRef
	}
	for _, s := range h.Stashes {
		if listed[s.ID] {
			continue
		}
		keep[s.ID] = stashRef
		l.names = append(l.names, "stash "+quoteForReading(s.Message)+" was dropped")
		l.commands = append(l.commands, git+"--create-reflog -m "+quote(cmp.Or(s.Message, "restored"))+" "+stashRef+" "+s.ID)
	}
	// The user's commits and stashes from during the prompt cannot be told from the agent's, so all are kept, without a notice.
	for _, id := range h.unreachable(ctx, b, listed, keep) {
		keep[id] = h.Seen[id]
	}

	updates := map[string]string{}
	for name := range h.Last {
		if expired(name) {
			updates[name] = ""
		}
	}
	if len(keep) > 0 {
		for id := range b.existing(ctx, slices.Collect(maps.Keys(keep))) {
			updates[savedRefs+began.UTC().Format(savedTime)+"/"+savedName(keep[id], id)] = id
		}
	}
	return l, errors.Join(err, ctx.Err(), b.updateRefs(ctx, updates))
}

// unreachable returns the ids that were seen and are not reachable from any ref, stash or kept commit. If it cannot
// tell, it includes an id.
func (h *history) unreachable(ctx context.Context, b *backup, stashes map[string]bool, keep map[string]string) []string {
	held := maps.Clone(stashes)
	for name, id := range h.Last {
		if !expired(name) {
			held[id] = true
		}
	}
	var candidates, input []string
	for id := range h.Seen {
		if !held[id] && keep[id] == "" {
			candidates = append(candidates, id)
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	for _, id := range slices.AppendSeq(slices.Collect(maps.Keys(held)), maps.Keys(keep)) {
		input = append(input, "^"+id)
	}
	out, err := b.git(ctx, true, lines(append(input, candidates...)), "rev-list", "--ignore-missing", "--stdin")
	if err != nil {
		return candidates
	}
	loose := map[string]bool{}
	for id := range strings.FieldsSeq(out) {
		loose[id] = true
	}
	return slices.DeleteFunc(candidates, func(id string) bool { return !loose[id] && !within("refs/tags", h.Seen[id]) })
}

var notInSavedName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

func savedName(ref, id string) string {
	if strings.HasPrefix(ref, savedRefs) {
		ref = strings.TrimSuffix(path.Base(ref), "-"+id[:12])
	}
	return text.Prefix(notInSavedName.ReplaceAllString(strings.TrimPrefix(ref, "refs/"), "-"), 100) + "-" + id[:12]
}

// takenNames returns the folders that the given refs are in.
func takenNames(refs map[string]string) map[string]bool {
	taken := map[string]bool{}
	for name := range refs {
		for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
			taken[dir] = true
		}
	}
	return taken
}

// freeName returns a ref's name, or a similar name if a newer ref conflicts with it: "fix" and "fix/one" cannot both exist.
func freeName(name string, refs map[string]string, folders map[string]bool) string {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if refs[dir] != "" {
			return dir + "-restored" + name[len(dir):]
		}
	}
	if folders[name] {
		return name + "-restored"
	}
	return name
}

func describeRef(name string, deleted bool) string {
	kind := "ref "
	if short, ok := strings.CutPrefix(name, "refs/heads/"); ok {
		kind, name = "branch ", short
	} else if short, ok := strings.CutPrefix(name, "refs/tags/"); ok {
		kind, name = "tag ", short
	}
	if deleted {
		return kind + display(name) + " was deleted"
	}
	return kind + display(name) + " was moved off its commit"
}
