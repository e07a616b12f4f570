// Package engine holds the rules for tasks, sessions, queues and executions. It is pure: it has no
// context, SQL, clock or randomness, so a test can drive it without a database.
//
// A use case locks one task, loads a [State], and calls [Apply] with a rule. The rule is a method of
// [Change]. It edits copies of the loaded records in place, and Apply returns the [Effects]: the rows
// that differ, and the events, jobs and calls to bots. The use case commits them in one transaction.
//
// A rule never sets what can be derived. Statuses, the timeout clock, timers, and the calls that pause or
// stop a webhook bot follow from the records in derive.go, so that no rule can forget them.
//
// A rule that reads a part of the state which was not loaded is abandoned, and Apply returns a
// [NotLoadedError] that names the part. [Evaluate] has it loaded and applies the rule again from the
// start. So a missing part never looks empty, and large text is read only when a rule needs it.
//
// Where to start reading: start.go creates executions, finish.go ends them, and next.go decides what runs next.
package engine
