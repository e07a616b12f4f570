package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/commands/serve"
	"github.com/errand/errand/internal/cli/commands/sessions"
	"github.com/errand/errand/internal/cli/commands/workspace"
	"github.com/errand/errand/internal/testkit/clitest"
)

func TestTheDefaultZoneIsTheMachinesOrElseUTC(t *testing.T) {
	link := filepath.Join(t.TempDir(), "localtime")
	require.NoError(t, os.Symlink("../zoneinfo/posix/Asia/Tokyo", link))
	for tz, want := range map[string]string{":Europe/Paris": "Europe/Paris", link: "Asia/Tokyo", "CET-1CEST,M3.5.0,M10.5.0/3": "UTC", "": "UTC"} {
		t.Setenv("TZ", tz)
		cmd := clitest.Parse(t, workspace.NewUsage())
		zone, err := cmdutil.Timezone(cmd)
		require.NoError(t, err)
		assert.Equal(t, want, zone.String())
		assert.Contains(t, cmd.ErrOrStderr().(*strings.Builder).String(), want)
	}
}

func TestFlagsTakeDurationsAndNumbersAsPeopleTypeThem(t *testing.T) {
	up := clitest.Parse(t, serve.NewUp(), "--lease", "1h 30m", "--rate-limit", "1,000")
	assert.Equal(t, []string{"1h30m0s", "1000"}, []string{cmdutil.FlagValue(up, "lease"), cmdutil.FlagValue(up, "rate-limit")})
	assert.ErrorContains(t, up.ParseFlags([]string{"--event-retention", "1M"}), "minutes or months")
	assert.Contains(t, up.UsageString(), "(default 1m0s)")
	assert.NotContains(t, up.UsageString(), "(default 0")
}

func TestLinesReadsAFileOfPrompts(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"tonight.txt": "\xef\xbb\xbfAdd a test\r\n\r\nShip it\r\n", "my plan": "# Plan\n- [x] Think\n- [ ] Act\n---\n", "done.md": "- [x] Think", "empty.txt": "",
	} {
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	read := func(args ...string) ([]string, error) {
		cmd := clitest.Parse(t, sessions.NewQueue(), "add", "--lines")
		cmd.SetContext(t.Context())
		cmd.SetIn(strings.NewReader("1. Rest"))
		return cmdutil.ReadPrompts(cmd, args...)
	}
	prompts, err := read("tonight.txt", "my plan", "-", "Update README.md\nls")
	require.NoError(t, err)
	assert.Equal(t, []string{"Add a test", "Ship it", "Act", "Rest", "Update README.md", "ls"}, prompts)
	for name, cause := range map[string]string{"tonihgt.txt": `no file "tonihgt.txt"`, "done.md": "no open item", "empty.txt": `"empty.txt" is empty`} {
		_, err := read(name)
		assert.ErrorContains(t, err, cause)
	}
}
