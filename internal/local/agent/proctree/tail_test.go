package proctree

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTailShowsNothingThatLostItsStart(t *testing.T) {
	long := strings.Repeat("x", tailSize)
	for written, want := range map[string]string{"one\ntwo\n": "one\ntwo", long + " a\nb\n": "b", long + " a b": "a b", long + "x": ""} {
		var tail Tail
		_, _ = io.WriteString(&tail, written)
		assert.Equal(t, want, tail.String())
	}
}
