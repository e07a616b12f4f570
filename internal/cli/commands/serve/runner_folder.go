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

// ownerFile is in a runner's folder. It has the id of the bot whose folder it is, and the digest of the token last used.
const ownerFile = "bot"

// runnerFolderFor returns the folder of the bot that a token belongs to: the usual one, unless another bot has that.
// It asks the server only about a token that is new here, so that a runner can start again while the server is away.
func runnerFolderFor(d cmdutil.DataDir, ctx context.Context, api *client.Client, token string) (folder, botID string) {
	for _, folder := range d.RunnerFolders() {
		if botID, digest := ownerOf(folder); digest == tokenDigest(token) {
			return folder, botID
		}
	}
	viewer, err := client.GetViewer(ctx, api)
	if err != nil {
		return d.Path(cmdutil.RunnerFolder), "" // The runner meets the same error, and explains it.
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

// recordOwner is for a folder that the caller has locked.
func recordOwner(folder, botID, token string) error {
	if !strings.HasPrefix(botID, "bot_") {
		return nil
	}
	return atomicfile.Replace(filepath.Join(folder, ownerFile), []byte(botID+" "+tokenDigest(token)), atomicfile.Private)
}

func tokenDigest(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }
