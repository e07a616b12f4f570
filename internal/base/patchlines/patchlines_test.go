package patchlines_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/patchlines"
)

func TestParse(t *testing.T) {
	assert.Equal(t, []patchlines.Line{
		{Kind: '+', Old: 1, New: 1, Text: "++ looks like a header"},
		{Kind: ' ', Old: 10, New: 11, Text: "kept"},
		{Kind: '-', Old: 11, New: 12, Text: "@@ -1 +1 @@"},
		{Kind: '+', Old: 12, New: 12, Text: "last"},
	}, patchlines.Parse("diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -0,0 +1 @@\n+++ looks like a header\n"+
		"@@ -10,2 +11,2 @@ func main() {\n kept\r\n-@@ -1 +1 @@\n\\ No newline at end of file\n+last\n"+
		"diff --git a/a b/a\n--- /dev/null\n+++ b/a\n"))
}

// tracked is a line whose true history is known.
type tracked struct {
	text             string
	adder, deleter   int
	isOriginal, gone bool
}

// patchOf lists the lines that exist before or after some steps, as a patch with all its context.
func patchOf(file []*tracked, from, to int) (patch []patchlines.Line, authors []int) {
	next := patchlines.Line{Old: 1, New: 1}
	for _, line := range file {
		existsAfter := func(step int) bool {
			return (line.isOriginal || line.adder <= step) && (!line.gone || line.deleter > step)
		}
		before, after := existsAfter(from-1), existsAfter(to)
		next.Text = line.text
		switch {
		case before && after:
			next.Kind, authors = patchlines.Context, append(authors, patchlines.NoAuthor)
		case after:
			next.Kind, authors = patchlines.Added, append(authors, line.adder)
		case before:
			next.Kind, authors = patchlines.Deleted, append(authors, line.deleter)
		default:
			continue
		}
		patch = append(patch, next)
		if before {
			next.Old++
		}
		if after {
			next.New++
		}
	}
	return patch, authors
}

func TestBlameFindsTheTrueAuthorAmongEqualLines(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		var file []*tracked
		for range 12 {
			file = append(file, &tracked{text: fmt.Sprint(random.IntN(2)), isOriginal: true})
		}
		var steps [][]patchlines.Line
		for step := range 5 {
			for range 3 {
				if line := file[random.IntN(len(file))]; !line.gone && (line.isOriginal || line.adder < step) {
					line.gone, line.deleter = true, step
				}
				file = slices.Insert(file, random.IntN(len(file)+1), &tracked{text: fmt.Sprint(random.IntN(2)), adder: step})
			}
			patch, _ := patchOf(file, step, step)
			steps = append(steps, patch)
		}
		whole, authors := patchOf(file, 0, len(steps)-1)
		require.Equal(t, authors, patchlines.Blame(whole, steps), "seed %d", seed)
	}
}
