//go:build interop && linux

package manual_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
	"github.com/errand/errand/internal/testkit/giteatest"
)

// edits makes the model answer a prompt by running a command, and then with some words.
func (r *reader) edits(prompt, command, reply string) {
	r.model.On(prompt, script.Bash(command), script.Say(reply))
}

func TestTheTutorial(t *testing.T) {
	r := newReader(t)
	r.edits("Greet the world", `echo 'echo "Hello, world"' >greet.sh`, "It now greets the world.")
	r.edits("Find the cause", `echo 'echo "Hello, ${1:-world}"' >greet.sh`, "I had dropped the name. It is now only the default.")
	r.edits("Add a test for that", `echo '[ "$(sh greet.sh)" = "Hello, world" ]' >>test.sh`, "I added the test.")
	r.edits("what the default is", `sed -i '1i # With no name, it greets the world.' greet.sh`, "I added the comment.")
	r.follow(read(t, filepath.Join(root, "docs/tutorial.md")))
	assert.Equal(t, "2\n# With no name, it greets the world.\n", r.run("git status --porcelain; git rev-list --count main; head -n 1 greet.sh"))
}

// guides has, for each guide, what must be so before it. That returns a command which succeeds if the guide did its job.
var guides = map[string]func(*reader) (isDone string){
	"evening.md": func(*reader) string {
		return "grep -q function greet.sh; grep -q several greet.sh; grep -q help greet.sh"
	},
	"failure.md": func(r *reader) string {
		r.edits("in French", `echo 'echo "Bonjour, $1"' >greet.sh`, "It greets in French.")
		r.run(`! errand run "Greet in French" --then "Add a --help option"`)
		r.edits("in French", "echo '# help' >>greet.sh", "Done.") // The next prompt ends with a note about the undone one.
		return "errand queue follow || true; make test; grep -q help greet.sh"
	},
	"pull-request.md": func(r *reader) string {
		repo := giteatest.NewRepo(r.t)
		r.placeholders = strings.NewReplacer("https://github.com", repo.ForgeURL, "YOUR_TOKEN", repo.Token)
		r.run("git remote add origin " + repo.CloneURL + "; git push --quiet " + repo.PushURL + " main")
		return "git fetch " + repo.PushURL + " refs/pull/1/head; git grep help FETCH_HEAD -- greet.sh"
	},
	"schedule.md": func(r *reader) string {
		r.edits("CHANGELOG.md lacks", "echo Begin >CHANGELOG.md", "I added one commit.")
		return "git show main:CHANGELOG.md"
	},
	"chain.md": func(*reader) string { return "grep -A 1 function greet.sh | grep help" },
	"webhook.md": func(r *reader) string {
		r.edits("empty name", "touch triaged", "Fixed.")
		return "errand diff | grep triaged"
	},
	"teammate.md": func(*reader) string { return "errand audit | grep teammate@example.com" },
	"bot.md":      func(*reader) string { return "grep -qx -e '- Buy milk' NOTES.md" },
	"backup.md": func(r *reader) string {
		r.run(`errand run "Add a --help option"`)
		return "errand undo --yes; git diff --exit-code"
	},
}

func TestTheGuides(t *testing.T) {
	t.Parallel()
	setUp, _, isThere := strings.Cut(read(t, filepath.Join(root, "docs/tutorial.md")), "\n## 4. ")
	require.True(t, isThere)
	for _, page := range pages(t, "docs/guides/*.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			prepare := guides[filepath.Base(page)]
			require.NotNil(t, prepare, "give each guide an entry in this test")
			r := newReader(t)
			for prompt, word := range map[string]string{"into a function": "function", "several names": "several", "a --help option": "help"} {
				r.edits(prompt, "echo '# "+word+"' >>greet.sh", "Done.")
			}
			r.follow(setUp)
			isDone := prepare(r)
			r.follow(read(t, page))
			r.run(isDone)
		})
	}
}
