// Package examples embeds the examples that "errand demo" runs.
package examples

import _ "embed"

// FolderReport is a script agent, for a POSIX shell, that reports on the folder that it runs in.
//
//go:embed folder-report.sh
var FolderReport string

// TinyEditor is a script agent, for a POSIX shell, that makes the one edit which its prompt spells out.
//
//go:embed tiny-editor.sh
var TinyEditor string
