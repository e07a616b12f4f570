package serve

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/client"
)

// ownerFile is a file in a runner's folder, with the id of the bot that owns the folder and a digest of its latest
// token.
const ownerFile = "bot"

// runnerFolderFor returns the runner folder for the bot that a token belongs to: the default one, unless another bot
// owns it. It only asks the server about a token that it has not seen before, so that a runner can restart while the
// server is down.
func runnerFolderFor(ctx context.Context, d cmdutil.DataDir, api *client.Client, token string) (folder, botID string) {
	for _, folder := range d.RunnerFolders() {
		if botID, digest := ownerOf(folder); digest == tokenDigest(token) {
			return folder, botID
		}
	}
	viewer, err := client.GetViewer(ctx, api)
	if err != nil {
		return d.Path(cmdutil.RunnerFolder), "" // The runner will get the same error, and report it.
	}
	botID = viewer.Viewer.Actor.ID
	if owner, _ := ownerOf(d.Path(cmdutil.RunnerFolder)); owner == "" || owner == botID || !strings.HasPrefix(botID, "bot_") {
		return d.Path(cmdutil.RunnerFolder), botID
	}
	return d.Path(cmdutil.RunnerFolder + "-" + filepath.Base(botID)), botID
}

func ownerOf(folder string) (botID, digest string) {
	content, _ := os.ReadFile(filepath.Join(folder, ownerFile))
	botID, digest, _ = strings.Cut(string(content), " ")
	return botID, digest
}

// recordOwner writes a folder's ownerFile. The caller must hold the folder's lock.
func recordOwner(folder, botID, token string) error {
	if !strings.HasPrefix(botID, "bot_") {
		return nil
	}
	return atomicfile.Replace(filepath.Join(folder, ownerFile), []byte(botID+" "+tokenDigest(token)), atomicfile.Private)
}

func tokenDigest(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }
