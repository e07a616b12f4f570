//go:build interop && linux

package sandbox

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
)

// cloneErrand makes the world's project a clone of this repository. Its Go modules come from a proxy on loopback, which
// serves the tests' own module cache and counts its requests.
func (w *world) cloneErrand() (requests *atomic.Int64) {
	w.t.Helper()
	run := func(program string, args ...string) string {
		out, err := exec.CommandContext(w.t.Context(), program, args...).Output()
		require.NoError(w.t, err)
		return strings.TrimSpace(string(out))
	}
	w.dir = "errand"
	run("git", "clone", "--quiet", "--no-hardlinks", "../..", w.path("."))
	w.Own(w.path("."))
	requests = &atomic.Int64{}
	modules := http.FileServer(http.Dir(filepath.Join(run("go", "env", "GOMODCACHE"), "cache", "download")))
	proxy := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		modules.ServeHTTP(rw, r)
	}))
	w.t.Cleanup(proxy.Close)
	w.env = append(w.env, "GOPROXY="+proxy.URL, "PATH="+w.Home+"/.local/bin:"+w.Path("go", "bwrap"), "GOGC=400")
	return requests
}

func TestThisRepositoryIsEditedAndTestedInFullAndThenFromAWarmCache(t *testing.T) {
	w := newWorld(t)
	model, requests := w.installClaude(), w.cloneErrand()
	for _, name := range []string{"one", "two", "three", "four"} {
		model.On("["+name+"]",
			script.Write("internal/base/fault/"+name+"_test.go", "package fault\n\nimport \"testing\"\n\nfunc Test_"+name+"(t *testing.T) {}\n"),
			script.Tool("Bash", map[string]any{"timeout": 600_000, "command": `go test -vet=off -v -x -run ` + name + ` ./internal/base/fault 2>/tmp/steps; echo "compiled $(grep -c '/compile ' /tmp/steps) packages"`}))
	}
	w.up(readmeFlags...)
	compiled := regexp.MustCompile(`(?s)--- PASS: Test_(\w+).*?compiled (\d+) packages`)

	inFolder := compiled.FindAllStringSubmatch(w.output(w.complete("[one]", "--then", "[two]")), -1)
	downloads := requests.Load()
	inWorktree := compiled.FindAllStringSubmatch(w.output(w.complete("--worktree", "[three]", "--then", "[four]")), -1)

	require.Len(t, inFolder, 2)
	require.Len(t, inWorktree, 2)
	count := func(match []string) int {
		n, _ := strconv.Atoi(match[2])
		t.Logf("the prompt %q compiled %d packages", match[1], n)
		return n
	}
	assert.Greater(t, count(inFolder[0]), 50, "the first prompt builds the standard library")
	for _, later := range [][]string{inFolder[1], inWorktree[0], inWorktree[1]} {
		assert.Less(t, count(later), 6)
	}
	assert.Positive(t, downloads)
	assert.Equal(t, downloads, requests.Load(), "the worktree shares the project's module cache")
}
