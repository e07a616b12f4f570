package task

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
)

func TestAFileMayReachItsLimitAndNotPassIt(t *testing.T) {
	content, err := io.ReadAll(&sizeGuard{r: strings.NewReader("12345"), left: 5})
	require.NoError(t, err)
	require.Equal(t, "12345", string(content))

	_, err = io.ReadAll(&sizeGuard{r: strings.NewReader("123456"), left: 5})
	require.True(t, fault.Is(err, fault.CodeLimitExceeded))
}
