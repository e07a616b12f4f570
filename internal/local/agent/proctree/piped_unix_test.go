//go:build linux || darwin

package proctree

import (
	"crypto/rand"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPipedProgramGetsEveryQueuedLineInOrder(t *testing.T) {
	t.Parallel()
	p, err := StartPiped(Command{
		Tree: rand.Text(), Path: "/bin/sh", Args: []string{"-c", "cat; echo Bye >&2; exit 3"}, Dir: t.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH")},
	})
	require.NoError(t, err)
	var sent, got []string
	for i := range 100 { // more than the pipes hold, while nobody reads
		sent = append(sent, strconv.Itoa(i)+strings.Repeat("x", 4<<10))
		p.WriteLine([]byte(sent[i]))
	}
	exit := p.ReadLines(func(line []byte) {
		if got = append(got, string(line)); len(got) == len(sent) {
			p.Shutdown()
			p.WriteLine([]byte("too late"))
		}
	})
	assert.Equal(t, sent, got)
	assert.Equal(t, map[string]any{"exitStatus": 3}, ExitDetails(exit))
	assert.Equal(t, "Bye", p.StderrTail.String())
}
