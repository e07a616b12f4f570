package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/errand/errand/internal/id"
)

// String says where the store is. It holds no secret.
func (s *Store) String() string { return s.dir }

// Check writes, reads and deletes a small blob, and says what stood in the way.
func (s *Store) Check(context.Context) (err error) {
	probe := id.New(id.Blob)
	if _, err := s.Put(probe, strings.NewReader(string(probe))); err != nil {
		return fmt.Errorf("cannot write to %s: %w", s, err)
	}
	defer func() { err = errors.Join(err, s.Delete(probe)) }()
	content, err := s.Get(probe)
	if err != nil {
		return err
	}
	defer content.Close()
	read, err := io.ReadAll(content)
	if err == nil && string(read) != string(probe) {
		return fmt.Errorf("%s gave back other bytes than it was given", s)
	}
	return err
}
