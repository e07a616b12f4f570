// Package hook tests Claude Code in a person's own terminal: the real program with Errand's hooks, against a scripted
// model on loopback. Its tests need `npm ci` in e2e/agents, and the build tag interop.
package hook
