package admin

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/fatih/color"
	"github.com/jonboulle/clockwork"
	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/doctor"
	"github.com/errand/errand/internal/cli/term"
)

// NewDoctor returns the "errand doctor" command.
func NewDoctor() *cobra.Command {
	cmd := cmdutil.WithJSON(&cobra.Command{
		Use:   "doctor",
		Short: "Check an installation, and say how to fix what is wrong",
		Long: `Checks what its settings name, with the variables of serve, up and runner: PostgreSQL, Redis, the files, the server and the token.
With none, it checks the data folder of "errand up". It starts no service and changes nothing, and exits with 1 on a failure.`,
		Args: cmdutil.ArgCount(0, 0),
	})
	settings, flags := doctor.Settings{Clock: clockwork.NewRealClock()}, cmd.Flags()
	cmdutil.AddDataDirFlag(cmd, `the data folder of "errand up", or of a runner`)
	cmdutil.AddServerFlags(cmd, "your API token, or a bot's (default: the one in the data folder)")
	flags.StringVar(&settings.DatabaseURL, "database-url", "", "the `URL` of PostgreSQL")
	flags.StringVar(&settings.RedisURL, "redis-url", "", "the `URL` of Redis")
	flags.StringVar(&settings.FilesDir, "files-dir", "", "the `folder` of uploaded files (default: files, in the data folder)")
	flags.StringVar(&settings.FilesURL, "files-url", "", "the `URL` of the S3 bucket for uploaded files")
	flags.StringVar(&settings.SecretKey, "secret-key", "", "the servers' secret key (default: the one in the database)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := completeSettings(cmd, &settings); err != nil {
			return err
		}
		findings := doctor.Run(cmd.Context(), settings)
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		err := cmdutil.Show(cmd, findingsAsJSON(findings), func(p *term.Printer) { printFindings(p, findings) })
		if err == nil && doctor.Count(findings, doctor.Failure) > 0 {
			return cmdutil.ErrReported
		}
		return err
	}
	return cmd
}

// completeSettings decides what to check, by working out from the flags and the data folder whether this machine runs a
// server, a runner or "errand up".
func completeSettings(cmd *cobra.Command, s *doctor.Settings) error {
	dir, err := cmdutil.DataDirOf(cmd)
	if err != nil {
		return err
	}
	url, token, urlOfUp := cmdutil.FlagValue(cmd, "url"), cmdutil.FlagValue(cmd, "token"), cmdutil.ReadDataFile(cmd, cmdutil.URLFile)
	_, err = os.Stat(dir.Path(cmdutil.RunnerFolder))
	hasRunner := err == nil
	isDeployment := s.DatabaseURL != "" && urlOfUp == ""
	isClient := s.DatabaseURL == "" && url != "" && url != urlOfUp

	s.NeedsRedis, s.RunsAgents = isDeployment, !isDeployment || hasRunner
	if s.RunsAgents {
		s.DataDir = string(dir)
	}
	if !isClient && s.FilesDir == "" && s.FilesURL == "" {
		s.FilesDir = dir.Path(cmdutil.FilesFolder)
	}
	if !isClient && s.DatabaseURL == "" {
		s.EmbedsPostgres, s.DatabaseURL = true, cmdutil.ReadDataFile(cmd, cmdutil.DatabaseFile)
	}

	if url == "" && token == "" && urlOfUp == "" {
		return nil
	}
	if s.Server, err = cmdutil.NewClient(cmp.Or(url, urlOfUp, cmdutil.DefaultURL), token); err != nil {
		return err
	}
	// Only send the data folder's token to the data folder's own server.
	if token == "" && s.Server.URL() == urlOfUp {
		token = cmdutil.ReadDataFile(cmd, cmdutil.TokenFile)
		s.Server = s.Server.WithToken(token)
	}
	s.HasToken, s.ServerFromDataDir = token != "", url == "" && urlOfUp != ""
	return nil
}

// findingJSON is the --json form of a [doctor.Finding]. Scripts depend on it.
type findingJSON struct {
	Check  string  `json:"check"`
	Status string  `json:"status"`
	Detail string  `json:"detail"`
	Fix    *string `json:"mend"`
}

func findingsAsJSON(findings []doctor.Finding) []findingJSON {
	checkups := make([]findingJSON, len(findings))
	for i, f := range findings {
		checkups[i] = findingJSON{f.Check, strings.ToUpper(string(f.Status)), f.Detail, text.OrNil(f.Fix)}
	}
	return checkups
}

func printFindings(p *term.Printer, findings []doctor.Finding) {
	colours := map[doctor.Status]color.Attribute{doctor.OK: color.FgGreen, doctor.Warning: color.FgYellow, doctor.Failure: color.FgRed}
	for _, f := range findings {
		p.Linef("%s  %-11s  %s", p.Paint(fmt.Sprintf("%-7s", f.Status), colours[f.Status]), f.Check, f.Detail)
		if f.Fix != "" {
			p.Linef("%22s→ %s", "", f.Fix)
		}
	}
	p.Linef("\n%s, %s.", term.Plural(doctor.Count(findings, doctor.Failure), "failure"), term.Plural(doctor.Count(findings, doctor.Warning), "warning"))
}
