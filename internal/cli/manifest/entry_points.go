package manifest

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/checkmake/checkmake/parser"
	"go.yaml.in/yaml/v3"

	"github.com/errand/errand/internal/base/text"
)

func (p *project) makefile() error {
	var parsed parser.Makefile
	source, err := p.parse(func(data []byte) (err error) {
		parsed, err = parseMakefile(data)
		return err
	}, "GNUmakefile", "makefile", "Makefile")
	if source == "" {
		return err
	}
	targets := map[string]script{}
	for _, rule := range parsed.Rules {
		for name := range strings.FieldsSeq(rule.Target) {
			target := targets[name]
			target.needs = append(target.needs, rule.Dependencies...)
			for _, line := range rule.Body {
				target.lines = append(target.lines, shellLine(line))
			}
			targets[name] = target
		}
	}
	p.addScripts(scripts{source, entryPoint, targets, func(name string) string { return "make " + name }})
	return nil
}

// shellLine returns a line of a recipe as a shell command. To make, a leading "-" means that it may fail.
func shellLine(recipe string) string {
	line := strings.ReplaceAll(strings.TrimLeft(recipe, "@-+ \t"), "$(MAKE)", "make")
	if strings.HasPrefix(strings.TrimLeft(recipe, "@+ \t"), "-") {
		return line + " || true"
	}
	return line
}

// parseMakefile goes through a temporary file, because the parser takes only a path.
func parseMakefile(data []byte) (parser.Makefile, error) {
	file, err := os.CreateTemp("", "errand-makefile-")
	if err != nil {
		return parser.Makefile{}, err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(plainMakefile(string(data)))
	if err = errors.Join(err, file.Close()); err != nil {
		return parser.Makefile{}, err
	}
	return parser.Parse(file.Name())
}

// plainMakefile removes what the parser cannot handle. A continued line, a comment, a blank line or a conditional would end
// a recipe early, and it never returns from a line of more than 64 KiB.
func plainMakefile(content string) string {
	const maxLine = 32 << 10
	var plain strings.Builder
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(content)) {
		if !strings.HasPrefix(line, "\t") {
			line, _, _ = strings.Cut(line, "#")
		}
		if words := strings.Fields(line); len(words) > 0 && (line[0] == '\t' || !slices.Contains(conditionals, words[0])) {
			plain.WriteString(text.Prefix(strings.TrimRight(line, "\r\n"), maxLine) + "\n")
		}
	}
	return plain.String()
}

var conditionals = []string{"ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"}

func (p *project) taskfile() error {
	var file struct{ Tasks map[string]any }
	source, err := p.parse(func(data []byte) error { return yaml.Unmarshal(data, &file) }, "Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml")
	if source == "" {
		return err
	}
	tasks := map[string]script{}
	for name, task := range file.Tasks {
		tasks[name] = script{lines: taskLines(task)}
	}
	p.addScripts(scripts{source, entryPoint, tasks, func(name string) string { return "task " + name }})
	return nil
}

// taskLines returns the commands of a Taskfile's task, which is a command, a list of them, or a map with settings.
func taskLines(task any) (lines []string) {
	switch task := task.(type) {
	case string:
		return []string{task}
	case []any:
		for _, entry := range task {
			lines = append(lines, taskLines(entry)...)
		}
	case map[string]any:
		lines = append(taskLines(task["cmd"]), taskLines(task["cmds"])...)
		for _, other := range append(taskLines(task["task"]), taskLines(task["deps"])...) {
			lines = append(lines, "task "+other)
		}
		for _, setting := range []string{"watch", "interactive"} {
			if task[setting] == true {
				lines = append(lines, "task --"+setting)
			}
		}
	}
	return lines
}
