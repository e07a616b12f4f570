package gitpatch

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/errand/errand/internal/base/secret"
)

// ReasonSecrets tells a person why a file is in no patch.
const ReasonSecrets = "a file of secrets"

// FindSecrets returns the paths of the files that hold secrets: by name, or because either version has a private key.
// git runs git in the repository that has their contents.
func FindSecrets(files []File, git func(stdin string, stdout io.Writer, args ...string) error) (paths []string, err error) {
	var blobs strings.Builder
	for _, f := range files {
		blobs.WriteString(f.OldBlob + "\n" + f.NewBlob + "\n")
	}
	contents, pipe := io.Pipe()
	done := make(chan error)
	go func() {
		err := git(blobs.String(), pipe, "cat-file", "--batch", "--buffer")
		pipe.CloseWithError(err)
		done <- err
	}()
	defer func() { err = errors.Join(err, contents.Close(), <-done) }()
	r := bufio.NewReader(contents)
	for _, f := range files {
		hadKey, oldErr := nextHoldsKey(r)
		hasKey, newErr := nextHoldsKey(r)
		if err := errors.Join(oldErr, newErr); err != nil {
			return nil, fmt.Errorf("read %q: %w", f.Path, err)
		}
		if hadKey || hasKey || secret.IsFile(f.Path) {
			paths = append(paths, f.Path)
		}
	}
	return paths, nil
}

// nextHoldsKey reads one object of git cat-file --batch.
func nextHoldsKey(r *bufio.Reader) (bool, error) {
	header, err := r.ReadString('\n')
	if err != nil || strings.HasSuffix(header, " missing\n") || strings.HasSuffix(header, " submodule\n") {
		return false, err
	}
	var id, kind string
	var size int
	if _, err := fmt.Sscanf(header, "%s %s %d", &id, &kind, &size); err != nil {
		return false, err
	}
	if size > secret.MaxFileSize {
		_, err := r.Discard(size + len("\n"))
		return false, err
	}
	content := make([]byte, size+len("\n"))
	_, err = io.ReadFull(r, content)
	return secret.HoldsPrivateKey(content[:size]), err
}
