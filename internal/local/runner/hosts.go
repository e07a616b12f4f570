package runner

import (
	"context"
	"sync"

	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
)

// hostPolicy is the [sandbox.HostPolicy] of one run.
type hostPolicy struct {
	host *host
	// answers has a func() bool for each host that was asked about. An answer holds for the rest of the run.
	answers sync.Map
}

func (p *hostPolicy) Rules(ctx context.Context) []rule.Rule { return p.host.rules.current(ctx) }

// Ask leaves the question open when the program gives up waiting, so that its next try finds the answer.
func (p *hostPolicy) Ask(ctx context.Context, hostPort string) bool {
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

func (p *hostPolicy) Blocked(hostPort string) {
	if p.host.masker.Mask(hostPort) != hostPort {
		return // A name that holds a secret is not one to allow.
	}
	p.host.post(report{Sandbox: &client.ReportSandboxInput{Level: client.SandboxLevelFull, BlockedHosts: []string{hostPort}}})
}
