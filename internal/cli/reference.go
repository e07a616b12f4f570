package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

const referenceIntroduction = `# Commands

<!-- "make generate" writes this page from the program's help. -->

This is what ` + "`errand help COMMAND`" + ` prints. [The command line](cli.md) has what all commands share: exit codes, settings, typed values and JSON.
Each command that calls a server also takes ` + "`--url`, `--token` and `--data-dir`" + `, which are left out here.
`

// Reference returns the manual's page of all commands, as Markdown.
func Reference() string {
	var index, pages strings.Builder
	root := newRoot()
	for _, group := range root.Groups() {
		var links []string
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				links = append(links, fmt.Sprintf("[%s](#errand-%[1]s)", cmd.Name()))
				describe(&pages, cmd, "##")
			}
		}
		fmt.Fprintf(&index, "| %s | %s |\n", group.ID, strings.Join(links, ", "))
	}
	return referenceIntroduction + "\n| | Commands |\n|---|---|\n" + index.String() + pages.String()
}

func describe(page *strings.Builder, cmd *cobra.Command, heading string) {
	if dataDir := cmd.Flags().Lookup("data-dir"); dataDir != nil {
		dataDir.DefValue = "" // It depends on the machine.
	}
	if cmd.Flags().Lookup("url") != nil {
		for _, name := range []string{"url", "token", "data-dir"} {
			_ = cmd.Flags().MarkHidden(name)
		}
	}
	paragraphs := []string{cmp.Or(cmd.Long, cmd.Short+".")}
	if !cmd.HasSubCommands() || cmd.HasAvailableFlags() {
		paragraphs = append(paragraphs, "Usage:\n  "+cmd.UseLine())
	}
	if cmd.HasExample() {
		paragraphs = append(paragraphs, "Examples:\n"+cmd.Example)
	}
	if cmd.HasAvailableFlags() {
		paragraphs = append(paragraphs, formatFlags(cmd))
	}
	fmt.Fprintf(page, "\n%s %s\n\n```text\n%s\n```\n", heading, cmd.CommandPath(), strings.Join(paragraphs, "\n\n"))
	for _, sub := range cmd.Commands() {
		describe(page, sub, "###")
	}
}
