package blob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/errand/errand/internal/base/id"
)

// Check writes, reads and deletes a small blob. Its error says what went wrong and how to fix it.
func (s *Store) Check(ctx context.Context) (err error) {
	probe := id.New(id.Blob)
	// Reading comes first, because some servers answer a write to a mistyped bucket by creating it.
	if _, err := s.read(ctx, probe); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(err, s.mismatchFailure())
	}
	if _, err := s.Put(ctx, probe, strings.NewReader(string(probe))); err != nil {
		return err
	}
	defer func() {
		ctx, cancel := cleanUpContext(ctx)
		defer cancel()
		err = cmp.Or(err, s.Delete(ctx, probe))
	}()
	read, err := s.read(ctx, probe)
	if errors.Is(err, fs.ErrNotExist) || err == nil && read != string(probe) {
		return s.mismatchFailure()
	}
	return err
}

// read returns the start of a blob.
func (s *Store) read(ctx context.Context, blobID id.ID) (string, error) {
	content, err := s.Get(ctx, blobID)
	if err != nil {
		return "", err
	}
	defer content.Close()
	start, err := io.ReadAll(io.LimitReader(content, 1<<10))
	return string(start), err
}

func (s *Store) mismatchFailure() error {
	return &failure{public: refused, permanent: true,
		detail: fmt.Sprintf("the file store %s does not give back what it is given; check that this is the address of a store", s)}
}
