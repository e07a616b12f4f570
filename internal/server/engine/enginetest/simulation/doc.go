// Package simulation drives the engine with random people, bots and timers, and checks after each step that
// no prompt, run, answer or message is lost or doubled. A seed settles everything, so a failure can be replayed.
//
// To add an action, write a function in people.go, bots.go or server.go, and list it at the top of that file. It builds a
// call whose promise tells the ledger what the caller may now expect. To add an invariant, write a function in invariants.go, and list it there.
// If the action leaves work that only a person can move on, teach helpTopic in drain.go to do so.
package simulation
