package serve

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/acp"
	"github.com/errand/errand/internal/local/agent/claude"
	"github.com/errand/errand/internal/local/agent/command"
	"github.com/errand/errand/internal/local/agent/openclaw"
)

var agentKinds = []string{claude.Kind, command.Kind, acp.Kind, openclaw.Kind}

func (f *runnerFlags) newDriver(program []string) (agent.Driver, error) {
	switch f.agent {
	case command.Kind:
		if len(program) == 0 {
			return nil, cmdutil.UsageErrorf("the command agent needs a program; put it after --")
		}
		return command.New(program[0], program[1:]...)
	case claude.Kind:
		if len(program) == 0 || strings.HasPrefix(program[0], "-") {
			return claude.New("claude", program...)
		}
		return claude.New(program[0], program[1:]...)
	case acp.Kind:
		if len(program) == 0 || strings.HasPrefix(program[0], "-") {
			return nil, cmdutil.UsageErrorf("the acp agent needs a program; put it after --, as in: -- gemini --acp")
		}
		return acp.New(program[0], program[1:]...)
	case openclaw.Kind:
		if len(program) > 0 {
			return nil, cmdutil.UsageErrorf("the openclaw agent takes no program; start its gateway yourself, and pass --openclaw-url")
		}
		return f.openclaw.newDriver()
	case "":
		return nil, cmdutil.UsageErrorf("name the kind of agent, such as --agent claude")
	default:
		return nil, cmdutil.UsageErrorf("--agent: %q is not a kind of agent; the kinds are: %s", f.agent, strings.Join(agentKinds, ", "))
	}
}

// openclawFlags name a gateway and one of its agents.
type openclawFlags struct {
	cmd    *cobra.Command
	config openclaw.Config
}

func (f *openclawFlags) addTo(cmd *cobra.Command) {
	f.cmd = cmd
	cmd.Flags().StringVar(&f.config.URL, "openclaw-url", openclaw.DefaultURL, "the `URL` of OpenClaw's gateway")
	cmd.Flags().StringVar(&f.config.Token, "openclaw-token", "", "the gateway's `token` or password")
	cmd.Flags().StringVar(&f.config.Agent, "openclaw-agent", openclaw.DefaultAgent, "the `id` of the gateway's agent that does the work")
}

func (f *openclawFlags) newDriver() (agent.Driver, error) {
	dir, err := cmdutil.DataDirOf(f.cmd)
	if err != nil {
		return nil, err
	}
	f.config.KeyFile = dir.Path(cmdutil.RunnerFolder, "openclaw-device")
	driver, err := openclaw.New(f.config)
	if err != nil {
		return nil, cmdutil.UsageErrorf("--openclaw-url: %w", err)
	}
	dir.MakeTraversable() // The key file is written before the server has created the folder.
	return driver, nil
}
