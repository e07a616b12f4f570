// Package strain runs the real program under a memory cap, and sends it the most expensive requests that a signed-in
// client can.
package strain
