//go:build interop && linux

package sandbox

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/agenttest"
)

const showIgnored = "find .env data local.db -printf '%p %m\\n' -type f -exec cat {} ';' 2>&1 | sort"

var restoreIgnored = regexp.MustCompile(`present ones with: (tar -xpf \S+ -C \S+/shop)`)

func (w *world) makeIgnoredFiles() (state string) {
	w.shell(`printf '%s\n' .env data/ local.db node_modules/ >.gitignore; echo MODE=example >.env.example; git add .; git commit -qm Ignore
		echo MODE=mine >.env; chmod 600 .env; echo rows >local.db
		mkdir -p data/2024 node_modules; echo orders >"data/2024/Pat's orders.csv"; echo code >node_modules/a.js`)
	return w.shell(showIgnored)
}

func TestOneCommandRestoresIgnoredFiles(t *testing.T) {
	w := newWorld(t)
	before := w.makeIgnoredFiles()
	w.shell("truncate -s 101M data/huge")
	w.up(fullShellAgent...)

	output := w.output(w.complete(`cp .env.example .env; f=local.db; rm $f; rm data/huge; mv data /tmp/data; rm -r node_modules`))

	assert.Contains(t, output, `Deleted: "data/2024/Pat's orders.csv" and "local.db". Changed: ".env". Deleted with no complete copy: "data/huge".`)
	assert.Equal(t, "MODE=example\n", w.read(".env"))
	assert.NotContains(t, w.output(w.complete("echo more >>README.md")), "undo does not cover")
	command := restoreIgnored.FindStringSubmatch(output)
	require.NotNil(t, command, output)
	w.shell(command[1])
	assert.Equal(t, before, w.shell(showIgnored))
}

func TestTheNextRunnerOffersIgnoredFilesThatWereLostUnderOneThatWasKilled(t *testing.T) {
	w := newWorld(t)
	before := w.makeIgnoredFiles()
	w.up(fullShellAgent...)
	task := w.start(`[ -z "$ERRAND_RETRY" ] || exit 0; rm -r .env data; touch deleted; sleep 600`)
	w.awaitFile("deleted")
	require.NoError(t, w.server.Process.Kill())
	w.stop()

	w.up(fullShellAgent...)

	agenttest.Eventually(t, "the notice", func() bool { return restoreIgnored.MatchString(w.output(task)) })
	w.shell(restoreIgnored.FindStringSubmatch(w.output(task))[1])
	assert.Equal(t, before, w.shell(showIgnored))
}

func TestErrandsOwnDataInAnIgnoredFolderIsNotCopied(t *testing.T) {
	w := newWorld(t)
	w.makeIgnoredFiles()
	w.Shell(".", "mkdir -p .local/share; mkdir -m 700 shop/data/errand; ln -s ../../shop/data/errand .local/share/errand")
	w.up(fullShellAgent...)

	w.complete("true")

	copies := strings.Fields(w.shell("cat data/errand/runner/safecopy/projects/*/copies/*"))
	assert.ElementsMatch(t, []string{"MODE=mine", "rows", "orders"}, copies)
}
