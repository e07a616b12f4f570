package mcp

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

func (w *world) uploadURL(r run, name string) string {
	return w.bot.ok("deliver_file", args{"executionId": r.id, "name": name}).Get("uploadUrl").Str
}

func (w *world) put(url, content string) *apptest.Reply {
	return w.As("").Send(http.MethodPut, url, nil, strings.NewReader(content))
}

func TestInlineFileIsDeliveredOnce(t *testing.T) {
	w := newWorld(t)
	r := w.driven()
	agent := w.connect(r.secret)
	for range 2 {
		agent.ok("deliver_file", args{"name": "a.txt", "content": "één"})
		agent.ok("deliver_file", args{"name": "b.bin", "content": "AP8=", "encoding": "base64"})
		agent.ok("deliver_file", args{"name": "empty", "content": ""})
	}
	agent.refused("INVALID_INPUT", "deliver_file", args{"name": "c.bin", "content": "?", "encoding": "base64"})
	assert.Equal(t, []string{"a.txt: één", "b.bin: \x00\xff", "empty: "}, w.files(r))
}

func TestUploadURLTakesOneFile(t *testing.T) {
	w := newWorld(t)
	r := w.driven()
	url, late := w.uploadURL(r, "a & b's.txt"), w.uploadURL(r, "late.txt")
	assert.NotContains(t, url, "'", "it goes between quotes in a command")
	assert.Empty(t, w.files(r))

	first := w.put(url, "one")
	require.Equal(t, http.StatusOK, first.Status, first.Body)
	assert.JSONEq(t, first.Body, w.put(url, "one").Body)
	assert.JSONEq(t, first.Body, w.put(w.uploadURL(r, "a & b's.txt"), "one").Body)
	assert.Equal(t, http.StatusConflict, w.put(url, "two").Status)

	w.control("stopTask", r)
	assert.JSONEq(t, first.Body, w.put(url, "one").Body)
	assert.Contains(t, w.put(late, "one").Body, "STOPPED already")
	w.bot.refused("CONFLICT", "deliver_file", args{"executionId": r.id, "name": "later.txt"})
	assert.Equal(t, []string{"a & b's.txt: one"}, w.files(r))
}

func TestUploadURLCannotBeAlteredOrKept(t *testing.T) {
	w := newWorld(t)
	other := w.claimed("Sort.")
	w.control("stopTask", other)
	r := w.start("Count.") // asking for the URL is its claim
	url := w.uploadURL(r, "a.txt")
	for from, to := range map[string]string{r.id: other.id, "a.txt": "b.txt", "key=": "key=A", "expires=": "expires=9", "signature=": "signature=A"} {
		assert.Equal(t, http.StatusForbidden, w.put(strings.Replace(url, from, to, 1), "one").Status, to)
	}
	w.Clock.Advance(15 * time.Minute)
	assert.Equal(t, http.StatusOK, w.put(url, "one").Status)
	w.Clock.Advance(time.Second)
	assert.Contains(t, w.put(url, "one").Body, "call deliver_file for another")
}

func TestURLCanBeCopiedFromTheTextThatAModelReads(t *testing.T) {
	w := newWorld(t)
	r := w.driven()
	for _, agent := range []*session{w.bot, open(t, &sdk.CommandTransport{Command: w.command("ERRAND_TOKEN=" + w.botAPI.Token)})} {
		result := agent.begin("deliver_file", args{"executionId": r.id, "name": "a.txt"})()
		assert.Contains(t, result.Get("content.0.text").Str, result.Get("structuredContent.uploadUrl").Str)
		assert.JSONEq(t, result.Get("structuredContent").Raw, result.Get("content.0.text").Str)
	}
}

func TestFileThatIsTooLargeIsRefusedBeforeItIsSent(t *testing.T) {
	w := newWorld(t)
	unsent := iotest.ErrReader(errors.New("the server asked for the file"))
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, w.uploadURL(w.driven(), "a.bin"), unsent)
	require.NoError(t, err)
	request.ContentLength, request.Header = 1<<30+1, http.Header{"Expect": {"100-continue"}}
	transport := &http.Transport{ExpectContinueTimeout: apptest.Patience}
	defer transport.CloseIdleConnections()
	reply, err := transport.RoundTrip(request)
	require.NoError(t, err)
	defer func() { _ = reply.Body.Close() }()
	reason, _ := io.ReadAll(reply.Body)
	assert.Contains(t, string(reason), "GiB")
}
