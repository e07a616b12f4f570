package clinecli

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/history/jsonfile"
)

// maxManifest is far more than a manifest needs for its first prompt and its list of snapshots.
const maxManifest = 16 << 20

// manifest is what a session's manifest says.
type manifest struct {
	title     string
	folder    string           // where Cline worked, as the machine that it ran on spells it
	snapshots map[int]snapshot // by run
}

// readManifest reads a manifest. Even with an error, it returns the fields that could be read.
func readManifest(path string) (manifest, error) {
	root, err := readStart(path, maxManifest)
	if err == nil && (!root.IsObject() || !gjson.Valid(root.Raw)) {
		err = fmt.Errorf("%s %w", path, jsonfile.ErrDamaged)
	}
	m := manifest{
		title:     root.Get("metadata.title").Str,
		folder:    cmp.Or(root.Get("cwd").Str, root.Get("workspace_root").Str),
		snapshots: map[int]snapshot{},
	}
	for _, entry := range root.Get("metadata.checkpoint.history").Array() {
		if run := int(entry.Get("runCount").Int()); run > 0 && gjson.Valid(entry.Raw) {
			m.snapshots[run] = snapshot{
				hash: entry.Get("ref").Str, time: timeOf(entry.Get("createdAt")), isHead: entry.Get("kind").Str == "commit",
			}
		}
	}
	return m, err
}

// readStart reads up to limit bytes of a JSON file. The fields that are complete within them can be looked up.
func readStart(path string, limit int64) (gjson.Result, error) {
	f, err := jsonfile.Open(path)
	if err != nil {
		return gjson.Result{}, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, limit))
	return gjson.ParseBytes(data), err
}

// timeOf reads milliseconds since 1970. It returns the zero time for anything that is no such date.
func timeOf(value gjson.Result) time.Time {
	const year10000 = 253402300800000
	if ms := value.Int(); ms > 0 && ms < year10000 {
		return time.UnixMilli(ms).UTC()
	}
	return time.Time{}
}
