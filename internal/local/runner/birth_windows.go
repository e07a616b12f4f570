package runner

import (
	"os"
	"strconv"
	"syscall"
)

// birthOf goes by the time of creation alone, which Windows keeps to a tenth of a microsecond.
func birthOf(dir string) string {
	info, err := os.Stat(dir)
	if err != nil {
		return ""
	}
	return strconv.FormatInt(info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds(), 10)
}
