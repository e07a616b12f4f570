package claudehook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/base/atomicfile"
)

var events = []string{promptSubmitted, stopped, sessionEnded}

// ours matches the command lines that commandLine writes, wherever the program and its data folder were.
var ours = regexp.MustCompile(`(?s)^'.*' hook run '--data-dir=.*' \|\| true$`)

// Command is how Claude Code runs the hook.
type Command struct {
	// Program and DataDir are absolute paths.
	Program, DataDir string
	// Login names the file of the data folder that holds a URL and a token. Without it, they are the folder's own.
	Login string
}

// commandLine returns a shell line that always exits with 0. Claude Code treats exit code 2, which a crash or an older
// errand could give, as a rejection of the prompt.
func (c Command) commandLine() string {
	quote := func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
	line := quote(c.Program) + " hook run " + quote("--data-dir="+c.DataDir)
	return line + " " + quote("--login="+c.Login) + " || true"
}

// Install puts the hooks into a settings file of Claude Code's, in place of any that Errand had there.
func Install(settings string, c Command) (changed bool, err error) {
	handler := fmt.Sprintf(`{"type":"command","command":%s,"timeout":%.0f}`, quoteJSON(c.commandLine()), timeout.Seconds())
	return edit(settings, func(groups []string) []string {
		if kept, removed := withoutOurs(groups); !slices.Equal(removed, []string{c.commandLine()}) {
			return append(kept, `{"hooks":[`+handler+`]}`)
		}
		return groups
	})
}

// Uninstall takes Errand's hooks out of a settings file.
func Uninstall(settings string) (changed bool, err error) {
	return edit(settings, func(groups []string) []string {
		kept, _ := withoutOurs(groups)
		return kept
	})
}

// withoutOurs takes Errand's handlers out of an event's groups, and returns their command lines.
func withoutOurs(groups []string) (kept, removed []string) {
	for _, group := range groups {
		handlers := elements(gjson.Get(group, "hooks"))
		others := slices.DeleteFunc(slices.Clone(handlers), func(handler string) bool {
			line := gjson.Get(handler, "command").Str
			if ours.MatchString(line) {
				removed = append(removed, line)
			}
			return ours.MatchString(line)
		})
		if len(others) == len(handlers) {
			kept = append(kept, group)
		} else if len(others) > 0 {
			kept = append(kept, withMember(group, "hooks", array(others)))
		}
	}
	return kept, removed
}

// edit changes each event's groups of hooks, and writes the file only if that made a difference.
func edit(settings string, change func(groups []string) []string) (changed bool, err error) {
	path, mode := resolveLink(settings), fs.FileMode(0o600)
	original, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	document, err := parse(original)
	if err != nil {
		return false, fmt.Errorf("%s was left as it is: %w; fix it, and try again", settings, err)
	}
	hooks := member(document, "hooks").Raw
	for _, event := range events {
		before := elements(member(hooks, event))
		if after := change(before); !slices.Equal(before, after) {
			hooks, changed = withMember(hooks, event, array(after)), true
		}
	}
	if !changed {
		return false, nil
	}
	if hooks == "{}" {
		hooks = ""
	}
	data, err := formatLike(original, withMember(document, "hooks", hooks))
	if err != nil {
		return false, err
	}
	return true, atomicfile.Write(path, data, mode)
}

// parse returns the settings' JSON, if it has the shape that edit relies on.
func parse(file []byte) (string, error) {
	data := bytes.TrimPrefix(file, []byte(byteOrderMark))
	if len(bytes.TrimSpace(data)) == 0 {
		return "{}", nil
	}
	if err, bad := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); bad {
		return "", fmt.Errorf("line %d is not JSON (%w)", 1+bytes.Count(data[:err.Offset], []byte("\n")), err)
	}
	hooks := member(string(data), "hooks")
	if !gjson.ParseBytes(data).IsObject() || hooks.Type != gjson.Null && !hooks.IsObject() {
		return "", errors.New(`it and its "hooks" must be JSON objects`)
	}
	for _, event := range events {
		if groups := member(hooks.Raw, event); groups.Type != gjson.Null && !groups.IsArray() {
			return "", fmt.Errorf("hooks.%s must be a list", event)
		}
	}
	return string(data), nil
}
