// Package strain runs the real program under a memory cap, and does to it the worst that a signed-in client can.
package strain
