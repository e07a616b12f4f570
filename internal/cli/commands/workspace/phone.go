package workspace

import (
	"github.com/skip2/go-qrcode"
	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// NewPhone returns the "errand phone" command.
func NewPhone() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "phone",
		Short: "Get questions on your phone, and answer them there",
		Long: `Gives you a topic on an ntfy server, and prints it as a QR code for the ntfy app. A question arrives with buttons,
which answer it in your name. The phone never connects to Errand, so this needs no public URL.`,
		Args: cmdutil.ArgCount(0, 0),
	}
	server := cmd.Flags().String("ntfy", "", "the `URL` of the ntfy server (default: the workspace's, or else https://ntfy.sh)")
	off := cmd.Flags().Bool("off", false, "delete your topic, so that its buttons no longer work")
	cmdutil.ScopeVariables(cmd.Flags(), "phone", "off")
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, _ []string) error {
		if *off {
			reply, err := client.DisconnectPhone(cmd.Context(), api)
			if err != nil {
				return err
			}
			return cmdutil.Show(cmd, reply.DisconnectPhone, func(p *term.Printer) { p.Linef("Your phone gets nothing more, and its buttons no longer work.") })
		}
		reply, err := client.ConnectPhone(cmd.Context(), api, text.OrNil(*server))
		if err != nil {
			return cmdutil.AsArgumentError(err, map[string]string{"server": "--ntfy: "})
		}
		phone := &reply.ConnectPhone
		code, err := qrcode.New(phone.Url, qrcode.Low)
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, phone, func(p *term.Printer) {
			term.Stderr(cmd).Write(code.ToSmallString(false))
			term.Stderr(cmd).Linef("Scan this, or subscribe to the topic below in the ntfy app. Keep it to yourself: whoever has it can answer as you.")
			term.Stderr(cmd).Linef("That ntfy server sees your tasks' titles and questions. To turn this off: %s", cmdutil.Hint(cmd, "phone --off"))
			p.Linef("%s", phone.Url)
		})
	})
}
