//go:build unix

package clinecli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/history"
)

// newProject returns a repository and three snapshots of it: its HEAD; a stash that edits a and adds b, untracked; and
// a stash from after b was committed, which adds c. Only the stashes have refs, under the given runs.
func newProject(t *testing.T, runs ...string) (dir string, hashes []string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", `
		snapshot() { git stash -qu; git rev-parse stash; [ -z "$1" ] || git update-ref refs/cline/checkpoints/$0/$1 stash; git stash pop -q; }
		git init -q --template=; git config user.name Admin; git config user.email admin@example.com
		echo 1 >a; git add .; git commit -qm Begin; git rev-parse HEAD
		echo 2 >a; echo b >b; snapshot "$1"
		git add .; git commit -qm More; echo c >c; snapshot "$2"`, id}, runs...)...)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return cmd.Dir, strings.Fields(string(out))
}

func listed(run, second int, kind, hash string) string {
	return fmt.Sprintf(`{"ref":%q,"createdAt":%d,"runCount":%d,"kind":%q}`, hash, start+second*1000, run, kind)
}

var changedFile = regexp.MustCompile(`(?m)^diff --git a/(\S+)`)

func changed(t *testing.T, c *history.Conversation, span *history.Range) string {
	t.Helper()
	var patch strings.Builder
	_, err := c.Patch(t.Context(), *span, &patch)
	require.NoError(t, err)
	var files []string
	for _, match := range changedFile.FindAllStringSubmatch(patch.String(), -1) {
		files = append(files, match[1])
	}
	return strings.Join(files, " ")
}

// diffs returns the files that each subtask changed, or why it has no diff.
func diffs(t *testing.T, c *history.Conversation) (all []string) {
	t.Helper()
	for _, subtask := range c.Subtasks {
		if subtask.Diff == nil {
			all = append(all, subtask.NoDiffReason)
		} else {
			all = append(all, changed(t, c, subtask.Diff))
		}
	}
	return all
}

const (
	last     = "Cline takes a checkpoint before each prompt, so the last prompt has none after it."
	noBefore = "Cline took no checkpoint before this prompt."
	noAfter  = "Cline took no checkpoint after this prompt."
	pruned   = "A checkpoint of this prompt is no longer in the project's git repository."
)

var threePrompts = messagesFile(prompt(0, "A"), prompt(10, "B"), prompt(20, "C"))

func TestEachPromptRunsFromItsSnapshotToTheNext(t *testing.T) {
	t.Parallel()
	dir, h := newProject(t)
	manifest := manifestFile(filepath.Join(dir, "sub"), listed(1, 0, "commit", h[0]), listed(2, 10, "stash", h[1]), listed(3, 20, "stash", h[2]))
	c := read(t, save(t, manifest, threePrompts))
	assert.Equal(t, []string{"a b", "c", last}, diffs(t, c))
	assert.Equal(t, "a b c", changed(t, c, c.Diff))
	assert.Equal(t, []history.Checkpoint{
		{Ref: h[0], Time: c.Subtasks[0].Time},
		{Ref: h[1], Time: c.Subtasks[1].Time, Diff: &history.Range{From: h[0], To: h[1]}},
	}, c.Subtasks[0].Checkpoints)
	assert.Empty(t, c.Subtasks[2].Checkpoints)
}

func TestGapsInTheSnapshots(t *testing.T) {
	t.Parallel()
	dir, h := newProject(t)
	first, second := listed(1, 0, "commit", h[0]), listed(2, 10, "stash", h[1])
	for name, test := range map[string]struct {
		snapshots []string
		messages  string
		want      []string
	}{
		"a prompt that left HEAD clean": {[]string{first, listed(3, 20, "stash", h[1])}, threePrompts, []string{"", "a b", last}},
		"checkpoints began late":        {[]string{second, listed(3, 20, "stash", h[2])}, threePrompts, []string{noBefore, "c", last}},
		"checkpoints ended early":       {[]string{first}, threePrompts, []string{noAfter, noBefore, last}},
		"one was pruned": {
			[]string{first, second, listed(3, 20, "stash", strings.Repeat("1", 40))}, threePrompts, []string{"a b", pruned, last},
		},
		"the next prompt is not saved yet": {[]string{first, second}, messagesFile(prompt(0, "A")), []string{"a b"}},
		"a restore left one behind": {
			[]string{first, second, listed(3, 20, "stash", h[2])},
			messagesFile(prompt(0, "A"), prompt(30, "B again")),
			[]string{"a b", last},
		},
		"a summary stands for two prompts": {
			[]string{first, second, listed(3, 20, "stash", h[2])},
			messagesFile(`{"role":"user","content":"A, B","metadata":{"kind":"compaction","userRunSpan":2}}`, prompt(20, "C")),
			[]string{"a b c", last},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, test.want, diffs(t, read(t, save(t, manifestFile(dir, test.snapshots...), test.messages))))
		})
	}
}

func TestRefsStandInForAManifestThatListsNoSnapshots(t *testing.T) {
	t.Parallel()
	dir, _ := newProject(t, "2", "3")
	assert.Equal(t, []string{noBefore, "c", last}, diffs(t, read(t, save(t, manifestFile(dir), threePrompts))))
}

func TestAMissingRepositoryOrGitIsTheReason(t *testing.T) {
	dir, h := newProject(t)
	folder := save(t, manifestFile(dir, listed(1, 0, "commit", h[0]), listed(2, 10, "stash", h[1])), threePrompts)
	t.Setenv("PATH", t.TempDir())
	assert.Contains(t, read(t, folder).Subtasks[0].NoDiffReason, "git is needed")

	require.NoError(t, os.RemoveAll(dir))
	c := read(t, folder)
	assert.Equal(t, "Cline's checkpoints cannot be read: no git repository at "+dir+".", c.Subtasks[0].NoDiffReason)
	assert.Nil(t, c.Diff)
}
