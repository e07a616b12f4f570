package typed_test

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/typed"
)

// FuzzValues requires that a value which is accepted is in range, and means the same when written plainly.
func FuzzValues(f *testing.F) {
	for _, seed := range []string{"1h 30m", "1.5d", "1,000", "1.5m", "$2,50", "31 Jan 2030", "fri 9pm", "in 2 hours", `C:\web\a.go`, "# Plan\n- [ ] One\n  more\n2. Two"} {
		f.Add(seed)
	}
	now := time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, s string) {
		if n, err := typed.Number(s); err == nil {
			again, err := typed.Number(strconv.FormatInt(n, 10))
			require.NoError(t, err)
			require.Equal(t, n, again)
		}
		if d, err := typed.Duration(s); err == nil && !strings.Contains(s, "-") && !strings.Contains(s, "−") {
			require.GreaterOrEqual(t, d, time.Duration(0))
		}
		if dollars, err := typed.Dollars(s); err == nil {
			require.False(t, math.IsNaN(dollars) || math.IsInf(dollars, 0))
		}
		if date, err := typed.Date(s, now); err == nil {
			again, err := typed.Date(date.Format(time.DateOnly), now)
			require.NoError(t, err)
			require.Equal(t, date, again)
		}
		_, _ = typed.ParseTime(s, now)
		files := []string{"a.go", "web/a.go"}
		require.Subset(t, append(files, "web", "."), typed.ParsePath(s).Resolve("web", files))
		if prompts, err := typed.List(s); err == nil {
			require.NotContains(t, prompts, "")
		}
	})
}
