package lookup

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/shadowgit"
)

// CheckedOutBranch returns the branch that is checked out in a project, if the command runs in that project's folder. Otherwise it
// returns "". An empty project means the only one that the bot's runners offer.
func CheckedOutBranch(cmd *cobra.Command, api *client.Client, botID, project string) (string, error) {
	here := inspectCurrentFolder(cmd).project
	if here == nil {
		return "", nil
	}
	projects := []string{project}
	if project == "" {
		reply, err := client.ListBots(cmd.Context(), api)
		if err != nil {
			return "", err
		}
		projects = offeredProjects(reply.Bots, botID)
	}
	if !slices.Equal(projects, []string{here.Name}) {
		return "", nil
	}
	return shadowgit.PositionOf(cmd.Context(), here.Dir).Branch, nil
}

func offeredProjects(bots []client.Bot, botID string) (names []string) {
	for _, bot := range bots {
		for _, runner := range bot.Runners {
			if bot.Id == botID {
				names = append(names, runner.Projects...)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
