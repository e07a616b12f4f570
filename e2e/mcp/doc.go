// Package mcp holds the stories of /mcp and of "errand mcp", told through the official Go client.
package mcp
