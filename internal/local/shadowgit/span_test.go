//go:build unix

package shadowgit

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRebasedSpanLeavesOthersFilesAloneWhenItIsUndone(t *testing.T) {
	for name, c := range map[string]struct {
		start, agent, person, want files
		agentRemoves               []string
		clash                      bool
	}{
		"other lines": {start: files{"f": "1\n2\n3\n"}, agent: files{"f": "a\n2\n3\n"}, person: files{"f": "a\n2\np\n"}, want: files{"f": "1\n2\np\n"}},
		"put back":    {start: files{"f": "1\n"}, agent: files{"f": "a\n"}, person: files{"f": "1\n"}, want: files{"f": "1\n"}},
		"no longer ignored": {
			start: files{".gitignore": "notes\n", "notes": "mine"}, agent: files{"f": "a"}, person: files{".gitignore": ""},
			want: files{".gitignore": "", "notes": "mine"},
		},
		"unignored by the agent": {
			start: files{".gitignore": "notes\n", "notes": "mine"}, agent: files{".gitignore": ""}, person: files{"p": "p"},
			want: files{".gitignore": "notes\n", "notes": "mine", "p": "p"},
		},
		"same line":              {start: files{"f": "1\n"}, agent: files{"f": "a\n"}, person: files{"f": "p\n"}, clash: true},
		"binary":                 {start: files{"f": "\x001\n2\n3\n"}, agent: files{"f": "\x00a\n2\n3\n"}, person: files{"f": "\x00a\n2\np\n"}, clash: true},
		"folder for a gone file": {start: files{"f": "1"}, agentRemoves: []string{"f"}, person: files{"f/mine": "p"}, clash: true},
		"file for a gone folder": {start: files{"d/f": "1"}, agentRemoves: []string{"d"}, person: files{"d": "p"}, clash: true},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, c.start)
			from, to := p.prompt(c.agent, c.agentRemoves...)
			_, later := p.prompt(c.person)

			carried, ok, err := p.RebaseSpan(t.Context(), Span{from, to}, later)
			require.NoError(t, err)
			require.Equal(t, !c.clash, ok)
			if c.clash {
				var conflict *ConflictError
				require.ErrorAs(t, p.Revert(t.Context(), later, later, Span{from, to}), &conflict)
				return
			}
			require.NoError(t, p.Revert(t.Context(), carried, later))
			assert.Equal(t, c.want, p.files())
		})
	}
}

func TestJoinedSpansHaveBothSidesOfAConflictAndNothingFromBetween(t *testing.T) {
	p := newProject(t, files{"f": "1\n2\n3\n4\n5\n"})
	from, to := p.prompt(files{"f": "early\n2\n3\n4\n5\n"})
	p.write(files{"f": "person\n2\n3\n4\n5\n", "mine": "person"})
	next, last := p.prompt(files{"f": "person\n2\n3\n4\nlate\n"})

	joined, err := p.Join(t.Context(), []Span{{from, to}, {next, last}})
	require.NoError(t, err)
	patch, _ := p.patch(joined.From, joined.To)
	assert.Contains(t, patch, "-1\n+early\n 2\n 3\n 4\n-5\n+late\n")
	assert.NotContains(t, patch, "person")
}

func TestMarksAndSnapshotsWithoutPermissionsStillUndo(t *testing.T) {
	p := newProject(t, files{"a": "a", "key": "key"})
	from, to := p.prompt(nil, "key")
	for mark, ref := range map[string]string{"s/p/first": from, "s/p/last": to} {
		require.NoError(t, p.Mark(t.Context(), mark, runGit(t, p.gitDir, "commit-tree", "-m", "", ref+"^{tree}")))
	}

	spans, err := p.MarkedSpans(t.Context(), "s/p")
	require.NoError(t, err)
	require.Len(t, spans, 1)
	require.NoError(t, p.Revert(t.Context(), spans[0].From, spans[0].To))
	info, err := os.Stat(p.abs("key"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o644), info.Mode().Perm())
}

func TestPermissionsThatSomebodySetDuringAWaitSurviveUndo(t *testing.T) {
	p := newProject(t, files{"a": "a", "key": "old"})
	from, to := p.prompt(files{"key": "new"})
	require.NoError(t, os.Chmod(p.abs("key"), 0o600))
	later := p.snap()

	carried, _, err := p.RebaseSpan(t.Context(), Span{from, to}, later)
	require.NoError(t, err)
	require.NoError(t, p.Revert(t.Context(), carried, later))
	info, err := os.Stat(p.abs("key"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	assert.Equal(t, "old", p.files()["key"])
}
