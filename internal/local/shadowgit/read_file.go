package shadowgit

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ReadFile returns a file of up to limit bytes as a snapshot has it.
func (s Store) ReadFile(ctx context.Context, ref, path string, limit int) ([]byte, error) {
	g, object := shadowGit(string(s)), ref+":"+path
	answer, err := g.text(ctx, "cat-file", "-s", "--end-of-options", object)
	size, _ := strconv.Atoi(strings.TrimSpace(answer))
	switch {
	case err != nil:
		return nil, errors.New("it is not in the snapshot, or that has expired")
	case size > limit:
		return nil, fmt.Errorf("it is larger than %d KiB", limit>>10)
	}
	content, err := g.pipe(ctx, "", "cat-file", "--end-of-options", "blob", object)
	return []byte(content), err
}
