//go:build interop && (linux || darwin)

package hook_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/testenv"
)

func TestInstallFailsOnARefusedTokenAndWarnsOfAnAbsentServer(t *testing.T) {
	w := newHookedWorld(t)
	install := func(token string) (string, error) {
		cmd := w.command(testenv.Binary(t), "hook", "install", "--url", w.proxy.URL, "--token", token, "--data-dir", w.data)
		cmd.Stderr = nil
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	out, err := install("wrong")
	require.Error(t, err)
	assert.Contains(t, out, "nothing was changed")
	w.prompt("typed")
	assert.True(t, w.session("id").Exists(), "the saved login still works")

	w.proxy.Close()
	out, err = install(w.server.Admin.Token)
	require.NoError(t, err)
	assert.Contains(t, out, "the token was not checked")
}

func TestTheQueueShowsAnInterruptedPretaskAsNotSeenToEnd(t *testing.T) {
	w := newHookedWorld(t)
	w.handOver("first")
	id := w.session("id").Get("id").Str
	w.prompt("typed over it")
	open := w.errand("queue", id)
	w.exit()
	for _, shown := range []string{open, w.errand("queue", id)} {
		assert.Regexp(t, `(?s)✓ 1  typed.*■ 2  first +not seen to end.*held: a queued prompt was not seen to end.*queue skip`, shown)
		assert.NotContains(t, shown, "a person stopped it")
	}
}
