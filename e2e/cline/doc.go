// Package cline tests the import of what the real Cline CLI leaves on disk, after it has worked against a scripted
// model on loopback. Its tests need `npm ci` in e2e/agents, and the build tag interop.
package cline
