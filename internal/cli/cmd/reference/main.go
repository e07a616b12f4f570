// Reference writes the manual's page of all commands to the file that its argument names.
package main

import (
	"log"
	"os"

	"github.com/errand/errand/internal/cli"
)

func main() {
	if err := os.WriteFile(os.Args[1], []byte(cli.Reference()), 0o644); err != nil { //nolint:gosec // It is a page of the manual.
		log.Fatal(err)
	}
}
