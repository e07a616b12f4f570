package gitread

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// hashPattern is a hash, whole or abbreviated. Nothing else from a history's files reaches git.
var hashPattern = regexp.MustCompile(`^[0-9a-fA-F]{4,64}$`)

// Commit is one commit. Its hashes are whole.
type Commit struct {
	Hash    string
	Tree    string
	Parents []string  // they may be missing from the repository
	Time    time.Time // when it was committed, in whole seconds
	Message string    // without its final newline
}

// Commits looks up commits by their hashes, whole or abbreviated, whether or not a ref still leads to them. The result
// is keyed by the hashes as given, and leaves out whatever names no commit.
func (r *Repo) Commits(ctx context.Context, hashes ...string) (map[string]Commit, error) {
	hashes = slices.DeleteFunc(slices.Clone(hashes), func(h string) bool { return !hashPattern.MatchString(h) })
	commits := map[string]Commit{}
	if len(hashes) == 0 {
		return commits, nil
	}
	out, err := r.output(ctx, strings.Join(hashes, "^{commit}\n")+"^{commit}\n", "cat-file", "--batch", "--buffer")
	if err != nil {
		return nil, err
	}
	for _, hash := range hashes {
		var header, whole string
		var size int
		header, out, _ = strings.Cut(out, "\n")
		if _, err := fmt.Sscanf(header, "%s commit %d", &whole, &size); err == nil && size < len(out) {
			commits[hash], out = parseCommit(whole, out[:size]), out[size+1:]
		}
	}
	return commits, nil
}

// Log returns the commits that are reachable from the tips, parents before children and otherwise oldest first. Without
// tips it starts from HEAD and every ref. A tip that names no commit is ignored.
func (r *Repo) Log(ctx context.Context, tips ...string) ([]Commit, error) {
	if len(tips) == 0 {
		tips = []string{r.Head()}
		for _, hash := range r.Refs("refs/") {
			tips = append(tips, hash)
		}
		slices.Sort(tips)
	}
	tips = slices.DeleteFunc(slices.Clone(tips), func(h string) bool { return !hashPattern.MatchString(h) })
	if len(tips) == 0 {
		return nil, nil
	}
	out, err := r.output(ctx, strings.Join(tips, "\n")+"\n",
		"rev-list", "--date-order", "--reverse", "--ignore-missing", "--stdin")
	if err != nil {
		return nil, err
	}
	hashes := strings.Fields(out)
	commits, err := r.Commits(ctx, hashes...)
	if err != nil {
		return nil, err
	}
	log := make([]Commit, len(hashes))
	for i, hash := range hashes {
		log[i] = commits[hash]
	}
	return log, nil
}

func parseCommit(hash, object string) Commit {
	headers, message, _ := strings.Cut(object, "\n\n")
	c := Commit{Hash: hash, Message: strings.TrimSuffix(message, "\n")}
	for line := range strings.SplitSeq(headers, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			c.Tree = value
		case "parent":
			c.Parents = append(c.Parents, value)
		case "committer": // NAME <ADDRESS> SECONDS ZONE
			if words := strings.Fields(value); len(words) >= 2 {
				if seconds, err := strconv.ParseInt(words[len(words)-2], 10, 64); err == nil {
					c.Time = time.Unix(seconds, 0).UTC()
				}
			}
		}
	}
	return c
}
