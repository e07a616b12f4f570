package e2e

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

// deliver uploads a deliverable as a run's agent. It expects no events.
func (w *world) deliver(r *run, name, content string, input ...vars) *apptest.Reply {
	return r.agent.Upload(deliver, vars{"input": with(vars{"executionId": r.execution, "file": nil}, input...)},
		apptest.File{Variable: "input.file", Name: name, Content: strings.NewReader(content)})
}

func (w *world) fetch(url string, header http.Header) *apptest.Reply {
	return w.As("").Send(http.MethodGet, url, header, nil)
}

func (w *world) awaitBlobs(n int) {
	w.t.Helper()
	require.Eventually(w.t, func() bool { return len(w.blobs()) == n }, apptest.Patience, 10*time.Millisecond)
}

func TestAFileLargerThanARequestArrivesWhole(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	content := make([]byte, 9<<20)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(content)
	sum := sha256.Sum256(content)

	file := w.deliver(r, "data.bin", string(content)).OK().Get("addDeliverable.deliverable")
	require.Equal(t, file.Get("id").String(), w.expect("DeliverableAdded")[0].Get("deliverable.id").String())
	require.Equal(t, int64(len(content)), file.Get("fileSize").Int())
	require.Equal(t, hex.EncodeToString(sum[:]), file.Get("sha256").String())
	require.Equal(t, sum, sha256.Sum256([]byte(w.fetch(file.Get("fileUrl").String(), nil).Body)))
	require.Equal(t, string(content[5:9]), w.fetch(file.Get("fileUrl").String(), http.Header{"Range": {"bytes=5-8"}}).Body)
}

func TestFilesAreNamedAndServedSafely(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	for _, c := range []struct{ given, content, name, mimeType, disposition string }{
		{"Résumé 2026 #1?.md", "# Hi", "Résumé 2026 #1?.md", "text/markdown", "inline"},
		{"empty.txt", "", "empty.txt", "text/plain", "inline"},
		{"chart", "\x89PNG\r\n\x1a\n", "chart", "image/png", "inline"},
		{"page.HTML", "<script>alert(1)</script>", "page.HTML", "text/html", "attachment"},
		{"logo.png", `<svg xmlns="http://www.w3.org/2000/svg"/>`, "logo.png", "image/svg+xml", "attachment"},
		{`..\..\windows/../notes.txt`, "a", "notes.txt", "text/plain", "inline"},
		{"a\r\nSet-Cookie: b\x00.txt", "a", "a__Set-Cookie: b\uFFFD.txt", "text/plain", "inline"},
		{"..", "a", "file", "text/plain", "inline"},
		{strings.Repeat("é", 300) + ".csv", "a", strings.Repeat("é", 125) + ".csv", "text/csv", "attachment"},
	} {
		file := w.deliver(r, "upload", c.content, vars{"fileName": c.given}).OK().Get("addDeliverable.deliverable")
		w.expect("DeliverableAdded")
		require.Equal(t, c.name, file.Get("fileName").String())
		require.Equal(t, c.mimeType, file.Get("mimeType").String(), c.given)

		served := w.fetch(file.Get("fileUrl").String(), nil)
		require.Equal(t, c.content, served.Body)
		require.True(t, strings.HasPrefix(served.Header.Get("Content-Disposition"), c.disposition+";"), c.given)
		require.Contains(t, served.Header.Get("Content-Security-Policy"), "sandbox")
		require.Equal(t, "nosniff", served.Header.Get("X-Content-Type-Options"))
	}
}

func TestAFileURLOpensOneFileForAWhile(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	first := w.deliver(r, "a.txt", "a").OK().Get("addDeliverable.deliverable")
	second := w.deliver(r, "b.txt", "b").OK().Get("addDeliverable.deliverable")
	w.expect("DeliverableAdded", "DeliverableAdded")
	url := first.Get("fileUrl").String()

	for _, altered := range []string{
		strings.Replace(url, first.Get("id").String(), second.Get("id").String(), 1),
		strings.Replace(url, "expires=", "expires=9", 1),
		strings.Split(url, "?")[0],
	} {
		require.Equal(t, http.StatusForbidden, w.fetch(altered, nil).Status)
	}
	w.Clock.Advance(15 * time.Minute)
	require.Equal(t, http.StatusOK, w.fetch(url, nil).Status)
	w.Clock.Advance(16 * time.Minute)
	require.Equal(t, http.StatusForbidden, w.fetch(url, nil).Status)
}

