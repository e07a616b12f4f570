package checks_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/checks"
)

// FuzzParse requires that the checks of a file which is accepted come back the same after they are written out.
func FuzzParse(f *testing.F) {
	f.Add([]byte("checks:\n  lint: go vet ./...\n  test: {run: go test | tail, timeout: 20m}\nconditions:\n  a: '! grep x'\n"))
	f.Add([]byte("checks:\r\n  a: &x |\r\n    one\r\n    two\r\n  b: *x\r\n"))
	f.Add([]byte("\xff\xfec\x00:\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = checks.ParseFlag(string(data), checks.KindCheck)
		file, err := checks.Parse(data)
		if err != nil || len(file.Checks) == 0 {
			return
		}
		again, err := checks.Parse(checks.Format(file.Checks))
		require.NoError(t, err)
		require.Equal(t, checks.Names(file.Checks), checks.Names(again.Checks))
		for i, check := range file.Checks {
			require.Equal(t, check.Command, again.Checks[i].Command)
		}
	})
}
