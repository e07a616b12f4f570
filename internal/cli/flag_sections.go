package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// fewFlags is how many flags a command may have and still list them under one heading.
const fewFlags = 14

// flagSection is a heading in a command's help, with the names of the flags under it.
type flagSection struct {
	title string
	names []string
}

// The sections of the commands that create or edit a task, and of those that run Errand. Any other flag comes first.
var (
	taskSections = []flagSection{
		{"Schedule", strings.Fields("daily weekly monthly cron at timezone overlap missed no-schedule if")},
		{"Branches and landing", strings.Fields("worktree base land squash review-by max-rounds")},
		{"Checks", strings.Fields("checks fix-attempts on-fail")},
		{"Limits", strings.Fields("max-cost token-budget timeout unanswered max-attempts")},
		{"Other tasks, and templates", strings.Fields("after children param env key")},
		{"Output and connection", strings.Fields("json url token data-dir help")},
	}
	serverSections = []flagSection{
		{"Checks and conditions", strings.Fields("check condition setup")},
		{"Sandbox", strings.Fields("sandbox allow-host allow-read allow-write env offer-env")},
		{"Pull requests", strings.Fields("forge forge-token poll-interval")},
		{"OpenClaw", strings.Fields("openclaw-url openclaw-token openclaw-agent")},
		{"Network", strings.Fields("listen public-url trusted-proxies allowed-origins allow-private-urls rate-limit max-connections")},
		{"Storage", strings.Fields("data-dir database-url redis-url files-dir files-url secret-key event-retention")},
		{"Single sign-on", strings.Fields("oidc-issuer oidc-client-id oidc-client-secret oidc-domain oidc-group oidc-role oidc-workspace")},
		{"Operations", strings.Fields("runner-name lease log-level log-format log-requests metrics-token shutdown-delay help")},
	}
)

// useFlagSections makes the help of a command with many flags list them by subject.
func useFlagSections(root *cobra.Command) {
	cobra.AddTemplateFunc("flagSections", formatFlags)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), "Flags:\n{{.LocalFlags.FlagUsages | trimTrailingWhitespaces}}", "{{flagSections .}}", 1))
}

func formatFlags(cmd *cobra.Command) string {
	var flags []*pflag.Flag
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { flags = append(flags, flag) })
	sections := serverSections
	if cmd.Flags().Lookup("then") != nil {
		sections = taskSections
	}
	if len(flags) <= fewFlags {
		sections = nil
	}
	var rest []string
	for _, flag := range flags {
		if !slices.ContainsFunc(sections, func(s flagSection) bool { return slices.Contains(s.names, flag.Name) }) {
			rest = append(rest, flag.Name)
		}
	}
	var paragraphs []string
	for _, s := range slices.Concat([]flagSection{{"Flags", rest}}, sections) {
		set := &pflag.FlagSet{}
		for _, name := range s.names {
			if flag := cmd.LocalFlags().Lookup(name); flag != nil {
				set.AddFlag(flag)
			}
		}
		if set.HasAvailableFlags() {
			paragraphs = append(paragraphs, s.title+":\n"+strings.TrimRight(set.FlagUsages(), "\n"))
		}
	}
	return strings.Join(paragraphs, "\n\n")
}
