package account

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/db"
)

// Folder is the folder behind one of a runner's projects. It is stored, so a JSON name never changes.
type Folder struct {
	Project string `json:"project"`
	// Key is the same for as long as the folder is, wherever it moves.
	Key string `json:"key"`
	// Repository is the same for every checkout of one repository. It is empty for a folder that is in none.
	Repository string `json:"repository,omitempty"`
	// Overlaps names the runner's other projects that lie inside it or around it.
	Overlaps []string `json:"overlaps,omitempty"`
}

// Folders are those of one runner.
type Folders []Folder

// Value implements driver.Valuer.
func (f Folders) Value() (driver.Value, error) { return db.ValueJSON([]Folder(f)) }

// Scan implements sql.Scanner.
func (f *Folders) Scan(src any) error { return db.ScanJSON(src, f) }

// Of returns a project's folder, which is the zero one if the runner has named none.
func (f Folders) Of(project string) Folder {
	if i := slices.IndexFunc(f, func(folder Folder) bool { return folder.Project == project }); i >= 0 {
		return f[i]
	}
	return Folder{}
}

func (f Folders) check(projects []string) error {
	if len(f) > 0 && (len(f) != len(projects) || slices.ContainsFunc(projects, func(name string) bool { return f.Of(name).Project == "" })) {
		return fault.Invalid("folders", "must have one entry for each of projects, or none")
	}
	for i, folder := range f {
		field := fmt.Sprintf("folders[%d]", i)
		err := fault.First(text.CheckName(field+".key", folder.Key), text.CheckLine(field+".repository", folder.Repository), CheckProjects(folder.Overlaps))
		if err != nil {
			return err
		}
	}
	return nil
}

// CurrentRunners returns a bot's runners that are online or, if none is, the one that was seen last.
func CurrentRunners(ctx context.Context, tx *db.Tx, botID id.ID) ([]*Runner, error) {
	runners, err := db.All[Runner](ctx, tx.NewSelect().Model((*Runner)(nil)).Where("bot_id = ?", botID).Order("last_seen_at DESC"))
	if offline := slices.IndexFunc(runners, func(r *Runner) bool { return r.LastSeenAt.Before(tx.Now.Add(-onlineFor)) }); offline >= 0 {
		runners = runners[:max(offline, 1)]
	}
	return runners, err
}
