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

// Unmark forgets the name prefix and every name below it.
func (r *Repo) Unmark(ctx context.Context, prefix string) error {
	full, err := markRef(strings.TrimSuffix(prefix, "/"))
	if err != nil {
		return err
	}
	deletions, err := r.git.pipe(ctx, "", "for-each-ref", "--format=delete %(refname)", full)
	if err != nil {
		return err
	}
	_, err = r.git.pipe(ctx, deletions, "update-ref", "--stdin")
	return err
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