func TestARepeatedDeliveryIsStoredOnce(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	idOf := func(reply *apptest.Reply) string { return reply.OK().Get("addDeliverable.deliverable.id").String() }
	keyed, plain := idOf(w.deliver(r, "a.txt", "a", vars{"idempotencyKey": "k"})), idOf(w.deliver(r, "b.txt", "b"))
	w.expect("DeliverableAdded", "DeliverableAdded")
	require.Equal(t, plain, idOf(w.deliver(r, "b.txt", "b")))
	require.NotEqual(t, plain, idOf(w.deliver(r, "b.txt", "b, revised")))
	w.expect("DeliverableAdded")

	w.complete(r)
	require.Equal(t, keyed, idOf(w.deliver(r, "a.txt", "a", vars{"idempotencyKey": "k"})))
	w.deliver(r, "late.txt", "late").Refused("CONFLICT", "")
	require.Len(t, w.blobs(), 3)
}

func TestAnUploadThatIsCutOffLeavesNothing(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	content, sender := io.Pipe()
	done := make(chan *apptest.Reply)
	go func() {
		done <- r.agent.Upload(deliver, vars{"input": vars{"executionId": r.execution, "file": nil}},
			apptest.File{Variable: "input.file", Name: "half.bin", Content: io.MultiReader(content, iotest.ErrReader(errors.New("cut off")))})
	}()
	_, err := sender.Write(make([]byte, 1<<20))
	require.NoError(t, err)
	w.awaitBlobs(1) // it streams to the store while the request is still open
	require.NoError(t, sender.Close())
	require.Error(t, (<-done).Err)
	w.awaitBlobs(0)
}

func TestAMalformedUploadSaysHowToSendOne(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	input := vars{"input": vars{"executionId": r.execution, "file": "report.md"}}
	require.Contains(t, r.agent.Try(deliver, input).Refused("INVALID_INPUT", "file"), "multipart/form-data")
	r.agent.Upload(deliver, input, apptest.File{Variable: "input.nothing.file", Name: "a", Content: strings.NewReader("a")}).Refused("INVALID_INPUT", "map")
	r.agent.Post("multipart/form-data; boundary=x", strings.NewReader("--x--\r\n")).Refused("INVALID_INPUT", "body")
	require.Empty(t, w.blobs())
}

func TestAnAgentReadsAMessagesAttachments(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	w.admin.Upload(say, vars{"input": vars{"executionId": r.execution, "body": "", "attachments": []any{nil, nil}}},
		apptest.File{Variable: "input.attachments.0", Name: "a.txt", Content: strings.NewReader("first")},
		apptest.File{Variable: "input.attachments.1", Name: "b.json", Content: strings.NewReader("{}")}).OK()
	w.expect("MessageAdded")

	seen := r.agent.Do(`query($id: ID!) { execution(id: $id) {
		deliverables { totalCount } messages { nodes { attachments { fileName fileUrl } } } } }`, vars{"id": r.execution}).Get("execution")
	require.Equal(t, []string{"a.txt", "b.json"}, texts(seen.Get("messages.nodes.0.attachments.#.fileName")))
	require.Equal(t, "first", w.fetch(seen.Get("messages.nodes.0.attachments.0.fileUrl").String(), nil).Body)
	require.Zero(t, seen.Get("deliverables.totalCount").Int())
}

func TestDeletingATaskDeletesItsFiles(t *testing.T) {
	w := newWorld(t)
	r, kept := w.running(), w.running()
	url := w.deliver(r, "a.txt", "same").OK().Get("addDeliverable.deliverable.fileUrl").String()
	keptURL := w.deliver(kept, "a.txt", "same").OK().Get("addDeliverable.deliverable.fileUrl").String()
	w.expect("DeliverableAdded", "DeliverableAdded")
	w.complete(r)

	w.admin.Do(`mutation($id: ID!) { deleteTask(id: $id) { id } }`, vars{"id": r.task})
	w.expect("SessionDeleted", "TaskDeleted")
	w.awaitBlobs(1)
	require.Equal(t, http.StatusNotFound, w.fetch(url, nil).Status)
	require.Equal(t, "same", w.fetch(keptURL, nil).Body)
	for _, gone := range []string{r.task, r.execution, r.session, r.document} {
		require.NotContains(t, strings.Join(w.stored(), ""), `"id": "`+gone)
	}
}
