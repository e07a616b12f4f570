package mcp

import (
	"bytes"
	"context"
	"encoding/base64"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/api/files"
	"github.com/errand/errand/internal/server/task"
)

var deliverFileTool = newTool("deliver_file", "Deliver a file", changesOnce,
	`Hands in a file as a result of the task, for people to download. Give a short text as content. For a file on disk, or a large or `+
		`binary one, leave content out: you get a URL to upload it to. The same name and content again is the same file, not a second one.`,
	(*call).deliverFile)

// encoding is how a file's content is written in JSON.
type encoding string

const (
	plain         encoding = "text"
	base64Encoded encoding = "base64"
)

type deliverFileInput struct {
	onExecution
	Name     string   `json:"name" jsonschema:"The file's name with its extension, such as report.md."`
	Content  *string  `json:"content,omitempty" jsonschema:"The whole file, up to about 3 MB."`
	Encoding encoding `json:"encoding,omitempty" jsonschema:"How content is written. By default text."`
}

type delivery struct {
	File      *fileView `json:"file,omitempty" jsonschema:"Present once the file is delivered."`
	UploadURL string    `json:"uploadUrl,omitempty" jsonschema:"Takes one file of up to 1 GiB by HTTP PUT, with no token."`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	Next      string    `json:"next,omitempty"`
}

func (c *call) deliverFile(ctx context.Context, in deliverFileInput) (*delivery, error) {
	ctx, run, err := c.Tasks.ActFor(ctx, in.ExecutionID)
	switch {
	case err != nil:
		return nil, err
	case text.Blank(in.Name):
		return nil, fault.Invalid("name", "must not be empty; give one such as report.md")
	case in.Content == nil:
		return c.offerUpload(ctx, run.ID, in.Name)
	}
	content := []byte(*in.Content)
	if in.Encoding == base64Encoded {
		if content, err = base64.StdEncoding.DecodeString(*in.Content); err != nil {
			return nil, fault.Invalid("content", "is not base64 with padding; fix it, or leave it out to get an upload URL")
		}
	}
	upload, err := c.Tasks.Receive(ctx, in.Name, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	defer c.Tasks.Release(context.WithoutCancel(ctx), upload)
	f, err := c.Tasks.Deliver(ctx, task.Delivery{ExecutionID: run.ID, File: upload})
	if err != nil {
		return nil, err
	}
	return &delivery{File: &fileView{ID: f.ID, Name: f.FileName, Size: f.FileSize, MimeType: f.MimeType}}, nil
}

func (c *call) offerUpload(ctx context.Context, executionID id.ID, name string) (*delivery, error) {
	grant, until, err := c.Tasks.GrantUpload(ctx, executionID, name)
	return &delivery{
		UploadURL: c.origin + files.UploadPath(executionID, grant), ExpiresAt: until.UTC(),
		Next: "Nothing is delivered yet. Send the file with: curl --fail-with-body -T FILE 'UPLOAD_URL'",
	}, err
}
