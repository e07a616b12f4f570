package runner

import (
	"context"
	"sync"

	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"

	"github.com/errand/errand/internal/local/runner/outbox"
)

// networkPolicy is the [sandbox.HostPolicy] of one run.
type networkPolicy struct {
	host *host
	// answers has a func() bool for each host that was asked about. An answer holds for the rest of the run.
	answers sync.Map
}

func (p *networkPolicy) Rules(ctx context.Context) []rule.Rule { return p.host.rules.current(ctx) }

// Ask leaves the question open if the program stops waiting, so that its next connection finds the answer.
func (p *networkPolicy) Ask(ctx context.Context, hostPort string) bool {
	answer, _ := p.answers.LoadOrStore(hostPort, sync.OnceValue(func() bool {
		given, err := p.host.Ask(p.host.running, agent.Question{
			Kind: agent.Permission, Prompt: "A program in the sandbox asks to connect to " + hostPort,
			Details: agent.Encode(map[string]any{"tool": "network", "input": map[string]string{"host": hostPort}}),
			Actions: []agent.Action{{Label: "Allow for this prompt", Value: allowAction}, {Label: "Deny", Value: denyAction}},
			Use:     &agent.ToolUse{Host: hostPort},
		})
		return err == nil && given.Action == allowAction
	}))
	allowed := make(chan bool, 1)
	go func() { allowed <- answer.(func() bool)() }()
	select {
	case ok := <-allowed:
		return ok
	case <-ctx.Done():
		return false
	}
}

func (p *networkPolicy) Blocked(hostPort string) {
	if p.host.masker.Mask(hostPort) != hostPort {
		return // A host name that contains a secret must not be suggested for a rule.
	}
	p.host.reports.Post(outbox.Report{Sandbox: &client.ReportSandboxInput{Level: client.SandboxLevelFull, BlockedHosts: []string{hostPort}}})
}
