package shadowgit

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// revisedPatch is a patch as a server would keep it: each file's sections, under all the paths that git sees in them.
type revisedPatch struct {
	*project
	outline  Outline
	sections map[string]string
}

var sectionStart = regexp.MustCompile(`(?m)^diff --git `)

// revise brings the patch up to date with the directory. It returns the paths that were written, and what is omitted.
func (p *revisedPatch) revise(t tester, scratch string) (written []string, omitted []Omission) {
	var patch strings.Builder
	revision, err := p.Revise(t.Context(), p.outline, p.snap(), &patch)
	if errors.Is(err, ErrCannotRevise) {
		p.outline, p.sections = Outline{Span: Span{From: p.outline.From, To: p.outline.From}}, map[string]string{}
		return p.revise(t, scratch)
	}
	require.NoError(t, err)
	for _, path := range revision.Dropped {
		delete(p.sections, path)
	}
	fresh := map[string]string{}
	for _, section := range sectionStart.Split(patch.String(), -1)[1:] {
		writeFiles(t, scratch, files{"section": "diff --git " + section})
		listed := fields(runGit(t, scratch, "apply", "--numstat", "-z", "section"))
		path := strings.SplitN(listed[0], "\t", 3)[2]
		fresh[path] += "diff --git " + section
		delete(p.sections, revision.Outline.Renames[path])
	}
	maps.Copy(p.sections, fresh)
	p.outline = revision.Outline
	return slices.Sorted(maps.Keys(fresh)), revision.Outline.Omitted
}

func (p *revisedPatch) String() (patch string) {
	for _, path := range slices.Sorted(maps.Keys(p.sections)) {
		patch += p.sections[path]
	}
	return patch
}

func newRevisedPatch(p *project) *revisedPatch {
	start := p.snap()
	return &revisedPatch{project: p, outline: Outline{Span: Span{From: start, To: start}}, sections: map[string]string{}}
}

func TestARevisedPatchAppliesAfterAnyChanges(t *testing.T) {
	t.Parallel()
	scratch := filepath.Join(t.TempDir(), "scratch")
	rapid.Check(t, func(t *rapid.T) {
		require.NoError(t, os.RemoveAll(scratch))
		dir, replica := filepath.Join(scratch, "project"), filepath.Join(scratch, "replica")
		first := files{"a/a": "one\n", "a/b": "-> .", "b": strings.Repeat("a longer passage\n", 8)}
		writeFiles(t, dir, first)
		writeFiles(t, replica, first)
		p := newRevisedPatch(openProject(t, filepath.Join(scratch, "shadow"), dir))
		for range rapid.IntRange(2, 4).Draw(t, "prompts") {
			for range rapid.IntRange(1, 4).Draw(t, "changes") {
				changeAtRandom(t, p.project)
			}
			p.revise(t, scratch)
		}
		if len(p.sections) > 0 {
			writeFiles(t, scratch, files{"patch": p.String()})
			t.Log(p)
			runGit(t, replica, "apply", "../patch")
			require.NoError(t, os.MkdirAll(replica, 0o755))
		}
		require.Equal(t, p.files(), readFiles(t, replica))
	})
}

func TestARevisionHasOnlyWhatChangedAndMatchesTheWholePatch(t *testing.T) {
	t.Parallel()
	passage, scratch := strings.Repeat("a longer passage\n", 8), t.TempDir()
	p := newRevisedPatch(newProject(t, files{"old": passage, "kept": "1\n", "log": "2\n"}))
	for i, step := range []struct {
		write           files
		remove, written []string
	}{
		{files{"new": passage, "other": "3\n", ".env": "KEY=1\n"}, []string{"old", "log"}, []string{"log", "new", "other"}},
		{files{"kept": "changed\n"}, nil, []string{"kept"}},
		{files{"new": passage + "more\n"}, nil, []string{"new"}},
		{files{"kept": "1\n", ".env": "KEY=2\n"}, nil, nil},
		{files{".gitignore": "log\n", "log": "ignored\n"}, nil, []string{".gitignore"}},
		{nil, []string{"log", ".env"}, []string{"log"}},
		{files{"old": passage}, nil, []string{"new"}},
	} {
		p.write(step.write)
		p.remove(step.remove...)
		written, omitted := p.revise(t, scratch)
		whole, wholeOmitted := p.patch(p.outline.From, p.outline.To)
		require.Equal(t, []any{step.written, whole, wholeOmitted}, []any{written, p.String(), omitted}, strconv.Itoa(i))
	}
}

func TestOnlyThePromptInWhichAFolderReplacesASymlinkNeedsTheWholePatch(t *testing.T) {
	t.Parallel()
	p, scratch := newRevisedPatch(newProject(t, files{"link": "-> elsewhere"})), t.TempDir()
	written := func(write files, remove ...string) []string {
		p.remove(remove...)
		p.write(write)
		paths, _ := p.revise(t, scratch)
		whole, _ := p.patch(p.outline.From, p.outline.To)
		require.Equal(t, whole, p.String())
		return paths
	}
	require.Equal(t, []string{"moved", "other"}, written(files{"moved": "-> elsewhere", "other": "1\n"}, "link"))
	require.Equal(t, []string{"link", "link/file", "moved", "other"}, written(files{"link/file": "2\n"}))
	require.Equal(t, []string{"link/file"}, written(files{"link/file": "3\n"}))
}
