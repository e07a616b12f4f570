package cmdutil

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

const standardInput = "standard input"

// ReadText returns arg, or the content of standard input if arg is "-".
func ReadText(cmd *cobra.Command, arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	return decodeText(cmd.Context(), cmd.InOrStdin(), standardInput)
}

// decodeText reads UTF-8, or the encoding given by a byte-order mark, which files from Windows often have. It keeps
// line endings unchanged. source names the input in error messages.
func decodeText(ctx context.Context, r io.Reader, source string) (string, error) {
	var b strings.Builder
	decoded := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	if err := CopyInput(ctx, &b, io.LimitReader(decoded, text.MaxBody+1)); err != nil {
		return "", err
	}
	switch content := b.String(); {
	case len(content) > text.MaxBody:
		return "", fmt.Errorf("%s is past the limit of %s; shorten it", source, humanize.IBytes(text.MaxBody))
	case text.Blank(content):
		return "", fmt.Errorf("%s is empty; check the file or the command that feeds it", source)
	case strings.ContainsRune(content, 0):
		return "", fmt.Errorf("%s holds a NUL character; remove it, or if this is UTF-16 or UTF-32 convert it to UTF-8", source)
	case !utf8.ValidString(content):
		return "", fmt.Errorf("%s is not UTF-8 text; convert it, with iconv for example", source)
	default:
		return content, nil
	}
}

// ReadPrompts is like ReadText, for prompts. It reads and validates all of them first, so that none is sent if one is
// bad. With --lines, each argument is a list of prompts.
func ReadPrompts(cmd *cobra.Command, args ...string) (prompts []string, err error) {
	if first := slices.Index(args, "-"); first >= 0 && slices.Contains(args[first+1:], "-") {
		return nil, UsageErrorf("standard input can be only one of the prompts")
	}
	if lines, _ := cmd.Flags().GetBool("lines"); lines {
		return readPromptLists(cmd, args)
	}
	for _, arg := range args {
		prompt, err := ReadText(cmd, arg)
		if err != nil {
			return nil, err
		}
		if text.Blank(prompt) {
			return nil, UsageErrorf("the prompt is empty; say what to do")
		}
		prompts = append(prompts, prompt)
	}
	return prompts, nil
}

// pathFlags take file paths, which need not be valid UTF-8.
var pathFlags = []string{"data-dir", "output-dir", "attach"}

// checkUTF8 rejects a command line that is not UTF-8. The server cannot check this, because JSON encoding silently
// replaces the invalid bytes.
func checkUTF8(cmd *cobra.Command, args []string) error {
	typed := slices.Clone(args)
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(pathFlags, flag.Name) {
			typed = append(typed, flag.Value.String())
		}
	})
	for _, s := range typed {
		if !utf8.ValidString(s) {
			return UsageErrorf("%q is not UTF-8 text; convert it, with iconv for example", term.Shorten(s, 40))
		}
	}
	return nil
}

// CopyInput is like io.Copy, but returns when ctx ends. It copies in a goroutine, since a read from a terminal cannot
// be interrupted.
func CopyInput(ctx context.Context, w io.Writer, r io.Reader) error {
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

// NewUpload returns an upload of the file at path. The file must be a regular one, so that a retry can read it again.
func NewUpload(path string) (client.Upload, error) {
	info, err := os.Stat(path)
	if err != nil {
		return client.Upload{}, fmt.Errorf("cannot read %q: %w", path, errors.Unwrap(err))
	}
	if !info.Mode().IsRegular() {
		return client.Upload{}, fmt.Errorf("%q is not a regular file; pack it into one first", path)
	}
	return client.Upload{Name: filepath.Base(path), Path: path}, nil
}
