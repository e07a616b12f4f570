package lookup

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPlaceIsReadAsEditorsCopyIt(t *testing.T) {
	for typed, want := range map[string]string{
		"a.go:12": "a.go 12", "src/a.go:12:5": "src/a.go 12", "a.go:12:5:": "a.go 12", " a.go:012\n": "a.go 12", "a.go:12-14": "a.go 14",
		"a.go#L12": "a.go 12", "a.go#L12C3-L14C9": "a.go 14", "a.go(12,5)": "a.go 12", `C:\web\a.go:12`: `C:\web\a.go 12`,
		"c#/a b.cs:3": "c#/a b.cs 3", "app/(shop)/page.tsx:7": "app/(shop)/page.tsx 7",
	} {
		path, line, err := ParsePlace(typed)
		require.NoError(t, err, typed)
		assert.Equal(t, want, fmt.Sprint(path, " ", line), typed)
	}
	for _, typed := range []string{"a.go", "a.go:", ":12", "a.go:-1", "a.go:99999999999", ""} {
		_, _, err := ParsePlace(typed)
		assert.ErrorContains(t, err, "write PATH:LINE", typed)
	}
}
