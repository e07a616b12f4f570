// Package acp tests the real Codex, Gemini CLI and Cline as ACP agents, through a real server and runner, against
// scripted models on loopback. Its tests need `npm ci` here and in e2e/agents, and the build tag interop.
package acp
