package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/client"
)

// maxInput is more than a request may hold, so it only keeps an endless input from filling memory.
const maxInput = 16 << 20

// readText returns an argument's text, which for "-" is standard input.
func readText(cmd *cobra.Command, arg string) (string, error) {
	if arg == "-" {
		var b strings.Builder
		if err := copyInput(cmd.Context(), &b, io.LimitReader(cmd.InOrStdin(), maxInput)); err != nil {
			return "", err
		}
		arg = b.String()
	}
	// JSON cannot carry such bytes, and would change them without a word.
	if !utf8.ValidString(arg) {
		return "", errors.New("the text is not UTF-8; convert it, with iconv for example")
	}
	return arg, nil
}

// copyInput is io.Copy that gives up when ctx ends, since a read from a terminal cannot be interrupted.
func copyInput(ctx context.Context, w io.Writer, r io.Reader) error {
	done := make(chan error, 1)
	go func() {
		_, err := io.Copy(w, r)
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// uploadOf checks that path can be sent, and sent again after a failure.
func uploadOf(path string) (client.Upload, error) {
	info, err := os.Stat(path)
	if err != nil {
		return client.Upload{}, fmt.Errorf("cannot read %q: %w", path, errors.Unwrap(err))
	}
	if !info.Mode().IsRegular() {
		return client.Upload{}, fmt.Errorf("%q is not a regular file; pack it into one first", path)
	}
	return client.Upload{Name: filepath.Base(path), Path: path}, nil
}
