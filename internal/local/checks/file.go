// Package checks reads and writes errand.yaml, the file in which a project names the commands that judge each prompt.
//
//	checks:
//	  lint: go vet ./...
//	  test: {run: go test ./..., timeout: 20m}
//	conditions:
//	  outdated: "! npm outdated"
package checks

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/errand/errand/internal/local/untrusted"
)

// FileName is the name of the file, at the top of a project's folder.
const FileName = "errand.yaml"

const (
	// DefaultTimeout is how long a check may run if it names no timeout.
	DefaultTimeout = 15 * time.Minute
	// MaxChecks is how many checks the API accepts for one execution.
	MaxChecks = 50

	maxTimeout    = 24 * time.Hour
	maxFileSize   = 64 << 10
	maxNameLength = 64
)

// Check is a named shell command that passes if it exits with 0.
type Check struct {
	Name, Command string
	Timeout       time.Duration
}

// Kind is what a named command is for.
type Kind string

// The kinds. A condition says whether a scheduled or triggered run is needed.
const (
	KindCheck     Kind = "check"
	KindCondition Kind = "condition"
)

// ConditionChanged is the name of the built-in condition.
const ConditionChanged = "changed"

func (k Kind) limit() int {
	if k == KindCondition {
		return MaxChecks - 1 // The built-in one is announced with them.
	}
	return MaxChecks
}

// Load reads the checks of the project in dir. It returns nil, nil if the project has no errand.yaml.
func Load(dir string) ([]Check, error) {
	data, err := Read(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var file File
	if err == nil {
		file, err = Parse(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s%c%w", filepath.Clean(dir), filepath.Separator, err) // Each error begins with the file's name.
	}
	return file.Checks, nil
}

// Read returns the content of a project's errand.yaml, for [Parse]. Of a file that is too large, it reads only enough for
// Parse to refuse it. The error is [fs.ErrNotExist] if there is no file.
func Read(dir string) (data []byte, err error) {
	f, err := untrusted.Open(dir, FileName)
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, maxFileSize+1))
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w; it must be a readable file inside the project", FileName, err)
	}
	return data, nil
}

// Format returns an errand.yaml that [Parse] reads as these checks. A zero Timeout stands for the default.
func Format(checks []Check) []byte {
	entries := mappingNode()
	for _, c := range checks {
		value := stringNode(c.Command)
		if c.Timeout != 0 && c.Timeout != DefaultTimeout {
			value = mappingNode(stringNode("run"), value, stringNode("timeout"), stringNode(FormatTimeout(c.Timeout)))
		}
		entries.Content = append(entries.Content, stringNode(c.Name), value)
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	_ = encoder.Encode(mappingNode(stringNode("checks"), entries)) // Strings and mappings always encode.
	_ = encoder.Close()
	return out.Bytes()
}

func mappingNode(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: content}
}

func stringNode(s string) *yaml.Node {
	n := &yaml.Node{}
	if n.SetString(s); strings.TrimLeftFunc(s, unicode.IsSpace) != s {
		n.Style = yaml.DoubleQuotedStyle // The library's block style does not keep leading white space.
	}
	return n
}

var zeroUnits = regexp.MustCompile(`([hm])(0m)?0s$`)

// FormatTimeout writes a duration as people do: 20m, and not 20m0s.
func FormatTimeout(d time.Duration) string { return zeroUnits.ReplaceAllString(d.String(), "$1") }

// ParseFlag reads a check or a condition that is given as NAME=COMMAND.
func ParseFlag(value string, kind Kind) (Check, error) {
	name, command, found := strings.Cut(value, "=")
	if !found {
		return Check{}, fmt.Errorf(`%q is not NAME=COMMAND; write it like test="go test ./..."`, value)
	}
	c := Check{Name: strings.TrimSpace(name), Command: command, Timeout: DefaultTimeout}
	return c, c.validate(kind)
}

func (c Check) validate(kind Kind) error {
	switch {
	case strings.TrimSpace(c.Name) == "":
		return fmt.Errorf("a %s has no name; give it one, such as test", kind)
	case kind == KindCondition && c.Name == ConditionChanged:
		return fmt.Errorf("the condition %q is built in; give yours another name", c.Name)
	case utf8.RuneCountInString(c.Name) > maxNameLength:
		return fmt.Errorf("a %s's name is longer than %d characters; shorten it", kind, maxNameLength)
	case strings.ContainsFunc(c.Name, func(r rune) bool { return r == ',' || !unicode.IsPrint(r) }):
		return fmt.Errorf("the name %q has a comma or an invisible character, so --checks could not select it; remove that", c.Name)
	case strings.TrimSpace(c.Command) == "":
		return fmt.Errorf("the %s %q has an empty command; write one, or remove the %[1]s", kind, c.Name)
	case strings.ContainsRune(c.Command, 0):
		return fmt.Errorf("the command of %q has a NUL character; remove it", c.Name)
	}
	if err := findHiddenFailure(c.Command); err != nil {
		return fmt.Errorf("the %s %q could pass on broken work: %w", kind, c.Name, err)
	}
	return nil
}

// Names returns the checks' names, in order.
func Names(checks []Check) []string {
	names := make([]string, len(checks))
	for i, c := range checks {
		names[i] = c.Name
	}
	return names
}
