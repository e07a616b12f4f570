package manifest

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
)

func (p *project) goModule() error {
	source, err := p.parse(func(data []byte) error {
		_, err := modfile.ParseLax("go.mod", data, nil)
		return err
	}, "go.mod")
	if source != "" {
		p.add(roleTest, "go", source, "go test ./...")
		p.add(roleLint, "go", source, "go vet ./...")
	}
	return err
}

func (p *project) cargo() error {
	var file map[string]any
	source, err := p.parse(func(data []byte) error { return parseTOML(data, &file) }, "Cargo.toml")
	if _, isWorkspace := file["workspace"]; source != "" && isWorkspace {
		p.add(roleTest, "rust", source, "cargo test --workspace")
	} else if source != "" {
		p.add(roleTest, "rust", source, "cargo test")
	}
	return err
}

func (p *project) maven() error {
	source, err := p.parse(func(data []byte) error {
		decoder := xml.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(data, nil)))
		// Only the root element's name matters, so the declared encoding does not.
		decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
		decoder.Entity = xml.HTMLEntity
		return decoder.Decode(&struct {
			XMLName xml.Name `xml:"project"`
		}{})
	}, "pom.xml")
	if source != "" {
		p.add(roleTest, "maven", source, p.wrapperOr("mvnw", "mvn")+" --batch-mode test")
	}
	return err
}

// gradle does not parse the build file, which is a program. A daemon would outlive the check, so it turns that off.
func (p *project) gradle() error {
	if source := p.first("build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle"); source != "" {
		p.add(roleTest, "gradle", source, p.wrapperOr("gradlew", "gradle")+" --no-daemon --console=plain test")
	}
	return nil
}

// wrapperOr returns the command for the project's own wrapper script if it has one, and otherwise the program.
func (p *project) wrapperOr(wrapper, program string) string {
	switch info, err := os.Stat(filepath.Join(p.dir, wrapper)); {
	case err != nil:
		return program
	case info.Mode()&0o100 == 0:
		return "sh ./" + wrapper
	}
	return "./" + wrapper
}

func (p *project) composer() error {
	var file struct{ Scripts any } // PHP writes an empty map as a list.
	source, err := p.parse(func(data []byte) error { return json.Unmarshal(data, &file) }, "composer.json")
	if source == "" {
		return err
	}
	byName := map[string]script{}
	commands, _ := file.Scripts.(map[string]any)
	for name, command := range commands {
		lines := taskLines(command)
		for i, line := range lines {
			if other, ok := strings.CutPrefix(line, "@"); ok {
				lines[i] = "composer " + other
			}
		}
		byName[name] = script{lines: lines}
	}
	if settings := p.first("phpunit.xml", "phpunit.xml.dist"); settings != "" && commands["test"] == nil {
		p.add(roleTest, "phpunit", settings, "vendor/bin/phpunit")
	}
	p.addScripts(scripts{source, "php", byName, func(name string) string { return "composer --no-interaction run-script " + name }})
	return nil
}

// others covers the languages whose manifest is a program, or says nothing about how to test.
func (p *project) others() error {
	entries, err := os.ReadDir(p.dir)
	for _, known := range []struct{ language, pattern, command string }{
		{"elixir", "mix.exs", "mix test"},
		{"ruby", ".rspec", "bundle exec rspec"},
		{"swift", "Package.swift", "swift test"},
		{"scala", "build.sbt", "sbt --batch test"},
		{"dotnet", "*.sln*", "dotnet test"},
	} {
		for _, entry := range entries {
			if matches, _ := filepath.Match(known.pattern, entry.Name()); matches && !entry.IsDir() {
				p.add(roleTest, known.language, entry.Name(), known.command)
				break
			}
		}
	}
	return err
}
