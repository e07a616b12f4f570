// Package mcp tests /mcp and "errand mcp" through the official Go client.
package mcp
