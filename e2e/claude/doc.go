// Package claude tests the whole product with the real Claude Code: a server, a runner and git, against a scripted
// model on loopback. Its tests need `npm ci` in e2e/agents, and the build tag interop.
package claude
