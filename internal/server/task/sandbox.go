package task

import (
	"context"
	"database/sql/driver"
	"slices"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/server/infra/db"
)

// maxBlockedHosts is how many blocked hosts an execution lists.
const maxBlockedHosts = 100

// SandboxLevel is how far a runner confined an execution's programs.
type SandboxLevel string

// sandboxLevels are the levels, weakest first.
var sandboxLevels = []SandboxLevel{"OFF", "BASIC", "FULL"}

// Hosts are patterns of host rules.
type Hosts []string

// Value implements driver.Valuer.
func (h Hosts) Value() (driver.Value, error) { return db.ValueJSON([]string(h)) }

// Scan implements sql.Scanner.
func (h *Hosts) Scan(src any) error { return db.ScanJSON(src, h) }

// SandboxReport is what a runner says about an execution's sandbox.
type SandboxReport struct {
	ExecutionID id.ID
	Level       SandboxLevel
	// BlockedHosts are each "name:port".
	BlockedHosts []string
}

// BlockedHosts returns the hosts that the sandbox refused, oldest first.
func (e *Execution) BlockedHosts() []string {
	if e.Blocked == nil {
		return []string{}
	}
	return *e.Blocked
}

// ReportSandbox records an execution's sandbox level, and adds to its blocked hosts.
// The weakest level that was reported stays, so an agent that holds the execution's secret cannot claim a better one.
func (s *Service) ReportSandbox(ctx context.Context, in SandboxReport) (*Execution, error) {
	return s.report(ctx, in.ExecutionID, func(c *change) error {
		if err := c.openToLastWords(); err != nil {
			return err
		}
		if c.run.Sandbox == nil || slices.Index(sandboxLevels, in.Level) < slices.Index(sandboxLevels, *c.run.Sandbox) {
			c.run.Sandbox = &in.Level
		}
		for _, host := range in.BlockedHosts {
			c.addBlockedHost(host)
		}
		return nil
	})
}

// addBlockedHost skips what no rule could allow. An agent chose the host, so a bad one must not cost the rest of the report.
func (c *change) addBlockedHost(host string) {
	hosts := c.run.BlockedHosts()
	if len(hosts) >= maxBlockedHosts {
		return
	}
	if pattern, err := rule.HostPattern(host); err == nil && !slices.Contains(hosts, pattern) {
		c.run.Blocked = new(Hosts(append(slices.Clip(hosts), pattern)))
		c.emit(HostBlocked, Facts{Host: pattern})
	}
}
