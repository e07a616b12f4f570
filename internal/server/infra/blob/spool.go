package blob

import (
	"bytes"
	"io"
	"os"
)

// spoolMemory is the most that a spool holds in memory.
const spoolMemory = 64 << 10

// spool holds bytes that must be read more than once: a small amount in memory, and a larger one in a temporary file. A
// slow sender therefore uses almost no memory, and never waits for a shared buffer.
type spool struct {
	memory []byte
	file   *os.File
	// named says that the file could not be unlinked while it is open, as on Windows.
	named bool
	size  int64
}

func (s *spool) Write(p []byte) (int, error) {
	if s.file == nil && len(s.memory)+len(p) <= spoolMemory {
		s.memory, s.size = append(s.memory, p...), s.size+int64(len(p))
		return len(p), nil
	}
	if s.file == nil {
		if err := s.spill(); err != nil {
			return 0, err
		}
	}
	n, err := s.file.WriteAt(p, s.size)
	s.size += int64(n)
	return n, diskFailure(err)
}

// spill moves the bytes to an unlinked temporary file, so that not even a crash leaves it behind.
func (s *spool) spill() (err error) {
	if s.file, err = os.CreateTemp("", "errand-spool-"); err != nil {
		return diskFailure(err)
	}
	s.named = os.Remove(s.file.Name()) != nil
	_, err = s.file.Write(s.memory)
	s.memory = nil
	return diskFailure(err)
}

// reader reads what was written since the last reset.
func (s *spool) reader() io.ReadSeeker {
	if s.file == nil {
		return bytes.NewReader(s.memory)
	}
	return io.NewSectionReader(s.file, 0, s.size)
}

func (s *spool) reset() { s.memory, s.size = nil, 0 }

func (s *spool) Close() error {
	if s.file == nil {
		return nil
	}
	err := s.file.Close()
	if s.named {
		_ = os.Remove(s.file.Name())
	}
	return err
}
