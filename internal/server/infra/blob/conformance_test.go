package blob

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// noise returns pseudo-random bytes, the same ones each time.
func noise(size int64) io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{1}), size) }

// onRead is an empty reader that calls a function when it is read.
type onRead func()

func (f onRead) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

func digest(t *testing.T, r io.Reader) []byte {
	t.Helper()
	hash := sha256.New()
	_, err := io.Copy(hash, r)
	require.NoError(t, err)
	return hash.Sum(nil)
}

// subject is an empty store under test, and a function that lists everything in it, including partial blobs.
type subject struct {
	*Store
	contents func() []string
}

func (s *Store) mustPut(t *testing.T, size int64) id.ID {
	t.Helper()
	blobID := id.New(id.Blob)
	stored, err := s.Put(t.Context(), blobID, noise(size))
	require.NoError(t, err)
	require.Equal(t, size, stored)
	return blobID
}

func (s *Store) mustGet(t *testing.T, blobID id.ID) io.ReadSeeker {
	t.Helper()
	content, err := s.Get(t.Context(), blobID)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, content.Close()) })
	return content
}

// conform runs the tests that every backend must pass.
func conform(t *testing.T, open func(*testing.T) subject) {
	t.Helper()
	for name, test := range map[string]func(*testing.T, subject){
		"GivesBackEverySize":        givesBackEverySize,
		"Seeks":                     seeks,
		"DeletesOnlyWhatItIsToldTo": deletesOnlyWhatItIsToldTo,
		"KeepsNothingOfAFailedPut":  keepsNothingOfAFailedPut,
		"HidesAndClearsACrashedPut": hidesAndClearsACrashedPut,
		"ChecksItselfWithoutATrace": checksItselfWithoutATrace,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

func givesBackEverySize(t *testing.T, s subject) { //nolint:thelper // it is the test
	var keys []string
	for _, size := range []int64{0, 1, spoolMemory, spoolMemory + 1, partSize, partSize + 1} {
		blobID := s.mustPut(t, size)
		require.Equal(t, digest(t, noise(size)), digest(t, s.mustGet(t, blobID)), "%d bytes", size)
		keys = append(keys, string(blobID[len(blobID)-2:]+"/"+blobID))
	}
	require.ElementsMatch(t, keys, s.contents())
}

func seeks(t *testing.T, s subject) { //nolint:thelper // it is the test
	for _, size := range []int64{40, 2 * spoolMemory} {
		blobID := s.mustPut(t, size)
		want, _ := io.ReadAll(noise(size))
		for _, open := range []func(context.Context, id.ID) (io.ReadSeekCloser, error){s.Get, s.Fetch} {
			content, err := open(t.Context(), blobID)
			require.NoError(t, err)
			require.NoError(t, iotest.TestReader(struct{ io.ReadSeeker }{content}, want))
			require.NoError(t, content.Close())
		}
	}
}

func deletesOnlyWhatItIsToldTo(t *testing.T, s subject) { //nolint:thelper // it is the test
	gone, kept := s.mustPut(t, 1), s.mustPut(t, 1)
	for range 2 {
		require.NoError(t, s.Delete(t.Context(), gone))
	}
	_, err := s.Get(t.Context(), gone)
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = s.Fetch(t.Context(), gone)
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.Equal(t, []string{KeyOf(kept)}, s.contents())
}

func keepsNothingOfAFailedPut(t *testing.T, s subject) { //nolint:thelper // it is the test
	for _, size := range []int64{10, partSize + 10} {
		// The second is the error of a truncated body, which must not be mistaken for the end of the content.
		for _, cut := range []error{errors.New("cut off"), io.ErrUnexpectedEOF} {
			_, err := s.Put(t.Context(), id.New(id.Blob), io.MultiReader(noise(size), iotest.ErrReader(cut)))
			require.Same(t, cut, err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		_, err := s.Put(ctx, id.New(id.Blob), io.MultiReader(noise(size), onRead(cancel), bytes.NewReader([]byte("more"))))
		require.Equal(t, fault.CodeUnavailable, fault.From(err).Code)
		require.NotContains(t, fault.From(err).Message, "database")
		require.Empty(t, s.contents())
	}
}

func hidesAndClearsACrashedPut(t *testing.T, s subject) { //nolint:thelper // it is the test
	blobID := id.New(id.Blob)
	// The backend alone does not clean up, so it leaves what a crash does.
	_, err := s.backend.put(t.Context(), KeyOf(blobID), io.MultiReader(noise(partSize+1), iotest.ErrReader(errors.New("crash"))))
	require.Error(t, err)
	require.Equal(t, []string{KeyOf(blobID) + partialSuffix}, s.contents())
	_, err = s.Get(t.Context(), blobID)
	require.ErrorIs(t, err, fs.ErrNotExist)

	require.NoError(t, s.Delete(t.Context(), blobID))
	require.Empty(t, s.contents())
}

func checksItselfWithoutATrace(t *testing.T, s subject) { //nolint:thelper // it is the test
	require.NoError(t, s.Check(t.Context()))
	require.Empty(t, s.contents())
}
