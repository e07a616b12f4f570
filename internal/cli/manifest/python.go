package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"gopkg.in/ini.v1"
)

// pytestRequirement matches pytest, or one of its plugins, in a printed list or table of dependencies.
var pytestRequirement = regexp.MustCompile(`(?im)(^|[\[ ])pytest\b`)

// pythonRunners name the command that runs a program in the environment that each lock file describes.
var pythonRunners = [][2]string{{"uv.lock", "uv run "}, {"poetry.lock", "poetry run "}, {"pdm.lock", "pdm run "}, {"Pipfile.lock", "pipenv run "}}

func (p *project) python() error {
	sources, options, err := p.pythonTools()
	if err != nil {
		return err
	}
	run, python := "python3 -m ", "python3"
	if venv := p.first(".venv/bin/python", "venv/bin/python"); venv != "" {
		run, python = venv+" -m ", venv
	}
	for _, runner := range pythonRunners {
		if p.first(runner[0]) != "" {
			run, python = runner[1], runner[1]+"python"
			break
		}
	}
	switch reason := whyNoCheck(append(call{"pytest"}, strings.Fields(options)...)); {
	case sources["pytest"] != "" && reason != "":
		p.leaveOut(sources["pytest"], run+"pytest", reason)
	case sources["pytest"] != "":
		p.add(roleTest, "python", sources["pytest"], run+"pytest")
	case p.first("manage.py") != "":
		p.add(roleTest, "python", "manage.py", python+" manage.py test --noinput")
	case sources["tox"] != "":
		p.add(roleTest, "python", sources["tox"], "tox")
	}
	if source := sources["ruff"]; source != "" {
		p.add(roleLint, "python", source, run+"ruff check .")
	}
	if source := sources["mypy"]; source != "" {
		p.add(roleTypecheck, "python", source, run+"mypy .")
	}
	return nil
}

// pythonTools returns the file that configures or requires each tool, and the options that pytest is configured to add.
func (p *project) pythonTools() (sources map[string]string, options string, err error) {
	sources = map[string]string{
		"pytest": p.first("pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"), "ruff": p.first("ruff.toml", ".ruff.toml"), "mypy": p.first("mypy.ini", ".mypy.ini"),
	}
	var file struct {
		Tool    map[string]any
		Project struct {
			Dependencies any
			Optional     any `toml:"optional-dependencies"`
		}
		Groups any `toml:"dependency-groups"`
	}
	pyproject, err := p.parse(func(data []byte) error { return parseTOML(data, &file) }, "pyproject.toml")
	if err != nil {
		return nil, "", err
	}
	for tool := range file.Tool {
		sources[tool] = pyproject
	}
	if pytestRequirement.MatchString(fmt.Sprint(file.Project.Dependencies, " ", file.Project.Optional, " ", file.Groups, file.Tool["poetry"], file.Tool["uv"], file.Tool["pdm"])) {
		sources["pytest"] = cmp.Or(sources["pytest"], pyproject)
	}
	options = strings.NewReplacer("[", " ", "]", " ", ":", " ").Replace(fmt.Sprint(file.Tool["pytest"]))
	for _, name := range []string{"pytest.ini", "tox.ini", "setup.cfg"} {
		_, err := p.parse(func(data []byte) error {
			settings, err := ini.LoadSources(ini.LoadOptions{AllowPythonMultilineValues: true, SkipUnrecognizableLines: true}, data)
			if err != nil {
				return err
			}
			for section, tool := range map[string]string{"pytest": "pytest", "tool:pytest": "pytest", "mypy": "mypy", "tox": "tox"} {
				if settings.HasSection(section) {
					sources[tool], options = cmp.Or(sources[tool], name), options+" "+settings.Section(section).Key("addopts").String()
				}
			}
			return nil
		}, name)
		if err != nil {
			return nil, "", err
		}
	}
	for _, name := range []string{"requirements-dev.txt", "requirements-test.txt", "requirements.txt"} {
		_, err := p.parse(func(data []byte) error {
			if pytestLine.Match(data) {
				sources["pytest"] = cmp.Or(sources["pytest"], name)
			}
			return nil
		}, name)
		if err != nil {
			return nil, "", err
		}
	}
	return sources, options, nil
}

// pytestLine matches pytest, or one of its plugins, in a requirements file.
var pytestLine = regexp.MustCompile(`(?im)^\s*pytest\b`)

// parseTOML is toml.Unmarshal, with the line in its error.
func parseTOML(data []byte, value any) error {
	err := toml.Unmarshal(data, value)
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := decodeErr.Position()
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}
