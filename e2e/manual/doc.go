// Package manual tests the manual: it runs the commands of the tutorial and the guides, and follows each link.
package manual
