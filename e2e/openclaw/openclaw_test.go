//go:build interop && (linux || darwin)

package openclaw_test

import (
	"net/http"
	"testing"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/openclaw"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// TestOpenClaw has all the tests, since starting a gateway costs as much as all of them together.
func TestOpenClaw(t *testing.T) {
	server := apptest.Start(t)
	bot := server.NewBot("openclaw")
	g := startGateway(t, server.URL+"/mcp", bot.Token)

	// These share the server's clock, so they run one at a time.
	for name, story := range map[string]func(*world){
		"TaskAndPretaskShareAConversation":       taskAndPretaskShareAConversation,
		"AgentAsksAndDeliversThroughMCP":         agentAsksAndDeliversThroughMCP,
		"AnswerThatTheAgentAwaitedIsNotRepeated": answerThatTheAgentAwaitedIsNotRepeated,
		"TimeoutEndsTheAgentsCommands":           timeoutEndsTheAgentsCommands,
	} {
		t.Run(name, func(t *testing.T) { story(newWorld(t, g, server, bot)) })
	}
	server.Stop() // Its goroutines would count as the driver's leaks.

	t.Run("Driver", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T, *gateway){
			"SaysWhatToChange":                    saysWhatToChange,
			"CutsNeitherLoseNorDoubleAPrompt":     cutsNeitherLoseNorDoubleAPrompt,
			"NextRunnerEndsWhatALostOneLeft":      nextRunnerEndsWhatALostOneLeft,
			"RetryTellsEachAnswerOnce":            retryTellsEachAnswerOnce,
			"LostConversationBeginsAfreshAndSays": lostConversationBeginsAfreshAndSays,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, g)
			})
		}
	})

	t.Run("Conformance", func(t *testing.T) {
		agenttest.Conform(t, func(t *testing.T) agenttest.Subject {
			t.Helper()
			return agenttest.Subject{
				Driver: g.driver(t, openclaw.Config{}), CanSend: true, Remembers: true, CanPause: true, Remote: true,
				Run: func(command string) string { return g.model.prompt(shell(command)) },
				Say: func(text string) string { return g.model.prompt(say(text)) },
				Fail: func() (string, string) {
					return g.model.prompt(reply{status: http.StatusBadRequest}), "OpenClaw failed: LLM request failed"
				},
				Background: func(command, file string) string {
					return g.model.prompt(background(command), shell("until [ -s "+file+" ]; do sleep 0.02; done"))
				},
				Heard: func(run *agenttest.Run) string { return g.model.heardBy(run.Job.ExecutionID) },
			}
		})
	})

	// Last, because the gateway stops using a key that was refused.
	t.Run("ProviderFaults", func(t *testing.T) {
		agenttest.ConformOnProviderFaults(t, func(t *testing.T, fault agenttest.ProviderFault) agenttest.FailingAgent {
			t.Helper()
			return agenttest.FailingAgent{Driver: g.driver(t, openclaw.Config{}), Prompt: g.model.prompt(reply{fault: fault})}
		})
	})
}
