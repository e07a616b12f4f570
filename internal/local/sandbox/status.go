package sandbox

// Status is the result of a launcher's startup probe.
type Status struct {
	// Level is the level that programs really get, and Wanted the one that was asked for.
	Level, Wanted Level
	// Method names what enforces it, such as bubblewrap. It is empty at the level Off.
	Method string
	// Problem is why Level is below Wanted, or why it is only a fallback, and Fix is what to do about that.
	// Both are empty if all is well.
	Problem, Fix string
	// Warnings are about options that will not do what the operator may expect.
	Warnings []string
}

// Summary describes the level, and its problem without the fix.
func (s Status) Summary() string {
	summary := "off, so agents are unconfined"
	if s.Level != Off {
		summary = string(s.Level) + ", by " + s.Method
	}
	switch {
	case s.Level != s.Wanted:
		return summary + "; not " + string(s.Wanted) + ", because " + s.Problem
	case s.Problem != "":
		return summary + ", with some limits, because " + s.Problem
	}
	return summary
}

// String describes the level on one line, with how to get a better one.
func (s Status) String() string {
	if s.Fix == "" {
		return s.Summary()
	}
	return s.Summary() + ": " + s.Fix
}
