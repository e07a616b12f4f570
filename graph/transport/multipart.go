package transport

import (
	"context"
	"errors"
	"io"
	"mime/multipart"
	"strconv"
	"strings"
	"time"

	"github.com/99designs/gqlgen/graphql"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task"
)

var errMalformed = fault.Invalid("body", `must have the parts "operations", "map" and then each file that the map names, in that order`)

// uploads reads a request that follows the GraphQL multipart request convention. Each file is streamed to the file
// store, and a handle to it is put in the variables.
type uploads struct {
	service  *task.Service
	received []task.Upload
}

func (u *uploads) read(ctx context.Context, body io.Reader, boundary string) (*graphql.RawParams, error) {
	ctx, cancel := context.WithTimeout(ctx, task.MaxUploadTime)
	defer cancel()
	parts := multipart.NewReader(body, boundary)
	params, places, err := readPreamble(ctx, parts)
	if err != nil {
		return nil, err
	}
	for len(places) > 0 {
		part, err := parts.NextPart()
		if err != nil || len(places[part.FormName()]) == 0 {
			return nil, malformed(err)
		}
		upload, err := u.service.Receive(ctx, part.FileName(), partReader{ctx, part})
		if err != nil {
			return nil, err
		}
		u.received = append(u.received, upload)
		for _, path := range places[part.FormName()] {
			if !put(map[string]any{"variables": params.Variables}, strings.Split(path, "."), upload) {
				return nil, fault.Invalid("map", `%.100q is not a null in the operations; write a path such as "variables.input.file"`, path)
			}
		}
		delete(places, part.FormName())
	}
	return params, nil
}

// release deletes the files that the request did not use, even if its sender has disconnected.
func (u *uploads) release(ctx context.Context) {
	for _, upload := range u.received {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		u.service.Release(ctx, upload)
		cancel()
	}
	u.received = nil
}

// readPreamble reads the "operations" and "map" parts. It returns the request and, for each file's part, its paths in
// the variables.
func readPreamble(ctx context.Context, parts *multipart.Reader) (params *graphql.RawParams, places map[string][]string, err error) {
	data, err := readPart(ctx, parts, "operations")
	if err != nil {
		return nil, nil, err
	}
	if params, err = decodeRequest(data); err != nil {
		return nil, nil, err
	}
	if data, err = readPart(ctx, parts, "map"); err != nil {
		return nil, nil, err
	}
	if decode(data, &places) != nil {
		return nil, nil, fault.Invalid("map", `must be a JSON object such as {"0": ["variables.input.file"]}`)
	}
	if len(places) > engine.MaxAttachments {
		return nil, nil, fault.Limit("map", "a request carries at most %d files; send the rest in another", engine.MaxAttachments)
	}
	return params, places, nil
}

func readPart(ctx context.Context, parts *multipart.Reader, name string) ([]byte, error) {
	part, err := parts.NextPart()
	if err != nil || part.FormName() != name {
		return nil, malformed(err)
	}
	data, err := readAll(ctx, part)
	if err != nil {
		return nil, malformed(err)
	}
	return data, nil
}

// malformed returns an error that has a code unchanged, and reports any other as the sender's mistake.
func malformed(err error) error {
	if _, coded := errors.AsType[*fault.Error](err); coded {
		return err
	}
	return errMalformed
}

// partReader stops when its context ends, and marks read errors as the sender's, to distinguish them from the file
// store's.
type partReader struct {
	ctx  context.Context
	part io.Reader
}

func (r partReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.part.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // io.EOF is never wrapped
		err = malformed(err)
	}
	return n, err
}

// put replaces the null at a path with an upload, and reports whether there was one.
func put(within any, path []string, upload task.Upload) bool {
	switch within := within.(type) {
	case map[string]any:
		if len(path) > 1 {
			return put(within[path[0]], path[1:], upload)
		}
		if within != nil && within[path[0]] == nil {
			within[path[0]] = upload
			return true
		}
	case []any:
		i, err := strconv.Atoi(path[0])
		if err != nil || i < 0 || i >= len(within) {
			return false
		}
		if len(path) > 1 {
			return put(within[i], path[1:], upload)
		}
		if within[i] == nil {
			within[i] = upload
			return true
		}
	}
	return false
}
