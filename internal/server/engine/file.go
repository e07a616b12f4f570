package engine

import (
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/record"
)

// MaxAttachments is how many files a message may carry.
const MaxAttachments = 20

// File is an agent's deliverable or, if it is attached to something, an attachment.
type File struct {
	record.Row
	record.Listed
	TaskID      id.ID
	ExecutionID id.ID
	// AttachedTo is a message, or the execution whose prompt it belongs to.
	AttachedTo id.ID `bun:",nullzero"`
	BlobID     id.ID
	FileName   string
	FileSize   int64
	MimeType   string
	SHA256     string `bun:"sha256"`
	CreatedAt  time.Time
}

// Blob is an upload that has reached the file store. A DiscardBlobJob deletes it unless a file comes to refer to it.
type Blob struct {
	ID     id.ID
	Name   string
	Size   int64
	SHA256 string
	// DetectedType is the media type that its first bytes suggest.
	DetectedType string
}

// Deliver adds a file to an execution's results. Without a key, delivering the same content under the same name again changes nothing.
func (c *Change) Deliver(e *Execution, blob Blob, key string) (*File, error) {
	fileID, err := c.once(c.executionKey(e, "deliver", key), func() (id.ID, error) { return c.deliver(e, blob, key == "") })
	if err != nil {
		return nil, err
	}
	return get(c, Files, fileID), nil
}

// DeliverByURL is Deliver for a signed upload URL, which has a key of its own. A repeat gives the
// first file, and other content is refused. The same content through a second URL is the same file too.
func (c *Change) DeliverByURL(e *Execution, blob Blob, urlKey string) (*File, error) {
	fileID, err := c.once(c.executionKey(e, "upload", urlKey), func() (id.ID, error) { return c.deliver(e, blob, true) })
	if err != nil {
		return nil, err
	}
	if f := get(c, Files, fileID); f.SHA256 == blob.SHA256 {
		return f, nil
	}
	return nil, fault.Conflict("this upload URL has been used for other content; call deliver_file for another")
}

func (c *Change) deliver(e *Execution, blob Blob, skipDuplicate bool) (id.ID, error) {
	f := c.newFile(id.Deliverable, e, blob)
	if skipDuplicate {
		// Only the latest of that name counts: going back to earlier content is a new delivery.
		if latest := track(c, read(c, LatestDeliverables, FileName{ExecutionID: e.ID, Name: f.FileName})); latest != nil && latest.SHA256 == f.SHA256 {
			return latest.ID, nil
		}
	}
	if err := e.RequireUnfinished(); err != nil {
		return "", err
	}
	c.addFile(f)
	c.emit(e, DeliverableAdded, Facts{DeliverableID: f.ID})
	return f.ID, nil
}

func (c *Change) attach(e *Execution, m *Message, blobs []Blob) error {
	if len(blobs) > MaxAttachments {
		return fault.Limit("attachments", "may hold at most %d files; send the rest in another message", MaxAttachments)
	}
	for _, blob := range blobs {
		f := c.newFile(id.Attachment, e, blob)
		f.AttachedTo = m.ID
		c.addFile(f)
	}
	return nil
}

// copyAttachments gives an execution's prompt the files of a message or of an earlier attempt. The copies share their blobs.
func (c *Change) copyAttachments(from id.ID, to *Execution) {
	for _, stored := range read(c, Attachments, from) {
		f := *stored
		f.Row, f.Listed, f.ExecutionID, f.AttachedTo = c.newRow(id.Attachment, f.WorkspaceID), record.Listed{}, to.ID, to.ID
		c.addFile(&f)
	}
}

func (c *Change) newFile(kind id.Kind, e *Execution, blob Blob) *File {
	name := SafeFileName(blob.Name)
	return &File{
		Row: c.newRow(kind, e.WorkspaceID), TaskID: e.TaskID, ExecutionID: e.ID, BlobID: blob.ID,
		FileName: name, FileSize: blob.Size, MimeType: mimeType(name, blob.DetectedType), SHA256: blob.SHA256, CreatedAt: c.Now,
	}
}

func (c *Change) addFile(f *File) {
	c.insert(f)
	c.cancelJob(DiscardBlobJob, f.BlobID)
}
