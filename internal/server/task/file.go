package task

import (
	"cmp"
	"context"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
)

// MaxAttachments is how many files a message may carry.
const MaxAttachments = 20

// File is an agent's deliverable or, if it is attached to something, an attachment.
type File struct {
	db.Row
	keyset.Listed
	TaskID      id.ID
	ExecutionID id.ID
	// AttachedTo is a message, or the execution with whose prompt it goes.
	AttachedTo id.ID `bun:",nullzero"`
	BlobID     id.ID
	FileName   string
	FileSize   int64
	MimeType   string
	SHA256     string `bun:"sha256"`
	CreatedAt  time.Time
}

// Delivery is a file that an agent hands in. FileName, if given, replaces the upload's own.
type Delivery struct {
	ExecutionID    id.ID
	File           Upload
	FileName       string
	IdempotencyKey string
}

func deliverablesOf(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	return partsOf[File](conn, caller).Where("attached_to IS NULL")
}

// Deliverables returns deliverables by id.
func (s *Service) Deliverables(ctx context.Context, ids []id.ID) (map[id.ID]*File, error) {
	return byID[File](ctx, s, deliverablesOf, ids)
}

// DeliverablesOfExecutions returns a page of each execution's deliverables, oldest first.
func (s *Service) DeliverablesOfExecutions(ctx context.Context, executionIDs []id.ID, r keyset.Request) (map[id.ID]*keyset.Page[File], error) {
	parent := keyset.Parent[File]{Column: "execution_id", Of: func(f *File) id.ID { return f.ExecutionID }}
	return listEach(ctx, s, deliverablesOf, parent, executionIDs, keyset.OldestFirst, r)
}

// DeliverablesOfTasks returns a page of each task's deliverables, oldest first, of one execution or of all.
func (s *Service) DeliverablesOfTasks(ctx context.Context, taskIDs []id.ID, executionID id.ID, r keyset.Request) (map[id.ID]*keyset.Page[File], error) {
	parent := keyset.Parent[File]{Column: "task_id", Of: func(f *File) id.ID { return f.TaskID }}
	return listEach(ctx, s, where(deliverablesOf, "execution_id", executionID), parent, taskIDs, keyset.OldestFirst, r)
}

// AttachmentsOf returns the files of each message, or of each execution's prompt, in the order in which they were sent.
func (s *Service) AttachmentsOf(ctx context.Context, owners []id.ID) (map[id.ID][]*File, error) {
	q, err := s.visible(ctx, whereIn(partsOf[File], "attached_to", owners))
	if err != nil {
		return nil, err
	}
	return db.Grouped(ctx, q.Order("position"), func(f *File) id.ID { return f.AttachedTo })
}

// Deliver adds a file to an execution's results.
func (s *Service) Deliver(ctx context.Context, in Delivery) (f *File, err error) {
	_, err = s.report(ctx, in.ExecutionID, func(c *change) error {
		f, err = addOnce[File](ctx, c, "deliver", in.IdempotencyKey, func() (id.ID, error) { return c.deliver(ctx, in) })
		return err
	})
	return f, err
}

func (c *change) deliver(ctx context.Context, in Delivery) (id.ID, error) {
	f := c.newFile(id.Deliverable, in.File, cmp.Or(in.FileName, in.File.name))
	if in.IdempotencyKey == "" {
		// Only the latest of that name counts: going back to earlier bytes is a new delivery.
		latest, err := db.One[File](ctx, deliverablesOf(c, c.caller).
			Where("execution_id = ? AND file_name = ?", c.run.ID, f.FileName).Order("position DESC"))
		if err != nil {
			return "", err
		}
		if latest != nil && latest.SHA256 == f.SHA256 {
			return latest.ID, nil
		}
	}
	if err := fault.First(c.open(), in.File.reserved.Check(c.Now)); err != nil {
		return "", err
	}
	c.emit(DeliverableAdded, Facts{DeliverableID: f.ID})
	return f.ID, c.addFiles(ctx, f)
}

func (c *change) attach(ctx context.Context, m *Message, uploads []Upload) error {
	if len(uploads) > MaxAttachments {
		return fault.Limit("attachments", "may hold at most %d files; send the rest in another message", MaxAttachments)
	}
	files := make([]*File, len(uploads))
	for i, upload := range uploads {
		if err := upload.reserved.Check(c.Now); err != nil {
			return err
		}
		files[i] = c.newFile(id.Attachment, upload, upload.name)
		files[i].AttachedTo = m.ID
	}
	return c.addFiles(ctx, files...)
}

// reattach gives the execution's prompt the files of the message that it once was. They share their blobs.
func (c *change) reattach(ctx context.Context, messageID id.ID) error {
	files, err := db.All[File](ctx, c.NewSelect().Model((*File)(nil)).Where("attached_to = ?", messageID).Order("position"))
	if err != nil {
		return err
	}
	for _, f := range files {
		f.Row, f.Position, f.ExecutionID, f.AttachedTo = db.NewRow(id.Attachment, f.WorkspaceID), 0, c.run.ID, c.run.ID
	}
	return c.addFiles(ctx, files...)
}

func (c *change) newFile(kind id.Kind, upload Upload, name string) *File {
	name = fileName(name)
	return &File{
		Row: db.NewRow(kind, c.run.WorkspaceID), TaskID: c.task.ID, ExecutionID: c.run.ID, BlobID: upload.blobID,
		FileName: name, FileSize: upload.size, MimeType: mimeType(name, upload.sniffedType), SHA256: upload.sha256, CreatedAt: c.Now,
	}
}

// addFiles also calls off the discarding of their blobs.
func (c *change) addFiles(ctx context.Context, files ...*File) error {
	if len(files) == 0 {
		return nil
	}
	for _, f := range files {
		c.cancelJob(discardBlobJob, f.BlobID)
	}
	_, err := c.NewInsert().Model(&files).Returning("NULL").Exec(ctx)
	return err
}

// discardFiles has the task's blobs deleted, once the task is.
func (c *change) discardFiles(ctx context.Context) error {
	var blobIDs []id.ID
	err := c.NewSelect().Model((*File)(nil)).Distinct().Column("blob_id").Where("task_id = ?", c.task.ID).Scan(ctx, &blobIDs)
	for _, blobID := range blobIDs {
		c.setJob(discardBlobJob, blobID, c.Now)
	}
	return err
}
