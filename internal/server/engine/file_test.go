package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestTheSameFileIsDeliveredOnce(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Write a report")
	s.Claim()
	deliver := func(sha string) *engine.File {
		return enginetest.Result(s, s.AsBot, func(c *engine.Change, e *engine.Execution) (*engine.File, error) {
			return c.Deliver(e, engine.Blob{ID: s.NewID(id.Blob), Name: "out/report.md", SHA256: sha}, "")
		})
	}
	first := deliver("a")
	require.Equal(t, "report.md", first.FileName)
	require.Equal(t, "text/markdown", first.MimeType)
	require.Equal(t, first.ID, deliver("a").ID)
	deliver("b")
	require.NotEqual(t, first.ID, deliver("a").ID)
	s.ExpectEvents("DeliverableAdded", "DeliverableAdded", "DeliverableAdded")
}

func TestAnUploadURLTakesOneContent(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Draw a chart")
	s.Claim()
	upload := func(sha string) error {
		return s.AsBot(func(c *engine.Change, e *engine.Execution) error {
			return enginetest.Error(c.DeliverByURL(e, engine.Blob{Name: "chart", SHA256: sha, DetectedType: "image/png"}, "url"))
		})
	}
	s.Must(upload("a"))
	s.Must(upload("a"))
	s.ExpectEvents("DeliverableAdded")
	s.ExpectRefusal(fault.CodeConflict, "other content", upload("b"))
}

func TestAttachmentsFollowAnUnreadMessage(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	s.Claim()
	send := func(blobs ...engine.Blob) error {
		return s.OnExecution(s.Latest().ID, func(c *engine.Change, e *engine.Execution) error {
			return enginetest.Error(c.SendMessage(e, "", blobs, ""))
		})
	}
	s.ExpectRefusal(fault.CodeInvalidInput, "must not be empty", send())
	s.ExpectRefusal(fault.CodeLimitExceeded, "at most 20", send(make([]engine.Blob, 21)...))
	blob := engine.Blob{ID: s.NewID(id.Blob), Name: "spec.txt"}
	s.Must(send(blob))
	s.FailWith(engine.Failure{Retryable: true})
	s.Pass(time.Minute)
	s.Claim()
	s.Complete()
	s.ExpectPrompt("See the attached files.")
	require.Equal(t, blob.ID, s.Attachments(s.Latest().ID)[0].BlobID)

	s.Stop()
	require.NoError(t, s.ToTask(func(c *engine.Change) error { return enginetest.Error(c.DeleteTask()) }))
	require.Equal(t, []engine.Job{{Kind: engine.DiscardBlobJob, Subject: blob.ID, DueAt: s.Now}}, s.Jobs())
}
