package mcprelay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/base/secret"
)

// deliverByPath adds a path argument to deliver_file, for a file in the project. The file is streamed to an upload URL.
func (r *relay) deliverByPath(tool *sdk.Tool) callHandler {
	tool.Description = `Hands in a file as a result of the task, for people to download: a report, an export, a picture. ` +
		`Give the path of a file in the project, or a name and a short content. Changes to the project's code need no delivery. ` +
		`The same name and content again is the same file, not a second one.`
	inputOf(tool).addText("path", "A file inside the project's directory, of up to 1 GiB. Its name is the default for name.")
	inputOf(tool).require()
	return func(ctx context.Context, request *sdk.CallToolRequest, args arguments) (result *sdk.CallToolResult, err error) {
		path := args.text("path")
		delete(args, "path")
		switch {
		case path == "" && args["content"] == nil, path != "" && args.text("content") != "":
			return nil, errors.New("give either path, or name and content")
		case path == "" && (secret.IsFile(args.text("name")) || secret.HoldsPrivateKey([]byte(args.text("content")))):
			return nil, secret.NotDeliverable(args.text("name"))
		case path == "":
			return r.forward(ctx, request, args)
		}
		f, err := openInside(r.Execution.Dir, path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = f.Close() }()
		name := cmp.Or(args.text("name"), filepath.Base(path))
		if err := secret.CheckDeliverable(f.Name(), name); err != nil {
			return nil, err
		}
		err = r.do(ctx, func(token string) (err error) {
			result, err = r.upload(ctx, token, name, f)
			return err
		})
		return result, err
	}
}

// openInside opens a regular file inside dir. It fails if the path or a symlink leads outside dir.
func openInside(dir, path string) (*os.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot open the project's directory: %w", err)
	}
	defer func() { _ = root.Close() }()
	name := relativeTo(dir, path)
	// Check the type first, since opening a named pipe would block forever.
	switch info, err := root.Stat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("path: there is no file %q in %s; write it first", path, dir)
	case err != nil:
		return nil, fmt.Errorf("path: cannot read %q inside %s (%w); copy it there first", path, dir, errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("path: %q is not a regular file; deliver a folder as an archive", path)
	}
	return root.Open(name)
}

// relativeTo makes an absolute path relative to dir, or to dir with its symlinks resolved, if it is inside either.
func relativeTo(dir, path string) string {
	resolved, _ := filepath.EvalSymlinks(dir)
	for _, base := range []string{dir, resolved} {
		if name, err := filepath.Rel(base, path); filepath.IsAbs(path) && err == nil && filepath.IsLocal(name) {
			return name
		}
	}
	return path
}

func (r *relay) upload(ctx context.Context, token, name string, f *os.File) (*sdk.CallToolResult, error) {
	args := arguments{}
	args.set("name", name)
	var offer struct{ UploadURL string }
	if _, err := r.callTool(ctx, token, "deliver_file", args, &offer); err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	// Use the relay's own URL, since the server's public address may not be reachable from here.
	_, grant, _ := strings.Cut(offer.UploadURL, "/uploads/")
	content := &errorRecordingReader{r: io.NewSectionReader(f, 0, info.Size())}
	req, err := http.NewRequestWithContext(ctx, http.MethodPut, r.URL+"/uploads/"+grant, content)
	if err != nil {
		return nil, err
	}
	req.ContentLength = info.Size() // so that a file that shrinks meanwhile is sent again instead of delivered truncated
	var delivered struct {
		File json.RawMessage `json:"file"`
	}
	if err := r.send(req, &delivered.File); err != nil {
		if local := content.failure.Load(); local != nil {
			return nil, *local // A local read error is not worth retrying.
		}
		return nil, err
	}
	structured, err := json.Marshal(delivered)
	return resultOf(string(structured), structured), err
}

// errorRecordingReader remembers a read error, to distinguish an unreadable file from an unreachable server.
type errorRecordingReader struct {
	r       io.Reader
	failure atomic.Pointer[error]
}

func (w *errorRecordingReader) Read(p []byte) (int, error) {
	n, err := w.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		w.failure.Store(&err)
	}
	return n, err
}
