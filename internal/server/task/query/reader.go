// Package query reads tasks and everything that belongs to them. It takes no locks and changes nothing. Every read
// starts from a scope (scope.go), which limits it to what its caller may see.
package query

import (
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/document"
	"github.com/errand/errand/internal/server/infra/db"
)

// Reader answers the API's queries.
type Reader struct {
	// Documents reads the instructions of tasks and bots.
	Documents *document.Library

	db       *db.DB
	accounts *account.Service
}

// NewReader returns the reader of a database.
func NewReader(database *db.DB, accounts *account.Service) *Reader {
	return &Reader{
		Documents: document.NewLibrary(database, document.Rights{Owners: documentOwnersOf, Given: versionsGivenTo}),
		db:        database, accounts: accounts,
	}
}
