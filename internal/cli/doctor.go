package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/fatih/color"
	"github.com/jonboulle/clockwork"
	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/doctor"
)

func newDoctor() *cobra.Command {
	cmd := withJSON(&cobra.Command{
		Use:   "doctor",
		Short: "Check an installation, and say how to mend what is wrong",
		Long: `Checks what its settings name, with the variables of serve, up and runner: PostgreSQL, Redis, the files, the server and the token.
With none, it checks the data folder of "errand up". It starts no service and changes nothing, and exits with 1 on a failure.`,
		Args: takes(0, 0),
	})
	settings, flags := doctor.Settings{Clock: clockwork.NewRealClock()}, cmd.Flags()
	addDataDirFlag(cmd, `the data folder of "errand up", or of a runner`)
	addServerFlags(cmd, "your API token, or a bot's (default: the one in the data folder)")
	flags.StringVar(&settings.DatabaseURL, "database-url", "", "the `URL` of PostgreSQL")
	flags.StringVar(&settings.RedisURL, "redis-url", "", "the `URL` of Redis")
	flags.StringVar(&settings.FilesDir, "files-dir", "", "the `folder` of uploaded files (default: files, in the data folder)")
	flags.StringVar(&settings.FilesURL, "files-url", "", "the `URL` of the S3 bucket for uploaded files")
	flags.StringVar(&settings.SecretKey, "secret-key", "", "the servers' secret key (default: the one in the database)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := completeExam(cmd, &settings); err != nil {
			return err
		}
		findings := doctor.Examine(cmd.Context(), settings)
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		err := show(cmd, checkupsOf(findings), func(p *printer) { printFindings(p, findings) })
		if err == nil && doctor.Count(findings, doctor.Failure) > 0 {
			return errShown
		}
		return err
	}
	return cmd
}

// completeExam tells from the flags and the data folder what this machine is: a server, a runner's, or that of "errand up".
func completeExam(cmd *cobra.Command, s *doctor.Settings) error {
	dir, err := dataDirOf(cmd)
	if err != nil {
		return err
	}
	url, token, urlOfUp := flagValue(cmd, "url"), flagValue(cmd, "token"), leftByUp(cmd, urlFile)
	_, err = os.Stat(dir.path(runnerFolder))
	hasRunner := err == nil
	isPart := s.DatabaseURL != "" && urlOfUp == ""
	isClient := s.DatabaseURL == "" && url != "" && url != urlOfUp

	s.NeedsRedis, s.RunsAgents = isPart, !isPart || hasRunner
	if s.RunsAgents {
		s.DataDir = string(dir)
	}
	if !isClient && s.FilesDir == "" && s.FilesURL == "" {
		s.FilesDir = dir.path(filesFolder)
	}
	if !isClient && s.DatabaseURL == "" {
		s.EmbedsPostgres, s.DatabaseURL = true, leftByUp(cmd, databaseFile)
	}

	if url == "" && token == "" && urlOfUp == "" {
		return nil
	}
	if s.Server, err = newClient(cmp.Or(url, urlOfUp, defaultURL), token); err != nil {
		return err
	}
	// The folder's token goes to the folder's server, and to no other.
	if token == "" && s.Server.URL() == urlOfUp {
		token = leftByUp(cmd, tokenFile)
		s.Server = s.Server.WithToken(token)
	}
	s.HasToken, s.ServerIsUp = token != "", url == "" && urlOfUp != ""
	return nil
}

// checkup is a [doctor.Finding] in the form that scripts depend on.
type checkup struct {
	Check    string  `json:"check"`
	Status   string  `json:"status"`
	Detail   string  `json:"detail"`
	Sanitize *string `json:"mend"`
}

func checkupsOf(findings []doctor.Finding) []checkup {
	checkups := make([]checkup, len(findings))
	for i, f := range findings {
		checkups[i] = checkup{f.Check, strings.ToUpper(string(f.Status)), f.Detail, text.OrNil(f.Sanitize)}
	}
	return checkups
}

func printFindings(p *printer, findings []doctor.Finding) {
	colours := map[doctor.Status]color.Attribute{doctor.OK: color.FgGreen, doctor.Warning: color.FgYellow, doctor.Failure: color.FgRed}
	for _, f := range findings {
		p.linef("%s  %-11s  %s", p.paint(fmt.Sprintf("%-7s", f.Status), colours[f.Status]), f.Check, f.Detail)
		if f.Sanitize != "" {
			p.linef("%22s→ %s", "", f.Sanitize)
		}
	}
	p.linef("\n%s, %s.", count(doctor.Count(findings, doctor.Failure), "failure"), count(doctor.Count(findings, doctor.Warning), "warning"))
}
