// Package enginetest runs the engine's rules in memory.
//
// A [World] stands in for the store and for the use cases of package task. It answers every part, commits every
// effect, and has a fake clock, a job table and the calls that wait for webhook bots. A [Story] is a World for a test about one task:
//
//	s := enginetest.NewStory(t)
//	s.Start("Add a route", "Test it")
//	s.Claim()
//	s.Fail()
//	s.ExpectQueue(engine.HeldByFailure, "Add a route (failed)", "Test it")
//
// A World panics where the store would fail: on a part that it does not know, and on a write that breaks a unique index.
package enginetest
