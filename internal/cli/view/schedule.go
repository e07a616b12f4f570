package view

import (
	"time"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// ScheduleState prints whether a task's schedule is on and when it next runs. It prints nothing without a schedule.
func ScheduleState(p *term.Printer, task *client.Task, hint cmdutil.Hinter) {
	switch s := task.Schedule; {
	case s == nil:
	case !s.Enabled:
		p.Linef("Its schedule is off: %s. To turn it on: %s", s.Description, hint("schedule on"))
	case task.NextRunAt == nil:
		p.Linef("Its schedule has no run left: %s.", s.Description)
	default:
		p.Linef("Its schedule is on: %s. Next run: %s.", s.Description, term.LocalTime(*task.NextRunAt))
	}
}

// DescribeSkip says which occurrence of a schedule was skipped, and why.
func DescribeSkip(slot time.Time, reason string) string {
	why, known := map[string]string{"OVERLAP": "the task was still running", "MISSED": "the server was down", "CONDITION": "its condition said no"}[reason]
	if !known {
		why = term.EnumText(reason)
	}
	return "the slot of " + term.LocalTime(slot) + ": " + why
}
