package view

import (
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// DescribeChild returns one line about a child task.
func DescribeChild(child client.ChildTask) string {
	state := term.EnumText(child.Status)
	if !child.HasStarted && !child.Status.Finished() {
		state = "not started yet"
	} else if child.IsMerged {
		state += ", merged"
	}
	return child.Id + "  " + term.Shorten(child.Title, 50) + " (" + state + ")"
}

// DescribeSkippedRuns returns one line for all the runs that a condition skipped in a row, or "" for nil.
func DescribeSkippedRuns(skipped *client.SkippedRuns) string {
	if skipped == nil {
		return ""
	}
	return term.Plural(skipped.Count, "run") + " in a row, because its condition said no; the last at " + term.LocalTime(skipped.LastAt)
}
