//go:build unix

package claudehook_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/claudehook"
)

var command = claudehook.Command{Program: "/opt/errand", DataDir: "/data"}

const usersSettings = `{
  "theme": "caf\u00e9 & <b>",
  "hooks": {
    "Stop": [
      {
        "hooks": [
          {
            "type": "command",
            "command": "say done"
          }
        ]
      }
    ],
    "PreToolUse": []
  },
  "big": 12345678901234567890.0
}
`

func settingsWith(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "settings.json")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func install(t *testing.T, path string, c claudehook.Command) bool {
	t.Helper()
	changed, err := claudehook.Install(path, c)
	require.NoError(t, err)
	return changed
}

func uninstall(t *testing.T, path string) bool {
	t.Helper()
	changed, err := claudehook.Uninstall(path)
	require.NoError(t, err)
	return changed
}

func TestUninstallGivesBackTheSettingsThatInstallFound(t *testing.T) {
	for _, original := range []string{
		usersSettings, "{}\n", strings.ReplaceAll(usersSettings, "  ", "\t"), "\uFEFF" + strings.ReplaceAll(usersSettings, "\n", "\r\n"),
	} {
		path := settingsWith(t, original)
		assert.True(t, install(t, path, claudehook.Command{Program: "/old/errand", DataDir: "/old"}))
		assert.True(t, install(t, path, command))
		assert.False(t, install(t, path, command))
		assert.Equal(t, 3, strings.Count(contentOf(t, path), "hook run"))
		assert.NotContains(t, contentOf(t, path), "/old")
		assert.True(t, uninstall(t, path))
		assert.False(t, uninstall(t, path))
		assert.Equal(t, original, contentOf(t, path))
	}
}

func TestUninstallKeepsAHookThatWasAddedBesideErrands(t *testing.T) {
	path := settingsWith(t, "")
	install(t, path, command)
	path = settingsWith(t, strings.Replace(contentOf(t, path), `"hooks": [`, `"hooks": [{"command":"mine"},`, 1))
	uninstall(t, path)
	assert.JSONEq(t, `{"hooks":{"UserPromptSubmit":[{"hooks":[{"command":"mine"}]}]}}`, contentOf(t, path))
}

func TestInstallKeepsASymlinkAndItsFilesMode(t *testing.T) {
	target, link := settingsWith(t, usersSettings), filepath.Join(t.TempDir(), "settings.json")
	require.NoError(t, os.Chmod(target, 0o640))
	relative, err := filepath.Rel(filepath.Dir(link), target)
	require.NoError(t, err)
	require.NoError(t, os.Symlink(relative, link))
	install(t, link, command)

	assert.Contains(t, contentOf(t, target), "hook run")
	info, err := os.Stat(link)
	require.NoError(t, err)
	assert.EqualValues(t, 0o640, info.Mode())
	_, err = os.Readlink(link)
	assert.NoError(t, err)
}

func TestSettingsThatDoNotParseAreLeftAlone(t *testing.T) {
	for content, cause := range map[string]string{
		"{\n\"a\": 1,}": "line 2 is not JSON", `{"a":`: "is not JSON", `[]`: "must be JSON objects",
		`{"hooks":[]}`: "must be JSON objects", `{"hooks":{"Stop":{}}}`: "hooks.Stop must be a list",
	} {
		path := settingsWith(t, content)
		_, err := claudehook.Install(path, command)
		require.ErrorContains(t, err, cause)
		assert.Equal(t, content, contentOf(t, path))
	}
}

func TestTheCommandLineKeepsOddPathsAndNeverFails(t *testing.T) {
	dir := filepath.Join(t.TempDir(), `it's $HOME "a" `+"`b`; é")
	require.NoError(t, os.Mkdir(dir, 0o700))
	program, path := filepath.Join(dir, "errand"), filepath.Join(dir, "new", "settings.json")
	require.NoError(t, os.Symlink("/bin/sh", program))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "hook"), []byte(`printf '%s\n' "$@"; exit 2`), 0o600))
	install(t, path, claudehook.Command{Program: program, DataDir: dir})

	cmd := exec.CommandContext(t.Context(), "sh", "-c", gjson.Get(contentOf(t, path), "hooks.Stop.0.hooks.0.command").Str)
	cmd.Dir = dir
	out, err := cmd.Output()
	require.NoError(t, err)
	assert.Equal(t, "run\n--data-dir="+dir+"\n--login=\n", string(out))
	assert.True(t, uninstall(t, path))
}
