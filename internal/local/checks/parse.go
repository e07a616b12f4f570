package checks

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/errand/errand/internal/base/typed"
)

const example = `"test: go test ./..."`

// File is an errand.yaml's commands, in the file's order.
type File struct{ Checks, Conditions []Check }

// Parse reads an errand.yaml. An error names the line and the cause.
func Parse(data []byte) (File, error) {
	if len(data) > maxFileSize {
		return File{}, fmt.Errorf("%s is larger than the limit of %d KiB; move long commands into scripts", FileName, maxFileSize>>10)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return File{}, fmt.Errorf("%s is not text: %w; save it as UTF-8", FileName, err)
	}
	p := parser{lines: strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), "\n")}
	if i := slices.IndexFunc(p.lines, func(line string) bool { return !utf8.ValidString(line) || strings.ContainsRune(line, 0) }); i >= 0 {
		return File{}, errorAt(i+1, "this is not UTF-8; save the file as UTF-8")
	}
	var top *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return p.file(top)
		case err != nil:
			return File{}, p.syntaxError(err)
		case isNull(document.Content[0]):
		case top != nil:
			return File{}, errorAt(document.Line, `a second YAML document begins here; remove the "---"`)
		default:
			top = document.Content[0]
		}
	}
}

// parser has the file's lines, for what the YAML library does not report.
type parser struct{ lines []string }

func errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s, line %d: %w", FileName, line, fmt.Errorf(format, args...))
}

func (p parser) syntaxError(err error) error {
	line, cause := 1, strings.TrimPrefix(err.Error(), "yaml: ") // The library leaves the number out for the first line.
	if _, scanErr := fmt.Sscanf(cause, "line %d:", &line); scanErr == nil {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	// The library's line is where the broken construct began. The mistake is on the first line with which the error appears.
	for n := line; n <= len(p.lines) && n < line+maxLinesSearched; n++ {
		var document yaml.Node
		if err := yaml.Unmarshal([]byte(strings.Join(p.lines[:n], "\n")+"\n"), &document); err != nil && strings.HasSuffix(err.Error(), cause) {
			line = n
			break
		}
	}
	if line <= len(p.lines) && strings.HasPrefix(strings.TrimLeft(p.lines[line-1], " "), "\t") {
		return errorAt(line, "it is indented with a tab, which YAML forbids; use spaces")
	}
	if i := slices.IndexFunc(p.lines[:min(line, len(p.lines))], misplacedNoBreakSpace.MatchString); i >= 0 {
		return errorAt(i+1, "it has a non-breaking space, as text that was copied from a web page may; type an ordinary space")
	}
	if line <= len(p.lines) && strings.HasPrefix(p.lines[line-1], "```") {
		return errorAt(line, "it is a Markdown code fence; remove it")
	}
	return errorAt(line, "this is not valid YAML (%s); check the indentation, and put a command with special characters in single quotes", cause)
}

// misplacedNoBreakSpace matches one in a line's indentation, or after its key.
var misplacedNoBreakSpace = regexp.MustCompile(`^ *([^#:]*:)?\x{A0}`)

// maxLinesSearched bounds the work of locating a syntax error.
const maxLinesSearched = 200

func (p parser) file(top *yaml.Node) (f File, err error) {
	if top == nil {
		return f, nil
	}
	if top.Kind != yaml.MappingNode {
		return f, errorAt(top.Line, `the file must begin with "checks:", and have lines such as %s indented under that`, example)
	}
	err = eachEntry(top, "key", func(key, value *yaml.Node) (err error) {
		switch key.Value {
		case "checks":
			f.Checks, err = p.commands(value, KindCheck)
		case "conditions":
			f.Conditions, err = p.commands(value, KindCondition)
		default:
			err = errorAt(key.Line, `unknown key %q; the only keys at the top are "checks" and "conditions", and each command is indented under one`, key.Value)
		}
		return err
	})
	if err != nil {
		return File{}, err
	}
	return f, nil
}

func (p parser) commands(n *yaml.Node, kind Kind) (checks []Check, err error) {
	if isNull(n) {
		return nil, nil
	}
	if n.Kind != yaml.MappingNode {
		return nil, errorAt(n.Line, `"%ss" must have a line such as %s for each %[1]s, with a space after the colon and no dash`, kind, example)
	}
	err = eachEntry(n, "name", func(key, value *yaml.Node) error {
		if len(checks) == kind.limit() {
			return errorAt(key.Line, "there are more than %d %ss; let one %[2]s run several commands", kind.limit(), kind)
		}
		c, err := p.check(key, value, kind)
		checks = append(checks, c)
		return err
	})
	return checks, err
}

func (p parser) check(name, value *yaml.Node, kind Kind) (c Check, err error) {
	c = Check{Name: strings.TrimSpace(name.Value), Timeout: DefaultTimeout}
	if value.Kind != yaml.MappingNode {
		c.Command, err = p.command(value)
	} else {
		err = eachEntry(value, "key", func(key, value *yaml.Node) (err error) {
			switch key.Value {
			case "run":
				c.Command, err = p.command(value)
			case "timeout":
				if c.Timeout, err = typed.Duration(value.Value); err != nil {
					return errorAt(value.Line, "the timeout %w", err)
				} else if c.Timeout <= 0 || c.Timeout > maxTimeout {
					return errorAt(value.Line, "the timeout %q must be more than 0 and at most %s", value.Value, FormatTimeout(maxTimeout))
				}
			default:
				return errorAt(key.Line, `unknown key %q in the %s %q; the keys are "run" and "timeout"`, key.Value, kind, c.Name)
			}
			return err
		})
	}
	if err != nil {
		return c, err
	}
	if err := c.validate(kind); err != nil {
		return c, errorAt(name.Line, "%w", err)
	}
	return c, nil
}

// command returns a value as it was typed, so that "true" is a command and not a boolean.
func (p parser) command(n *yaml.Node) (string, error) {
	switch {
	case n.Kind != yaml.ScalarNode:
		return "", errorAt(n.Line, `a command must be text, and this is a list or a mapping; join commands with &&, and put one that begins with "[" or "{" in single quotes`)
	case p.beginsWithTag(n):
		return "", errorAt(n.Line, `YAML would drop the "!" at the start of this command; put the command in single quotes`)
	case isNull(n):
		return "", nil
	}
	return n.Value, nil
}

// beginsWithTag looks at the source, because the library does not record a bare "!". In a shell that negates the command.
func (p parser) beginsWithTag(n *yaml.Node) bool {
	if n.Line > len(p.lines) {
		return false
	}
	line := []rune(p.lines[n.Line-1])
	return n.Column <= len(line) && line[n.Column-1] == '!'
}

// eachEntry visits a mapping's entries in order, and refuses a key that occurs twice. noun is what its keys are called.
func eachEntry(mapping *yaml.Node, noun string, visit func(key, value *yaml.Node) error) error {
	seen := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		name := strings.TrimSpace(key.Value)
		if first, isDuplicate := seen[name]; isDuplicate {
			return errorAt(key.Line, "duplicate %s %q, which line %d has too; rename or remove one", noun, name, first)
		}
		if seen[name] = key.Line; value.Kind == yaml.AliasNode {
			value = value.Alias
		}
		if err := visit(key, value); err != nil {
			return err
		}
	}
	return nil
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }
