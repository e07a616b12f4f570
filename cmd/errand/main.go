// Errand hands work to AI agents and keeps people in control. Run "errand help" for its commands.
package main

import (
	"os"

	"github.com/errand/errand/internal/cli"
)

func main() { os.Exit(cli.Main(cli.TakeArguments(os.Args[1:]))) }
