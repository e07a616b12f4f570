package shadowgit

import (
	"context"
	"fmt"
	"regexp"
	"strings"
)

var (
	markName    = regexp.MustCompile(`^[\w-]+(/[\w-]+)*$`)
	snapshotRef = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// Mark gives a snapshot a name that lasts across restarts, or moves the name to it. A name is made of letters, digits,
// "_" and "-", in parts joined by "/", and cannot also be the leading parts of another name.
func (r *Repo) Mark(ctx context.Context, name, ref string) error {
	full, err := markRef(name)
	if err != nil {
		return err
	}
	if err := checkRefs(ref); err != nil {
		return err
	}
	_, err = r.git.text(ctx, "update-ref", full, ref)
	return err
}

// Marked returns the snapshot with that name, or "" if there is none.
func (r *Repo) Marked(ctx context.Context, name string) (string, error) {
	full, err := markRef(name)
	if err != nil {
		return "", err
	}
	return r.git.commitOf(ctx, full)
}

func markRef(name string) (string, error) {
	if !markName.MatchString(name) {
		return "", fmt.Errorf("%q cannot name a snapshot: use letters, digits, _ and -, in parts joined by /", name)
	}
	return "refs/marks/" + name, nil
}

func checkRefs(refs ...string) error {
	for _, ref := range refs {
		if !snapshotRef.MatchString(ref) {
			return fmt.Errorf("%q is not a snapshot's ref, which is 40 hexadecimal digits", ref)
		}
	}
	return nil
}

// spanMarks returns the marks of an earlier span: OWNER/earlier-N-first and OWNER/earlier-N-last. Those of the latest span
// are OWNER/first and OWNER/last.
func spanMarks(owner string, earlier int) (first, last string) {
	prefix := fmt.Sprintf("%s/earlier-%d-", owner, earlier)
	return prefix + "first", prefix + "last"
}

// MarkSpans marks the spans of one owner's work, such as a prompt's, atomically.
func (r *Repo) MarkSpans(ctx context.Context, owner string, spans []Span) error {
	owner, err := markRef(owner)
	if err != nil {
		return err
	}
	var updates strings.Builder
	for i, s := range spans {
		first, last := spanMarks(owner, i)
		if i == len(spans)-1 {
			first, last = owner+"/first", owner+"/last"
		}
		if err := checkRefs(s.From, s.To); err != nil {
			return err
		}
		fmt.Fprintf(&updates, "update %s %s\nupdate %s %s\n", first, s.From, last, s.To)
	}
	_, err = r.git.pipe(ctx, updates.String(), "update-ref", "--stdin")
	return err
}

// MarkedSpans returns what MarkSpans was given, or nothing if the work has no first snapshot.
// The end is empty for work of which only the first is marked.
func (r *Repo) MarkedSpans(ctx context.Context, owner string) (spans []Span, err error) {
	if owner, err = markRef(owner); err != nil {
		return nil, err
	}
	out, err := r.git.text(ctx, "for-each-ref", "--format=%(refname) %(objectname)", owner)
	marked := map[string]string{}
	for line := range strings.SplitSeq(out, "\n") {
		name, ref, _ := strings.Cut(line, " ")
		marked[name] = ref
	}
	if err != nil || marked[owner+"/first"] == "" {
		return nil, err
	}
	for {
		first, last := spanMarks(owner, len(spans))
		if marked[first] == "" {
			return append(spans, Span{marked[owner+"/first"], marked[owner+"/last"]}), nil
		}
		spans = append(spans, Span{marked[first], marked[last]})
	}
}
