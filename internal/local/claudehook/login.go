package claudehook

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/errand/errand/internal/base/atomicfile"
)

// Login is a server and a token for it. It is kept in the data folder, since people share their settings files.
type Login struct{ URL, Token string }

// Save stores the login, in place of any other for its server, and returns its name.
func (l Login) Save(dataDir string) (name string, err error) {
	data, err := json.Marshal(l)
	if err != nil {
		return "", err
	}
	name = digest(l.URL)
	return name, atomicfile.Write(loginFile(dataDir, name), data, atomicfile.Private)
}

// ReadLogin returns the login that was saved under a name.
func ReadLogin(dataDir, name string) (l Login, err error) {
	data, err := os.ReadFile(loginFile(dataDir, name))
	if err == nil {
		err = json.Unmarshal(data, &l)
	}
	if err != nil {
		return l, fmt.Errorf(`cannot read the hook's token: %w; run "errand hook install" again`, err)
	}
	return l, nil
}

func loginFile(dataDir, name string) string {
	return filepath.Join(dataDir, folder, "logins", name+".json")
}
