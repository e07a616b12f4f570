package connlimit

func openFileLimit() int64 { return noFileLimit }
