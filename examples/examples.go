// Package examples embeds the example that "errand demo" runs.
package examples

import _ "embed"

// FolderReport is a script agent, for a POSIX shell, that reports on the folder that it runs in.
//
//go:embed folder-report.sh
var FolderReport string
