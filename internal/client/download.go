package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
)

// Download writes a deliverable to w, and fails unless its bytes have the SHA-256 that the server recorded. After a
// failure, discard what was written to w. An interrupted transfer resumes where it stopped.
func (c *Client) Download(ctx context.Context, file File, w io.Writer) error {
	hash := sha256.New()
	if _, err := c.download(ctx, file.FileName, file.FileUrl, io.MultiWriter(w, hash)); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != file.Sha256 {
		return fmt.Errorf("%s arrived damaged: its SHA-256 is %s and should be %s; download it again", file.FileName, got, file.Sha256)
	}
	return nil
}

// DownloadAttachment is like [Client.Download], for a file attached to a prompt. It checks the size instead of a hash.
func (c *Client) DownloadAttachment(ctx context.Context, file Enclosure, w io.Writer) error {
	size, err := c.download(ctx, file.FileName, file.FileUrl, w)
	if err == nil && size != file.FileSize {
		err = fmt.Errorf("%s arrived damaged: it has %d bytes and should have %d", file.FileName, size, file.FileSize)
	}
	return err
}

// DownloadPatch writes the exact bytes at a diff's patchUrl to w.
func (c *Client) DownloadPatch(ctx context.Context, url string, w io.Writer) error {
	_, err := c.download(ctx, "the patch", url, w)
	return err
}

func (c *Client) download(ctx context.Context, name, url string, w io.Writer) (size int64, err error) {
	sink := &countingWriter{w: w}
	err = c.retry.Do(ctx, func() error { return fetch(ctx, name, url, sink) })
	return sink.written, err
}

// fetch downloads url, skipping the bytes that sink already has. It sends no token, because the URL is signed and may
// point to a file store on another host.
func fetch(ctx context.Context, name, url string, sink *countingWriter) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return fmt.Errorf("cannot download %s: %w", name, withoutURL(err))
	}
	origin := req.URL.Scheme + "://" + req.URL.Host
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return Unreachable(origin, err)
	}
	defer func() { _ = res.Body.Close() }()
	if err := TryLater(origin, res); err != nil {
		return err
	}
	if res.StatusCode != http.StatusOK {
		return &Error{Message: fmt.Sprintf("cannot download %s: %s answered HTTP %s", name, req.URL.Host, res.Status)}
	}
	if _, err = io.CopyN(io.Discard, res.Body, sink.written); err == nil {
		_, err = io.Copy(sink, res.Body)
	}
	if err != nil {
		return Unreachable(origin, err)
	}
	return nil
}

type countingWriter struct {
	w       io.Writer
	written int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.w.Write(p)
	c.written += int64(n)
	if err != nil {
		return n, &fileError{err}
	}
	return n, nil
}
