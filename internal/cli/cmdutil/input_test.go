package cmdutil

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/text"
)

func TestStandardInputArrivesRightOrIsRefused(t *testing.T) {
	read := func(input string) (string, error) {
		cmd := &cobra.Command{}
		cmd.SetContext(t.Context())
		cmd.SetIn(strings.NewReader(input))
		return ReadText(cmd, "-")
	}
	for name, input := range map[string]string{
		"UTF-8":             "# é🙂\r\n",
		"UTF-8 with a mark": "\xef\xbb\xbf# é🙂\r\n",
		"UTF-16LE":          "\xff\xfe#\x00 \x00\xe9\x00\x3d\xd8\x42\xde\r\x00\n\x00",
		"UTF-16BE":          "\xfe\xff\x00#\x00 \x00\xe9\xd8\x3d\xde\x42\x00\r\x00\n",
	} {
		got, err := read(input)
		require.NoError(t, err, name)
		assert.Equal(t, "# é🙂\r\n", got, name)
	}
	for input, cause := range map[string]string{
		"caf\xe9":                         "not UTF-8",
		"\xef\xbb\xbfcaf\xe9":             "not UTF-8",
		"a\x00b\x00":                      "holds a NUL",
		"":                                "is empty",
		"\xef\xbb\xbf\r\n":                "is empty",
		strings.Repeat("é", text.MaxBody): "past the limit",
	} {
		_, err := read(input)
		assert.ErrorContains(t, err, cause)
	}
}
