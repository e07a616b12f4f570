//go:build unix

package shadowgit

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUndo(t *testing.T) {
	t.Parallel()
	const poem = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"
	for name, c := range map[string]struct {
		start, writes, later files
		removes, removeLater []string
		want                 files
		conflicts            []string
	}{
		"keeps a later edit two lines away": {
			start: files{"a": poem}, writes: files{"a": "1\n2\nthree\n4\n5\n6\n7\n8\n9\n"},
			later: files{"a": "1\n2\nthree\n4\nfive\n6\n7\n8\n9\n"},
			want:  files{"a": "1\n2\n3\n4\nfive\n6\n7\n8\n9\n"},
		},
		"follows a later rename": {
			start: files{"a": poem}, writes: files{"a": poem + "10\n"},
			removeLater: []string{"a"}, later: files{"src/b": poem + "10\n"},
			want: files{"src/b": poem},
		},
		"restores every kind of file": {
			start:   files{"run": "#!sh", "link": "-> run", "bin": "\x00\xff", "dir/a": "a", "file": "f", "crlf": "a\r\n"},
			removes: []string{"run", "link", "dir", "file"},
			writes:  files{"link": "text", "bin": "\x00", "dir": "-> ..", "file/x": "x", "new/deep/n": "n", "crlf": ""},
			want:    files{"run": "#!sh", "link": "-> run", "bin": "\x00\xff", "dir/a": "a", "file": "f", "crlf": "a\r\n"},
		},
		"empties the directory": {writes: files{"a": "a"}, want: files{}},
		"keeps a file that the prompt made ignored": {
			start: files{".env": "secret"}, writes: files{".gitignore": ".env\n"},
			want: files{".env": "secret"},
		},
		"keeps a file that the prompt stopped ignoring": {
			start: files{".env": "secret", ".gitignore": ".env\n"}, writes: files{".gitignore": ""},
			want: files{".env": "secret", ".gitignore": ".env\n"},
		},
		"keeps a file that was too large to hold": {
			start: files{"big": huge}, writes: files{"big": "small", "a": "a"},
			want: files{"big": "small"},
		},
		"refuses a later edit of the same line": {
			start: files{"a": "1\n", "b": "1\n"}, writes: files{"a": "2\n", "b": "2\n"}, later: files{"b": "3\n"},
			conflicts: []string{"b"},
		},
		"refuses to delete a file that was edited later": {
			writes: files{"a": "1\n"}, later: files{"a": "1\n2\n"},
			conflicts: []string{"a"},
		},
		"refuses to overwrite an ignored file": {
			start: files{"a": "old"}, removes: []string{"a"}, later: files{".gitignore": "a\n", "a": "mine"},
			conflicts: []string{"a"},
		},
		"refuses to delete a file that grew too large": {
			writes: files{"a": "1"}, later: files{"a": huge},
			conflicts: []string{"a"},
		},
		"refuses to replace a folder of ignored files": {
			start: files{"a": "old", ".gitignore": "*.log\n"}, removes: []string{"a"}, writes: files{"a/b.log": "log"},
			conflicts: []string{"a"},
		},
		"refuses to write through a later symlink": {
			start: files{"dir/a": "a"}, removes: []string{"dir"}, later: files{"dir": "-> .."},
			conflicts: []string{"dir"},
		},
		"refuses to write through an ignored symlink": {
			start: files{"dir/a": "a"}, removes: []string{"dir"}, later: files{"dir": "-> ..", ".gitignore": "dir\n"},
			conflicts: []string{"dir/a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, c.start)
			from, to := p.prompt(c.writes, c.removes...)
			p.remove(c.removeLater...)
			p.write(c.later)
			before := p.files()

			err := p.Revert(t.Context(), from, to)

			if c.conflicts != nil {
				var conflict *ConflictError
				require.ErrorAs(t, err, &conflict)
				assert.Equal(t, c.conflicts, conflict.Paths)
				assert.ErrorContains(t, err, `"`+c.conflicts[0]+`"`)
				assert.Equal(t, before, p.files())
				return
			}
			require.NoError(t, err)
			assert.Equal(t, c.want, p.files())
			require.NoError(t, p.Revert(t.Context(), from, to), "a second time")
			assert.Equal(t, c.want, p.files())
		})
	}
}

func TestUndoKeepsAFilePrivate(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"key": "1"})
	require.NoError(t, os.Chmod(p.abs("key"), 0o600))
	from, to := p.prompt(files{"key": "2"})

	require.NoError(t, p.Revert(t.Context(), from, to))

	info, err := os.Stat(p.abs("key"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestUndoPutsFilesBackWhenAWriteFails(t *testing.T) {
	t.Parallel()
	asOrdinaryUser(t, func() {
		p := newProject(t, files{"a": "1", "gone/b": "1", "locked/c": "1"})
		from, to := p.prompt(files{"a": "2", "added": "2", "locked/c": "2"}, "gone")
		before := p.files()
		require.NoError(t, os.Chmod(p.abs("locked"), 0o555))

		err := p.Revert(t.Context(), from, to)

		require.NoError(t, os.Chmod(p.abs("locked"), 0o755))
		assert.ErrorIs(t, err, os.ErrPermission)
		assert.ErrorContains(t, err, "locked/c")
		assert.Equal(t, before, p.files())
		assert.NoDirExists(t, p.abs("gone"))
	})
}

func TestOpenTakesBackAnUndoThatCrashed(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"done": "1", "edited": "1", "waiting": "1"})
	from, to := p.prompt(files{"added": "2", "done": "2", "edited": "2", "waiting": "2"})
	edits, err := p.changes(t.Context(), to, from)
	require.NoError(t, err)
	require.NoError(t, save(p.journalPath(), journal{Edits: edits}))
	p.remove("added")
	p.write(files{"done": "1", "edited": "by a person, after the crash", tempName: "half"})

	p = p.reopen()

	assert.Equal(t, files{"added": "2", "done": "2", "edited": "by a person, after the crash", "waiting": "2"}, p.files())
	assert.NoFileExists(t, p.journalPath())
}
