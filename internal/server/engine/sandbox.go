package engine

import (
	"slices"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/rule"
)

// maxBlockedHosts is how many blocked hosts an execution lists.
const maxBlockedHosts = 100

// SandboxLevel is how far a runner confined an execution's programs.
type SandboxLevel string

// sandboxLevels are the levels, weakest first.
var sandboxLevels = []SandboxLevel{"OFF", "BASIC", "FULL"}

// SandboxReport is what a runner says about an execution's sandbox.
type SandboxReport struct {
	ExecutionID id.ID
	Level       SandboxLevel
	// BlockedHosts are each "name:port".
	BlockedHosts []string
}

// ReportSandbox records an execution's sandbox level, and adds to its blocked hosts.
// The weakest level that was reported stays, so an agent that holds the execution's secret cannot claim a better one.
func (c *Change) ReportSandbox(e *Execution, in SandboxReport) error {
	if err := c.requireUnfinishedOrSecret(e); err != nil {
		return err
	}
	if e.Sandbox == nil || slices.Index(sandboxLevels, in.Level) < slices.Index(sandboxLevels, *e.Sandbox) {
		e.Sandbox = &in.Level
	}
	for _, host := range in.BlockedHosts {
		if len(e.BlockedHosts) >= maxBlockedHosts {
			break
		}
		// An agent chose the host, so one that no rule could allow is skipped instead of failing the report.
		if pattern, err := rule.HostPattern(host); err == nil && !slices.Contains(e.BlockedHosts, pattern) {
			e.BlockedHosts = append(e.BlockedHosts, pattern)
			c.emit(e, HostBlocked, Facts{Host: pattern})
		}
	}
	return nil
}
