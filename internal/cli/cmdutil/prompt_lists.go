package cmdutil

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/typed"
	"github.com/errand/errand/internal/cli/term"
)

// listFileName matches an argument that is clearly meant as a file of prompts, even if the file does not exist.
var listFileName = regexp.MustCompile(`(?i)^\S+\.(txt|md|markdown)$`)

// readPromptLists reads the arguments of --lines. Each is a file, "-" or the text itself, and holds a list of prompts.
func readPromptLists(cmd *cobra.Command, args []string) (prompts []string, err error) {
	for _, arg := range args {
		content, source, err := readList(cmd, arg)
		if err != nil {
			return nil, err
		}
		entries, err := typed.List(content)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
		if len(entries) == 0 {
			return nil, fmt.Errorf("%s has no open item, so there is nothing to queue", source)
		}
		prompts = append(prompts, entries...)
	}
	return prompts, nil
}

// readList returns the text for one argument, and a name for it to use in errors. An argument that names an executable
// file is taken as a prompt, not as a file to read.
func readList(cmd *cobra.Command, arg string) (content, source string, err error) {
	if arg == "-" {
		content, err = ReadText(cmd, arg)
		return content, standardInput, err
	}
	source = fmt.Sprintf("%q", term.Shorten(arg, 200))
	info, err := os.Stat(arg)
	isData := err == nil && !info.IsDir() && info.Mode()&0o111 == 0
	if !isData && !listFileName.MatchString(arg) {
		return arg, source, nil
	}
	file, err := os.Open(arg)
	if errors.Is(err, fs.ErrNotExist) {
		return "", "", fmt.Errorf("there is no file %s; check the path, or leave out --lines to queue that as a prompt", source)
	} else if err != nil {
		return "", "", err
	}
	defer file.Close()
	content, err = decodeText(cmd.Context(), file, source)
	return content, source, err
}
